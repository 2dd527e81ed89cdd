package pairwise

import (
	"math"
	"math/bits"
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
	directed     bool
	// marginals has the S of each series, and histograms, unless it is nil, its count of each level.
	marginals  []int64
	histograms []uint32
}

// newEntropyScale returns nil for a measure that is not binned.
func newEntropyScale(w *Window) *entropyScale {
	if !w.Measure.Binned() {
		return nil
	}
	n := w.Length - one(w.Measure == TransferEntropy)
	s := &entropyScale{
		unit:  math.Ldexp(1, 61-bits.Len(uint(n*bits.Len(uint(n))))),
		terms: make([]int64, n+1), steps: make([]int64, n), samples: n, directed: w.Measure.Directed(), marginals: make([]int64, w.Series),
	}
	for c := 1; c <= n; c++ {
		s.terms[c] = int64(float64(c) * math.Log2(float64(c)) * s.unit)
		s.steps[c-1] = s.terms[c] - s.terms[c-1]
	}
	// Histograms are kept only where they take little more room than the samples do.
	if w.Bins <= 2*n {
		s.histograms = make([]uint32, 0, w.Series*w.Bins)
	}
	counts := make([]uint32, w.Bins)
	for series := range s.marginals {
		for _, level := range w.levels(series)[:n] {
			s.marginals[series] += s.steps[counts[level]]
			counts[level]++
		}
		if s.histograms != nil {
			s.histograms = append(s.histograms, counts...)
		}
		clear(counts)
	}
	return s
}

// own is the part of a pair's sum that depends on the partner alone.
func (s *entropyScale) own(partner int) int64 {
	if s.directed {
		return 0
	}
	return -s.marginals[partner]
}

func (s *entropyScale) bits(sum int64) float64 {
	return float64(max(sum, 0)) / s.unit / float64(s.samples)
}

// counter counts levels group by group. A cell holds its count plus the base of the group
// that last touched it, and bases only rise, so no cell needs clearing.
type counter struct {
	cells [MaxBins]int64
	base  int64
	left  [MaxBins]uint32
}

// within returns the S of a partner's levels inside the groups.
func (c *counter) within(g *grouping, w *Window, partner int, scale *entropyScale) (sum int64) {
	levels, steps, samples, base := w.levels(partner), scale.steps, g.samples, c.base
	for _, size := range g.sizes {
		for _, sample := range samples[:size] {
			cell := &c.cells[levels[sample]%MaxBins]
			held := max(*cell, base)
			sum += steps[held-base]
			*cell = held + 1
		}
		samples, base = samples[size:], base+int64(size)
	}
	if c.base = base; g.inverted {
		copy(c.left[:], scale.histograms[partner*w.Bins:][:w.Bins])
		sum += scale.marginals[partner]
		for _, sample := range g.outside {
			left := &c.left[levels[sample]%MaxBins]
			*left--
			sum -= steps[*left]
		}
	}
	return sum
}
