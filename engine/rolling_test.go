package engine_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/engine/internal/reference"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/event"
)

var everyAggregation = []string{
	"Count", "Sum", "Min", "Max", "Average", "DistinctCount", "StandardDeviation", `Percentile "percentile": 90`, "First", "Last",
	`ExponentialMean "alpha": 0.1`, `ExponentialMean "halfLife": 20`,
}

// awkward draws numbers that cancel, overflow, or are not finite. A calm stream has few of those.
func awkward(random *rand.Rand, calm bool) event.Value {
	x := float64(random.IntN(2000)-200) / 100
	switch choice := random.IntN(40); {
	case choice == 0:
		return event.NullValue()
	case choice > 20 || calm && (choice != 1 || random.IntN(10) != 0):
	case choice == 1:
		x = []float64{math.NaN(), math.Inf(1), math.Inf(-1), 1e18}[random.IntN(4)]
	case choice < 8:
		x = []float64{1e18, -1e18, math.MaxFloat64, -math.MaxFloat64, 1e-300, math.Copysign(0, -1), 1 << 53, 1 << 55, 0x1p-44}[random.IntN(9)]
	case choice < 10:
		x = math.Ldexp(x, random.IntN(1800)-900)
	default:
		x = math.Ldexp(x, random.IntN(120)-60)
	}
	return event.DoubleValue(x)
}

func (r *rig) a(at int64, x event.Value) *epn.Event {
	e := (*event.Event)(r.parse("A@0 k=a")[0])
	slot, _ := e.Type().Slot("x")
	e.Set(event.OccurrenceSlot, event.DateValue(at))
	e.Set(slot, x)
	return (*epn.Event)(e)
}

func (r *rig) apply(events []*epn.Event) []*epn.Event {
	r.derived = nil
	_, err := r.Apply(events, r.emit)
	must(r.t, err)
	return r.derived
}

// agree allows only an ExponentialMean to differ, by rounding.
func agree(aggregation string, a, b *epn.Event) bool {
	x, _ := a.Get("x")
	y, _ := b.Get("x")
	return fmt.Sprint(x) == fmt.Sprint(y) || strings.HasPrefix(aggregation, "Exp") && near(x.(float64), y.(float64))
}

func fit(aggregation string, x event.Value) event.Value {
	if strings.HasPrefix(aggregation, "Exp") && x.Is(event.Double) && !math.IsInf(x.Double(), 0) {
		return event.DoubleValue(min(math.Abs(x.Double()), 1e100)) // where values cancel, rounding has no bound
	}
	return x
}

func TestWindowsThatSwellAndShrinkAgreeWithTheInterpreter(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 1))
	for _, aggregation := range everyAggregation {
		for _, c := range []struct {
			window string
			calm   bool
		}{{lastN(4), false}, {`"type": "Rolling", "duration": 40`, true}, {`"type": "Tumbling", "count": 12`, false}} {
			s := summing{window: c.window, variable: ofX(aggregation)}.sketch()
			r := start(t, s, engine.Options{Shards: 1})
			in, err := reference.New(r.network, s.source())
			must(t, err)
			in.Budget = math.MaxInt
			var events []*epn.Event
			for i, at := 0, int64(0); i < 500; i++ {
				if i%250 > 200 || random.IntN(4) == 0 {
					at += 1 + int64(i%250/200*random.IntN(20))
				}
				events = append(events, r.a(at, fit(aggregation, awkward(random, c.calm))))
				in.Apply(events[i])
			}
			derived := r.apply(events)
			equal(t, "the number of results", len(derived), len(in.Derived))
			for i, e := range derived {
				if !agree(aggregation, e, in.Derived[i]) {
					t.Fatalf("%s in %s: result %d is %s, not %s", aggregation, c.window, i, describe(e), describe(in.Derived[i]))
				}
			}
			restarted := startNetwork(t, r.network, engine.Options{Shards: 1})
			for from := 0; from < len(events); from += 25 {
				if !slices.EqualFunc(restarted.apply(events[from:from+25]), derived[from:from+25], sameEvent) {
					t.Fatalf("%s in %s: the results differ after a snapshot at %d", aggregation, c.window, from)
				}
				restarted = restore(t, r.network, restarted.Snapshot(), engine.Options{Shards: 1})
			}
		}
	}
}

func TestAResultDependsOnlyOnWhatIsInTheWindow(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(2, 2))
	for _, aggregation := range everyAggregation {
		for trial := range 20 {
			size, before := 1+random.IntN(30), random.IntN(100)
			window := []string{lastN(size), fmt.Sprintf(`"type": "Rolling", "duration": %d`, size)}[trial%2]
			r := start(t, summing{window: window, variable: ofX(aggregation)}.sketch(), engine.Options{Shards: 1})
			var events []*epn.Event
			for at := range before + size {
				events = append(events, r.a(int64(at), fit(aggregation, awkward(random, at >= before && trial < 15))))
			}
			got, want := r.apply(events)[before+size-1], startNetwork(t, r.network, engine.Options{Shards: 1}).apply(events[before:])[size-1]
			if !agree(aggregation, got, want) {
				t.Errorf("%s in %s is %s after %d other events, and %s without them", aggregation, window, describe(got), before, describe(want))
			}
		}
	}
}

// feeder sends one key an event each millisecond, to a rule that never matches.
type feeder struct {
	*rig
	batch  []*epn.Event
	random *rand.Rand
	now    int64
}

func newFeeder(t failer, window, aggregation string) *feeder {
	rule := summing{window: window, variable: ofX(aggregation), fields: `"assertion": "V < -1",`}
	if aggregation == "Count" {
		rule.variable = `"aggregationType": "Count"`
	}
	f := &feeder{rig: start(t, rule.sketch(), engine.Options{Shards: 1}), random: rand.New(rand.NewPCG(3, 3))}
	f.batch = f.parse(slices.Repeat([]string{"A@0 k=a x=0"}, 5000)...)
	return f
}

// feed returns the time that the engine took.
func (f *feeder) feed() time.Duration {
	slot, _ := (*event.Event)(f.batch[0]).Type().Slot("x")
	for _, e := range f.batch {
		f.now++
		(*event.Event)(e).Set(event.OccurrenceSlot, event.DateValue(f.now))
		(*event.Event)(e).Set(slot, event.DoubleValue(float64(f.random.IntN(1_000_000))/100))
	}
	began := time.Now()
	_, err := f.Apply(f.batch, discard)
	must(f.t, err)
	return time.Since(began)
}

// BenchmarkRollingWindow feeds a small window and a large one by turns, so that both meet the same noise.
func BenchmarkRollingWindow(b *testing.B) {
	for _, aggregation := range everyAggregation {
		for _, bound := range []string{"duration", "count"} {
			b.Run(strings.NewReplacer(`"`, "", ": ", "=").Replace(aggregation)+"/"+bound, func(b *testing.B) {
				small := newFeeder(b, fmt.Sprintf(`"type": "Rolling", %q: 10`, bound), aggregation)
				large := newFeeder(b, fmt.Sprintf(`"type": "Rolling", %q: 100000`, bound), aggregation)
				for large.now < 200_000 {
					large.feed()
				}
				var atSmall, atLarge time.Duration
				for b.Loop() {
					atSmall, atLarge = atSmall+small.feed(), atLarge+large.feed()
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(float64(atSmall)/float64(small.now), "ns/event@10")
				b.ReportMetric(float64(atLarge)/float64(small.now), "ns/event@100000")
				b.ReportMetric(float64(atLarge)/float64(atSmall), "ratio")
			})
		}
	}
}
