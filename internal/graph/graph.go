// Package graph has unweighted graphs of named vertices, with their hubs and shortest paths.
package graph

import (
	"maps"
	"slices"
)

// Edge joins two vertices by their numbers. Edges sort by A and then by B.
type Edge uint64

// Join returns the edge from a to b.
func Join(a, b uint32) Edge { return Edge(a)<<32 | Edge(b) }

// A is the vertex at which a directed edge starts.
func (e Edge) A() uint32 { return uint32(e >> 32) }

// B is the other vertex.
func (e Edge) B() uint32 { return uint32(e) }

// Pair is an edge by the names of its vertices.
type Pair struct{ A, B string }

// Ordered returns a pair as a graph holds it: an undirected one has the lesser name first.
func Ordered(a, b string, directed bool) Pair {
	if !directed && b < a {
		return Pair{b, a}
	}
	return Pair{a, b}
}

// Graph has only the vertices that have an edge. Its names and its edges are sorted.
type Graph struct {
	Directed bool
	Names    []string
	Edges    []Edge
}

// Of returns the graph of some Ordered pairs, no two of which are the same.
func Of(pairs []Pair, directed bool) *Graph {
	numbers := map[string]uint32{}
	for _, p := range pairs {
		numbers[p.A], numbers[p.B] = 0, 0
	}
	g := &Graph{Directed: directed, Names: slices.Sorted(maps.Keys(numbers)), Edges: make([]Edge, len(pairs))}
	for i, name := range g.Names {
		numbers[name] = uint32(i)
	}
	for i, p := range pairs {
		g.Edges[i] = Join(numbers[p.A], numbers[p.B])
	}
	slices.Sort(g.Edges)
	return g
}

// Pair names an edge's vertices.
func (g *Graph) Pair(e Edge) Pair { return Pair{g.Names[e.A()], g.Names[e.B()]} }

// Has reports whether an Ordered pair has an edge.
func (g *Graph) Has(p Pair) bool {
	a, hasA := slices.BinarySearch(g.Names, p.A)
	b, hasB := slices.BinarySearch(g.Names, p.B)
	_, joined := slices.BinarySearch(g.Edges, Join(uint32(a), uint32(b)))
	return hasA && hasB && joined
}
