package gpu

import (
	"math"
	"slices"

	"github.com/portent-cep/portent/internal/offload"
	"github.com/portent-cep/portent/internal/pairwise"
)

// found is the Pair of kernels.cu.
type found struct {
	row, column uint32
	value       float32
}

const (
	digitBits = 12
	// rankBlocks is enough to fill a card, and few enough that merging their counts costs little.
	rankBlocks = 1024
)

// pick offers the band's wanted pairs, row by row. The floor is a magnitude below which own values are known to miss the top.
func (c *Card) pick(sink pairwise.Sink, tolerance, floor float64) (newFloor float64) {
	j, cut := &c.job, sink.Cut()
	if c.narrow(cut, tolerance, floor); cut.Top > 0 {
		floor = max(floor, c.strongest(cut.Top)-2*tolerance)
		c.narrow(cut, tolerance, floor)
	}

	counts := c.count("tally", int(j.rows), int(j.rows))
	values, first := j.values, j.first
	defer func() { j.values = values }()
	for row := 0; row < len(counts) && c.err == nil; {
		starts := []uint32{0, counts[row]}
		for _, count := range counts[row+1:] {
			end := starts[len(starts)-1] + count
			if int(end) > c.batchPairs {
				break
			}
			starts = append(starts, end)
		}
		j.values, j.first = values+4*pointer(row)*pointer(j.series), first+uint32(row)
		sink.Offer(c.gather(starts), tolerance)
		if row += len(starts) - 1; offload.Spent(sink.Cut()) {
			break
		}
	}
	return floor
}

// narrow gives the kernels a cut for their own values, rounded so as to keep more.
func (c *Card) narrow(cut pairwise.Cut, tolerance, floor float64) {
	c.job.above = math.Nextafter32(float32(max(cut.Above-tolerance, floor)), -math.MaxFloat32)
	c.job.below = math.Nextafter32(float32(min(cut.Below+tolerance, -floor)), math.MaxFloat32)
}

// strongest returns a magnitude that so many of the band's kept values reach, or 0 if there are fewer.
// It finds the first two digits of the last of them, which leave 16 bits of its fraction.
func (c *Card) strongest(top int) float64 {
	j := &c.job
	j.prefix = 0
	for _, j.shift = range []uint32{31 - digitBits, 31 - 2*digitBits} {
		counts := c.count("rank", min(rankBlocks, int(j.rows)), 1<<digitBits)
		digit := len(counts) - 1
		for ; digit >= 0 && int(counts[digit]) < top; digit-- {
			top -= int(counts[digit])
		}
		if digit < 0 {
			return 0
		}
		j.prefix = j.prefix<<digitBits | uint32(digit)
	}
	return float64(math.Float32frombits(j.prefix << j.shift))
}

// count runs a kernel that adds to so many counters.
func (c *Card) count(kernel string, blocks, counters int) []uint32 {
	counts := make([]uint32, counters)
	upload(c, &c.job.counts, counts)
	c.run(kernel, grid{blocks, 1, threads, 0})
	download(c, counts, c.job.counts)
	return counts
}

// gather fetches the kept pairs of the job's first rows, given where each row's start and the last one's end.
func (c *Card) gather(starts []uint32) []pairwise.Pair {
	j, rows := &c.job, len(starts)-1
	n := int(starts[rows])
	if n == 0 {
		return nil
	}
	c.found, c.batch = slices.Grow(c.found[:0], n)[:n], c.batch[:0]
	upload(c, &j.counts, starts)
	c.reserve(&j.pairs, 12*max(n, c.batchPairs))
	c.run("gather", grid{rows, 1, threads, 0})
	if download(c, c.found, j.pairs); c.err != nil {
		return nil
	}
	for _, f := range c.found {
		if j.directed == 1 {
			f.row, f.column = f.column, f.row // a row's series is the one that follows
		}
		c.batch = append(c.batch, pairwise.Pair{A: f.row, B: f.column, Value: float64(f.value)})
	}
	return c.batch
}
