package engine_test

import (
	"strings"
	"testing"

	"github.com/portent-cep/portent/engine"
)

const (
	// quietTotal is the part of a rule that adds As up, and never fires.
	quietTotal = `"epaType": "Aggregate", "computedVariables": [{"name": "Total", "aggregationType": "Sum", "A": "A.x"}], "assertion": "Total < 0",
		"derivedEvents": [{"name": "Out", "expressions": {"x": "Total"}}]`
	quietSum = `"inputEvents": [{"name": "A", "filterExpression": "A.x >= 0"}], ` + quietTotal
	passNone = `"epaType": "Basic", "inputEvents": [{"name": "A", "filterExpression": "A.x < 0 or A.k = 'none'"}], "derivedEvents": [{"name": "Out"}]`
)

// quietShapes are networks that derive nothing from a source's events, though windows open and close all the time.
func quietShapes(window int) map[string]sketch {
	one := func(fields string) sketch {
		return sketch{rules: `{"name": "R", ` + fields + `}`, temporals: afterA("Ignore", window)}
	}
	keyed := func(bound string) sketch { return one(`"key": "k", ` + bound + `, ` + quietSum) }
	many := crowd(20, "A.id = %[1]d", `"key": "k", "expireAfter": 3000, `+quietTotal)
	return map[string]sketch{
		"a filter":                  one(passNone),
		"a sum in a context":        one(`"context": "Keyed", ` + strings.Replace(quietSum, `"x": "Total"`, `"x": "ArraySum(A.x)"`, 1)),
		"a Tumbling window":         keyed(`"window": {"type": "Tumbling", "duration": 7000}`),
		"a Rolling window":          keyed(`"window": {"type": "Rolling", "duration": 7000}`),
		"a Session":                 keyed(`"window": {"type": "Session", "gap": 4000}`),
		"keys that are displaced":   keyed(`"maxKeys": 3000`),
		"a count to a Single match": keyed(`"maxKeys": 100000, "cardinalityPolicy": "Single"`),
		"a Trend": one(`"context": "Keyed", "epaType": "Trend", "trendRelation": "Increase", "trendN": 100,
			"inputEvents": [{"name": "A", "expression": "A.x"}], "derivedEvents": [{"name": "Out", "expressions": {"x": "ArraySum(A.x)"}}]`),
		"a Sequence": one(`"context": "Keyed", "epaType": "Sequence", "assertion": "a.k != b.k", "derivedEvents": [{"name": "Out"}],
			"inputEvents": [{"name": "A", "alias": "a"}, {"name": "A", "alias": "b", "instanceSelectionPolicy": "Override"}]`),
		"a Pattern with a negation": one(`"key": "k", "epaType": "Pattern", "within": 7000, "inputEvents": [{"name": "A"}], "derivedEvents": [{"name": "Out"}],
			"steps": [{"name": "a"}, {"name": "n", "not": "A", "condition": "n.x < 100"}, {"name": "b", "condition": "b.x < 0"}]`),
		"a crowd": many,
	}
}

func TestAnEventAllocatesNothingOnceTheEngineIsWarm(t *testing.T) {
	const size, keys = 4096, 5000
	for name, s := range quietShapes(3 * keys) {
		t.Run(name, func(t *testing.T) {
			r := start(t, s, engine.Options{Shards: 2})
			source, sent := newSource(r, size), 0
			apply := func() {
				_, err := r.Apply(source.fill(sent, func(n int) (at, key int) { return n, n % keys }), r.emit)
				must(t, err)
				sent += size
			}
			for range 10 {
				apply()
			}
			// A round takes a few, to start its goroutines.
			if allocations := testing.AllocsPerRun(10, apply); allocations > 20 {
				t.Errorf("a batch of %d events takes %v allocations", size, allocations)
			}
			r.expect()
			r.expectFaults()
			if stats := r.Stats(); stats.Keys < 2000 && name != "a filter" {
				t.Errorf("only %d keys are open", stats.Keys)
			}
		})
	}
}

func TestDerivedEventsShareTheirAllocations(t *testing.T) {
	const size = 4096
	r := start(t, sketch{rules: `{"name": "R", "epaType": "Basic", "inputEvents": [{"name": "A"}],
		"derivedEvents": [{"name": "Out", "expressions": {"k": "A.k", "x": "A.x * 2"}}]}`}, engine.Options{Shards: 2})
	batch := newSource(r, size).batch
	allocations := testing.AllocsPerRun(10, func() {
		_, err := r.Apply(batch, discard)
		must(t, err)
	})
	if equal(t, "derived events", r.Stats().Rules[0].Derived, 11*size); allocations > size/20 {
		t.Errorf("%d derived events take %v allocations", size, allocations)
	}
}
