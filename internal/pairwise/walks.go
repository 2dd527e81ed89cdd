package pairwise

import (
	"cmp"
	"math"
	"math/rand/v2"
)

// RandomWalks makes up unrelated series for a window that begins at time 0, always the same. Each has a tick in every bar,
// or without a grid about one a second, and at most MaxSamples together.
func RandomWalks(recipe Recipe, count int) [][]Tick {
	const fewest, most = 4, 2000
	step := cmp.Or(recipe.Grid, max(1, recipe.Window/most, min(1000, recipe.Window/fewest)))
	random, walks := rand.New(rand.NewPCG(1, 2)), make([][]Tick, min(count, int(MaxSamples/(recipe.Window/step))))
	for i := range walks {
		price := 100.0
		for start := int64(0); start+step <= recipe.Window; start += step {
			price *= math.Exp(random.NormFloat64() / 1000)
			walks[i] = append(walks[i], Tick{start + random.Int64N(step), price})
		}
	}
	return walks
}
