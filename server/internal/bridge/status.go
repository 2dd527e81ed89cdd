package bridge

import (
	"context"
	"maps"
	"slices"

	"github.com/portent-cep/portent/server/internal/live"
)

// Adapter is the condition of a producer or a consumer. It holds no secret.
type Adapter struct {
	Name string `json:"name"`
	// Role is "producer" or "consumer".
	Role string `json:"role"`
	Type string `json:"type"`
	// State is "active", "failing" or "inactive", and Reason explains the last two.
	State  string `json:"state"`
	Reason string `json:"reason,omitempty"`
	// Waiting counts the messages that a consumer has yet to deliver.
	Waiting int64 `json:"waiting"`
}

// Status lists a network's adapters, and then the former consumers for which messages still wait.
func (b *Bridge) Status(ctx context.Context, n *live.Network) []Adapter {
	b.mu.Lock()
	c := b.crews[n]
	b.mu.Unlock()
	if !c.suits(n) {
		c = b.newCrew(n)
	}
	// A store that is down shows in the network's own status, and in each consumer's failure.
	waiting, _ := n.Store().Backlog(ctx)
	delete(waiting, live.OutboxConsumer)
	var all []Adapter
	for _, w := range c.workers {
		a := Adapter{Name: w.Name, Role: w.role, Type: w.Type, State: "active"}
		if w.Inactive != nil {
			a.State, a.Reason = "inactive", w.Inactive.Error()
		} else if failure := w.failure.Load(); failure != nil {
			a.State, a.Reason = "failing", *failure
		}
		if w.role == consumerRole {
			a.Waiting = waiting[w.Name]
			delete(waiting, w.Name)
		}
		all = append(all, a)
	}
	for _, name := range slices.Sorted(maps.Keys(waiting)) {
		all = append(all, Adapter{
			Name: name, Role: consumerRole, State: "inactive", Waiting: waiting[name],
			Reason: "the rules no longer have this consumer; its messages wait for one of that name",
		})
	}
	return all
}
