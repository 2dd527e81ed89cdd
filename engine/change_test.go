package engine_test

import (
	"bytes"
	"testing"

	"github.com/portent-cep/portent/engine"
)

// changed returns a rig that goes on from r with other rules.
func (r *rig) changed(source []byte) *rig {
	r.t.Helper()
	next := &rig{t: r.t, network: load(r.t, source)}
	var err error
	next.Engine, err = r.Change(next.network, engine.Options{Shards: 3}, next.emit)
	must(r.t, err)
	return next
}

func TestAnEditedRuleLosesItsWindowsAndKeepsItsCounts(t *testing.T) {
	onShards(t, sketch{rules: list(noB, aThenB), temporals: afterA("Add", 10)}, engine.Limits{}, func(t *testing.T, old *rig) {
		old.send("A@1 k=a", "A@2 k=b")
		r := old.changed(sketch{rules: list(noB, aThenB), temporals: afterA("Add", 20)}.source())
		edited := r.Stats().Rules[0]
		equal(t, "its events, windows and timers", []int{int(edited.Events), edited.Windows, edited.Timers}, []int{2, 0, 0})
		r.send("A@3 k=c", "B@4 k=a")
		r.advance(30)
		r.expect("Out@4 k=a", "Out@23 k=c")

		// The earlier engine is as it was.
		old.advance(30)
		old.expect("Out@11 k=a", "Out@12 k=b")
	})
}

func TestHeldEventsTakeTheTypesOfTheNewRules(t *testing.T) {
	const lateness = `"lateness": 100`
	old := start(t, sketch{rules: echoA, time: lateness}, engine.Options{})
	old.send("A@1 k=7 x=2.5 id=9", "A@2 k=seven x=3", "C@3")
	r := old.changed([]byte(`{"epn": {"name": "Sketch", "time": {` + lateness + `}, "events": [
		{"name": "Out", "attributes": [{"name": "k", "type": "Integer"}, {"name": "x", "type": "String"}, {"name": "added", "type": "Integer"}]},
		{"name": "A", "attributes": [
			{"name": "added", "type": "Integer", "defaultValue": "5"}, {"name": "x", "type": "String"},
			{"name": "k", "type": "Integer", "defaultValue": "-1"}]}],
		"epas": [{"name": "Echo", "epaType": "Basic", "context": "Always", "inputEvents": [{"name": "A"}],
			"derivedEvents": [{"name": "Out", "expressions": {"k": "A.k + 1", "x": "A.x ++ '!'", "added": "A.added"}}]}]}}`))
	equal(t, "held, without the event whose type has gone", r.Stats().Held, 2)
	must(t, r.Flush(r.emit))
	r.expect("Out@1 k=8 x=2.5! added=5", "Out@2 k=0 x=3.0! added=5")
}

func TestAChangeToTheSameRulesLeavesTheOutputAsItWas(t *testing.T) {
	s := sketch{rules: list(noB, aThenB, countA("Keyed")), temporals: afterA("Add", 10), time: `"lateness": 2`}
	before, after := []string{"A@1 k=a", "A@4 k=b", "A@5 k=a"}, []string{"B@4 k=b", "A@5 k=c", "C@40"}
	unchanged, old := start(t, s, engine.Options{}), start(t, s, engine.Options{})
	unchanged.send(before...)
	unchanged.send(after...)
	old.send(before...)
	r := old.changed(bytes.ReplaceAll(s.source(), []byte(", "), []byte(",\n")))
	r.send(after...)
	equal(t, "derived events", r.takeWithIDs(), unchanged.takeWithIDs())
}

func TestARuleKeepsItsEventsWhileAttributesThatItDoesNotUseComeAndGo(t *testing.T) {
	s := sketch{
		rules: `{"name": "Pair", "epaType": "Sequence", "context": "Keyed", "evaluationPolicy": "Deferred",
			"inputEvents": [{"name": "A"}, {"name": "B"}], "derivedEvents": [{"name": "Out", "expressions": {"k": "A.k", "x": "A.x"}}]}`,
		temporals: `{"name": "Win", "type": "TemporalInterval", "initiators": [{"initiatorType": "Event", "name": "A", "initiatorPolicy": "Ignore"}],
			"terminators": [{"terminatorType": "Event", "name": "C", "condition": "C.x > A.x", "terminationType": "Terminate"}]}`,
	}
	onShards(t, s, engine.Limits{}, func(_ *testing.T, old *rig) {
		old.send("A@1 k=a x=5 id=7", "B@2 k=a")
		source := bytes.ReplaceAll(s.source(), []byte(`{"name": "k",`), []byte(`{"name": "note", "type": "String"}, {"name": "k",`))
		r := old.changed(bytes.ReplaceAll(source, []byte(`"Long"`), []byte(`"String"`)))
		r.send("C@3 k=a x=4", "C@4 k=a x=6")
		r.expect("Out@4 k=a x=5.0")
	})
}
