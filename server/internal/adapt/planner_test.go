package adapt

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/server/internal/live"
)

func allowing(levels string, actions ...string) string {
	return levels + `, "actions": [` + strings.Join(actions, ",") + `]`
}

const halfSecond = `"latency": "500ms"`

// surge passes what plain Go can do at 2,200 symbols, and what the device can at 4,500.
var surge = ramp(0, 500, 20, 500, 140, 9000, 200, 9000, 230, 500)

func TestASurgeIsMetWithTheLeastHarmFirstAndBeforeAnyBreach(t *testing.T) {
	w := newWorld(t)
	p, unaided := w.add(marketRules, allowing(halfSecond, byKey, switching), surge), w.add(marketRules, halfSecond, surge)
	w.run(400)
	p.expect(t, len(p.late()) <= 4, "hardly a breach")
	p.expect(t, 20 < p.first("to gpu") && p.first("to gpu") < unaided.late()[0], "a switch before plain Go would break the level")
	p.expect(t, surge(p.first("set shedding")) > 3000, "no shedding until the device is nearly out of time")
	p.expect(t, slices.Min(p.kept) > 0.3, "little more shed than the half that must be")
	p.expect(t, len(p.dials) == 0 && p.first("shedding of Tick by key back") <= p.first("back to portable"), "all restored, the worst first")
	unaided.expect(t, len(unaided.late()) > 180 && unaided.turns == nil, "breaches, and no action where none is allowed")
	t.Log(p.story())
}

func TestAJumpIsCaughtUpWith(t *testing.T) {
	w := newWorld(t)
	p := w.add(marketRules, allowing(halfSecond, switching, byKey), ramp(0, 500, 20, 500, 21, 7000))
	w.run(200)
	p.expect(t, p.first("to gpu") == 21 && slices.Max(append(p.late(), 0)) < 45, "the level to hold again soon")
	p.expect(t, p.kept[199] > 0.4, "what was shed too much to be given back")
}

func TestANoisyLoadNearTheLimitDoesNotMakeItFlap(t *testing.T) {
	if testing.Short() {
		t.Skip("it simulates seven hours, on one goroutine")
	}
	for _, symbols := range []float64{1700, 1900, 2050, 3600, 3900, 4200, 6000} {
		w, random := newWorld(t), rand.New(rand.NewPCG(2, uint64(symbols)))
		p := w.add(marketRules, allowing(halfSecond, switching, byKey), func(second int) float64 {
			return ramp(0, 500, 60, symbols)(second) * (1 + 0.03*random.NormFloat64() + 0.05*math.Sin(float64(second)/10))
		})
		w.run(3600)
		reliefs := slices.DeleteFunc(slices.Clone(p.turns), func(t turn) bool { return t.second < 600 || strings.Contains(t.why, "room again") })
		p.expect(t, len(reliefs) <= 5 && len(p.late()) < 36, "at most one relief in ten minutes, and few breaches")
	}
}

func TestASwitchThatDoesNotHelpIsTakenBackAndNotRepeated(t *testing.T) {
	w := newWorld(t)
	p := w.add(marketRules, allowing(halfSecond, switching, byKey), ramp(0, 500, 60, 3000))
	p.costs["gpu"] = 1.5 * p.costs["portable"]
	w.run(600)
	tries := slices.DeleteFunc(slices.Clone(p.turns), func(t turn) bool { return !strings.Contains(t.what, "to gpu") })
	p.expect(t, len(tries) == 1 && p.first("back to portable because the change to gpu did not help") <= tries[0].second+5, "one trial")
	p.expect(t, p.kept[599] < 1 && len(p.late()) <= 4, "shedding instead")
}

func TestAProfileSparesTheTrial(t *testing.T) {
	w := newWorld(t)
	p := w.add(marketRules, allowing(halfSecond, switching, byKey), ramp(0, 500, 60, 3000))
	w.profiles.Learn(agent.Work{Setting: "pairs", Implementation: "gpu", Size: 2e7, Took: time.Second}, time.Time{})
	w.run(100)
	p.expect(t, p.first("gpu") < 0 && p.first("set shedding") > 0, "no switch to what is known to be slower")
}

