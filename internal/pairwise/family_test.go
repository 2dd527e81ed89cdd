package pairwise_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/portent-cep/portent/internal/pairwise"
	"github.com/portent-cep/portent/internal/pairwise/pairwisetest"
)

// faulty is a device that spoils the right answer.
type faulty struct {
	t     *testing.T
	spoil func([]pairwise.Pair) ([]pairwise.Pair, error)
}

func (faulty) Name() string { return pairwise.GPU }

func (faulty) Serves(implementation string, _ *pairwise.Window) bool {
	return implementation == pairwise.GPU
}

func (f faulty) Screen(w *pairwise.Window, sink pairwise.Sink) error {
	pairs, _ := pairwisetest.OwnValues(f.t, pairwise.NewPortable(1), w)
	pairs, err := f.spoil(pairs)
	sink.Offer(pairs, 1e-4)
	return err
}

func TestAFaultyDeviceChangesNoRow(t *testing.T) {
	w, _ := pairwisetest.Random(1, pairwise.Pearson, 40, 30).Build()
	want := pairwise.Want{Top: 5}
	rows := new(pairwise.Family).Compute(&pairwise.Job{Implementation: pairwise.Auto, Window: w, Want: want}).Rows
	adding := func(p pairwise.Pair) func([]pairwise.Pair) ([]pairwise.Pair, error) {
		return func(all []pairwise.Pair) ([]pairwise.Pair, error) { return append(all, p), nil }
	}
	for _, c := range []struct {
		cause string
		spoil func([]pairwise.Pair) ([]pairwise.Pair, error)
	}{
		{"gone", func(all []pairwise.Pair) ([]pairwise.Pair, error) { return all[:len(all)/2], errors.New("gone") }},
		{"twice", adding(slices.MaxFunc(rows, func(p, q pairwise.Pair) int { return int(1e9 * (math.Abs(p.Value) - math.Abs(q.Value))) }))},
		{"no sense", adding(pairwise.Pair{A: 0, B: uint32(w.Series)})},
		{"no sense", adding(pairwise.Pair{A: 1, B: 0})},
		{"no sense", adding(pairwise.Pair{A: 0, B: 1, Value: math.NaN()})},
		{"promised", func(all []pairwise.Pair) ([]pairwise.Pair, error) {
			for i := range all {
				all[i].Value += 0.001
			}
			return all, nil
		}},
	} {
		var heard []error
		family := pairwise.Family{Devices: []pairwise.Device{faulty{t, c.spoil}}, Observe: func(a pairwise.Attempt) { heard = append(heard, a.Err) }}
		got := family.Compute(&pairwise.Job{Implementation: pairwise.GPU, Window: w, Want: want})
		if !slices.Equal(got.Rows, rows) || len(rows) != want.Top || got.Member == pairwise.GPU || got.Trouble == nil || !strings.Contains(got.Trouble.Error(), c.cause) {
			t.Errorf("%s: got %+v, want %v", c.cause, got, rows)
		}
		if len(heard) != 2 || heard[0] == nil || heard[1] != nil {
			t.Errorf("%s: the observer heard %v", c.cause, heard)
		}
	}
}

func TestOfManyPerfectPairsTheFirstAreKeptAndFewAreJudged(t *testing.T) {
	m := pairwisetest.Market{Recipe: pairwise.Recipe{Window: 10}, End: 10}
	for s := range 1500 {
		m.Series = append(m.Series, []pairwise.Tick{{Time: 1, Price: 2}, {Time: 5, Price: float64(1 + 2*(s%2))}})
	}
	w, _ := m.Build()
	judged := 0
	family := pairwise.Family{Workers: 1, Observe: func(a pairwise.Attempt) { judged = a.Judged }}
	rows := family.Compute(&pairwise.Job{Implementation: pairwise.Auto, Window: w, Want: pairwise.Want{Top: 3}}).Rows
	if want := []pairwise.Pair{{A: 0, B: 1, Value: -1}, {A: 0, B: 2, Value: 1}, {A: 0, B: 3, Value: -1}}; !slices.Equal(rows, want) || int64(judged) > w.Pairs()/4 {
		t.Errorf("got %v after judging %d pairs", rows, judged)
	}
}

func TestAWorkersPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if cause, _ := recover().(string); !strings.HasPrefix(cause, "oops\n") {
			t.Errorf("got %q", cause)
		}
	}()
	w, _ := pairwisetest.Random(1, pairwise.MutualInformation, 40, 30).Build()
	family := pairwise.Family{Workers: 4}
	family.Compute(&pairwise.Job{Implementation: pairwise.Portable, Window: w, Want: pairwise.Want{Accept: func(pairwise.Pair) bool { panic("oops") }}})
}

