package adapt

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/store"
)

// Report is what the loop knows of a network. Its lists are shared, and must not be changed.
type Report struct {
	// Readings are oldest first. Rules has a list for each of the last of them, in the order of RuleNames.
	Readings  []Reading
	Rules     [][]RuleReading
	RuleNames []string
	Broken    []string
	Outlook   string
	// Advice has what a network that only advises would turn, with an empty value for the usual one.
	Advice map[string]string
	// Shed counts all that its present dials have shed.
	Shed int64
}

// Report does not wait for the network.
func (l *Loop) Report(n *live.Network) Report {
	l.mu.Lock()
	defer l.mu.Unlock()
	w := l.of(n)
	r := Report{
		Readings: w.monitor.readings, Rules: w.monitor.rules, RuleNames: w.monitor.names, Broken: w.broken(), Outlook: w.outlook, Advice: w.advice,
		Shed: shedIn(n.Steering().Losses),
	}
	switch {
	case n.Rules().Model().Service == nil:
		r.Broken, r.Outlook = nil, "The network declares no service levels, so it is never adapted."
	case n.Unavailable() != nil:
		r.Outlook = "The network does not run."
	case r.Outlook == "":
		r.Outlook = "It takes its first readings."
	}
	return r
}

// trail follows a network's actions and advice in the audit trail.
type trail struct {
	sync.Mutex
	cursor  int64
	notices []Notice
}

// Timeline returns the latest notices, the newest first. Those of breaches and alarms go back only to the server's start.
func (l *Loop) Timeline(ctx context.Context, n *live.Network) ([]Notice, error) {
	l.mu.Lock()
	w := l.of(n)
	notices := slices.Clone(w.timeline)
	l.mu.Unlock()
	w.trail.Lock()
	defer w.trail.Unlock()
	if err := w.trail.follow(ctx, l.networks.Store(), n.Name()); err != nil {
		return nil, err
	}
	notices = append(notices, w.trail.notices...)
	slices.SortStableFunc(notices, func(a, b Notice) int {
		return a.Time.Truncate(time.Millisecond).Compare(b.Time.Truncate(time.Millisecond))
	})
	slices.Reverse(notices)
	return notices[:min(len(notices), maxTimeline)], nil
}

func (t *trail) follow(ctx context.Context, s *store.Store, network string) error {
	const deleted = "delete"
	acts, cursor, err := s.LatestActs(ctx, network, t.cursor, maxTimeline, live.Adapted, advised, deleted)
	if err != nil {
		return err
	}
	for _, act := range slices.Backward(acts) {
		notice := Notice{Time: act.Time, Kind: action, Actor: act.Actor}
		if notice.What, notice.Why = live.Reasons(act.Detail); act.Action == advised {
			notice.Kind = advice
		}
		// What came before was another network's, of the same name.
		if t.notices = keep(t.notices, notice, maxTimeline); act.Action == deleted {
			t.notices = nil
		}
	}
	t.cursor = cursor
	return nil
}
