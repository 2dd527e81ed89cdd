package pairwise

import (
	"math"
	"math/bits"
	"unsafe"
)

// Hayashi-Yoshida and Pearson are both sums of products. A tile of series is laid out as a table with
// a lane for each, which stays in the cache while all later series stream past it in strips.

type float interface{ float32 | float64 }

const (
	// lineBytes holds one value for each lane.
	lineBytes = 128
	// A strip has a multiple of stripStep series. It is short, since assembly cannot be preempted.
	stripStep    = 4
	maxStrip     = 256
	stripSamples = 1 << 16
	// maxSingleTolerance is what any member's values have to meet. Where float32 might not, float64 is used.
	maxSingleTolerance = 1e-4
)

func lanesOf[F float]() int { return lineBytes / int(unsafe.Sizeof(F(0))) }

// products fill a line of out for each series of a strip, and set its mask's bits for the lanes that reach low or high.
type products[F float] struct {
	// overlap takes an overlapTable. The strip's series begin at starts, in times and values.
	overlap func(table []F, lineAt, starts, times []uint32, values, out []F, masks []uint32, low, high F)
	// dense takes a line for each sample, and values from the strip's first, with a multiple of stripStep masks.
	dense func(table, values, out []F, masks []uint32, low, high F)
}

func (l local) screenProducts(w *Window, sink Sink) {
	single, double := w.productTolerances()
	if l.single != nil && single <= maxSingleTolerance {
		l.single.screen(w, sink, l.workers, single)
	} else {
		l.double.screen(w, sink, l.workers, double)
	}
}

// productTolerances bounds the rounding at worst.
func (w *Window) productTolerances() (single, double float64) {
	// Each of so many additions rounds a sum that is at most reach. The table's own rounding counts tabled times.
	terms, reach, tabled := float64(w.Length), 1.0, 0.0
	if w.Measure == HayashiYoshida {
		var farthest, longestPath float64
		for s := range w.Series {
			var sum, path float64
			returns := w.Values[w.Starts[s]:w.Starts[s+1]]
			for _, r := range returns {
				if sum, path = sum+r, path+math.Abs(r); math.Abs(sum) > farthest {
					farthest = math.Abs(sum)
				}
			}
			terms, longestPath = max(terms, float64(len(returns))), max(longestPath, path)
		}
		// The overlaps of two series form a forest, whose matrix has a norm of at most twice the root of its greatest degree.
		tabled = 2 * farthest * longestPath
		reach = min(tabled, 2*math.Sqrt(terms))
	}
	double = 0x1p-50 * (terms + 4) * (reach + tabled + 1)
	return 0x1.1p-24*(tabled+(terms+2)*reach) + double, double
}

// tiler is one goroutine's part in screening.
type tiler[F float] struct {
	*products[F]
	*Window
	sink      Sink
	tolerance float64
	// values are the window's in F, with room to finish the last strip.
	values []F

	table overlapTable[F]
	out   []F
	masks []uint32
	batch []Pair
}

func (p *products[F]) screen(w *Window, sink Sink, workers int, tolerance float64) {
	values, lanes := make([]F, len(w.Values)+stripStep*w.Length), lanesOf[F]()
	for i, v := range w.Values {
		values[i] = F(v)
	}
	strip := min(maxStrip-1, w.Series, stripSamples*w.Series/len(w.Values))/stripStep*stripStep + stripStep
	share(workers, (w.Watched+lanes-1)/lanes, func() func(int) {
		t := &tiler[F]{products: p, Window: w, sink: sink, tolerance: tolerance, values: values, out: make([]F, strip*lanes), masks: make([]uint32, strip)}
		return func(tile int) { t.screenTile(tile*lanes, min(w.Watched, (tile+1)*lanes)) }
	})
}

func (t *tiler[F]) screenTile(first, end int) {
	switch {
	case t.Measure == Pearson:
		t.transpose(first, end)
	case t.Starts[end]-t.Starts[first] <= maxTileTicks:
		t.table.build(t.Window, first, end)
	default:
		for j := newJudge(t.Window, nil); first < end; first++ {
			j.screen(first, t.sink)
		}
		return
	}
	for from := first + 1; from < t.Series; from += len(t.masks) {
		count, cut := min(len(t.masks), t.Series-from), t.sink.Cut()
		// The second tolerance covers the rounding of the bounds themselves.
		low, high := F(cut.Below+2*t.tolerance), F(cut.Above-2*t.tolerance)
		if t.Measure == Pearson {
			t.dense(t.table.lines, t.values[from*t.Length:], t.out, t.masks[:(count+stripStep-1)/stripStep*stripStep], low, high)
		} else {
			t.overlap(t.table.lines, t.table.lineAt, t.Starts[from:], t.Times, t.values, t.out, t.masks[:count], low, high)
		}
		t.offer(first, end, from, count)
	}
}

func (t *tiler[F]) transpose(first, end int) {
	lanes := lanesOf[F]()
	if t.table.lines == nil {
		t.table.lines = make([]F, t.Length*lanes)
	}
	for s := first; s < end; s++ {
		for k, v := range t.values[s*t.Length:][:t.Length] {
			t.table.lines[k*lanes+s-first] = v
		}
	}
}

func (t *tiler[F]) offer(first, end, from, count int) {
	batch, lanes := t.batch[:0], lanesOf[F]()
	for i, mask := range t.masks[:count] {
		for ; mask != 0; mask &= mask - 1 {
			if lane := bits.TrailingZeros32(mask); first+lane < min(end, from+i) {
				batch = append(batch, Pair{uint32(first + lane), uint32(from + i), clamp(float64(t.out[i*lanes+lane]))})
			}
		}
	}
	if t.batch = batch; len(batch) > 0 {
		t.sink.Offer(batch, t.tolerance)
	}
}