func TestTheScaleOfThePricesChangesNoValue(t *testing.T) {
	for measure := range pairwise.MeasureNames {
		values := func(scale float64) []pairwise.Pair {
			m := pairwisetest.Market{Recipe: pairwise.Recipe{Measure: pairwise.Measure(measure), Returns: pairwise.Differences, Window: 6, Grid: 1, Bins: 3}, End: 6}
			for _, prices := range [][]float64{{1, -1, 0.5, -1, 1, 0}, {-1, 1, 1, -0.25, 0.5, -1}} {
				var ticks []pairwise.Tick
				for time, price := range prices {
					ticks = append(ticks, pairwise.Tick{Time: int64(time), Price: price * scale})
				}
				m.Series = append(m.Series, ticks)
			}
			w, _ := m.Build()
			return new(pairwise.Family).Compute(&pairwise.Job{Implementation: pairwise.Auto, Window: w}).Rows
		}
		for _, scale := range []float64{0x1p1023, 0x1p99, 0x1p-99, 0x1p-1070} {
			if got, want := values(scale), values(1); len(want) == 0 || !slices.Equal(got, want) {
				t.Errorf("%v at a scale of %g: got %v, want %v", pairwise.Measure(measure), scale, got, want)
			}
		}
	}
}

func TestLogReturnsSpanAllPrices(t *testing.T) {
	m := pairwisetest.Market{Recipe: pairwise.Recipe{Window: 3}, End: 3, Series: [][]pairwise.Tick{
		{{Time: 0, Price: 0x1p-1070}, {Time: 1, Price: 0x1p1000}, {Time: 2, Price: 0x1p-35}},
		{{Time: 0, Price: 1}, {Time: 1, Price: 2}, {Time: 2, Price: 2}},
	}}
	if w, _ := m.Build(); math.Abs(w.Against(0)[1]-2/math.Sqrt(5)) > 1e-12 {
		t.Error(w.Against(0))
	}
}

// Their tables would be too large, and their groups' counts would not fit 16 bits.
func TestVeryLongSeries(t *testing.T) {
	if testing.Short() {
		t.Skip("it has no concurrency of its own")
	}
	for measure := range pairwise.MeasureNames {
		m := pairwisetest.Market{Recipe: pairwise.Recipe{Measure: pairwise.Measure(measure), Returns: pairwise.Differences, Window: 140_000, Grid: 1, Bins: 2}, End: 140_000}
		m.Series = make([][]pairwise.Tick, 2)
		for time := range m.End {
			for s := range m.Series {
				m.Series[s] = append(m.Series[s], pairwise.Tick{Time: time, Price: math.Sin(float64(time+int64(s)) / 3)})
			}
		}
		w, _ := m.Build()
		for _, member := range pairwise.Locals(1) {
			if pairs, tolerance := pairwisetest.OwnValues(t, member, w); math.Abs(pairs[0].Value-w.Against(0)[1]) > min(tolerance, 1e-4) || pairs[0].Value == 0 {
				t.Errorf("%v by %v: got %v, want %v", w.Measure, member, pairs, w.Against(0))
			}
		}
	}
}

func TestCheckRefusesWhatWouldLeadAKernelAstray(t *testing.T) {
	for name, c := range map[string]struct {
		measure pairwise.Measure
		spoil   func(*pairwise.Window)
	}{
		"measure": {pairwise.Pearson, func(w *pairwise.Window) { w.Measure = 4 }},
		"watched": {pairwise.Pearson, func(w *pairwise.Window) { w.Watched++ }},
		"length":  {pairwise.Pearson, func(w *pairwise.Window) { w.Length++ }},
		"value":   {pairwise.Pearson, func(w *pairwise.Window) { w.Values[0] = math.NaN() }},
		"level":   {pairwise.TransferEntropy, func(w *pairwise.Window) { w.Levels[0] = uint16(w.Bins) }},
		"span":    {pairwise.HayashiYoshida, func(w *pairwise.Window) { w.Span = int(slices.Max(w.Times)) }},
		"order":   {pairwise.HayashiYoshida, func(w *pairwise.Window) { w.Times[0] = w.Times[1] }},
		"short":   {pairwise.HayashiYoshida, func(w *pairwise.Window) { w.Starts[1] = 1 }},
		"beyond":  {pairwise.HayashiYoshida, func(w *pairwise.Window) { w.Starts[1] = 1 << 30 }},
	} {
		w, _ := pairwisetest.Random(1, c.measure, 40, 30).Build()
		if c.spoil(w); w.Check() == nil {
			t.Errorf("a wrong %s passed", name)
		}
	}
}
