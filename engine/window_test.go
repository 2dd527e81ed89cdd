package engine_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
)

// counting is a rule that gives the number of a key's As as x, and its window's start as id. Its fields end in a comma.
func counting(fields string) sketch {
	return sketch{rules: `{` + fields + ` "name": "Count", "epaType": "Aggregate", "key": "k", "inputEvents": [{"name": "A"}],
		"computedVariables": [{"name": "N", "aggregationType": "Count"}],
		"derivedEvents": [{"name": "Out", "expressions": {"k": "context.k", "x": "N", "id": "context.windowStart"}}]}`}
}

func atTheEndOf(window string) sketch {
	return counting(`"evaluationPolicy": "Deferred", "window": {` + window + `},`)
}

func TestTumblingWindowsAreAlignedAndShareNoEvent(t *testing.T) {
	onShards(t, atTheEndOf(`"type": "Tumbling", "duration": "1s", "offset": 100`), engine.Limits{}, func(t *testing.T, r *rig) {
		r.send("A@-950 k=a", "A@500 k=b", "A@600 k=a", "A@1099 k=a", "A@1100 k=a")
		r.advance(60_000)
		r.expect("Out@-900 k=a x=1.0 id=-1900", "Out@1100 k=b x=1.0 id=100", "Out@1100 k=a x=2.0 id=100", "Out@2100 k=a x=1.0 id=1100")
		equal(t, "keys", r.Stats().Keys, 0)
	})
}

func TestATumblingWindowEndsWithItsLastEvent(t *testing.T) {
	r := start(t, atTheEndOf(`"type": "Tumbling", "count": 2`), engine.Options{})
	r.send("A@1 k=a", "A@2 k=b", "A@3 k=a", "A@4 k=a", "A@5 k=a", "A@6 k=a")
	r.expect("Out@3 k=a x=2.0 id=1", "Out@5 k=a x=2.0 id=4")
}

func TestASessionEndsAfterItsGapOrAtItsLongest(t *testing.T) {
	r := start(t, atTheEndOf(`"type": "Session", "gap": 10, "duration": 30`), engine.Options{})
	r.send("A@0 k=a", "A@0 k=b", "A@9 k=a", "A@10 k=b", "A@18 k=a", "A@27 k=a", "A@30 k=a")
	r.advance(99)
	r.expect("Out@10 k=b x=1.0 id=0", "Out@20 k=b x=1.0 id=10", "Out@30 k=a x=4.0 id=0", "Out@40 k=a x=1.0 id=30")
}

func TestAnAggregateInAWindowKeepsCountingAfterAMatch(t *testing.T) {
	r := start(t, counting(`"window": {"type": "Session", "gap": "1m"}, "assertion": "N >= 2",`), engine.Options{})
	r.send("A@0 k=a", "A@1 k=a", "A@2 k=a")
	r.expect("Out@1 k=a x=2.0 id=0", "Out@2 k=a x=3.0 id=0")
}

func TestAnEventDerivedOnAnEdgeIsInTheLaterWindowWhateverTheOrderOfTheRules(t *testing.T) {
	second := atTheEndOf(`"type": "Tumbling", "duration": 10`).rules
	total := `{"name": "Total", "epaType": "Aggregate", "key": "k", "window": {"type": "Tumbling", "duration": 20}, "evaluationPolicy": "Deferred",
		"inputEvents": [{"name": "Out"}], "computedVariables": [{"name": "N", "aggregationType": "Sum", "Out": "Out.x"}],
		"derivedEvents": [{"name": "X", "expressions": {"x": "N"}}]}`
	for _, rules := range []string{list(second, total), list(total, second)} {
		r := start(t, sketch{rules: rules}, engine.Options{})
		r.send("A@1 k=a", "A@11 k=a", "A@12 k=a")
		r.advance(99)
		r.derived = slices.DeleteFunc(r.derived, func(e *epn.Event) bool { return e.Name() != "X" })
		r.expect("X@20 x=1.0", "X@40 x=2.0")
	}
}

func TestWindowsWithoutAKeyAreEvaluatedWhenEmpty(t *testing.T) {
	r := start(t, sketch{rules: `{"name": "NoB", "epaType": "Absence", "evaluationPolicy": "Deferred", "window": {"type": "Tumbling", "duration": 10},
		"inputEvents": [{"name": "B"}], "derivedEvents": [{"name": "Out"}]}`}, engine.Options{})
	r.send("A@5", "B@25")
	r.advance(45)
	r.expect("Out@10", "Out@20", "Out@40")
	if times, rule := r.Repeats(time.UnixMilli(1050)); times != 100 || rule != "NoB" {
		t.Errorf("%s repeats %d times", rule, times)
	}
}

