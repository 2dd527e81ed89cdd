package pairwise

import (
	"math"
	"slices"
)

// Returns says what is made of successive prices.
type Returns uint8

// The kinds of return.
const (
	LogReturns Returns = iota
	Differences
	NoReturns
)

// ReturnsNames has the kinds of return as rules name them.
var ReturnsNames = []string{"log", "difference", "none"}

// Takes reports whether a price counts at all.
func (r Returns) Takes(price float64) bool {
	return math.Abs(price) <= math.MaxFloat64 && (r != LogReturns || price > 0)
}

// Recipe says how ticks become series. Durations are in milliseconds.
type Recipe struct {
	Measure Measure
	Returns Returns
	// Grid divides Window into from 4 to MaxLength bars, unless the measure is HayashiYoshida.
	Window, Grid int64
	Bins         int
}

// Tick is a price that its kind of return Takes.
type Tick struct {
	Time  int64
	Price float64
}

// Verdict says whether a series is in a window, or why not.
type Verdict uint8

// The verdicts.
const (
	Added Verdict = iota
	TooShort
	Flat
	// NoRoom means that the window has MaxSamples already.
	NoRoom
)

const (
	flatness = 1e-12
	// binNudge sends a price that lies on an edge to the upper bin, whatever the last bit of a logarithm is.
	binNudge    = 1e-6
	spanPerTick = 4
)

// Builder makes one Window after another in the same memory.
type Builder struct {
	recipe Recipe
	start  int64
	window Window
	// offsets are the ticks' times from the start, and series is the one in hand.
	offsets []int64
	series  []float64
}

// Begin starts the window that ends at a time. The last one is no longer valid.
func (b *Builder) Begin(recipe Recipe, end int64) {
	old := b.window
	b.recipe, b.start, b.offsets = recipe, end-recipe.Window, b.offsets[:0]
	b.window = Window{Measure: recipe.Measure, Starts: old.Starts[:0], Times: old.Times[:0], Values: old.Values[:0], Levels: old.Levels[:0], plain: old.plain[:0]}
	if recipe.Measure == HayashiYoshida {
		b.window.Starts = append(b.window.Starts, 0)
		return
	}
	if b.window.Length = int(recipe.Window / recipe.Grid); recipe.Returns != NoReturns {
		b.window.Length--
	}
	if recipe.Measure.Binned() {
		b.window.Bins = recipe.Bins
	}
}

// Add offers the next series. Its ticks lie in the window, and their times rise strictly.
func (b *Builder) Add(ticks []Tick) Verdict {
	w, verdict := &b.window, TooShort
	switch {
	case len(ticks) < 2:
	case w.Measure == HayashiYoshida && w.Samples()+len(ticks) > MaxSamples, w.Samples()+w.Length > MaxSamples:
		verdict = NoRoom
	case w.Measure == HayashiYoshida:
		verdict = b.addTicks(ticks)
	default:
		verdict = b.addBars(ticks)
	}
	if verdict == Added {
		w.Series++
	}
	return verdict
}

// Finish returns the window, with every series watched.
func (b *Builder) Finish() *Window {
	w := &b.window
	if w.Watched = w.Series; w.Measure != HayashiYoshida {
		return w
	}
	if b.recipe.Window <= int64(spanPerTick*len(b.offsets)) {
		w.Span = int(b.recipe.Window)
		for _, offset := range b.offsets {
			w.Times = append(w.Times, uint32(offset))
		}
		return w
	}
	distinct := slices.Clone(b.offsets)
	slices.Sort(distinct)
	distinct = slices.Compact(distinct)
	w.Span = len(distinct)
	for _, offset := range b.offsets {
		rank, _ := slices.BinarySearch(distinct, offset)
		w.Times = append(w.Times, uint32(rank))
	}
	return w
}

func (b *Builder) addTicks(ticks []Tick) Verdict {
	b.series = b.series[:0]
	for _, t := range ticks {
		b.series = append(b.series, t.Price)
	}
	returns, noise := b.recipe.Returns.of(b.series)
	if magnitude(returns) <= noise {
		return Flat
	}
	b.series[0] = 0
	b.addScaled(b.series)
	for _, t := range ticks {
		b.offsets = append(b.offsets, t.Time-b.start)
	}
	b.window.Starts = append(b.window.Starts, uint32(len(b.offsets)))
	return Added
}

func (b *Builder) addBars(ticks []Tick) Verdict {
	x, noise := b.recipe.Returns.of(b.closes(ticks))
	low, high := slices.Min(x), slices.Max(x)
	if high-low <= noise {
		return Flat
	}
	w := &b.window
	if w.Measure == Pearson {
		// The second pass removes what rounding left of a mean that is large beside the spread.
		centre(x)
		centre(x)
		b.addScaled(x)
		return Added
	}
	for _, v := range x {
		bin := int(float64((v-low)/(high-low)*float64(w.Bins)) + binNudge)
		w.Levels = append(w.Levels, uint16(min(bin, w.Bins-1)))
	}
	return Added
}

// closes gives an empty bar the close before it, or at the start the first close that there is.
func (b *Builder) closes(ticks []Tick) []float64 {
	closes := b.series[:0]
	for i, t := range ticks {
		next := b.recipe.Window / b.recipe.Grid
		if i+1 < len(ticks) {
			next = (ticks[i+1].Time - b.start) / b.recipe.Grid
		}
		if next == (t.Time-b.start)/b.recipe.Grid {
			continue
		}
		for int64(len(closes)) < next {
			closes = append(closes, t.Price)
		}
	}
	b.series = closes
	return closes
}

func (b *Builder) addScaled(x []float64) {
	w, length := &b.window, math.Sqrt(dot(x, x))
	w.plain = append(w.plain, x...)
	for _, v := range x {
		w.Values = append(w.Values, v/length)
	}
}

// of overwrites the prices with their returns, and gives the size below which those are mere rounding.
func (r Returns) of(prices []float64) (returns []float64, noise float64) {
	if r == LogReturns {
		for i := len(prices) - 1; i > 0; i-- {
			prices[i] = logRatio(prices[i], prices[i-1])
		}
		return prices[1:], flatness
	}
	noise = flatness * tame(prices)
	if r == NoReturns {
		return prices, noise
	}
	for i := len(prices) - 1; i > 0; i-- {
		prices[i] -= prices[i-1]
	}
	return prices[1:], noise
}

func logRatio(p, q float64) float64 {
	if ratio := p / q; ratio > 0x1p-1000 && ratio < 0x1p1000 {
		return math.Log(ratio)
	}
	pFraction, pExponent := math.Frexp(p)
	qFraction, qExponent := math.Frexp(q)
	return math.Log(pFraction/qFraction) + float64(float64(pExponent-qExponent)*math.Ln2)
}

// tame returns the prices' greatest magnitude. If their fourth powers could overflow or
// vanish, it first scales them by a power of two, which changes no measure.
func tame(prices []float64) float64 {
	largest := magnitude(prices)
	fraction, exponent := math.Frexp(largest)
	if -100 < exponent && exponent < 100 {
		return largest
	}
	for i, p := range prices {
		prices[i] = math.Ldexp(p, -exponent)
	}
	return fraction
}

func magnitude(x []float64) (largest float64) {
	for _, v := range x {
		if math.Abs(v) > largest {
			largest = math.Abs(v)
		}
	}
	return largest
}

func centre(x []float64) {
	sum := 0.0
	for _, v := range x {
		sum += v
	}
	mean := sum / float64(len(x))
	for i := range x {
		x[i] -= mean
	}
}
