package pairwise

import "math"

// The implementations that a rule may ask for.
const (
	Auto     = "auto"
	Portable = "portable"
	SIMD     = "simd"
	GPU      = "gpu"
	FPGA     = "fpga"
)

// Implementations lists them.
var Implementations = []string{Auto, Portable, SIMD, GPU, FPGA}

// Member is one way to compute a window. It is safe for concurrent use.
type Member interface {
	// Name is one of Implementations, but not Auto.
	Name() string
	// Screen offers the sink, once each, at least those pairs that its Cut keeps. The window
	// has at least one pair. Screen is done with both when it returns; after an error, all that it offered is discarded.
	Screen(w *Window, sink Sink) error
}

// Device is a Member outside the process.
type Device interface {
	Member
	// Serves reports whether to try it for a rule that asks for GPU or FPGA, or for Auto,
	// which it should take only if it is likely to be faster than this machine's processors.
	Serves(implementation string, w *Window) bool
}

// Pair is a value for two series of a window. A is below B, unless the measure is directed: then it leads from A to B.
type Pair struct {
	A, B  uint32
	Value float64
}

// Sink takes a member's pairs. It is safe for concurrent use.
type Sink interface {
	// Cut says what is still wanted. It only ever narrows, so a member may ask once, or between batches to do less.
	Cut() Cut
	// Offer takes a batch of pairs with the member's own values, which differ from the
	// definition by no more than the tolerance. It may overwrite the batch, and does not keep it.
	Offer(batch []Pair, tolerance float64)
}

// Cut says which values are wanted: those from Above upwards and those from Below downwards.
// Below is not positive and Above is not negative, so the zero Cut keeps all. Either may be infinite.
type Cut struct {
	Below, Above float64
	// Top, unless it is 0, lets a member rank the pairs that Keeps lets through by the magnitude
	// of its own values, and leave out those more than twice its tolerance under the Top-th.
	Top int
}

// Keeps reports whether a member's own value might be wanted. So might one that is not a number.
func (c Cut) Keeps(value, tolerance float64) bool {
	return !(value < c.Above-tolerance && value > c.Below+tolerance)
}

// atLeast narrows the cut to the values of some magnitude.
func (c Cut) atLeast(floor float64) Cut {
	return Cut{math.Min(c.Below, -floor), math.Max(c.Above, floor), c.Top}
}
