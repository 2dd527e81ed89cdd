package graph

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// MaxDamping keeps PageRank to about 2,400 rounds.
const MaxDamping = 0.99

// Hub is a vertex with its PageRank, rounded to 8 decimals, and the number of its edges.
type Hub struct {
	Name  string  `json:"name"`
	Rank  float64 `json:"rank"`
	Edges int     `json:"edges"`
}

// Hubs returns the vertices of the highest rank, and equal ones by name.
func (g *Graph) Hubs(damping float64, top int) []Hub {
	hubs := make([]Hub, len(g.Names))
	for v, rank := range g.Ranks(damping) {
		hubs[v] = Hub{Name: g.Names[v], Rank: math.Round(rank*1e8) / 1e8}
	}
	for _, e := range g.Edges {
		hubs[e.A()].Edges++
		hubs[e.B()].Edges++
	}
	slices.SortStableFunc(hubs, func(a, b Hub) int { return cmp.Compare(b.Rank, a.Rank) })
	return hubs[:min(top, len(hubs))]
}

// Ranks returns each vertex's PageRank. A directed edge passes rank from B to A, so those that lead rank high.
//
// gonum's network.PageRank starts from a random vector, so its last digits, and now and then a
// rounded rank, differ from run to run. A replay must not, so this starts from equal ranks.
func (g *Graph) Ranks(damping float64) []float64 {
	const settled = 1e-10
	n := len(g.Names)
	links, ranks, next, shares := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
	for _, e := range g.Edges {
		if links[e.B()]++; !g.Directed {
			links[e.A()]++
		}
	}
	floats.AddConst(1/float64(n), ranks)
	for change := 1.0; change >= settled; ranks, next = next, ranks {
		lost := 0.0
		for v, rank := range ranks {
			if shares[v] = rank / max(1, links[v]); links[v] == 0 {
				lost += rank
			}
		}
		clear(next)
		for _, e := range g.Edges {
			if next[e.A()] += shares[e.B()]; !g.Directed {
				next[e.B()] += shares[e.A()]
			}
		}
		floats.Scale(damping, next)
		// The conversion keeps a processor from fusing the product with the sum.
		floats.AddConst((1-damping+float64(damping*lost))/float64(n), next)
		change = floats.Distance(next, ranks, 1)
	}
	return ranks
}
