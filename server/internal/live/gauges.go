package live

import (
	"cmp"
	"sync"
	"time"

	"github.com/portent-cep/portent/internal/agent"
)

// Stretch is what a network did between two calls of Measure.
type Stretch struct {
	Length time.Duration
	// Offered counts the events that arrived, and Handled those of the batches that were finished.
	Offered, Handled int64
	// Busy is how long the engine worked. Worked is the whole time of the entries that it finished.
	Busy, Worked time.Duration
	// Latency is the longest that a finished entry took from its arrival, and Waiting how long the one in hand has taken so far.
	Latency, Waiting time.Duration
	// Writing is the longest write of the journal.
	Writing time.Duration
	// Lag is how old the newest event of a batch was at most when that was finished. It is known if any event had a time.
	Lag      time.Duration
	LagKnown bool
	// Beats has the work of the rules that report it, by their names.
	Beats map[string]Beats
}

// Beats is the work of one rule: its largest piece, and the number and the time of all.
type Beats struct {
	Largest agent.Work
	Count   int
	Took    time.Duration
}

// gauges costs an entry two readings of the clock, and an event nothing.
type gauges struct {
	mu      sync.Mutex
	stretch Stretch
	since   time.Time
	// The entry in hand was begun at began, and has been counted as Busy up to counted. Both are zero between entries.
	began, counted time.Time
}

// Measure returns the stretch since its last call. It is for the one monitor of a server.
func (n *Network) Measure(now time.Time) Stretch {
	s := n.gauges.take(now)
	if r := cmp.Or(n.counts.applying.Load(), n.counts.writing.Load()); r != nil && (r.isLoad() || n.counts.queued.Load() > 1) {
		s.Waiting = now.Sub(r.arrived)
	}
	return s
}

func (g *gauges) take(now time.Time) Stretch {
	g.mu.Lock()
	defer g.mu.Unlock()
	s := g.stretch
	if !g.counted.IsZero() && now.After(g.counted) {
		s.Busy, g.counted = s.Busy+now.Sub(g.counted), now
	}
	s.Length, g.stretch, g.since = now.Sub(g.since), Stretch{}, now
	return s
}

func (g *gauges) update(change func(*Stretch)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change(&g.stretch)
}

func (g *gauges) noteOffer(p *preparation) *preparation {
	if p.body != nil {
		g.update(func(s *Stretch) { s.Offered += int64(len(p.body.Events)) })
	}
	return p
}

func (g *gauges) noteWrite(took time.Duration) {
	g.update(func(s *Stretch) { s.Writing = max(s.Writing, took) })
}

func (g *gauges) noteWork(rule string, w agent.Work) {
	g.update(func(s *Stretch) {
		if s.Beats == nil {
			s.Beats = map[string]Beats{}
		}
		b := s.Beats[rule]
		if b.Count, b.Took = b.Count+1, b.Took+w.Took; w.Size >= b.Largest.Size {
			b.Largest = w
		}
		s.Beats[rule] = b
	})
}

func (g *gauges) begin() {
	now := time.Now()
	g.update(func(*Stretch) { g.began, g.counted = now, now })
}

// end takes no outcome if the entry was interrupted.
func (g *gauges) end(r *request, out *outcome) {
	now := time.Now()
	g.update(func(s *Stretch) {
		s.Busy += max(0, now.Sub(g.counted))
		if out != nil && r.isLoad() {
			s.Worked, s.Latency = s.Worked+now.Sub(g.began), max(s.Latency, now.Sub(r.arrived))
			if s.Handled += int64(out.handled); out.newest.Set {
				s.Lag, s.LagKnown = max(s.Lag, now.Sub(time.UnixMilli(out.newest.Time))), true
			}
		}
		g.began, g.counted = time.Time{}, time.Time{}
	})
}

// isLoad is false for a change of the rules, the tables or the dials, whose time says nothing of the load.
func (e *entry) isLoad() bool { return e.Kind == kindEvents || e.Kind == kindTick }
