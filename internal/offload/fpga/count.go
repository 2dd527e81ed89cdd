package fpga

import (
	"cmp"
	"math"
	"slices"

	"github.com/portent-cep/portent/internal/offload"
	"github.com/portent-cep/portent/internal/pairwise"
)

// With S the sum of c·log2(c) over a histogram's cells,
//
//	n·MI = n·log2(n) + S(u,v) - S(u) - S(v)
//	n·TE = S(z,y,u) - S(y,u) - S(z,y) + S(y)
//
// The lanes' memory holds the levels u of one series. The commands that count them within another's groups
// of equal v, y or (z,y) are the same whichever series that is, so they are made once for a window.

// grouping has those commands, and the S of the groups themselves.
type grouping struct {
	commands []uint32
	entropy  int64
}

func (h *Host) count(w *pairwise.Window, sink pairwise.Sink) {
	n, directed := w.Length, w.Measure.Directed()
	if directed {
		n--
	}
	steps, whole := offload.EntropySteps(n, stepBits)
	h.send(opSeek)
	for _, step := range steps {
		h.send(opStep | step)
	}
	byNow, byNext := make([]grouping, w.Series), make([]grouping, w.Series)
	for s := range w.Series {
		levels := w.Levels[s*w.Length:]
		byNow[s] = group(steps, func(k int) int { return int(levels[k]) })
		if directed {
			byNext[s] = group(steps, func(k int) int { return int(levels[k])*pairwise.MaxBins + int(levels[k+1]) })
		}
	}

	// Each of four terms has at most n/2 cells that are rounded, by half a unit.
	unit, tolerance := math.Ldexp(1/float64(n), -stepBits), math.Ldexp(1, -stepBits)
	for a := 0; a < w.Series && h.err == nil && !offload.Spent(sink.Cut()); a++ {
		h.send(opSeek)
		for _, level := range w.Levels[a*w.Length:][:n] {
			h.send(opStore | uint32(level))
		}
		var batch []pairwise.Pair
		add := func(g grouping, sign int64) {
			for _, command := range g.commands {
				h.send(command)
			}
			last := len(batch) - 1
			h.askTotal(w.Bins, func(total int64) { batch[last].Value += float64(sign*(total-g.entropy)) * unit })
		}
		for b := range w.Series {
			if b == a || b < a && !directed || min(a, b) >= w.Watched {
				continue
			}
			if batch = append(batch, pairwise.Pair{A: uint32(a), B: uint32(b)}); directed {
				add(byNext[b], 1)
				add(byNow[b], -1)
			} else {
				batch[len(batch)-1].Value = float64(whole-byNow[a].entropy) * unit
				add(byNow[b], 1)
			}
		}
		h.flush()
		for i := range batch {
			batch[i].Value = max(0, batch[i].Value)
		}
		sink.Offer(batch, tolerance)
	}
	h.flush()
}

// group leaves out the groups of one, which add nothing to S.
func group(steps []uint32, state func(sample int) int) (g grouping) {
	samples := make([]int, len(steps))
	for k := range samples {
		samples[k] = k
	}
	slices.SortFunc(samples, func(j, k int) int { return cmp.Compare(state(j), state(k)) })
	for from, to := 0, 0; from < len(samples); from = to {
		for to < len(samples) && state(samples[to]) == state(samples[from]) {
			to++
		}
		if to-from == 1 {
			continue
		}
		base := uint32(len(g.commands))
		for before, sample := range samples[from:to] {
			g.commands, g.entropy = append(g.commands, opCount|uint32(sample)<<14|base), g.entropy+int64(steps[before])
		}
	}
	return g
}
