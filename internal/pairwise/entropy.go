package pairwise

import (
	"math"
	"math/bits"
	"slices"
)

// With S the sum of c·log2(c) over the cells of a histogram of n samples,
//
//	MI = (n·log2(n) + S(u,v) - S(u) - S(v)) / n
//	TE = (S(z,y,u) - S(y,u) - S(z,y) + S(y)) / n
//
// One series of a pair, the subject, has its samples grouped by state. The joint terms then come
// from counting the partner's levels inside each group, which takes n steps for any number of bins.

// entropyScale keeps S in whole numbers, so that a sum does not depend on the order of its terms and equal histograms tie exactly.
type entropyScale struct {
	// unit is one bit, terms[c] is c·log2(c), and steps[c] leads from terms[c] to terms[c+1].
	unit         float64
	terms, steps []int64
	samples      int
	// marginals has S of each series, for MutualInformation.
	marginals []int64
}

// newEntropyScale returns nil for a measure that is not binned.
func newEntropyScale(w *Window) *entropyScale {
	if !w.Measure.Binned() {
		return nil
	}
	n := w.Length - one(w.Measure == TransferEntropy)
	s := &entropyScale{unit: math.Ldexp(1, 61-bits.Len(uint(n*bits.Len(uint(n))))), terms: make([]int64, n+1), steps: make([]int64, n), samples: n}
	for c := 1; c <= n; c++ {
		s.terms[c] = int64(float64(c) * math.Log2(float64(c)) * s.unit)
		s.steps[c-1] = s.terms[c] - s.terms[c-1]
	}
	if w.Measure == MutualInformation {
		s.marginals = make([]int64, w.Series)
		counts := make([]uint32, w.Bins)
		for series := range s.marginals {
			for _, level := range w.levels(series) {
				s.marginals[series] += s.steps[counts[level]]
				counts[level]++
			}
			clear(counts)
		}
	}
	return s
}

// own is the part of a pair's sum that depends on the partner alone.
func (s *entropyScale) own(partner int) int64 {
	if s.marginals == nil {
		return 0
	}
	return -s.marginals[partner]
}

func (s *entropyScale) bits(sum int64) float64 {
	return float64(max(sum, 0)) / s.unit / float64(s.samples)
}

// grouping lists samples group by group. A group of one adds nothing to S, and is left out.
type grouping struct{ samples, sizes []uint32 }

func (g *grouping) reset() { g.samples, g.sizes = g.samples[:0], g.sizes[:0] }

func (g *grouping) add(group []uint32) {
	g.samples, g.sizes = append(g.samples, group...), append(g.sizes, uint32(len(group)))
}

// split makes a group of each run of samples in one state, and returns their S.
func (g *grouping) split(sorted []uint32, state func(sample uint32) uint32, scale *entropyScale) (sum int64) {
	g.reset()
	for from, to := 0, 0; from < len(sorted); from = to {
		for first := state(sorted[from]); to < len(sorted) && state(sorted[to]) == first; {
			to++
		}
		if to-from > 1 {
			g.add(sorted[from:to])
			sum += scale.terms[to-from]
		}
	}
	return sum
}

// subject is the first series of a pair for MutualInformation, and the one that follows for TransferEntropy.
type subject struct {
	// A pair's sum is own, and the partner's own, and S within plus, less S within minus.
	own         int64
	plus, minus grouping

	order, spare []uint32
}

func (s *subject) group(w *Window, series int, scale *entropyScale) {
	levels := w.levels(series)
	s.order, s.spare = slices.Grow(s.order[:0], scale.samples)[:scale.samples], slices.Grow(s.spare[:0], scale.samples)[:scale.samples]
	for i := range s.order {
		s.order[i] = uint32(i)
	}
	now := func(sample uint32) uint32 { return uint32(levels[sample]) }
	s.sortBy(levels, w.Bins)
	if w.Measure == MutualInformation {
		s.minus.reset()
		s.own = scale.terms[scale.samples] - s.plus.split(s.order, now, scale)
		return
	}
	s.own = s.minus.split(s.order, now, scale)
	s.sortBy(levels[1:], w.Bins)
	s.own -= s.plus.split(s.order, func(sample uint32) uint32 { return now(sample)*MaxBins + now(sample+1) }, scale)
}

// sortBy is a stable counting sort.
func (s *subject) sortBy(levels []uint16, bins int) {
	var next [MaxBins + 1]uint32
	for _, sample := range s.order {
		next[levels[sample]+1]++
	}
	for level := range bins {
		next[level+1] += next[level]
	}
	for _, sample := range s.order {
		s.spare[next[levels[sample]]] = sample
		next[levels[sample]]++
	}
	s.order, s.spare = s.spare, s.order
}

func (s *subject) against(partner []uint16, partnersOwn int64, scale *entropyScale, c *counter) float64 {
	return scale.bits(s.own + partnersOwn + c.within(&s.plus, partner, scale.steps) - c.within(&s.minus, partner, scale.steps))
}

// counter counts levels group by group. A cell holds its count plus the base of the group
// that last touched it, and bases only rise, so no cell needs clearing.
type counter struct {
	cells [MaxBins]int64
	base  int64
}

// within returns the S of a partner's levels inside the groups.
func (c *counter) within(g *grouping, partner []uint16, steps []int64) (sum int64) {
	samples, base := g.samples, c.base
	for _, size := range g.sizes {
		for _, sample := range samples[:size] {
			cell := &c.cells[partner[sample]%MaxBins]
			held := max(*cell, base)
			sum += steps[held-base]
			*cell = held + 1
		}
		samples, base = samples[size:], base+int64(size)
	}
	c.base = base
	return sum
}
