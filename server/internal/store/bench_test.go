package store

import (
	"fmt"
	"testing"
)

func BenchmarkCommit(b *testing.B) {
	for _, kind := range kinds {
		for _, size := range []int{1, 200, 2000} {
			b.Run(fmt.Sprint(kind, "/", size), func(b *testing.B) {
				s := newDatabase(b, kind).open(b)
				n, results := network(b, s, "a"), alerts(size, 600, 0)
				for i := range results.Derived {
					results.Derived[i].Type = fmt.Sprint("Alert", i%4)
				}
				// With a neighbour after it, the network's rows do not go to the very end of the table.
				commit(b, network(b, s, "b"), alerts(1000, 600, 0))
				for b.Loop() {
					commit(b, n, results)
				}
				b.ReportMetric(float64(b.N*size)/b.Elapsed().Seconds(), "events/s")
			})
		}
	}
}

// BenchmarkLarge searches and prunes two million events. A page without a filter is the yardstick.
func BenchmarkLarge(b *testing.B) {
	const batches, size = 400, 5000
	const total = batches * size
	for _, kind := range kinds {
		b.Run(kind, func(b *testing.B) {
			n := network(b, newDatabase(b, kind).open(b), "a")
			for i := range int64(batches) {
				results := alerts(size, 600, i)
				results.Derived[i].Type = "Rare"
				commit(b, n, results)
			}
			for _, c := range []struct {
				name  string
				query Query
				found int
			}{
				{"plain", Query{After: total / 2}, 100},
				{"common type", Query{Types: []string{"Alert"}}, 100},
				{"rare type", Query{Types: []string{"Rare"}}, 100},
				{"absent type", Query{Types: []string{"Absent"}}, 0},
				{"latest times", Query{From: new(int64(batches - 1))}, 100},
			} {
				c.query.Through, c.query.Limit = total, 100
				b.Run(c.name, func(b *testing.B) {
					for b.Loop() {
						if found := len(must(n.Derived(b.Context(), c.query)).Events); found != c.found {
							b.Fatalf("found %d events, want %d", found, c.found)
						}
					}
				})
			}
			b.Run("prune nothing", func(b *testing.B) {
				for b.Loop() {
					check(b, n.Prune(b.Context(), at(0)))
				}
			})
			b.Run("commit and prune 5000", func(b *testing.B) {
				for i := 0; b.Loop(); i++ {
					commit(b, n, alerts(size, 600, int64(batches+i)))
					check(b, n.Prune(b.Context(), at(i+1)))
				}
			})
		})
	}
}
