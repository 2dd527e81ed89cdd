package pairwise

import (
	"math"
	"slices"
	"unsafe"
)

// The binned measures take a tile of partners at once, laid out with a row for each sample and a
// lane for each partner. Vectors cannot count into a histogram, but they can compare. So each group of
// the subject's samples is counted in whichever of three ways is cheapest for its size:
//
//   - Matched. Each row is compared with all of its group. If it finds c equals, S is the sum of
//     log2(c), which is one logarithm of a running product. This is quadratic in the group's size.
//   - Tallied. Each level is compared with all the rows, which suits few bins.
//   - One partner at a time, as the portable member does.

type level interface{ uint8 | uint16 }

const (
	countLanes = 64
	// probes is how many rows or levels one pass over a group compares.
	probes = 4
	// maxMatched lets a count fit a byte.
	maxMatched = math.MaxUint8
	// countTolerance is some times the rounding of the running products.
	countTolerance = 2e-6
	// A goroutine groups up to maxBlock subjects, with about blockSamples in all, before it goes through the tiles.
	maxBlock     = 16
	blockSamples = 1 << 16
)

// countKernels work on as many of the first lanes of a table's rows as one vector has room for.
type countKernels[L level] struct {
	vectorBytes int
	// match takes groups that are padded to a multiple of probes, and multiplies each lane's counts into a fraction and a
	// sum of biased exponents. Those are 32 bits each, so they come in several vectors, with the lanes dealt out in turn.
	match func(table []L, samples, sizes []uint32, fractions []float32, exponents []uint32)
	// tally fills counts with a row for each level, of which there is a multiple of probes. Its vectors hold 16 bits a lane.
	tally func(table []L, samples []uint32, levels int, counts []uint16)
}

func (k *countKernels[L]) matchLanes() int { return k.vectorBytes / int(unsafe.Sizeof(L(0))) }

func (k *countKernels[L]) tallyLanes() int { return k.vectorBytes / 2 }

// plan is a grouping, split by the way in which each group is counted.
type plan struct{ matched, tallied, single grouping }

type planned struct {
	own         int64
	plus, minus plan
}

// countWorker is one goroutine's part in screening.
type countWorker[L level] struct {
	*countKernels[L]
	*Window
	scale *entropyScale
	// tables has each tile's rows, and then one that equals no other, for padding.
	tables [][]L

	subject subject
	// bySize has the matched groups while they are put in order, which lets the processor foresee the kernel's loops.
	bySize    [maxMatched + 1][]uint32
	block     []planned
	counter   counter
	counts    []uint16
	fractions [countLanes]float32
	exponents [countLanes]uint32
	batch     []Pair
}

func (k *countKernels[L]) screen(w *Window, sink Sink, workers int) {
	scale, tables := newEntropyScale(w), make([][]L, (w.Series+countLanes-1)/countLanes)
	share(workers, len(tables), func() func(int) {
		return func(tile int) { tables[tile] = levelTable[L](w, tile*countLanes, scale.samples) }
	})
	block := max(1, min(maxBlock, blockSamples/w.Length))
	share(workers, (w.subjects()+block-1)/block, func() func(int) {
		c := &countWorker[L]{countKernels: k, Window: w, scale: scale, tables: tables, block: make([]planned, block), counts: make([]uint16, padded(w.Bins)*countLanes)}
		return func(task int) { c.screenBlock(task*block, min(w.subjects(), (task+1)*block), sink) }
	})
}

func padded(n int) int { return (n + probes - 1) / probes * probes }

func levelTable[L level](w *Window, first, samples int) []L {
	table := make([]L, (samples+1)*countLanes)
	for lane := range min(countLanes, w.Series-first) {
		for sample, level := range w.levels(first + lane)[:samples] {
			table[sample*countLanes+lane] = L(level)
		}
	}
	for lane := range countLanes {
		table[samples*countLanes+lane] = ^L(0)
	}
	return table
}

func (c *countWorker[L]) screenBlock(first, end int, sink Sink) {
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
func (c *countWorker[L]) divide(g *grouping, p *plan) {
	p.matched.reset()
	p.tallied.reset()
	p.single.reset()
	const pass, lookUp, count = 3, 2, 5
	matchStep, tallyStep := pass*countLanes/c.matchLanes(), pass*countLanes/c.tallyLanes()*padded(c.Bins)/probes
	samples, largest := g.samples, 0
	for _, size := range g.sizes {
		n, group := int(size), samples[:size]
		samples = samples[size:]
		matched, tallied, single := n*padded(n)/probes*matchStep, n*tallyStep+c.Bins*countLanes*lookUp, min(n, 2*(c.scale.samples-n))*countLanes*count
		switch {
		case n <= maxMatched && matched <= min(tallied, single):
			c.bySize[n], largest = append(c.bySize[n], group...), max(largest, n)
			for range padded(n) - n {
				c.bySize[n] = append(c.bySize[n], uint32(c.scale.samples))
			}
		case n <= math.MaxUint16 && tallied <= single:
			p.tallied.add(group)
		default:
			p.single.add(group)
		}
	}
	for size := 2; size <= largest; size++ {
		p.matched.samples = append(p.matched.samples, c.bySize[size]...)
		for range len(c.bySize[size]) / padded(size) {
			p.matched.sizes = append(p.matched.sizes, uint32(size))
		}
		c.bySize[size] = c.bySize[size][:0]
	}
	p.single.invert(c.scale)
}

// within returns S for the lanes of a range of partners.
func (c *countWorker[L]) within(p *plan, table []L, from, to int) (sums [countLanes]int64) {
	low, high := from%countLanes, (to-1)%countLanes+1
	for step, lane := c.matchLanes(), low-low%c.matchLanes(); lane < high && len(p.matched.sizes) > 0; lane += step {
		c.addMatched(&p.matched, table[lane:], sums[lane:lane+step])
	}
	samples, terms := p.tallied.samples, c.scale.terms
	for _, size := range p.tallied.sizes {
		for step, lane := c.tallyLanes(), low-low%c.tallyLanes(); lane < high; lane += step {
			c.tally(table[lane:], samples[:size], padded(c.Bins), c.counts[lane:])
		}
		for row := range slices.Chunk(c.counts[:c.Bins*countLanes], countLanes) {
			for lane := low; lane < high; lane++ {
				sums[lane] += terms[row[lane]]
			}
		}
		samples = samples[size:]
	}
	for partner := from; partner < to && (len(p.single.sizes) > 0 || p.single.inverted); partner++ {
		sums[partner%countLanes] += c.counter.within(&p.single, c.Window, partner, c.scale)
	}
	return sums
}

func (c *countWorker[L]) addMatched(g *grouping, table []L, sums []int64) {
	for lane := range sums {
		c.fractions[lane], c.exponents[lane] = 1, 0
	}
	c.match(table, g.samples, g.sizes, c.fractions[:], c.exponents[:])
	bias, perVector := 127*len(g.samples)/probes, c.vectorBytes/4
	for vector, vectors := 0, len(sums)/perVector; vector < vectors; vector++ {
		for i := range perVector {
			fraction, exponent := c.fractions[vector*perVector+i], c.exponents[vector*perVector+i]
			sums[i*vectors+vector] += int64((math.Log2E*math.Log(float64(fraction)) + float64(int(exponent)-bias)) * c.scale.unit)
		}
	}
}
