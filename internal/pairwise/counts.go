package pairwise

import (
	"math"
	"slices"
)

// The binned measures take a tile of partners at once, laid out with a row for each sample and a
// lane for each partner. Vectors cannot count into a histogram, but they can compare. So each group of
// the subject's samples is counted in whichever of three ways is cheapest for its size:
//
//   - Matched. Each row is compared with all of its group. If it finds c equals, S is the sum of
//     log2(c), which is one logarithm of a running product. This is quadratic in the group's size.
//   - Tallied. Each level is compared with all the rows, which suits few bins.
//   - One partner at a time, as the portable member does.

const (
	countLanes = 32
	// probes is how many rows or levels one pass over a group compares.
	probes = 4
	// maxMatched lets two counts be multiplied in 16 bits.
	maxMatched = 255
	// countTolerance is some times the rounding of the running products.
	countTolerance = 2e-6
	// A goroutine groups up to maxBlock subjects, with about blockSamples in all, before it goes through the tiles.
	maxBlock     = 16
	blockSamples = 1 << 16
)

// countKernels work on the first lanes of a table's rows.
type countKernels struct {
	lanes int
	// match takes groups that are padded to a multiple of probes. It gives each lane's product
	// as a fraction and a biased exponent, for the even lanes and then for the odd.
	match func(table []uint16, samples, sizes []uint32, fractions *[countLanes]float32, exponents *[countLanes]uint32)
	// tally fills counts with a row for each level, of which there is a multiple of probes.
	tally func(table []uint16, samples []uint32, levels int, counts []uint16)
}

// plan is a grouping, split by the way in which each group is counted.
type plan struct{ matched, tallied, single grouping }

type planned struct {
	own         int64
	plus, minus plan
}

// countWorker is one goroutine's part in screening.
type countWorker struct {
	*countKernels
	*Window
	scale *entropyScale
	// tables has each tile's rows, and then one that equals no other, for padding.
	tables [][]uint16

	subject   subject
	block     []planned
	counter   counter
	counts    []uint16
	fractions [countLanes]float32
	exponents [countLanes]uint32
	batch     []Pair
}

func (k *countKernels) screen(w *Window, sink Sink, workers int) {
	scale, tables := newEntropyScale(w), make([][]uint16, (w.Series+countLanes-1)/countLanes)
	share(workers, len(tables), func() func(int) {
		return func(tile int) { tables[tile] = w.levelTable(tile*countLanes, scale.samples) }
	})
	block := max(1, min(maxBlock, blockSamples/w.Length))
	share(workers, (w.subjects()+block-1)/block, func() func(int) {
		c := &countWorker{countKernels: k, Window: w, scale: scale, tables: tables, block: make([]planned, block), counts: make([]uint16, padded(w.Bins)*countLanes)}
		return func(task int) { c.screenBlock(task*block, min(w.subjects(), (task+1)*block), sink) }
	})
}

func padded(n int) int { return (n + probes - 1) / probes * probes }

func (w *Window) levelTable(first, samples int) []uint16 {
	table := make([]uint16, (samples+1)*countLanes)
	for lane := range min(countLanes, w.Series-first) {
		for sample, level := range w.levels(first + lane)[:samples] {
			table[sample*countLanes+lane] = level
		}
	}
	for lane := range countLanes {
		table[samples*countLanes+lane] = math.MaxUint16
	}
	return table
}

func (c *countWorker) screenBlock(first, end int, sink Sink) {
	for s := first; s < end; s++ {
		p := &c.block[s-first]
		c.subject.group(c.Window, s, c.scale)
		p.own = c.subject.own
		c.divide(&c.subject.plus, &p.plus)
		c.divide(&c.subject.minus, &p.minus)
	}
	for tile, table := range c.tables {
		batch, cut, base := c.batch[:0], sink.Cut(), tile*countLanes
		for s := first; s < end; s++ {
			from, to := c.partners(s)
			if from, to = max(from, base), min(to, base+countLanes); from >= to {
				continue
			}
			p := &c.block[s-first]
			plus, minus := c.within(&p.plus, table, from, to), c.within(&p.minus, table, from, to)
			for partner := from; partner < to; partner++ {
				value := c.scale.bits(p.own + c.scale.own(partner) + plus[partner-base] - minus[partner-base])
				if partner != s && cut.Keeps(value, countTolerance) {
					batch = append(batch, c.pair(s, partner, value))
				}
			}
		}
		if c.batch = batch; len(batch) > 0 {
			sink.Offer(batch, countTolerance)
		}
	}
}

// divide goes by rough counts of cycles for one tile.
func (c *countWorker) divide(g *grouping, p *plan) {
	p.matched.reset()
	p.tallied.reset()
	p.single.reset()
	step, samples := 2*countLanes/c.lanes+1, g.samples
	for _, size := range g.sizes {
		n, group := int(size), samples[:size]
		samples = samples[size:]
		matched, tallied, single := padded(n)/probes*n*step, padded(c.Bins)/probes*n*step+c.Bins*countLanes*3/2, n*countLanes*5
		switch {
		case n <= maxMatched && matched <= min(tallied, single):
			p.matched.add(group)
			for range padded(n) - n {
				p.matched.samples = append(p.matched.samples, uint32(c.scale.samples))
			}
		case n <= math.MaxUint16 && tallied <= single:
			p.tallied.add(group)
		default:
			p.single.add(group)
		}
	}
}

// within returns S for each lane, of which those of the partners from and up to some are wanted.
func (c *countWorker) within(p *plan, table []uint16, from, to int) (sums [countLanes]int64) {
	for lane := 0; lane < countLanes && len(p.matched.sizes) > 0; lane += c.lanes {
		c.match(table[lane:], p.matched.samples, p.matched.sizes, &c.fractions, &c.exponents)
		bias := 127 * len(p.matched.samples) / probes
		for i := range c.lanes {
			at := i%2*c.lanes/2 + i/2
			sums[lane+i] = int64((math.Log2E*math.Log(float64(c.fractions[at])) + float64(int(c.exponents[at])-bias)) * c.scale.unit)
		}
	}
	samples, terms := p.tallied.samples, c.scale.terms
	for _, size := range p.tallied.sizes {
		for lane := 0; lane < countLanes; lane += c.lanes {
			c.tally(table[lane:], samples[:size], padded(c.Bins), c.counts[lane:])
		}
		for row := range slices.Chunk(c.counts[:c.Bins*countLanes], countLanes) {
			for lane, count := range (*[countLanes]uint16)(row) {
				sums[lane] += terms[count]
			}
		}
		samples = samples[size:]
	}
	for partner := from; partner < to && len(p.single.sizes) > 0; partner++ {
		sums[partner%countLanes] += c.counter.within(&p.single, c.levels(partner), c.scale.steps)
	}
	return sums
}
