package engine_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/portent-cep/portent/engine"
)

func filterA(filter string) string {
	return fmt.Sprintf(`{"name": "Filter", "epaType": "Basic", "context": "Always", "inputEvents": [{"name": "A", "filterExpression": %q}],
		"derivedEvents": [{"name": "Out", "expressions": {"x": "A.x"}}]}`, filter)
}

func TestNullFailsAComparisonAndAMissingValueTakesItsDefault(t *testing.T) {
	r := start(t, sketch{rules: filterA("A.x < 5")}, engine.Options{})
	r.send("A@1 x=null", "A@2", "A@3 x=4")
	r.expect("Out@2 x=0.0", "Out@3 x=4.0")
}

func TestNullIsLeftOutOfAMean(t *testing.T) {
	const mean = `{"name": "Mean", "epaType": "Aggregate", "context": "Win", "evaluationPolicy": "Deferred", "inputEvents": [{"name": "A"}],
		"computedVariables": [{"name": "M", "aggregationType": "Average", "A": "A.x"}],
		"derivedEvents": [{"name": "Out", "expressions": {"x": "M"}}]}`
	r := start(t, sketch{rules: mean, temporals: afterA("Ignore", 10)}, engine.Options{})
	r.send("A@0 x=4", "A@1 x=null", "A@2 x=8")
	r.advance(10)
	r.expect("Out@10 x=6.0")
	r.expectFaults()
}

func TestEventsWithoutAKeyAreCountedAndNotPaired(t *testing.T) {
	inContext := `{"name": "AThenB", "epaType": "Sequence", "context": "Keyed", "inputEvents": [{"name": "A"}, {"name": "B"}],
		"derivedEvents": [{"name": "Out", "expressions": {"k": "A.k"}}]}`
	inWindow := `{"name": "AThenB", "epaType": "Sequence", "context": "Win", "internalSegmentation": [{"name": "ByK"}],
		"inputEvents": [{"name": "A"}, {"name": "B"}], "derivedEvents": [{"name": "Out", "expressions": {"k": "A.k"}}]}`
	for name, rule := range map[string]string{"context": inContext, "internal": inWindow, "internal to Always": aThenB} {
		t.Run(name, func(t *testing.T) {
			onShards(t, sketch{rules: rule, temporals: afterA("Ignore", 100)}, engine.Limits{}, func(t *testing.T, r *rig) {
				r.send("A@1 k=null", "B@2 k=null", "A@3", "B@4", `A@5 k=""`, `B@6 k=""`)
				r.expect("Out@6 k=")
				equal(t, "events without a key", r.Stats().Rules[0].NoKey, 4)
				r.expectFaults(
					"AThenB@1: an event was skipped for want of a key: ByK gives null for this A",
					"AThenB@2: an event was skipped for want of a key: ByK gives null for this B",
					"AThenB@3: an event was skipped for want of a key: A.k is missing and has no defaultValue",
					"AThenB@4: an event was skipped for want of a key: B.k is missing and has no defaultValue",
				)
			})
		})
	}
}

func TestAKeyLeftOutTakesItsDefaultValue(t *testing.T) {
	source := bytes.ReplaceAll(sketch{rules: aThenB}.source(), []byte(`"type": "String"`), []byte(`"type": "String", "defaultValue": "'nobody'"`))
	r := startNetwork(t, load(t, source), engine.Options{})
	r.send("A@1", "B@2 k=null", "B@3 k=nobody")
	r.expect("Out@3 k=nobody")
}

func TestIntegersBeyondADoublesPrecisionStayApart(t *testing.T) {
	const byID = `{"name": "ByID", "epaType": "Sequence", "context": "Always", "internalSegmentation": [{"name": "ByID"}],
		"inputEvents": [{"name": "A"}, {"name": "B"}],
		"derivedEvents": [{"name": "Out", "expressions": {"k": "context.ByID", "id": "A.id"}}]}`
	onShards(t, sketch{rules: byID}, engine.Limits{}, func(t *testing.T, r *rig) {
		r.send("A@1 id=9007199254740993", "B@2 id=9007199254740992")
		r.expect()
		r = restore(t, r.network, r.Snapshot(), engine.Options{})
		r.send("B@3 id=9007199254740993")
		r.expect("Out@3 k=9007199254740993 id=9007199254740993")
	})
}

func TestAFailingExpressionIsReportedOnceAndCountedEachTime(t *testing.T) {
	onShards(t, sketch{rules: filterA("A.k * 2 > 1")}, engine.Limits{}, func(t *testing.T, r *rig) {
		r.send("A@1 k=one", "A@2 k=one", `A@3 k="1" x=7`, "A@4 k=one")
		r.expect("Out@3 x=7.0")
		r.expectFaults("Filter@1: filter of A: A.k * 2: the text is not a number")
		equal(t, "failures", r.Stats().Rules[0].Failures, 3)
	})
}
