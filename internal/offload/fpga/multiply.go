package fpga

import (
	"math"
	"slices"

	"github.com/portent-cep/portent/internal/offload"
	"github.com/portent-cep/portent/internal/pairwise"
)

// The lanes take both Hayashi-Yoshida and Pearson as sums of one series' values times entries of another's
// table. For Pearson the table is the series. For Hayashi-Yoshida, a return over (s, t] is multiplied by the sum
// of the other's returns that start before t, less the sum of those that end by s: two rows of running sums.

// coarsest is the most that the rounding of coefficients may change a value by.
const coarsest = 5e-5

// limb is a series, or what the limbs before it have left of one, in whole units.
type limb struct {
	unit         float64
	coefficients []int16
}

// block is the tables of as many series as there are lanes.
type block struct {
	rows [][lanes]float64
	// after has, for each time, how many of the block's times are before it.
	after []uint32
}

type product struct {
	*pairwise.Window
	limbs [][]limb
	block
}

func (h *Host) multiply(w *pairwise.Window, sink pairwise.Sink) {
	p, gain := &product{Window: w}, 1.0
	if w.Measure == pairwise.HayashiYoshida {
		gain, _ = offload.OverlapGain(w)
	}
	var rounding, weight float64
	for s := range w.Watched {
		values := p.values(s)
		limbs, left := split(values, coarsest/gain)
		p.limbs, rounding = append(p.limbs, limbs), max(rounding, left*gain)
		weight = max(weight, 2*math.Sqrt(float64(len(values))))
	}

	for first := 1; first < w.Series; first += lanes {
		end := min(first+lanes, w.Series)
		p.tabulate(first, end)
		unit := p.largest() / (1<<(entryBits-1) - 1)
		sums := make([][lanes]float64, min(end-1, w.Watched))
		for top := 0; top < len(p.rows); top += tableRows {
			if h.err != nil || offload.Spent(sink.Cut()) {
				h.flush()
				return
			}
			h.store(p.rows[top:min(top+tableRows, len(p.rows))], unit)
			for a := range sums {
				for _, l := range p.limbs[a] {
					h.stream(p, a, l, top, unit*l.unit, &sums[a])
				}
			}
		}
		h.flush()

		var batch []pairwise.Pair
		for a := range sums {
			for b := max(first, a+1); b < end; b++ {
				batch = append(batch, pairwise.Pair{A: uint32(a), B: uint32(b), Value: max(-1, min(1, sums[a][b-first]))})
			}
		}
		// An entry is off by half a unit, and the magnitudes of a series' coefficients add up to less than weight.
		sink.Offer(batch, rounding+weight*unit/2+1e-9)
	}
}

func (p *product) values(series int) []float64 {
	if p.Measure == pairwise.Pearson {
		return p.Values[series*p.Length:][:p.Length]
	}
	return p.Values[p.Starts[series]:p.Starts[series+1]]
}

// split rounds values to as many limbs as it takes for the length of what is left to be within a bound.
func split(values []float64, bound float64) (limbs []limb, left float64) {
	rest := slices.Clone(values)
	for {
		var squares, largest float64
		for _, v := range rest {
			squares, largest = squares+v*v, max(largest, math.Abs(v))
		}
		if left = math.Sqrt(squares); left <= bound {
			return limbs, left
		}
		l := limb{largest / (1<<(coefficientBits-1) - 1), make([]int16, len(rest))}
		for i, v := range rest {
			l.coefficients[i] = int16(math.Round(v / l.unit))
			rest[i] -= float64(l.coefficients[i]) * l.unit
		}
		limbs = append(limbs, l)
	}
}

// tabulate makes the block of some series. For Hayashi-Yoshida, with k of the block's times gone by,
// row 2k sums the returns that have ended and row 2k+1 those that have started.
func (p *product) tabulate(first, end int) {
	if p.Measure == pairwise.Pearson {
		p.rows = make([][lanes]float64, p.Length)
		for s := first; s < end; s++ {
			for k, v := range p.values(s) {
				p.rows[k][s-first] = v
			}
		}
		return
	}
	p.after = make([]uint32, p.Span+1)
	for _, t := range p.Times[p.Starts[first]:p.Starts[end]] {
		p.after[t+1] = 1
	}
	for t := range p.Span {
		p.after[t+1] += p.after[t]
	}
	p.rows = make([][lanes]float64, 2*p.after[p.Span]+2)
	for s := first; s < end; s++ {
		for i := p.Starts[s] + 1; i < p.Starts[s+1]; i++ {
			p.rows[2*p.after[p.Times[i]+1]][s-first] = p.Values[i]
			p.rows[2*p.after[p.Times[i-1]+1]+1][s-first] = p.Values[i]
		}
	}
	for row := 2; row < len(p.rows); row++ {
		for lane := range lanes {
			p.rows[row][lane] += p.rows[row-2][lane]
		}
	}
}

func (b *block) largest() float64 {
	largest := 0x1p-100
	for _, row := range b.rows {
		for _, entry := range row {
			largest = max(largest, math.Abs(entry))
		}
	}
	return largest
}

func (h *Host) store(page [][lanes]float64, unit float64) {
	h.send(opSeek)
	for _, row := range page {
		for _, entry := range row {
			h.send(opStore | uint32(int32(math.Round(entry/unit)))%(1<<entryBits))
		}
	}
}

// stream sends a limb's terms for the page of rows from top, and has their sums added in due course.
func (h *Host) stream(p *product, series int, l limb, top int, unit float64, into *[lanes]float64) {
	terms := 0
	collect := func() {
		terms = 0
		h.askSums(func(sums [lanes]int64) {
			for lane, sum := range sums {
				into[lane] += float64(sum) * unit
			}
		})
	}
	term := func(row int, coefficient int16) {
		if row -= top; row < 0 || row >= tableRows || coefficient == 0 {
			return
		}
		h.send(opMultiply | uint32(row)<<coefficientBits | uint32(uint16(coefficient)))
		if terms++; terms == maxTerms {
			collect()
		}
	}
	if p.Measure == pairwise.Pearson {
		for k := top; k < min(top+tableRows, p.Length); k++ {
			term(k, l.coefficients[k])
		}
	} else {
		times := p.Times[p.Starts[series]:p.Starts[series+1]]
		for i := 1; i < len(times); i++ {
			term(2*int(p.after[times[i]])+1, l.coefficients[i])
			term(2*int(p.after[times[i-1]+1]), -l.coefficients[i])
		}
	}
	if terms > 0 {
		collect()
	}
}
