package engine_test

import (
	"bytes"
	"regexp"
	"slices"
	"testing"

	"github.com/portent-cep/portent/engine"
)

// Users store ids, so these must never change.
func TestEventIDsAreThoseOfEveryEarlierVersion(t *testing.T) {
	s := sketch{rules: list(echoA, noB, aThenB, relay("Out", "X", 2)), temporals: afterA("Add", 10)}
	onShards(t, s, engine.Limits{}, func(t *testing.T, r *rig) {
		r.send("A@1 k=a", "A@2 k=b EventId=given", "B@3 k=b")
		r.advance(20)
		equal(t, "derived events", r.takeWithIDs(), []string{
			"GOLDEN",
		})
	})
}

func TestAnEventIDDoesNotDependOnOtherRulesOrEvents(t *testing.T) {
	idOfAbsence := func(rules string, before ...string) string {
		r := start(t, sketch{rules: rules, temporals: afterA("Add", 10)}, engine.Options{})
		r.send(append(before, "A@5 k=a EventId=order-7")...)
		r.advance(15)
		last := r.derived[len(r.derived)-1]
		equal(t, "the last event", describe(last), "Out@15 k=a")
		return idOf(last)
	}
	want := idOfAbsence(noB)
	equal(t, "the id behind another rule", idOfAbsence(list(echoA, noB)), want)
	equal(t, "the id after other events", idOfAbsence(noB, "A@1 k=a", "A@5 k=b"), want)
}

func TestEventIDsDifferBetweenNetworks(t *testing.T) {
	source := sketch{rules: echoA}.source()
	var ids []string
	for _, source := range [][]byte{source, bytes.Replace(source, []byte("Sketch"), []byte("Other"), 1)} {
		r := startNetwork(t, load(t, source), engine.Options{})
		r.send("A@1 EventId=same")
		ids = append(ids, idOf(r.derived[0]))
	}
	equal(t, "different ids", len(slices.Compact(ids)), 2)
}

func TestARuleCanReadTheEventIDOfAnyEvent(t *testing.T) {
	uuid := regexp.MustCompile(`^[0-9a-f]{8}-[0-9a-f]{4}-8[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`)
	const readsID = `{"name": "Reads", "epaType": "Basic", "context": "Always", "inputEvents": [{"name": "X"}],
		"derivedEvents": [{"name": "Out", "expressions": {"k": "X.EventId"}}]}`
	run := func(shards int) (read []string) {
		r := start(t, sketch{rules: list(relay("A", "X", 1), readsID)}, engine.Options{Shards: shards})
		r.send("X@1 EventId=given", "X@2", "X@2", "A@3")
		for _, e := range r.derived {
			if k, _ := e.Get("k"); e.Name() == "Out" {
				read = append(read, k.(string))
			}
		}
		equal(t, "the id of an input that has one", read[0], "given")
		if !uuid.MatchString(read[1]) || !uuid.MatchString(read[2]) || read[1] == read[2] {
			t.Fatalf("two inputs without ids were given %q and %q", read[1], read[2])
		}
		equal(t, "the id of a derived event", read[3], idOf(r.derived[3]))
		return read
	}
	equal(t, "the ids in a replay", run(4), run(1))
}

func TestTheEventIDsOfInputsTellThemApartInEveryPartOfARule(t *testing.T) {
	rules := map[string]string{
		"filter":    filterA("A.EventId != ''"),
		"assertion": aAndB(`"assertion": "A.EventId != B.EventId",`, ""),
	}
	for name, rule := range rules {
		t.Run(name, func(t *testing.T) {
			r := start(t, sketch{rules: rule}, engine.Options{})
			r.send("A@1", "B@2")
			equal(t, "derived events", len(r.derived), 1)
		})
	}
}
