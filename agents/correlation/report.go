package correlation

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/pairwise"
)

// report is the window that has just ended.
type report struct {
	builder pairwise.Builder
	// members has the series of the window, in its order, and rows the pairs that are kept.
	members []*series
	rows    []pairwise.Pair
	// asked has the series that an explanation is about.
	asked []string
}

var tooManyRows = fmt.Sprintf(`a window has more than %d pairs, and only the strongest were kept; give the rule an "assertion" or a "top"`, maxRows)

func (c *correlator) measure(m *market) {
	w, ranks := c.build(m)
	job := &pairwise.Job{Rule: c.name, Implementation: c.implementation, Window: w}
	job.Want = pairwise.Want{Below: c.band.Below, Above: c.band.Above, Monotone: c.band.Whole, Top: cmp.Or(c.top, maxRows+1), Ranks: ranks}
	// How many pairs get as far as the assertion depends on the implementation, so a window counts one failure at most.
	var failure error
	if c.assertion != nil {
		job.Accept = func(p pairwise.Pair) bool {
			c.bind(p)
			holds, err := c.assertion.Test(c.host.Env)
			failure = cmp.Or(failure, err)
			return holds && err == nil
		}
	}
	result := c.family.Compute(job)
	if c.rows = result.Rows; w.Pairs() > 0 {
		c.last.Store(&agent.Implementation{Requested: c.implementation, Active: result.Member, Trouble: result.Trouble})
		c.work = agent.Work{Setting: c.setting, Implementation: result.Member, Size: workOf(w)}
	}
	if failure != nil {
		c.host.Fail("assertion", failure)
	}
	if len(c.rows) > maxRows {
		c.host.Exceed(tooManyRows)
		c.dropWeakest()
	}
	if c.host.Trace != nil {
		c.tellOfWindow(m, w)
	}
}

// build puts the watched series first. It returns their places in the order of the names, if that is then another.
func (c *correlator) build(m *market) (w *pairwise.Window, ranks []uint32) {
	c.builder.Begin(c.Recipe, m.end)
	c.members = c.members[:0]
	crowded := false
	gather := func(watched bool) {
		for _, s := range m.sorted() {
			if s.samples < c.minSamples || c.watches(s.name) != watched {
				continue
			}
			verdict := c.builder.Add(s.ticks)
			if crowded = crowded || verdict == pairwise.NoRoom; verdict == pairwise.Added {
				c.members = append(c.members, s)
			}
		}
	}
	gather(true)
	watched := len(c.members)
	if c.watch != nil && watched > 0 {
		gather(false)
	}
	if crowded {
		c.host.Exceed(tooManyTicks)
	}
	w = c.builder.Finish()
	if w.Watched = watched; watched == w.Series {
		return w, nil
	}
	byName := func(a, b *series) int { return strings.Compare(a.name, b.name) }
	for _, s := range c.members {
		rank, _ := slices.BinarySearchFunc(m.sorted(), s, byName)
		ranks = append(ranks, uint32(rank))
	}
	return w, ranks
}

func (p *parameters) watches(name string) bool { return p.watch == nil || p.watch[name] }

// dropWeakest takes the last of several that are equally weak.
func (c *correlator) dropWeakest() {
	weakest := 0
	for i, p := range c.rows {
		if math.Abs(p.Value) <= math.Abs(c.rows[weakest].Value) {
			weakest = i
		}
	}
	c.rows = slices.Delete(c.rows, weakest, weakest+1)
}
