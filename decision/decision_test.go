package decision_test

import (
	"os"
	"strings"
	"testing"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/decision"
	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/ruletest"
)

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func load(t *testing.T, name string) *epn.Network {
	t.Helper()
	network, problems := epn.Load([]byte(read(t, name+".json")), agents.Builtin(), decision.Kinds())
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return network
}

func TestTheScripts(t *testing.T) {
	for _, name := range []string{"smooth", "volume", "ramps"} {
		report := ruletest.Read([]byte(read(t, name+".tests"))).Run(t.Context(), load(t, name), ruletest.Options{})
		if report.Print(t.Output(), name+".tests"); !report.Passed {
			t.Fail()
		}
	}
}

func TestMistakesAreFoundAtLoad(t *testing.T) {
	for _, c := range [][4]string{
		{"ramps", `"upstreamRamp": "up"`, `"upstreamRamp": "upp"`, `there is no ramp "upp"`},
		{"ramps", `"id": "up",`, `"id": "up", "upstreamRamp": "down",`, "upstream of itself"},
		{"ramps", `"id": "up",`, `"id": "up", "road": "ring",`, "only within a road"},
		{"ramps", `"id": "up",`, `"id": "up", "location": "down",`, "does not tell this ramp from the others"},
		{"ramps", `"storage": 50`, `"storage": 0`, "storage must be above 0"},
		{"ramps", `"lengthKm": 0.5`, `"lengthKm": -1`, "lengthKm must be above 0"},
		{"ramps", `"criticalDensity": 60`, `"criticalDensity": 250`, "below the jam density"},
		{"ramps", `"criticalDensity": 60`, `"criticalDensity": 0.2`, "both are vehicles a kilometre"},
		{"ramps", `["in", "r"]`, `["in", "r", "in"]`, `counts "in" twice`},
		{"ramps", `["in", "r"]`, `["in"]`, "should count the passageSensor"},
		{"ramps", `"queueSensor": "q"`, `"queueSensor": "r"`, "cannot be the passageSensor"},
		{"ramps", `"passageSensor": "r0"`, `"passageSensor": "r"`, `past the signal of "down"`},
		{"ramps", `"density": "out"`, `"density": "r"`, "this loop is on the ramp"},
		{"ramps", `"lengthKm": 0.5`, `"lengthKm": 500`, "is this in metres?"},
		{"ramps", `"topology": {`, `"topology": {"periodSeconds": 0,`, "periodSeconds must be from 1 to 3600"},
		{"ramps", `, "role": "Reading"`, ``, `Loop needs a "role"`},
		{"ramps", `"role": "Reading"`, `"role": "Congestion"`, "nothing to meter by"},
		{"ramps", `"average_flow", "type": "Double"`, `"average_flow", "type": "String"`, `"average_flow" that is a number`},
		{"ramps", `"key": "road"`, `"key": ["road", "Certainty"]`, "one attribute, which names the road"},
		{"ramps", `"ramp.rate"`, `"ramp.rte"`, `"ramp.rate"?`},
		{"smooth", `"measurementNoise": 2`, `"measurementNoise": 0`, "measurementNoise must be above 0"},
		{"smooth", `"levelNoise": 1,`, ``, "the value counts as constant"},
		{"smooth", `"expression": "Reading.value"`, `"expression": "Reading.id"`, "needs one number"},
		{"smooth", `"expireAfter": "1d",`, ``, "keeps every key"},
		{"volume", `"expression": "Sale.amount"`, `"expression": "Sale.id"`, "needs one number"},
		{"volume", `"period": "6h"`, `"period": "7h"`, "a period that divides a day"},
		{"volume", `"period": "6h"`, `"period": "1s"`, "at most 100000"},
		{"volume", `"days": 2`, `"maxKeys": 2`, `volume.usual needs "days"`},
		{"volume", `"days": 2`, `"days": 2, "expireAfter": "1d"`, "a quiet key is forgotten"},
		{"volume", `"days": 2`, `"days": 2, "window": {}`, `Volume rules have no "window"`},
	} {
		_, problems := epn.Load([]byte(strings.Replace(read(t, c[0]+".json"), c[1], c[2], 1)), agents.Builtin(), decision.Kinds())
		if len(problems) != 1 || !strings.Contains(problems[0].Message, c[3]) {
			t.Errorf("%s gives %v, want just %s", c[2], problems, c[3])
		}
	}
}

func TestAFilterGoesOnFromASnapshot(t *testing.T) {
	network := load(t, "smooth")
	replay := func(restarts bool) (out string) {
		e := engine.New(network, engine.Options{})
		for i, value := range []string{"1", "3", "null", "900", "900", "8", "9"} {
			reading, err := network.ParseEvent([]byte(`{"Name": "Moving", "id": "a", "value": ` + value + `, "OccurrenceTime": ` + string(rune('1'+i)) + `000}`))
			if err == nil {
				_, err = e.Apply([]*epn.Event{reading}, func(derived []*epn.Event) error {
					text, err := derived[0].MarshalJSON()
					out += string(text)
					return err
				})
			}
			if err == nil && restarts {
				e, err = engine.Restore(network, e.Snapshot(), engine.Options{Shards: 1 + i})
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		return out
	}
	if want, got := replay(false), replay(true); got != want || strings.Count(want, `"outlier":true`) != 2 {
		t.Errorf("got %s\nwant %s", got, want)
	}
}
