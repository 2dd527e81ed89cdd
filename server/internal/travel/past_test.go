package travel

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/graph"
	"github.com/portent-cep/portent/internal/testservice"
	"github.com/portent-cep/portent/server/internal/store"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateNaNs()); diff != "" {
		t.Fatalf("%s: -want +got:\n%s", what, diff)
	}
}

func open(t testing.TB, kind, folder string) *store.Network {
	var s *store.Store
	if kind == "postgres" {
		s = must(store.OpenPostgres(t.Context(), testservice.Postgres(t)))
	} else {
		s = must(store.OpenSQLite(t.Context(), filepath.Join(folder, "store.db")))
	}
	t.Cleanup(func() { check(s.Close()) })
	return must(s.Network(t.Context(), "n"))
}

func onBoth(t *testing.T, test func(*testing.T, *store.Network)) {
	for _, kind := range []string{"sqlite", "postgres"} {
		t.Run(kind, func(t *testing.T) {
			n := open(t, kind, t.TempDir())
			test(t, n)
		})
	}
}

// film is the obvious store: every graph whole. That of index i lasts from the time 10i.
type film struct {
	*Past
	frames []map[graph.Pair]bool
}

func (f *film) at(t int64) map[graph.Pair]bool {
	if t < 0 {
		return nil
	}
	return f.frames[min(int(t/10), len(f.frames)-1)]
}

func (f *film) graph(edges map[graph.Pair]bool) *graph.Graph {
	return graph.Of(slices.Collect(maps.Keys(edges)), f.settings.Directed)
}

func lacking(from, in map[graph.Pair]bool) []graph.Pair {
	return slices.DeleteFunc(slices.SortedFunc(maps.Keys(from), comparePairs), func(p graph.Pair) bool { return in[p] })
}

// shoot stores a random graph whose vertices come and go. Now and then its writer is restarted, and its rule.
func shoot(t *testing.T, stored *store.Graph, settings *agent.Graph, random *rand.Rand, windows, vertices, flips int) *film {
	f, w := &film{Past: &Past{stored, settings}}, must(newWriter(t.Context(), stored))
	for i := range windows {
		before, now := f.at(int64(10*i-1)), map[graph.Pair]bool{}
		maps.Copy(now, before)
		maps.DeleteFunc(now, func(p graph.Pair, _ bool) bool { return (len(p.A)+int(p.B[0])+i)%3 == 0 })
		for range 1 + random.IntN(flips) {
			if p := graph.Ordered(fmt.Sprint(i/4+random.IntN(vertices)), fmt.Sprint(i/4+random.IntN(vertices)), settings.Directed); p.A != p.B {
				now[p] = true
			}
		}
		if f.frames = append(f.frames, now); random.IntN(10) == 0 {
			before = nil
		}
		w.announce(&announcement{Step{int64(10 * i), lacking(now, before), lacking(before, now)}, int64(len(now))}, settings.Directed)
		if w.progress.Cursor++; i == windows-1 || random.IntN(4) == 0 {
			if check(w.save(t.Context(), settings)); random.IntN(4) == 0 {
				w = must(newWriter(t.Context(), stored))
			}
		}
	}
	return f
}

func TestEveryAnswerIsThatOfTheWholeGraphs(t *testing.T) {
	onBoth(t, func(t *testing.T, n *store.Network) {
		for seed, size := range []struct{ windows, vertices, flips, questions int }{{120, 40, 30, 30}, {120, 30, 40, 30}, {8, 3 * matrixSide, 3000, 3}} {
			if testing.Short() && seed > 0 {
				break
			}
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			f := shoot(t, n.Graph(fmt.Sprint(seed)), &agent.Graph{Keep: 1e6, Directed: seed == 1}, random, size.windows, size.vertices, size.flips)
			for i := range size.questions {
				from := int64(random.IntN(2*size.windows+4)*5 - 10)
				if i == 0 {
					from = -10
				}
				to, a := from+1+random.Int64N(300)/int64(1+i%3*7), int(from/40)+random.IntN(size.vertices)
				f.checkRange(t, from, to)
				f.checkPair(t, fmt.Sprint(a), fmt.Sprint(a+1+random.IntN(5)), from, to)
			}
		}
	})
}

