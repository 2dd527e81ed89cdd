package pairwisetest

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/portent-cep/portent/internal/pairwise"
)

// collector is a Sink that takes all that it is offered.
type collector struct {
	mu        sync.Mutex
	pairs     []pairwise.Pair
	tolerance float64
}

func (*collector) Cut() pairwise.Cut { return pairwise.Cut{} }

func (c *collector) Offer(batch []pairwise.Pair, tolerance float64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pairs, c.tolerance = append(c.pairs, batch...), max(c.tolerance, tolerance)
}

func byPlace(p, q pairwise.Pair) int { return cmp.Or(cmp.Compare(p.A, q.A), cmp.Compare(p.B, q.B)) }

// OwnValues returns a member's own value of every pair, in order, and the tolerance that it claims.
func OwnValues(t testing.TB, member pairwise.Member, w *pairwise.Window) ([]pairwise.Pair, float64) {
	t.Helper()
	var c collector
	if err := w.Check(); err != nil {
		t.Fatal(err)
	}
	if w.Pairs() > 0 {
		if err := member.Screen(w, &c); err != nil {
			t.Fatal(err)
		}
	}
	slices.SortFunc(c.pairs, byPlace)
	distinct := slices.CompactFunc(slices.Clone(c.pairs), func(p, q pairwise.Pair) bool { return byPlace(p, q) == 0 })
	if len(distinct) != len(c.pairs) || int64(len(c.pairs)) != w.Pairs() {
		t.Fatalf("%s gave %d values for %d of %d pairs", member.Name(), len(c.pairs), len(distinct), w.Pairs())
	}
	return c.pairs, c.tolerance
}

// MeetsVectors checks that a member's own values are within a bound of the vectors', and within the tolerance that it claims.
func MeetsVectors(t *testing.T, member pairwise.Member, bound float64) {
	for _, v := range Vectors() {
		t.Run(v.Name, func(t *testing.T) {
			symbols, markets := v.Markets()
			expected := v.Rows
			for _, m := range markets {
				w, positions := m.Build()
				pairs, tolerance := OwnValues(t, member, w)
				for _, p := range pairs {
					got := Row{m.End, symbols[positions[p.A]], symbols[positions[p.B]], p.Value}
					if len(expected) == 0 {
						t.Fatalf("got %v after the last row", got)
					}
					want := expected[0]
					if got.End != want.End || got.A != want.A || got.B != want.B || !near(got.Value, want.Value, bound, tolerance) {
						t.Fatalf("got %v with a tolerance of %g, want %v", got, tolerance, want)
					}
					expected = expected[1:]
				}
			}
			if len(expected) > 0 {
				t.Fatalf("%d rows are missing, from %v", len(expected), expected[0])
			}
		})
	}
}

// near leaves room for the rounding of the reference itself.
func near(got, want, bound, tolerance float64) bool {
	return math.Abs(got-want) <= min(bound, tolerance+1e-11)
}

// Size is how many random markets to try for each measure, and the most series and bars of one.
type Size struct{ Markets, Series, Bars int }

func (s Size) each(t *testing.T, check func(t *testing.T, seed uint64, m Market)) {
	for measure, name := range pairwise.MeasureNames {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(s.Markets) {
				check(t, seed, Random(seed, pairwise.Measure(measure), s.Series, s.Bars))
			}
		})
	}
}

// MeetsDefinition is MeetsVectors for random markets. Of a large one it checks a sample of the pairs.
func MeetsDefinition(t *testing.T, member pairwise.Member, bound float64, size Size) {
	size.each(t, func(t *testing.T, seed uint64, m Market) {
		w, positions := m.Build()
		pairs, tolerance := OwnValues(t, member, w)
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(pairs), func(i, j int) { pairs[i], pairs[j] = pairs[j], pairs[i] })
		for _, p := range pairs[:min(len(pairs), max(10, 4000/size.Bars))] {
			if want := Define(m.Recipe, m.End, m.Series[positions[p.A]], m.Series[positions[p.B]]); !near(p.Value, want, bound, tolerance) {
				t.Fatalf("seed %d: got %v with a tolerance of %g, want %v", seed, p, tolerance, want)
			}
		}
	})
}

// Only is a Device that serves every window.
type Only struct{ pairwise.Member }

// Serves is true.
func (Only) Serves(string, *pairwise.Window) bool { return true }

// ChangesNoRow checks that under random thresholds, tops and watch lists a member leads to the
// very rows that sorting and filtering all of the portable member's would.
func ChangesNoRow(t *testing.T, member pairwise.Member, size Size) {
	size.each(t, func(t *testing.T, seed uint64, m Market) {
		w, _ := m.Build()
		all := new(pairwise.Family).Compute(&pairwise.Job{Implementation: pairwise.Portable, Window: w}).Rows
		if len(all) == 0 {
			return
		}
		r := rand.New(rand.NewPCG(seed, 1))
		for range 4 {
			// A threshold that is some pair's very value is the hardest.
			edge := func() float64 {
				return []float64{0, math.Inf(1), math.Abs(all[r.IntN(len(all))].Value)}[min(2, r.IntN(5))]
			}
			want := pairwise.Want{Above: edge(), Top: r.IntN(2) * r.IntN(1+len(all)/(1+r.IntN(20)))}
			if want.Below = -want.Above; r.IntN(3) == 0 {
				want.Below = -edge()
			}
			if r.IntN(4) == 0 {
				want.Accept = func(p pairwise.Pair) bool { return (p.A+p.B)%3 > 0 }
			}
			if w.Watched = w.Series; r.IntN(4) == 0 {
				w.Watched = 1 + r.IntN(w.Series)
			}
			family := pairwise.Family{Devices: []pairwise.Device{Only{member}}}
			got := family.Compute(&pairwise.Job{Implementation: pairwise.Auto, Window: w, Want: want})
			if rows := sift(all, w.Watched, want); got.Trouble != nil || !slices.Equal(got.Rows, rows) {
				t.Fatalf("seed %d, %d of %d watched, %+v: got %d rows and %v, want %d", seed, w.Watched, w.Series, want, len(got.Rows), got.Trouble, len(rows))
			}
		}
	})
}

func sift(all []pairwise.Pair, watched int, want pairwise.Want) []pairwise.Pair {
	rows := slices.DeleteFunc(slices.Clone(all), func(p pairwise.Pair) bool {
		return int(min(p.A, p.B)) >= watched || want.Below < p.Value && p.Value < want.Above || want.Accept != nil && !want.Accept(p)
	})
	if want.Top > 0 && want.Top < len(rows) {
		slices.SortStableFunc(rows, func(p, q pairwise.Pair) int { return cmp.Compare(math.Abs(q.Value), math.Abs(p.Value)) })
		rows = rows[:want.Top]
		slices.SortFunc(rows, byPlace)
	}
	return rows
}
