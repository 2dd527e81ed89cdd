// Package pairwisetest holds any member of a family to the definition of the measures: on
// reference vectors, which were computed with numpy, and on random markets.
package pairwisetest

import (
	"math"
	"slices"

	"github.com/portent-cep/portent/internal/pairwise"
)

// Define computes a measure the slow and obvious way, from the ticks of two series that are in the window that ends at a time.
func Define(r pairwise.Recipe, end int64, a, b []pairwise.Tick) float64 {
	if r.Measure == pairwise.HayashiYoshida {
		return hayashiYoshida(r, a, b)
	}
	x, y := returns(r, closes(r, end, a)), returns(r, closes(r, end, b))
	if r.Measure == pairwise.Pearson {
		x, y = centred(x), centred(y)
		return max(-1, min(1, dot(x, y)/math.Sqrt(dot(x, x)*dot(y, y))))
	}
	u, v := bins(r, x), bins(r, y)
	if r.Measure == pairwise.MutualInformation {
		return max(0, entropy(u)+entropy(v)-entropy(u, v))
	}
	last := len(u) - 1
	next, now, leader := v[1:], v[:last], u[:last]
	return max(0, entropy(next, now)-entropy(now)-entropy(next, now, leader)+entropy(now, leader))
}

func hayashiYoshida(r pairwise.Recipe, a, b []pairwise.Tick) float64 {
	x, y, sum := returns(r, prices(a)), returns(r, prices(b)), 0.0
	for i := range x {
		for j := range y {
			if a[i].Time < b[j+1].Time && b[j].Time < a[i+1].Time {
				sum += x[i] * y[j]
			}
		}
	}
	return max(-1, min(1, sum/math.Sqrt(dot(x, x)*dot(y, y))))
}

func prices(ticks []pairwise.Tick) (all []float64) {
	for _, t := range ticks {
		all = append(all, t.Price)
	}
	return all
}

func closes(r pairwise.Recipe, end int64, ticks []pairwise.Tick) (all []float64) {
	for barEnd := end - r.Window + r.Grid; barEnd <= end; barEnd += r.Grid {
		if before := search(ticks, barEnd); before > 0 {
			all = append(all, ticks[before-1].Price)
		}
	}
	return append(slices.Repeat(all[:1], int(r.Window/r.Grid)-len(all)), all...)
}

func returns(r pairwise.Recipe, p []float64) (all []float64) {
	if r.Returns == pairwise.NoReturns {
		return p
	}
	for k := 1; k < len(p); k++ {
		if r.Returns == pairwise.LogReturns {
			all = append(all, math.Log(p[k]/p[k-1]))
		} else {
			all = append(all, p[k]-p[k-1])
		}
	}
	return all
}

func dot(x, y []float64) (sum float64) {
	for i := range x {
		sum += x[i] * y[i]
	}
	return sum
}

func centred(x []float64) (all []float64) {
	mean := dot(x, slices.Repeat([]float64{1}, len(x))) / float64(len(x))
	for _, v := range x {
		all = append(all, v-mean)
	}
	return all
}

func bins(r pairwise.Recipe, x []float64) (all []int) {
	low, high := slices.Min(x), slices.Max(x)
	for _, v := range x {
		all = append(all, min(r.Bins-1, int(math.Floor((v-low)/(high-low)*float64(r.Bins)+1e-6))))
	}
	return all
}

// entropy is that of the series' joint states, in bits.
func entropy(series ...[]int) (sum float64) {
	counts := map[int]int{}
	for k := range series[0] {
		state := 0
		for _, s := range series {
			state = state*pairwise.MaxBins + s[k]
		}
		counts[state]++
	}
	for _, count := range counts {
		p := float64(count) / float64(len(series[0]))
		sum -= p * math.Log2(p)
	}
	return sum
}
