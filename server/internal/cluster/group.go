package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/IBM/sarama"

	"github.com/portent-cep/portent/server/internal/kafka/client"
)

// roster is what the group's leader tells every member. It never changes.
type roster struct {
	Servers []server `json:"servers"`
	// Homes has a Run by a network's id, or "" while that is being handed over.
	Homes map[string]string `json:"homes"`

	// generation rises with each roster, from 1.
	generation int32
	peers      map[string]*peer
}

// peer is a server for as long as it is in the rosters.
type peer struct {
	server
	present context.Context //nolint:containedctx // It is the life of the calls to that server.
	drop    context.CancelFunc
}

func (r *roster) homeOf(id string) *peer { return r.peers[r.Homes[id]] }

func (c *Cluster) adopt(next *roster) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before := c.roster.Load()
	next.peers = map[string]*peer{}
	for _, s := range next.Servers {
		if next.peers[s.Run] = before.peers[s.Run]; next.peers[s.Run] != nil {
			continue
		}
		p := &peer{server: s}
		p.present, p.drop = context.WithCancel(context.Background())
		next.peers[s.Run] = p
		c.config.Log.Info("a server is in the cluster", "address", s.Address)
		if warning := c.disagreement(s); warning != "" {
			c.config.Log.Warn(warning)
		}
	}
	for run, p := range before.peers {
		if next.peers[run] == nil {
			if p.drop(); next.generation > 0 {
				c.config.Log.Info("a server has left the cluster", "address", p.Address)
			}
		}
	}
	c.roster.Store(next)
	clear(c.spent)
	nudge(c.wake)
}

// member is sarama's strategy and handler. It assigns networks in the group's own messages, and no partitions,
// so the one topic needs no partition for each network, and every member learns where all of them are.
type member struct {
	*Cluster
	planned []byte
}

func (*member) Name() string { return "portent-homes-1" }

func (m *member) SubscriptionUserData([]string) ([]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	roster := m.roster.Load()
	o := offer{server: m.self, Known: slices.Sorted(maps.Keys(m.listing.Load().byID)), Generation: roster.generation}
	m.announced = map[string]bool{}
	for _, id := range o.Known {
		if m.announced[id] = true; m.homes[id] != nil || roster.Homes[id] == m.self.Run && !m.spent[id] {
			o.Held = append(o.Held, id)
		}
	}
	return json.Marshal(o)
}

func (m *member) Plan(members map[string]sarama.ConsumerGroupMemberMetadata, _ map[string][]int32) (_ sarama.BalanceStrategyPlan, err error) {
	var offers []offer
	var next roster
	nothing := sarama.BalanceStrategyPlan{}
	for id, metadata := range members {
		var o offer
		if err := json.Unmarshal(metadata.UserData, &o); err != nil {
			return nil, fmt.Errorf("the group's member %s is no Portent: %w", id, err)
		}
		offers, next.Servers, nothing[id] = append(offers, o), append(next.Servers, o.server), nil
	}
	slices.SortFunc(next.Servers, func(a, b server) int { return cmp.Compare(a.Address, b.Address) })
	next.Homes = plan(offers)
	m.planned, err = json.Marshal(next)
	return nothing, err
}

func (m *member) AssignmentData(string, map[string][]int32, int32) ([]byte, error) {
	return m.planned, nil
}

func (m *member) OnAssignment(assignment *sarama.ConsumerGroupMemberAssignment, generation int32) {
	next := &roster{generation: generation}
	if err := json.Unmarshal(assignment.UserData, next); err != nil {
		m.noteApart(err)
		return
	}
	m.noteApart(nil)
	m.adopt(next)
}

func (*member) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (*member) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (*member) ConsumeClaim(sarama.ConsumerGroupSession, sarama.ConsumerGroupClaim) error { return nil }

// stayInGroup leaves the last roster in force while the brokers are out of reach.
func (c *Cluster) stayInGroup(ctx context.Context) {
	name, m := c.config.prefix("homes"), &member{Cluster: c}
	// Dialling only checks the settings, and asks no broker.
	group, err := c.config.Dialer.DialGroup(ctx, name, c.config.Timeout, m)
	if err != nil {
		c.noteApart(err)
		return
	}
	defer group.Close()
	for doubt := true; ctx.Err() == nil; doubt = err != nil {
		if err = nil; doubt {
			err = c.config.withKafka(ctx, func(kafka *client.Client) error { return kafka.CreateTopic(name, 1) })
		}
		if err == nil {
			err = m.session(ctx, group, name)
		}
		if err != nil && ctx.Err() == nil {
			c.noteApart(err)
			pause(ctx, 200*time.Millisecond)
		}
	}
}

// session lasts until any member asks for a new roster.
func (m *member) session(ctx context.Context, group *client.Group, topic string) error {
	select {
	case <-m.rejoin:
	default:
	}
	session, end := context.WithCancel(ctx)
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		select {
		case <-m.rejoin:
			end()
		case <-session.Done():
		}
	}()
	err := group.Consume(session, []string{topic}, m)
	if session.Err() != nil {
		err = nil
	}
	end()
	<-watched
	return err
}

func (c *Cluster) noteApart(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before := c.apart
	if c.apart = ""; err != nil {
		c.apart = client.Describe(err)
	}
	if before == "" && err != nil {
		c.config.Log.Warn("cannot join the cluster's group in Kafka; trying again", "error", c.apart)
	} else if before != "" && err == nil {
		c.config.Log.Info("has joined the cluster's group")
	}
}
