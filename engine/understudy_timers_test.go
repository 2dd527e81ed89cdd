package engine_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/internal/backstage"
)

// clockwork is a rule that counts one type, in windows so short that timers tie all the time, and its temporal context.
func clockwork(roll dice, name, derives string, reads ...string) (rule, temporal string) {
	opener := fmt.Sprintf(`{"initiatorType": "Event", "name": %q, "initiatorPolicy": %q}`, pick(roll, reads...), pick(roll, "Ignore", "Add"))
	if roll.oneIn(4) {
		opener = fmt.Sprintf(`{"initiatorType": "AbsoluteTime", "timeStamp": "01/01/1970-00:00:01", "repeatingInterval": %d, "initiatorPolicy": "Add"}`, pick(roll, 1000, 2000))
	}
	temporal = fmt.Sprintf(`{"name": "%sWin", "type": "TemporalInterval", "initiators": [%s],
		"terminators": [{"terminatorType": "RelativeTime", "relativeTime": %d, "terminationType": "Terminate"}]}`, name, opener, pick(roll, 1000, 2000, 0))
	counted := pick(roll, reads...)
	rule = fmt.Sprintf(`{"name": %q, "epaType": "Aggregate", "context": "%[1]sWin", "evaluationPolicy": %q, %s
		"inputEvents": [{"name": %q, "consumptionPolicy": "Reuse"}], "computedVariables": [{"name": "N", "aggregationType": "Count", %[4]q: "1"}],
		"derivedEvents": [{"name": %q, "expressions": {"x": "N"}}]}`,
		name, pick(roll, "Deferred", "Deferred", "Immediate"), pick(roll, ``, `"suppress": 2500,`), counted, derives)
	if roll.oneIn(3) {
		rule = fmt.Sprintf(`{"name": %q, "epaType": "Absence", "context": "%[1]sWin", "evaluationPolicy": "Deferred", %s
			"inputEvents": [{"name": %q}], "derivedEvents": [{"name": %q}]}`, name, pick(roll, ``, `"suppress": 2500,`), counted, derives)
	}
	return rule, temporal
}

// A timer that fires out of turn leaves a trace for a moment only, so here the rule takes over after every step.
// Nothing reads what it derives, so the oracle is simply an engine that has had it from the start.
func TestRandomUnderstudiesFireTheirTimersInTurn(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		roll := seededDice(rapid.Uint64().Draw(t, "seed"))
		toX, xWin := clockwork(roll, "ToX", "X", "A", "B")
		toY, yWin := clockwork(roll, "ToY", "Y", "A", "X", "X")
		added, addedWin := clockwork(roll, "Added", "Out", "A", "X", "Y", "Y")
		rules, temporals := some(roll, 2, toX, toY), list(xWin, yWin, addedWin)
		source := sketch{rules: list(slices.Insert(slices.Clone(rules), roll(3), added)...), temporals: temporals}.timed()
		before, after := load(t, sketch{rules: list(rules...), temporals: temporals}.timed()), load(t, source)
		var stream []string
		for at := 0; len(stream) < 8; at += pick(roll, 1000, 0, 2000) {
			stream = append(stream, fmt.Sprintf("%s@%d", pick(roll, "A", "A", "B"), at))
		}
		t.Logf("%s\n%q", source, stream)

		options := engine.Options{Shards: 1}
		live, shadow, oracle := startNetwork(t, before, options), startNetwork(t, before, options), startNetwork(t, after, options)
		understudy := backstage.Of(shadow).Understudy(partOf(after, "Added"))
		for i, e := range stream {
			understudy.Reread(plainEvents(oracle.parse(e)))
			for _, r := range []*rig{live, shadow, oracle} {
				r.send(e)
			}
			states, err := understudy.States()
			must(t, err)
			edited, unedited := &rig{t: t, network: after}, restore(t, after, oracle.Snapshot(), options)
			edited.Engine, err = live.Change(after, goingOnFrom(states, options), edited.emit)
			must(t, err)
			for _, r := range []*rig{edited, unedited} {
				r.send(stream[i+1:]...)
				r.advance(20_000)
			}
			equal(t, fmt.Sprint("what is derived after step ", i), edited.takeWithIDs(), unedited.takeWithIDs())
		}
	})
}

// timed is source, with the temporal context Win that a sketch needs.
func (s sketch) timed() []byte {
	s.temporals = list(s.temporals, afterA("Add", 1))
	return s.source()
}

func TestStatesAreRefusedAtAnyOtherPlaceInTheStream(t *testing.T) {
	s := sketch{rules: echoA, temporals: afterA("Add", 10)}
	r := start(t, s, engine.Options{})
	s.rules = noB
	next := &rig{t: t, network: load(t, s.source())}
	understudy := backstage.Of(r).Understudy(partOf(next.network, "NoB"))
	understudy.Reread(plainEvents(next.parse("A@1 k=a")))
	r.send("A@1 k=a")
	states, err := understudy.States()
	must(t, err)
	r.send("B@1 k=a")
	_, err = r.Change(next.network, goingOnFrom(states, engine.Options{}), next.emit)
	fails(t, err, "the saved state is damaged")
}

func TestAnUnderstudysWindowOfNoLengthHoldsWhatItsOpenerLedTo(t *testing.T) {
	const noX = `{"name": "NoX", "epaType": "Absence", "context": "Win", "evaluationPolicy": "Deferred", "suppress": 100,
		"inputEvents": [{"name": "X"}], "derivedEvents": [{"name": "Out"}]}`
	r := start(t, sketch{rules: relay("A", "X", 1)}, engine.Options{})
	next := &rig{t: t, network: load(t, sketch{rules: noX, temporals: afterA("Add", 0)}.source())}
	understudy := backstage.Of(r).Understudy(partOf(next.network, "NoX"))
	understudy.Reread(plainEvents(next.parse("A@1 x=1")))
	r.send("A@1 x=1")
	states, err := understudy.States()
	must(t, err)
	next.Engine, err = r.Change(next.network, goingOnFrom(states, engine.Options{}), next.emit)
	must(t, err)
	// Had the first window missed its X, this would be suppressed.
	next.send("A@2")
	next.expect("Out@2")
}
