package pairwise

import "slices"

// grouping lists samples group by group, each in rising order. A group of one adds nothing to S, and is left out.
type grouping struct {
	samples, sizes []uint32
	// If inverted, there is one more group, which has all samples but those outside.
	inverted bool
	outside  []uint32
}

func (g *grouping) reset() { g.samples, g.sizes, g.inverted = g.samples[:0], g.sizes[:0], false }

func (g *grouping) add(group []uint32) {
	g.samples, g.sizes = append(g.samples, group...), append(g.sizes, uint32(len(group)))
}

// split makes a group of each run of samples in one state, and returns their S.
func (g *grouping) split(sorted, states []uint32, scale *entropyScale) (sum int64) {
	samples, sizes := resized(g.samples, len(sorted)), resized(g.sizes, len(sorted))
	// Where a run ends cannot be predicted, so no branch depends on it.
	kept, groups, size := 0, 0, 0
	for i, sample := range sorted {
		ends := one(i+1 == len(sorted) || states[sorted[i+1]] != states[sample])
		size++
		samples[kept], sizes[groups] = sample, uint32(size)
		alone := ends & one(size == 1)
		kept, groups, size = kept+1-alone, groups+ends-alone, size*(1-ends)
	}
	g.samples, g.sizes, g.inverted = samples[:kept], sizes[:groups], false
	for _, size := range g.sizes {
		sum += scale.terms[size]
	}
	return sum
}

func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// invert describes a group that has most of the samples by those that it lacks. A series that seldom ticks has one: its zeros.
func (g *grouping) invert(scale *entropyScale) {
	from := 0
	for i, size := range g.sizes {
		if 3*int(size) <= 2*scale.samples || scale.histograms == nil {
			from += int(size)
			continue
		}
		g.inverted, g.outside = true, g.outside[:0]
		inside := g.samples[from:][:size]
		for sample := range uint32(scale.samples) {
			if len(inside) > 0 && inside[0] == sample {
				inside = inside[1:]
			} else {
				g.outside = append(g.outside, sample)
			}
		}
		g.samples, g.sizes = slices.Delete(g.samples, from, from+int(size)), slices.Delete(g.sizes, i, i+1)
		return
	}
}

// subject is the first series of a pair for MutualInformation, and the one that follows for TransferEntropy.
type subject struct {
	// A pair's sum is own, and the partner's own, and S within plus, less S within minus.
	own         int64
	plus, minus grouping

	order, spare, states []uint32
}

func (s *subject) group(w *Window, series int, scale *entropyScale) {
	levels, n := w.levels(series), scale.samples
	s.order, s.spare, s.states = resized(s.order, n), resized(s.spare, n), resized(s.states, n)
	for i := range s.order {
		s.order[i], s.states[i] = uint32(i), uint32(levels[i])
	}
	s.sortBy(levels[:n], w.Bins)
	if w.Measure == MutualInformation {
		s.minus.reset()
		s.own = scale.terms[n] - s.plus.split(s.order, s.states, scale)
		return
	}
	s.own = s.minus.split(s.order, s.states, scale)
	for i, next := range levels[1:] {
		s.states[i] += uint32(next) * MaxBins
	}
	s.sortBy(levels[1:], w.Bins)
	s.own -= s.plus.split(s.order, s.states, scale)
}

// sortBy is a stable counting sort.
func (s *subject) sortBy(levels []uint16, bins int) {
	var next [MaxBins + 1]uint32
	for _, level := range levels {
		next[level+1]++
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
