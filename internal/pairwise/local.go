package pairwise

import "math"

//go:generate go run -C asm . -out ../kernels_amd64.s -stubs ../kernels_amd64.go -pkg pairwise

// local is a member that works on this machine's processors, with one set of inner loops.
type local struct {
	*kernels
	workers int
}

// kernels are the inner loops for one instruction set.
type kernels struct {
	name, instructions string
	double             products[float64]
	// The portable set has none of these.
	single *products[float32]
	// narrow is for levels that fit a byte.
	narrow *countKernels[uint8]
	wide   *countKernels[uint16]
}

var portableKernels = &kernels{name: Portable, instructions: "plain Go", double: products[float64]{overlapPortable, densePortable}}

// NewPortable returns the member in plain Go, with as many goroutines as Family.Workers means.
func NewPortable(workers int) Member { return local{portableKernels, workers} }

// Locals returns the members that this machine's processors can run, the fastest first. Each prints as its instruction set.
func Locals(workers int) (members []Member) {
	for _, k := range append(vectorKernels(), portableKernels) {
		members = append(members, local{k, workers})
	}
	return members
}

func (l local) Name() string { return l.name }

func (l local) String() string { return l.instructions }

func (l local) Screen(w *Window, sink Sink) error {
	switch {
	case !w.Measure.Binned():
		l.screenProducts(w, sink)
	case l.narrow != nil && w.Bins <= math.MaxUint8:
		l.narrow.screen(w, sink, l.workers)
	case l.wide != nil:
		l.wide.screen(w, sink, l.workers)
	default:
		scale := newEntropyScale(w)
		share(l.workers, w.subjects(), func() func(int) {
			j := newJudge(w, scale)
			return func(subject int) { j.screen(subject, sink) }
		})
	}
	return nil
}

// subjects counts the first series, which between them have every wanted pair.
func (w *Window) subjects() int {
	if w.Measure.Directed() {
		return w.Series
	}
	return w.Watched
}

// partners gives the range of series that a subject is paired with. It may include the subject, which is to be skipped.
func (w *Window) partners(subject int) (from, to int) {
	switch {
	case !w.Measure.Directed():
		return subject + 1, w.Series
	case subject < w.Watched:
		return 0, w.Series
	}
	return 0, w.Watched
}

func (w *Window) pair(subject, partner int, value float64) Pair {
	if w.Measure.Directed() {
		return Pair{uint32(partner), uint32(subject), value}
	}
	return Pair{uint32(subject), uint32(partner), value}
}

// screen offers a subject's pairs with their final values.
func (j *judge) screen(subject int, sink Sink) {
	var batch []Pair
	cut := sink.Cut()
	for partner, to := j.partners(subject); partner < to; partner++ {
		if p := j.pair(subject, partner, 0); partner != subject {
			if p.Value = j.value(int(p.A), int(p.B)); cut.Keeps(p.Value, 0) {
				batch = append(batch, p)
			}
		}
	}
	sink.Offer(batch, 0)
}