// Pitfall 8.
func TestLocalDays(t *testing.T) {
	host := time.Local
	time.Local = time.FixedZone("elsewhere", -11*3600)
	defer func() { time.Local = host }()
	for _, c := range []struct {
		startsAt, from string
		hours          []float64
	}{
		{"00:00", "2026-03-28T00:00:00+01:00", []float64{24, 23, 24}},
		{"00:00", "2026-10-24T00:00:00+02:00", []float64{24, 25, 24}},
		{"02:30", "2026-03-28T02:30:00+01:00", []float64{23.5, 23.5, 24}},
		{"02:30", "2026-10-24T02:30:00+02:00", []float64{24, 25, 24}},
	} {
		r := start(t, atTheEndOf(`"type": "Calendar", "unit": "Day", "zone": "Europe/Berlin", "startsAt": "`+c.startsAt+`"`), engine.Options{})
		from, err := time.Parse(time.RFC3339, c.from)
		must(t, err)
		const halfHour = 30 * 60 * 1000
		at := from.UnixMilli()
		var want []string
		for _, hours := range c.hours {
			opened := at
			for range int(2 * hours) {
				r.send(fmt.Sprintf("A@%d k=a", at))
				at += halfHour
			}
			want = append(want, fmt.Sprintf("Out@%d k=a x=%.1f id=%d", at, 2*hours, opened))
		}
		r.advance(at)
		r.expect(want...)
	}
}

func TestIdleKeysExpireUnseen(t *testing.T) {
	onShards(t, counting(`"expireAfter": 10, "assertion": "N = 2",`), engine.Limits{}, func(t *testing.T, r *rig) {
		r.send("A@0 k=a", "A@0 k=b", "A@9 k=a", "A@10 k=b")
		r.expect("Out@9 k=a x=2.0 id=0")
		r.advance(20)
		stats := r.Stats()
		// The match left nothing of a to forget.
		equal(t, "keys and evictions", []int{stats.Keys, int(stats.Rules[0].Evicted)}, []int{0, 2})
	})
}

func TestTheLeastRecentKeyMakesRoomAlsoAfterARestore(t *testing.T) {
	onShards(t, counting(`"maxKeys": 2, "assertion": "N = 3",`), engine.Limits{}, func(t *testing.T, r *rig) {
		r.send("A@0 k=a", "A@0 k=b", "A@0 k=b", "A@0 k=a")
		r = restore(t, r.network, r.Snapshot(), engine.Options{Shards: 3})
		r.send("A@1 k=c", "A@2 k=a", "A@3 k=b")
		r.expect("Out@2 k=a x=3.0 id=0")
		equal(t, "keys", r.Stats().Keys, 2)
	})
}

func TestEachDerivedEventIsSuppressedForItsOwnKey(t *testing.T) {
	rule := `{"name": "Echo", "epaType": "Basic", "key": "k", "suppress": 10, "inputEvents": [{"name": "A"}], "derivedEvents": [
		{"name": "Out", "expressions": {"k": "A.k"}}, {"name": "X", "condition": "A.x > 5", "expressions": {"k": "A.k"}}]}`
	onShards(t, sketch{rules: rule}, engine.Limits{}, func(t *testing.T, r *rig) {
		r.send("A@0 k=a x=1", "A@1 k=b x=1", "A@2 k=a x=9")
		r.expect("Out@0 k=a", "Out@1 k=b", "X@2 k=a")
		equal(t, "suppressed", r.Stats().Rules[0].Suppressed, 1)
		r = restore(t, r.network, r.Snapshot(), engine.Options{Shards: 3})
		r.send("A@9 k=a x=9", "A@10 k=a x=9", "A@10 k=b x=1")
		r.expect("Out@10 k=a")
	})
}

func TestOperandsMayCallTheKeyByOtherNames(t *testing.T) {
	r := start(t, sketch{rules: `{"name": "Pair", "epaType": "Sequence", "key": "A.k", "window": {"type": "Session", "gap": "1s"},
		"inputEvents": [{"name": "A"}, {"name": "B", "key": "id"}], "derivedEvents": [{"name": "Out", "expressions": {"k": "context.k"}}]}`}, engine.Options{})
	r.send(`A@0 k="7"`, `B@1 k="7" id=8`, `B@2 k=z id=7`)
	r.expect("Out@2 k=7")
}
