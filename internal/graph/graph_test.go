package graph

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gonum.org/v1/gonum/graph/network"
	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/simple"
	"pgregory.net/rapid"
)

func drawGraph(t *rapid.T) *Graph {
	directed, vertex := rapid.Bool().Draw(t, "directed"), rapid.IntRange(0, 14)
	pair := rapid.Custom(func(t *rapid.T) Pair {
		return Ordered(fmt.Sprint(vertex.Draw(t, "a")), fmt.Sprint(vertex.Draw(t, "b")), directed)
	}).Filter(func(p Pair) bool { return p.A != p.B })
	return Of(rapid.SliceOfNDistinct(pair, 1, 40, rapid.ID).Draw(t, "pairs"), directed)
}

func inGonum(g *Graph, reversed bool) *simple.DirectedGraph {
	linked := simple.NewDirectedGraph()
	for _, e := range g.Edges {
		if link := (simple.Edge{F: simple.Node(e.A()), T: simple.Node(e.B())}); !g.Directed {
			linked.SetEdge(link)
			linked.SetEdge(link.ReversedEdge())
		} else if reversed {
			linked.SetEdge(link.ReversedEdge())
		} else {
			linked.SetEdge(link)
		}
	}
	return linked
}

func TestRanksAreGonumsPageRank(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, damping := drawGraph(t), rapid.SampledFrom([]float64{0.5, 0.85}).Draw(t, "damping")
		want := network.PageRankSparse(inGonum(g, true), damping, 1e-12)
		for v, rank := range g.Ranks(damping) {
			if !(math.Abs(rank-want[int64(v)]) < 1e-8) {
				t.Fatalf("%s has the rank %v, not %v", g.Names[v], rank, want[int64(v)])
			}
		}
	})
}

func TestALeaderRanksFirstAndEqualsGoByName(t *testing.T) {
	// By hand: each follower has f = 0.05 + 0.85*l/3 and the leader l = 1 - 2f, so f = 10/47.
	g := Of([]Pair{{"z", "b"}, {"z", "a"}}, true)
	if diff := cmp.Diff([]Hub{{"z", 0.57446809, 2}, {"a", 0.21276596, 1}}, g.Hubs(0.85, 2)); diff != "" {
		t.Error(diff)
	}
	if hubs := Of(nil, false).Hubs(0.85, 10); len(hubs) > 0 {
		t.Errorf("an empty graph has the hubs %v", hubs)
	}
}

func TestAPathIsTheFirstOfTheShortest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := drawGraph(t)
		// Adding the edges in any order numbers the vertices otherwise than by name.
		links, shortest := (&Graph{Directed: g.Directed}).Links(), path.DijkstraAllPaths(inGonum(g, false))
		for _, e := range rapid.Permutation(g.Edges).Draw(t, "order") {
			links.Add(g.Pair(e))
		}
		for a := range g.Names {
			for b := range g.Names {
				if a == b {
					continue
				}
				var want []string
				ways, _ := shortest.AllBetween(int64(a), int64(b))
				for _, way := range ways {
					var names []string
					for _, node := range way {
						names = append(names, g.Names[node.ID()])
					}
					if want == nil || slices.Compare(names, want) < 0 {
						want = names
					}
				}
				if got := links.Path(g.Names[a], g.Names[b], math.MaxInt); !slices.Equal(got, want) {
					t.Fatalf("got %v, want %v", got, want)
				}
				if got := links.Path(g.Names[a], g.Names[b], len(want)-2); got != nil {
					t.Fatalf("%v is longer than was allowed", got)
				}
			}
		}
	})
}
