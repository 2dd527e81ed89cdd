package gpu

import (
	"math"
	"math/bits"
	"runtime"
	"structs"

	"github.com/portent-cep/portent/internal/offload"
	"github.com/portent-cep/portent/internal/pairwise"
)

// job is the Job of kernels.cu.
type job struct {
	_                                                                                    structs.HostLayout
	values, starts, ticks, samples, levels, transposed, places, entropies, steps, counts pointer
	pairs                                                                                pointer
	unit                                                                                 float64
	series, watched, directed, length, bins, first, rows                                 uint32
	below, above                                                                         float32
	prefix, shift                                                                        uint32
}

type tick struct {
	time  int32
	value float32
}

// scratch is the host's memory, kept from window to window.
type scratch struct {
	starts  []uint32
	ticks   []tick
	samples []float32
	found   []found
	batch   []pairwise.Pair
}

// These shapes are those of kernels.cu.
const (
	threads     = 256
	warp        = 32
	tickRows    = 128
	shortTicks  = 96
	tile        = 64
	floatDepth  = 32
	maxBandRows = 1 << 15
)

const (
	// roundoff is the relative error of one operation in float32, with a margin for the errors of errors.
	roundoff = 0x1p-24 * 1.01
	// A step is under 22 bits of entropy, so with fractionBits it fits a word.
	fractionBits = 24
	// cellBytes is a block's shared memory for counters. Every card has that much.
	cellBytes = 32 << 10
)

// measure fills the band of values that the job names.
type measure struct {
	fill      func(rows int)
	tolerance float64
}

// Screen computes the window in bands of rows, and offers what is wanted of each.
func (c *Card) Screen(w *pairwise.Window, sink pairwise.Sink) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	c.err, c.computing = nil, 0
	c.check(c.cuda.useContext(c.context))

	j, rows := &c.job, min(w.Watched, w.Series-1)
	j.series, j.watched, j.length, j.bins, j.directed = uint32(w.Series), uint32(w.Watched), uint32(w.Length), uint32(w.Bins), 0
	if w.Measure.Directed() {
		j.directed, rows = 1, w.Series
	}
	var m measure
	switch w.Measure {
	case pairwise.HayashiYoshida:
		m = c.hayashiYoshida(w)
	case pairwise.Pearson:
		m = c.pearson(w)
	default:
		m = c.information(w)
	}

	band, floor := max(1, min(rows, maxBandRows, c.bandCells/w.Series)), 0.0
	c.reserve(&j.values, 4*band*w.Series)
	for first := 0; first < rows && c.err == nil && !offload.Spent(sink.Cut()); first += band {
		j.first, j.rows = uint32(first), uint32(min(band, rows-first))
		m.fill(int(j.rows))
		floor = c.pick(sink, m.tolerance, floor)
	}
	if c.err != nil {
		// What one window could not fit must not starve the next.
		for buffer := range c.buffers {
			c.release(buffer)
		}
	}
	return c.err
}

func blocks(n, each int) int { return (n + each - 1) / each }

func (c *Card) hayashiYoshida(w *pairwise.Window) measure {
	starts, ticks := c.starts[:0], c.ticks[:0]
	starts = append(starts, 0)
	for s := range w.Series {
		for i := w.Starts[s]; i < w.Starts[s+1]; i++ {
			ticks = append(ticks, tick{int32(w.Times[i]), float32(w.Values[i])})
		}
		ticks = append(ticks, tick{time: -1})
		starts = append(starts, uint32(len(ticks)))
	}
	c.starts, c.ticks = starts, ticks
	upload(c, &c.job.starts, starts)
	upload(c, &c.job.ticks, ticks)

	// Each product has three roundings. Only short series are summed in float32, with one more for each term.
	gain, most := offload.OverlapGain(w)
	short := float64(min(most, shortTicks))
	return measure{
		func(rows int) {
			c.timed("hayashiYoshida", grid{blocks(w.Series, warp), blocks(rows, tickRows), threads, 0})
		},
		roundoff * max(4*gain, (2*short+3)*2*math.Sqrt(short)),
	}
}

func (c *Card) pearson(w *pairwise.Window) measure {
	samples := c.samples[:0]
	for _, v := range w.Values {
		samples = append(samples, float32(v))
	}
	c.samples = samples
	upload(c, &c.job.samples, samples)
	return measure{
		func(rows int) { c.timed("pearson", grid{blocks(w.Series, tile), blocks(rows, tile), threads, 0}) },
		roundoff * (floatDepth + 4),
	}
}

func (c *Card) information(w *pairwise.Window) measure {
	j := &c.job
	n, passes := w.Length-int(j.directed), 1+int(j.directed)
	steps, whole := offload.EntropySteps(n, fractionBits)
	// The kernels fill in two entropies for each series. The last is that of a constant one.
	entropies := append(make([]int64, 2*w.Series), whole)
	j.unit = math.Ldexp(1/float64(n), -fractionBits)
	upload(c, &j.steps, steps)
	upload(c, &j.entropies, entropies)
	upload(c, &j.levels, w.Levels)
	c.reserve(&j.transposed, 2*len(w.Levels))
	c.reserve(&j.places, 8*passes*n*w.Series)
	c.timed("transpose", grid{blocks(len(w.Levels), threads), 1, threads, 0})
	c.timed("group", grid{w.Series, 1, 1, 0})

	kernel, cells := "information16", 2*w.Bins
	if n > math.MaxUint16 {
		kernel, cells = "information32", 4*w.Bins
	}
	partners := min(2*warp, 1<<(bits.Len(uint(cellBytes/cells))-1))
	return measure{
		func(rows int) { c.timed(kernel, grid{blocks(w.Series, partners), rows, partners, partners * cells}) },
		math.Ldexp(2, -fractionBits) + roundoff*w.Ceiling(),
	}
}
