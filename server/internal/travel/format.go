package travel

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/graph"
	"github.com/portent-cep/portent/internal/wire"
)

// In the terms of the package wire:
//
//	checkpoint: directed, and one step that adds all edges
//	block:      steps
//	step:       time, names, the edges that are added, and those that are removed
//	values:     names, edges, and a double for each
//	names:      a count, and texts
//	edges:      a count, and for each edge how far a*V+b is past that of the one before
//
// A step has only the names that are new since the checkpoint, and V counts all since then. So a
// checkpoint and its blocks need nothing older, and a change of a dense graph takes a byte or two.

// step is the changes of one window.
type step struct {
	time           int64
	added, removed []graph.Edge
}

func writeNames(w *wire.Writer, names []string) {
	w.Count(len(names))
	for _, name := range names {
		w.Text(name)
	}
}

func readNames(r *wire.Reader, names []string) []string {
	for range r.Count() {
		names = append(names, strings.Clone(r.Text()))
	}
	return names
}

// writeEdges takes sorted ones.
func writeEdges(w *wire.Writer, edges []graph.Edge, vertices int) {
	w.Count(len(edges))
	var before uint64
	for _, e := range edges {
		place := uint64(e.A())*uint64(vertices) + uint64(e.B())
		w.Uint(place - before)
		before = place
	}
}

// readEdges is where a snapshot spends its time, so it reads the bytes itself.
func readEdges(r *wire.Reader, edges []graph.Edge, vertices int) []graph.Edge {
	count := r.Count()
	edges = slices.Grow(edges, count)
	rest, v := r.Bytes, uint64(vertices)
	var a, b uint64
	for range count {
		gap, size := binary.Uvarint(rest)
		if rest, b = rest[max(size, 0):], b+gap; b >= v && v > 0 {
			a, b = a+b/v, b%v
		}
		if size <= 0 || a >= v {
			r.Require(false)
			return edges
		}
		edges = append(edges, graph.Join(uint32(a), uint32(b)))
	}
	r.Bytes = rest
	return edges
}

func (s *step) write(w *wire.Writer, names []string, known int) {
	w.Int(s.time)
	writeNames(w, names[known:])
	writeEdges(w, s.added, len(names))
	writeEdges(w, s.removed, len(names))
}

// read returns the names with the step's own.
func (s *step) read(r *wire.Reader, names []string) []string {
	s.time, names = r.Int(), readNames(r, names)
	s.added = readEdges(r, s.added[:0], len(names))
	s.removed = readEdges(r, s.removed[:0], len(names))
	return names
}

// switchboard finds the edges that have been switched an odd number of times. Those among
// the first vertices are bits of a matrix, which is several times faster than sorting them.
type switchboard struct {
	matrix []uint64
	others []graph.Edge
}

const (
	matrixSide  = 2048
	wordsPerRow = matrixSide / 64
)

func (s *switchboard) flip(edges []graph.Edge) {
	if s.matrix == nil {
		s.matrix = make([]uint64, matrixSide*wordsPerRow)
	}
	for _, e := range edges {
		if a, b := e.A(), e.B(); a|b < matrixSide {
			s.matrix[a*wordsPerRow+b/64] ^= 1 << (b % 64)
		} else {
			s.others = append(s.others, e)
		}
	}
}

func (s *switchboard) edges() []graph.Edge {
	count := len(s.others)
	for _, word := range s.matrix {
		count += bits.OnesCount64(word)
	}
	on := make([]graph.Edge, 0, count)
	for i, word := range s.matrix {
		for ; word != 0; word &= word - 1 {
			on = append(on, graph.Join(uint32(i/wordsPerRow), uint32(i%wordsPerRow*64+bits.TrailingZeros64(word))))
		}
	}
	slices.Sort(s.others)
	for i := 0; i < len(s.others); i++ {
		if i+1 < len(s.others) && s.others[i] == s.others[i+1] {
			i++
		} else {
			on = append(on, s.others[i])
		}
	}
	return on
}

// tidy makes a Graph of edges between names in any order. It takes the edges over.
func tidy(names []string, edges []graph.Edge, directed bool) *graph.Graph {
	joined, order := make([]bool, len(names)), []uint32{}
	for _, e := range edges {
		joined[e.A()], joined[e.B()] = true, true
	}
	for v := range names {
		if joined[v] {
			order = append(order, uint32(v))
		}
	}
	slices.SortFunc(order, func(u, v uint32) int { return strings.Compare(names[u], names[v]) })
	g, numbers := &graph.Graph{Directed: directed, Names: make([]string, len(order)), Edges: edges}, make([]uint32, len(names))
	for number, v := range order {
		g.Names[number], numbers[v] = names[v], uint32(number)
	}
	for i, e := range edges {
		edges[i] = graph.Join(numbers[e.A()], numbers[e.B()])
	}
	if !slices.IsSorted(edges) {
		var sorter switchboard
		sorter.flip(edges)
		if g.Edges = sorter.edges(); len(sorter.others) > 0 {
			slices.Sort(g.Edges)
		}
	}
	return g
}
