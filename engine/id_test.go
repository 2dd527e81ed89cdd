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
			"b280fb17-0ca7-8b8d-9079-ac5b595961cd Out@1 x=0.0 id=1",
			"a94cc8e6-2034-8f45-9cfa-48ee3a4db5f2 X@1 x=1.0",
			"3e455117-01bd-8b08-b821-53e5df2866a4 X@1 x=1.0",
			"ac64ef32-f07a-8a35-8dd5-e810df845041 Out@2 x=0.0 id=2",
			"d27bf09a-2e0e-883b-8cfc-af9b3b2d7d54 X@2 x=1.0",
			"d7af9a97-1c96-89c4-8176-e118480d8c9b X@2 x=1.0",
			"9529c8b1-236b-8945-8045-80a17bae7bcf Out@3 k=b",
			"59721c73-7409-832f-bb13-9f988bbba0b5 X@3 x=1.0",
			"b75ff3ea-bffb-848e-8bd0-685197c59742 X@3 x=1.0",
			"269a2faf-3841-8ebb-b72d-0546ebdd42e7 Out@11 k=a",
			"d44b00e5-2708-8ba4-9024-d69dde7ea932 X@11 x=1.0",
			"23c8427b-7eb4-8a35-a130-18edc5bf81e6 X@11 x=1.0",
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

func TestInputsOfTwoTypesThatShareAnIDAreTwoCauses(t *testing.T) {
	r := start(t, sketch{rules: `{"name": "Both", "epaType": "Basic", "context": "Always",
		"inputEvents": [{"name": "A"}, {"name": "B"}], "derivedEvents": [{"name": "Out"}]}`}, engine.Options{})
	r.send("A@1 EventId=row-1", "B@1 EventId=row-1")
	if a, b := idOf(r.derived[0]), idOf(r.derived[1]); a == b {
		t.Errorf("both derived events have the id %s", a)
	}
}
