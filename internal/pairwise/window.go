// Package pairwise computes one measure for all pairs of a window's series, and keeps the
// pairs that are wanted.
//
// A Builder turns ticks into a Window. A Family gives the Window to one of its members:
// portable Go, SIMD, or a device. A member only screens. Each pair that it puts within its
// tolerance of being wanted is computed again in plain float64, so the rows depend neither
// on the member nor on the number of cores. Nothing is kept from one window to the next.
package pairwise

import (
	"errors"
	"math"
	"slices"
)

// Measure is what is computed for a pair. Its numbers are stored and sent, and do not change.
type Measure uint8

// The measures.
const (
	HayashiYoshida Measure = iota
	Pearson
	MutualInformation
	TransferEntropy
)

// MeasureNames has the measures as rules name them.
var MeasureNames = []string{"hayashi-yoshida", "pearson", "mutual-information", "transfer-entropy"}

func (m Measure) String() string { return MeasureNames[m] }

// Directed reports whether (a, b) and (b, a) are different pairs.
func (m Measure) Directed() bool { return m == TransferEntropy }

// Binned reports whether the measure reads Levels, and gives bits.
func (m Measure) Binned() bool { return m == MutualInformation || m == TransferEntropy }

// Limits on a Window.
const (
	MaxBins   = 1024
	MaxLength = 1_000_000
	// MaxSamples bounds the ticks, or the bars, of all series together.
	MaxSamples = 50_000_000
)

// Window holds the series that are long enough and not flat, ready for a member, which changes nothing in it.
type Window struct {
	Measure Measure
	// Series counts them. A pair is wanted only if one of its two is among the first
	// Watched, which without a watch list is all.
	Series, Watched int

	// For HayashiYoshida, the ticks of series s are those from Starts[s] up to Starts[s+1] in
	// Times and Values, and at least two. Its times rise strictly. They keep only the order
	// of the real ones, and are below Span, which is at most four times the number of ticks.
	Starts []uint32
	Times  []uint32
	Span   int

	// For the other measures, series s is Length samples from s*Length in Values or Levels.
	Length int

	// Values has unit length for each series. For HayashiYoshida it is the return that ends
	// at each tick, and 0 at a series' first. For Pearson it is centred.
	Values []float64

	// Levels are the bins of the samples, each below Bins.
	Levels []uint16
	Bins   int

	// plain is Values before the rounding that scaling brings, in a window that was built here.
	plain []float64
}

// Pairs counts the pairs that the window has a value for, among those that are watched.
func (w *Window) Pairs() int64 {
	all, rest := int64(w.Series), int64(w.Series-w.Watched)
	ordered := all*(all-1) - rest*(rest-1)
	if w.Measure.Directed() {
		return ordered
	}
	return ordered / 2
}

// Samples counts the ticks, or the bars, of all series.
func (w *Window) Samples() int { return max(len(w.Values), len(w.Levels)) }

// Ceiling is a value that no pair's magnitude passes.
func (w *Window) Ceiling() float64 {
	if w.Measure.Binned() {
		return math.Log2(float64(w.Bins)) + 1e-9
	}
	return 1
}

// Check reports whether a window that came from elsewhere is laid out as members expect. They do not check it themselves.
func (w *Window) Check() error {
	switch {
	case int(w.Measure) >= len(MeasureNames):
		return errors.New("the window's measure is unknown")
	case w.Watched < 0 || w.Watched > w.Series || w.Series > MaxSamples || w.Samples() > MaxSamples:
		return errors.New("the window's number of series or samples is out of range")
	case slices.ContainsFunc(w.Values, func(v float64) bool { return !(math.Abs(v) <= 1+1e-6) }):
		return errors.New("the window's values are not scaled to unit length")
	case w.Measure == HayashiYoshida:
		return w.checkTicks()
	case w.Length < 3 || w.Length > MaxLength:
		return errors.New("the window's length is out of range")
	case w.Measure == Pearson && len(w.Values) != w.Series*w.Length, w.Measure.Binned() && len(w.Levels) != w.Series*w.Length:
		return errors.New("the window's samples do not fill its series")
	case w.Measure.Binned() && (w.Bins < 2 || w.Bins > MaxBins || slices.ContainsFunc(w.Levels, func(l uint16) bool { return int(l) >= w.Bins })):
		return errors.New("the window's bins are out of range")
	}
	return nil
}

func (w *Window) checkTicks() error {
	ticks := len(w.Times)
	if len(w.Starts) != w.Series+1 || w.Starts[0] != 0 || int(w.Starts[w.Series]) != ticks || len(w.Values) != ticks || w.Span < 0 || w.Span > spanPerTick*ticks {
		return errors.New("the window's ticks do not fill its series")
	}
	for s := range w.Series {
		from, to := int(w.Starts[s]), int(w.Starts[s+1])
		if to < from+2 || to > ticks || w.Values[from] != 0 || int(w.Times[to-1]) >= w.Span {
			return errors.New("a series of the window is too short or out of range")
		}
		for i := from + 1; i < to; i++ {
			if w.Times[i] <= w.Times[i-1] {
				return errors.New("a series of the window is not in time order")
			}
		}
	}
	return nil
}

func (w *Window) levels(series int) []uint16 { return w.Levels[series*w.Length:][:w.Length] }