func (f *film) checkRange(t *testing.T, from, to int64) {
	what, want := fmt.Sprint("from ", from, " to ", to), Range{Start: f.graph(f.at(from))}
	equal(t, what, must(f.Snapshot(t.Context(), from)), want.Start)
	for at := from + 1; at < to; at++ {
		if at%10 == 0 {
			if s := (Step{at, lacking(f.at(at), f.at(at-1)), lacking(f.at(at-1), f.at(at))}); len(s.Added)+len(s.Removed) > 0 {
				want.Steps = append(want.Steps, s)
			}
		}
	}
	equal(t, what, must(f.Range(t.Context(), from, to, math.MaxInt)), want)
	equal(t, what, must(f.Range(t.Context(), from, to, 1)), Range{want.Start, want.Steps[:min(1, len(want.Steps))], len(want.Steps) > 1})
	for _, s := range must(f.Activity(t.Context(), from, to, 25)) {
		equal(t, what, s.Edges, len(f.at(min(s.From+25, to)-1)))
	}
}

func (f *film) checkPair(t *testing.T, a, b string, from, to int64) {
	what, pair := fmt.Sprint(a, " and ", b, " from ", from, " to ", to), graph.Ordered(a, b, f.settings.Directed)
	var best []string
	var bestAt int64
	var lives []Life
	lasting := maps.Clone(f.at(from))
	for at := from; at < to; at++ {
		if at != from && at%10 != 0 {
			continue
		}
		edges := f.at(at)
		maps.DeleteFunc(lasting, func(p graph.Pair, _ bool) bool { return !edges[p] })
		if path := f.graph(edges).Links().Path(a, b, math.MaxInt); path != nil && (best == nil || len(path) < len(best)) {
			best, bestAt = path, at
		}
		if had := at > from && f.at(at - 1)[pair]; edges[pair] && !had {
			lives = append(lives, Life{at, to})
		} else if had && !edges[pair] {
			lives[len(lives)-1].To = at
		}
	}
	equal(t, what, must(f.ContinuousPath(t.Context(), a, b, from, to)), f.graph(lasting).Links().Path(a, b, math.MaxInt))
	path, at, err := f.BestPath(t.Context(), a, b, from, to)
	equal(t, what, []any{path, at, err}, []any{best, bestAt, nil})
	equal(t, what, must(f.Lives(t.Context(), pair, from, to, 100)), lives)
}

func TestWhatIsOlderThanItIsKeptIsDeletedAndAnError(t *testing.T) {
	onBoth(t, func(t *testing.T, n *store.Network) {
		f := shoot(t, n.Graph("g"), &agent.Graph{Keep: 300}, rand.New(rand.NewPCG(1, 0)), 100, 100, 100)
		f.checkRange(t, 690, 1000)
		if _, err := f.Snapshot(t.Context(), 689); !errors.Is(err, TooOldError{690}) {
			t.Errorf("a time too old gives %v", err)
		}
		check(f.store.Read(t.Context(), func(r store.GraphReader) error {
			return r.Blocks(t.Context(), 0, 1000, func(first store.GraphBlock) bool {
				if first.Began < 400 || first.Number != first.Base {
					t.Errorf("the log begins with block %d of %d, at %d", first.Number, first.Base, first.Began)
				}
				return false
			})
		}))
		check(n.Delete(t.Context()))
		_, _, left, err := f.Extent(t.Context())
		equal(t, "what a deleted network leaves", []any{left, err}, []any{false, nil})
	})
}

func TestValuesAreKeptByWindow(t *testing.T) {
	onBoth(t, func(t *testing.T, n *store.Network) {
		p, ab, ac := &Past{n.Graph("g"), &agent.Graph{Keep: 25, Slide: 10}}, graph.Pair{A: "a", B: "b"}, graph.Pair{A: "a", B: "c"}
		w, stale := must(newWriter(t.Context(), p.store)), must(newWriter(t.Context(), p.store))
		w.record(0, 1, []Value{{ab, 9}})
		w.record(10, 2, []Value{{ac, 1}, {ab, 2}, {ac, 3}})
		w.record(10, 3, []Value{{ab, 4}})
		w.record(20, 4, []Value{{ac, 5}})
		w.record(40, 5, []Value{{ab, 6}})
		w.progress.Cursor = 5
		check(w.save(t.Context(), p.settings))
		if err := stale.save(t.Context(), p.settings); !errors.Is(err, store.ErrOvertaken) {
			t.Errorf("a second writer got %v", err)
		}
		for at, want := range map[int64][]Value{19: {{ab, 4}, {ac, 3}}, 20: {{ac, 5}}, 30: nil} {
			values, _, err := p.Values(t.Context(), at)
			equal(t, fmt.Sprint("at ", at), []any{values, err}, []any{want, nil})
		}
		equal(t, "all points", must(p.Points(t.Context(), ab, 15, 41, 9)), []Point{{20, math.NaN()}, {40, 6}})
		equal(t, "one point", must(p.Points(t.Context(), ab, 15, 41, 1)), []Point{{40, 6}})
	})
}
