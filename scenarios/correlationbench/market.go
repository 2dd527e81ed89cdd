//go:build unix

package main

import (
	"math"
	"math/rand/v2"

	"github.com/portent-cep/portent/internal/pairwise"
)

const (
	second = 1000
	// opening is a whole hour, in milliseconds since 1970.
	opening = 1_772_442_000_000
)

// walk gives each symbol a tick a second, at a fresh random millisecond, with Gaussian log returns.
// With a sector size, so many symbols in a row share a fifth of their variance.
func walk(symbols, seconds, sectorSize int) [][]pairwise.Tick {
	r := rand.New(rand.NewPCG(1, uint64(symbols)))
	all, shared := make([][]pairwise.Tick, symbols), make([]float64, seconds)
	for s := range all {
		if sectorSize > 0 && s%sectorSize == 0 {
			for k := range shared {
				shared[k] = r.NormFloat64() / 2
			}
		}
		level := 0.0
		for k := range seconds {
			level += (r.NormFloat64() + shared[k]) / 1000
			all[s] = append(all[s], pairwise.Tick{Time: opening + int64(k)*second + r.Int64N(second), Price: math.Round(100e6*math.Exp(level)) / 1e6})
		}
	}
	return all
}
