package travel

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/graph"
)

// BenchmarkTenMillionChanges stores that many on 1,600 vertices, with a transaction for each window of 1,000, and
// takes snapshots at random times. No graph is cached. The share of the pairs that have an edge decides the cost.
func BenchmarkTenMillionChanges(b *testing.B) {
	const vertices, windows, perWindow = 1600, 10_000, 1000
	for _, run := range []struct {
		kind    string
		percent int
	}{{"sqlite", 5}, {"sqlite", 50}, {"postgres", 50}} {
		b.Run(fmt.Sprintf("%s/%d%%", run.kind, run.percent), func(b *testing.B) {
			pairs, folder, random := allPairs(vertices), b.TempDir(), rand.New(rand.NewPCG(1, 0))
			n := open(b, run.kind, folder)
			p := &Past{n.Graph("g"), &agent.Graph{Keep: windows * 1000}}
			w, began := must(newWriter(b.Context(), p.store)), time.Now()
			// The first so many of the pairs are alive, and counts has that number after each window.
			alive, counts := 0, make([]int, windows)
			for i := range windows {
				a := churn(random, pairs, &alive, len(pairs)*run.percent/100, perWindow)
				a.Time, counts[i] = int64(i)*1000, alive
				w.announce(a, false)
				w.progress.Cursor++
				check(w.save(b.Context(), p.settings))
			}
			writing := time.Since(began)
			// The pairs are the benchmark's own, and would be most of the collector's work. A server keeps its writer.
			runtime.GC()
			defer runtime.KeepAlive(w)
			var took []time.Duration
			for b.Loop() {
				i, began := random.IntN(windows), time.Now()
				g := must(p.Snapshot(b.Context(), int64(i)*1000))
				if took = append(took, time.Since(began)); len(g.Edges) != counts[i] {
					b.Fatalf("window %d has %d edges, not %d", i, len(g.Edges), counts[i])
				}
			}
			slices.Sort(took)
			b.ReportMetric(float64(alive), "edges")
			b.ReportMetric(took[len(took)/2].Seconds()*1000, "median-ms")
			b.ReportMetric(took[len(took)-1].Seconds()*1000, "worst-ms")
			b.ReportMetric(float64(writing.Nanoseconds())/(windows*perWindow), "ns/change")
			if run.kind == "sqlite" {
				b.ReportMetric(float64(sizeOf(folder))/1e6, "store-MB")
			}
		})
	}
}

func allPairs(vertices int) (pairs []graph.Pair) {
	var names []string
	for i := range vertices {
		name := fmt.Sprintf("S%04d", i)
		for _, earlier := range names {
			pairs = append(pairs, graph.Pair{A: earlier, B: name})
		}
		names = append(names, name)
	}
	return pairs
}

// churn adds random pairs until enough are alive, and from then on removes as many as it adds.
func churn(random *rand.Rand, pairs []graph.Pair, alive *int, enough, changes int) *announcement {
	a, removals := &announcement{}, 0
	if *alive >= enough {
		removals = changes / 2
	}
	draw := func(into, from, to int) graph.Pair {
		i := from + random.IntN(to-from)
		pairs[into], pairs[i] = pairs[i], pairs[into]
		return pairs[into]
	}
	for i := range changes - removals {
		a.Added = append(a.Added, draw(*alive+i, *alive+i, len(pairs)))
	}
	for i := range removals {
		a.Removed = append(a.Removed, draw(*alive-1-i, 0, *alive-i))
		pairs[*alive-1-i], pairs[*alive+i] = pairs[*alive+i], pairs[*alive-1-i]
	}
	*alive += changes - 2*removals
	a.edges = int64(*alive)
	return a
}

// sizeOf counts SQLite's log with its file.
func sizeOf(folder string) (size int64) {
	for _, path := range must(filepath.Glob(folder + "/*")) {
		size += must(os.Stat(path)).Size()
	}
	return size
}
