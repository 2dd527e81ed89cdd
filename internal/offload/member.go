package offload

import (
	"errors"
	"math"

	"github.com/portent-cep/portent/internal/pairwise"
)

// ErrBroken is wrapped by a member's error if no later window would fare better. It ends Serve.
var ErrBroken = errors.New("the device must be started again")

// nothing is the Cut of a client that has gone.
var nothing = pairwise.Cut{Below: math.Inf(-1), Above: math.Inf(1)}

// Spent reports whether a cut keeps no pair at all, so that a member may stop.
func Spent(cut pairwise.Cut) bool { return cut.Below == nothing.Below && cut.Above == nothing.Above }

// EntropySteps has, for each count c below n, what one more sample adds to c·log2(c), in units of 2^-fractionBits.
// The terms are rounded, not the steps, so a sum of steps is within half a unit for each cell of a histogram.
func EntropySteps(n, fractionBits int) (steps []uint32, total int64) {
	steps = make([]uint32, n)
	for c := range steps {
		count := float64(c + 1)
		term := int64(math.Round(math.Ldexp(count*math.Log2(count), fractionBits)))
		steps[c], total = uint32(term-total), term
	}
	return steps, total
}

// OverlapGain bounds the factor by which Hayashi-Yoshida's sum over overlapping intervals can pass the product
// of two series' lengths as vectors. The overlaps form a forest, whose norm is at most twice the root of its greatest degree.
func OverlapGain(w *pairwise.Window) (gain float64, mostTicks int) {
	for s := range w.Series {
		mostTicks = max(mostTicks, int(w.Starts[s+1]-w.Starts[s]))
	}
	return 2 * math.Sqrt(float64(mostTicks)), mostTicks
}
