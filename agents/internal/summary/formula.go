// Package summary computes aggregations as values come and go: over a set that only
// grows (Running), and over a queue whose oldest values leave (Window).
//
// All state lies in an arena and holds no pointers. Each aggregation has a cell, which
// starts as zeros, may be moved by copying, and may own further blocks.
package summary

import (
	"math"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/wire"
)

// Aggregation is a way to make one value of many.
type Aggregation int

// The aggregations. Proton has those up to Average.
const (
	Count Aggregation = iota
	Sum
	Min
	Max
	Average
	DistinctCount
	StandardDeviation
	Percentile
	First
	Last
	ExponentialMean
)

// Names has the name of each Aggregation.
var Names = []string{
	"Count", "Sum", "Min", "Max", "Average", "DistinctCount", "StandardDeviation", "Percentile", "First", "Last", "ExponentialMean",
}

// Formula is an aggregation with its settings.
type Formula struct {
	How Aggregation
	// Percent is that of a Percentile, from 0 to 100.
	Percent float64
	// An ExponentialMean has a HalfLife in milliseconds, or else an Alpha.
	Alpha    float64
	HalfLife int64
	// Kind is that of a result which is not null, or Object if it varies.
	Kind event.Kind
}

// Picks reports whether the result is one of the values, in its own type.
func (f Formula) Picks() bool { return f.How == First || f.How == Last }

// Numeric reports whether the values are numbers. Any others are given as Encode writes them.
func (f Formula) Numeric() bool { return !f.Picks() && f.How != DistinctCount }

// Grows reports whether a Running cell takes more memory with more values.
func (f Formula) Grows() bool { return f.How == DistinctCount || f.How == Percentile }

// Sample is what an event contributes: a Number, some Bytes or, if it is not Given, nothing.
type Sample struct {
	Given  bool
	Number float64
	Bytes  []byte
}

// Encode makes s the sample of a value, for a formula that is not Numeric. It reuses s.Bytes.
func (f Formula) Encode(s *Sample, v event.Value) {
	w := wire.Writer{Bytes: s.Bytes[:0]}
	if f.Picks() {
		w.Value(v)
	} else {
		writeIdentity(&w, v)
	}
	s.Given, s.Bytes = v.Kind() > event.Null, w.Bytes
}

// writeIdentity writes the same for numbers that are equal, whatever their kinds, and for all NaNs.
func writeIdentity(w *wire.Writer, v event.Value) {
	switch x := v.Double(); {
	case v.Kind() == event.Array:
		w.Bytes = append(w.Bytes, byte(event.Array))
		w.Count(len(v.Elements()))
		for _, element := range v.Elements() {
			writeIdentity(w, element)
		}
		return
	case v.Is(event.Date):
		v = event.IntValue(v.Int())
	case !v.Is(event.Double):
	case math.IsNaN(x):
		v = event.DoubleValue(math.NaN())
	case x == math.Trunc(x) && -1<<63 <= x && x < 1<<63:
		v = event.IntValue(int64(x))
	}
	w.Value(v)
}

func decode(encoded []byte) event.Value {
	r := wire.Reader{Bytes: encoded}
	return r.Value()
}

// Accepts reports whether a saved sample is one that the formula could have been given.
func (f Formula) Accepts(encoded []byte) bool {
	r := wire.Reader{Bytes: encoded}
	kind := r.Value().Kind()
	return r.Err == nil && len(r.Bytes) == 0 && kind > event.Null && (!f.Picks() || f.Kind == event.Object || f.Kind == kind)
}

// rank orders numbers as integers do, with -0 below 0. It is its own inverse.
func rank(bits uint64) int64 { return int64(bits) ^ int64(bits)>>63&math.MaxInt64 }

// between returns the point that lies a fraction of the way from a to b, without overflow.
// The conversions forbid fused operations, which would round differently on some processors.
func between(a, b, fraction float64) float64 {
	switch gap := b - a; {
	case finite(gap):
		return a + float64(gap*fraction)
	case finite(a) && finite(b):
		return float64(a*(1-fraction)) + float64(b*fraction)
	}
	return a + b
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