func TestAParameterGoesBeforeSheddingAndStaysWithinItsBound(t *testing.T) {
	w := newWorld(t)
	shorter := `{"action": "parameter", "rule": "Pairs", "parameter": "window", "bound": "3s"}`
	p := w.add(marketRules, allowing(halfSecond, byKey, shorter), ramp(0, 500, 200, 5000, 220, 5000, 230, 500))
	w.run(400)
	p.expect(t, 0 < p.first("window of Pairs to 4s") && p.first("window of Pairs to 3s") <= p.first("set shedding"), "the window to give way first")
	p.expect(t, p.first("to 2s") < 0 && len(p.dials) == 0 && len(p.late()) <= 4, "the bound and the level to hold, and all restored")
}

func TestALongerSlideIsNotTakenForALatencyThatItCannotMend(t *testing.T) {
	slower := `{"action": "parameter", "rule": "Pairs", "parameter": "slide", "bound": "8s"}`
	w := newWorld(t)
	quick, patient := w.add(marketRules, allowing(halfSecond, slower), ramp(0, 500, 60, 2400)), w.add(marketRules, allowing(`"latency": "5s"`, slower), ramp(0, 500, 60, 4000))
	w.run(200)
	quick.expect(t, quick.turns == nil && strings.HasPrefix(quick.outlook, "No action"), "no action")
	patient.expect(t, patient.first("slide of Pairs to") > 0 && patient.backlog < 1, "a longer slide, which leaves time enough")
}

func TestMoreShardsStayOnlyIfTheyHelp(t *testing.T) {
	w := newWorld(t)
	service, load := allowing(halfSecond, `{"action": "shards", "max": 4}`, atRandom), ramp(0, 1e5, 100, 1.5e6, 200, 1.5e6, 210, 1e5)
	scaling, stuck := w.add(sumRules, service, load), w.add(sumRules, service, load)
	scaling.perEvent = map[int]float64{1: 1e-6, 2: 0.6e-6, 4: 0.35e-6}
	w.run(400)
	scaling.expect(t, scaling.first("set shards") > 0 && slices.Min(scaling.kept) == 1 && scaling.late() == nil && len(scaling.dials) == 0, "shards, and no shedding")
	stuck.expect(t, stuck.first("did not help") > 0 && stuck.kept[199] < 0.7 && stuck.latencies[199] < 500 && len(stuck.dials) == 0, "shedding in the end")
}

func TestSheddingStopsAtTheLevelOfCompleteness(t *testing.T) {
	w := newWorld(t)
	service := allowing(halfSecond+`, "completeness": 0.6`, byKey)
	even, skewed := w.add(marketRules, service, ramp(0, 500, 60, 4000)), w.add(marketRules, service, ramp(0, 500, 60, 4000))
	skewed.heavy = 1.3
	w.run(110)
	even.expect(t, slices.Min(even.kept) >= 0.6 && even.kept[109] <= 0.65 && slices.Equal(even.broken(), []string{latency}), "the latency to give way")
	skewed.expect(t, skewed.first("completeness is") > 0 && skewed.kept[109] >= 0.6, "a step back, once busy keys have broken the level")
}

func TestNothingIsShedForASlowDisk(t *testing.T) {
	w := newWorld(t)
	p := w.add(sumRules, allowing(halfSecond, atRandom), ramp(0, 1e5))
	p.writing = 0.8
	w.run(100)
	p.expect(t, p.turns == nil && slices.Equal(p.broken(), []string{latency}), "a breach, and no action")
}

func TestSheddingThatGainsNothingIsTakenBack(t *testing.T) {
	w := newWorld(t)
	p := w.add(sumRules, allowing(halfSecond, atRandom), ramp(0, 1000))
	w.run(30)
	p.overhead = 1.2
	w.run(55)
	p.expect(t, p.first("set shedding") > 0 && p.first("did not help") > 0 && len(p.dials) == 0, "all events again")
}

func TestAMemoryBudgetIsKept(t *testing.T) {
	w := newWorld(t)
	p := w.add(sumRules, allowing(`"memory": "10MB"`, byKey), ramp(0, 1000, 120, 30_000, 200, 30_000, 210, 1000))
	for range 400 {
		w.run(1)
		p.expect(t, p.Memory <= 10e6, "the budget to hold")
	}
	p.expect(t, slices.Min(p.kept) > 0.15 && len(p.dials) == 0, "no more shed than it takes, and then none")
}

