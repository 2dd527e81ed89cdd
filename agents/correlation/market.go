package correlation

import (
	"cmp"
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/pairwise"
)

// market is one key's state: the ticks of the window that ends next. It has at least one.
type market struct {
	end    int64
	byName map[string]*series
	// all is in the order of the names, unless it is unsorted.
	all      []*series
	unsorted bool
	held     int
}

// series has its ticks oldest first. On a grid it keeps only the last of each bar.
type series struct {
	name  string
	ticks []pairwise.Tick
	// counts says, on a grid, how many ticks each stands for, and samples counts them all.
	counts  []int
	samples int
	// origins is beside the ticks while the rule is traced.
	origins []origin
}

type origin struct {
	mark    agent.Mark
	operand int
}

func newMarket(end int64) *market { return &market{end: end, byName: map[string]*series{}} }

func (m *market) open(name string) *series {
	s := &series{name: strings.Clone(name)}
	m.byName[s.name], m.all, m.unsorted = s, append(m.all, s), true
	return s
}

func (m *market) sorted() []*series {
	if m.unsorted {
		slices.SortFunc(m.all, func(a, b *series) int { return strings.Compare(a.name, b.name) })
		m.unsorted = false
	}
	return m.all
}

// add takes a tick that is no older than the series' last, and reports whether it replaced one of its own instant.
func (m *market) add(s *series, t pairwise.Tick, grid int64) (replaced bool) {
	last := len(s.ticks) - 1
	switch {
	case last >= 0 && s.ticks[last].Time == t.Time:
		s.ticks[last] = t
		return true
	case grid == 0:
		s.ticks = append(s.ticks, t)
		m.held++
	case last >= 0 && s.ticks[last].Time >= floor(t.Time, grid):
		s.ticks[last] = t
		s.counts[last]++
	default:
		s.ticks, s.counts = append(s.ticks, t), append(s.counts, 1)
		m.held++
	}
	s.samples++
	return false
}

// forget drops the ticks before a time, and the series that are left without any.
func (m *market) forget(before int64) {
	m.all = slices.DeleteFunc(m.all, func(s *series) bool {
		old, _ := slices.BinarySearchFunc(s.ticks, before, func(t pairwise.Tick, time int64) int { return cmp.Compare(t.Time, time) })
		if m.held -= old; old == len(s.ticks) {
			delete(m.byName, s.name)
			return true
		}
		s.drop(old)
		return false
	})
}

func (s *series) drop(oldest int) {
	s.ticks, s.samples = slices.Delete(s.ticks, 0, oldest), s.samples-oldest
	if s.counts != nil {
		for _, count := range s.counts[:oldest] {
			s.samples -= count - 1
		}
		s.counts = slices.Delete(s.counts, 0, oldest)
	}
	if s.origins != nil {
		s.origins = slices.Delete(s.origins, 0, oldest)
	}
}
