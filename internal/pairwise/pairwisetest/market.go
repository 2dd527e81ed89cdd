package pairwisetest

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/portent-cep/portent/internal/pairwise"
)

// Market is the ticks of one window.
type Market struct {
	pairwise.Recipe
	End    int64
	Series [][]pairwise.Tick
}

// Build returns the market's window, and for each series in it its position in the market.
func (m Market) Build() (w *pairwise.Window, positions []int) {
	var b pairwise.Builder
	b.Begin(m.Recipe, m.End)
	for i, ticks := range m.Series {
		if b.Add(ticks) == pairwise.Added {
			positions = append(positions, i)
		}
	}
	return b.Finish(), positions
}

// Random makes a market of up to so many series and bars. Its series are of the kinds
// that trouble kernels: sparse, trending, heavy-tailed, mostly still, simultaneous or copies of each other.
func Random(seed uint64, measure pairwise.Measure, series, bars int) Market {
	r := rand.New(rand.NewPCG(seed, uint64(measure)))
	pick := func(among ...int) int { return among[r.IntN(len(among))] }
	m := Market{Recipe: pairwise.Recipe{
		Measure: measure, Returns: pairwise.Returns(r.IntN(3)), Grid: int64(pick(1, 3, 1000)), Bins: pick(2, 3, 4, 8, 17, 100, 255, 256, 1024),
	}}
	if measure == pairwise.HayashiYoshida {
		m.Returns %= pairwise.NoReturns
	}
	bars = max(4, bars-r.IntN(bars)*r.IntN(2))
	m.Window, m.End = int64(bars)*m.Grid, int64(r.IntN(2000)-1000)*m.Grid
	common := make([]float64, bars)
	for k := range common {
		common[k] = r.NormFloat64()
	}
	for range max(2, series-r.IntN(series)) {
		if len(m.Series) > 0 && r.IntN(10) == 0 {
			m.Series = append(m.Series, m.Series[r.IntN(len(m.Series))])
			continue
		}
		density, drift, beta := 1/float64(pick(1, 1, 1, 2, 10)), float64(pick(0, 0, 0, 0, 0, 20)), float64(pick(0, 1, -1, 5))
		heavy, cents, level := r.IntN(4) == 0, r.IntN(3) == 0, 0.0
		var ticks []pairwise.Tick
		for k := range bars {
			move := r.NormFloat64()
			if heavy {
				move /= 0.01 + r.Float64()
			}
			level += (move + drift + beta*common[k]) * 1e-4
			price := 50 * math.Exp(level)
			if cents {
				price = math.Round(price*100) / 100
			}
			if r.Float64() < density {
				ticks = append(ticks, pairwise.Tick{Time: m.End - m.Window + int64(k)*m.Grid + r.Int64N(m.Grid), Price: price})
			}
		}
		m.Series = append(m.Series, ticks)
	}
	return m
}

// search counts the ticks before a time.
func search(ticks []pairwise.Tick, time int64) int {
	i, _ := slices.BinarySearchFunc(ticks, time, func(t pairwise.Tick, time int64) int { return cmp.Compare(t.Time, time) })
	return i
}