func TestTheLowestPriorityShedsFirstAndIsRestoredLast(t *testing.T) {
	w := newWorld(t)
	w.crowding = 1.5
	high := w.add(marketRules, allowing(halfSecond+`, "priority": 5`, byKey), ramp(0, 500, 60, 1550, 200, 1550, 300, 3000, 350, 3000, 360, 500))
	idle := w.add(sumRules, allowing(`"priority": -5`, atRandom), ramp(0, 100))
	low := w.add(sumRules, allowing(`"latency": "10s"`, atRandom), ramp(0, 4e5))
	w.run(200)
	high.expect(t, high.turns == nil && len(high.late()) <= 4, "the level to hold with nothing shed")
	low.expect(t, low.first("n0 has a higher priority") > 0, "it to make way")
	w.run(1600)
	low.expect(t, low.kept[high.first("set shedding")] < 0.4, "it to have given up most before the higher one sheds")
	low.expect(t, len(low.dials) == 0 && low.turns[len(low.turns)-1].second > high.turns[len(high.turns)-1].second, "it to be restored last")
	idle.expect(t, idle.turns == nil, "nothing shed by a network that is in nobody's way")
}

func TestAdviceChangesNothing(t *testing.T) {
	w := newWorld(t)
	w.crowding = 1
	p := w.add(marketRules, allowing(halfSecond+`, "mode": "advise", "priority": 1`, switching), surge)
	other := w.add(sumRules, allowing(`"latency": "100s"`, atRandom), ramp(0, 2e5))
	w.run(100)
	p.expect(t, p.first("to gpu") > 0 && p.first("to gpu") < p.late()[0], "advice in time")
	other.expect(t, other.turns == nil, "no other network to be touched")
}

func TestADialThatIsHeldIsLeftAlone(t *testing.T) {
	w := newWorld(t)
	p := w.add(marketRules, allowing(halfSecond, switching, byKey), surge)
	p.dials = map[string]live.Setting{"implementation of Pairs": {Value: "portable", Held: true}}
	w.run(400)
	p.expect(t, p.first("implementation") < 0 && p.first("set shedding") > 0 && len(p.dials) == 1, "only the other dial to move")
}

func TestBreachesAndAlarmsAreToldOnce(t *testing.T) {
	w := newWorld(t)
	p := w.add(marketRules, halfSecond, ramp(0, 500, 30, 500, 33, 2500, 60, 2500, 61, 500))
	w.run(100)
	var told []string
	for _, n := range p.notices {
		told = append(told, n.Kind+" "+n.Level)
	}
	if want := []string{"alarm ", "breach latency", "recovery latency"}; !slices.Equal(told, want) {
		t.Errorf("got %v, want %v", p.notices, want)
	}
}

func TestAnImplementationThatWasLeftForItsSlownessIsNotTriedAgain(t *testing.T) {
	w := newWorld(t)
	p := w.add(marketRules, allowing(halfSecond, switching, byKey), ramp(0, 500, 600, 20_000))
	p.costs["gpu"] = p.costs["portable"] / 50
	w.run(100)
	// The machine gets busy, which the profile of plain Go knows nothing of.
	p.costs = map[string]float64{"portable": 100 * p.costs["portable"], "gpu": 100 * p.costs["gpu"]}
	w.run(100)
	p.expect(t, p.first("set shedding") > 0 && p.first("portable") < 0, "shedding once the device is out of time")
}

func TestTheForecastComesToRestSoonAfterAStep(t *testing.T) {
	w := newWorld(t)
	p := w.add(sumRules, halfSecond, ramp(0, 700, 19, 700, 20, 15_000, 39, 15_000, 40, 700))
	for second := range 80 {
		if w.run(1); second%20 >= 5 && math.Abs(p.Forecast/p.Rate-1) > 0.11 {
			t.Errorf("at %d s the rate is %.0f, and the forecast %.0f", second, p.Rate, p.Forecast)
		}
	}
	p.expect(t, len(p.notices) == 1, "one alarm")
}

func TestAWindowThatFillsAfterAStepIsNotTakenForARise(t *testing.T) {
	w := newWorld(t)
	p := w.add(marketRules, allowing(halfSecond, switching, byKey), ramp(0, 500, 20, 500, 21, 3400))
	w.run(100)
	p.expect(t, p.first("to gpu") > 0 && p.first("shedding") < 0, "the device to be enough")
}

func TestALeapOfTheRateIsMetBeforeItsFirstWindowEnds(t *testing.T) {
	w := newWorld(t)
	p := w.add(strings.Replace(marketRules, `"slide": "1s"`, `"slide": "4s"`, 1), allowing(halfSecond, switching, byKey), ramp(0, 500, 20, 500, 21, 3000))
	w.run(60)
	p.expect(t, p.first("to gpu because the rate has leapt to 6 times") == 21 && p.late() == nil && len(p.turns) == 1, "a switch at once, and nothing more")
}
