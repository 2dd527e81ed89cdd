package correlation

import (
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/pairwise"
	"github.com/portent-cep/portent/internal/wire"
)

// A saved state is the end of the next window, and then the series in the order of their names.
// Each has its name and its ticks: the time since the one before, the number, and on a grid the count. The first
// has its time before the end instead, so that the state can be loaded under another window and slide.

func (c *correlator) Save(state ref, w *wire.Writer) {
	m, carrying := c.markets[state], agent.Carrying(c.host.Trace)
	w.Int(m.end)
	w.Count(len(m.all))
	for _, s := range m.sorted() {
		w.Text(s.name)
		w.Count(len(s.ticks))
		before := m.end
		for i, t := range s.ticks {
			w.Uint(uint64(max(t.Time-before, before-t.Time)))
			w.Double(t.Price)
			if before = t.Time; c.Grid > 0 {
				w.Count(s.counts[i])
			}
			if carrying {
				w.Uint(uint64(s.origins[i].mark))
				w.Count(s.origins[i].operand)
			}
		}
	}
}

func (c *correlator) Load(r *wire.Reader) ref {
	m := newMarket(r.Int())
	now := c.host.Env.Now
	r.Require(now <= m.end && m.end-model.MaxDuration <= now)
	for range r.Count() {
		name := r.Text()
		if !r.Require(len(m.all) < maxSeries && m.byName[name] == nil) {
			break
		}
		c.loadSeries(m, m.open(name), r)
	}
	if !r.Require(len(m.all) > 0) {
		return 0
	}
	if m.end != floor(m.end, c.slide) || m.end-c.slide > now {
		m.end = c.endAfter(now)
	}
	return c.house(m)
}

func (c *correlator) loadSeries(m *market, s *series, r *wire.Reader) {
	time := m.end
	for i := range r.Count() {
		if gap := int64(min(r.Uint(), 2*model.MaxDuration)); i == 0 {
			time -= gap
		} else {
			time += gap
		}
		t := pairwise.Tick{Time: time, Price: r.Double()}
		if !r.Require(time < m.end && time <= c.host.Env.Now && c.Returns.Takes(t.Price)) {
			return
		}
		if m.add(s, t, c.Grid); !r.Require(len(s.ticks) == i+1) {
			return
		}
		if c.Grid > 0 {
			count := r.Uint()
			r.Require(0 < count && count <= uint64(c.Grid))
			s.counts[i], s.samples = int(count), s.samples+int(count)-1
		}
		if agent.Carrying(c.host.Trace) {
			s.origins = append(s.origins, origin{agent.Mark(r.Uint()), r.Below(len(c.operands))})
		} else if c.host.Trace != nil {
			s.origins = append(s.origins, origin{})
		}
	}
	r.Require(len(s.ticks) > 0)
}
