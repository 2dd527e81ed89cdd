package traffic

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/portent-cep/portent/rules"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func run(t *testing.T, trial Trial) *Result {
	t.Helper()
	if trial.Policy == Full && trial.Network == nil {
		trial.Network = must(Load(trial.Rules()))
	}
	return must(trial.Run(t.Context()))
}

func TestTotalsWithoutNoise(t *testing.T) {
	for want, trial := range map[float64]Trial{3070.884: {Policy: None}, 2834.306: {Policy: Fixed}, 3356.217: {Policy: None, Incident: true}} {
		trial.Corridor, trial.Runs = must(Open(Usual)), 1
		if got := run(t, trial).TTS; math.Abs(got-want) > 0.001 {
			t.Errorf("%s gives %.4f vehicle hours, want %v", trial.Policy, got, want)
		}
	}
}

// Five runs have each day factor once. docs/traffic.md has the figures for thirty.
func TestTheNetworkSavesTime(t *testing.T) {
	if testing.Short() {
		t.Skip("a run has one goroutine")
	}
	trial := func(corridor, policy string, runs int, incident bool) *Result {
		return run(t, Trial{Corridor: must(Open(corridor)), Policy: policy, Runs: runs, Noisy: true, Incident: incident})
	}
	none, alinea, full := trial(Usual, None, 5, false), trial(Usual, Alinea, 5, false), trial(Usual, Full, 5, false)
	if saving := 1 - full.TTS/none.TTS; saving < 0.16 || saving < 1-alinea.TTS/none.TTS+0.05 || full.Spill > 0.5 || full.Scores.QueueError > 3 {
		t.Errorf("no control takes %.0f and ALINEA %.0f, but the network %+v", none.TTS, alinea.TTS, full)
	}
	if f := full.Scores.Forecasts[0]; f.Recall < 0.5 || f.Precision < 0.1 || f.LeadMinutes <= 0 {
		t.Errorf("the forecasts score %+v", f)
	}
	for _, name := range Shipped() {
		if none, full := trial(name, None, 2, true), trial(name, Full, 2, true); full.TTS > 1.001*none.TTS || full.Spill > 0.5 {
			t.Errorf("on %s with its incident, no control takes %.0f, but the network %+v", name, none.TTS, full)
		}
	}
	for _, part := range []string{"identification", "coordination"} {
		c := must(Open(Usual))
		network := must(Load(bytes.Replace(c.Rules(), []byte(`"topology":`), []byte(`"tuning": {"`+part+`": false}, "topology":`), 1)))
		without := run(t, Trial{Corridor: c, Policy: Full, Runs: 2, First: 2, Noisy: true, Network: network})
		if with := (full.PerRun[2] + full.PerRun[3]) / 2; without.TTS < 1.02*with {
			t.Errorf("without %s the network takes %.0f, and with it %.0f", part, without.TTS, with)
		}
	}
}

func TestTheShippedRulesHaveTheUsualCorridor(t *testing.T) {
	places := func(source []byte) (all []any) {
		var file struct {
			EPN struct {
				Tables []struct {
					Rows []struct {
						SensorID, Lane string
						Km, LengthKm   float64
					}
				}
				EPAs []struct{ Topology struct{ Ramps []object } }
			}
		}
		if err := json.Unmarshal(source, &file); err != nil {
			t.Fatal(err)
		}
		for _, rule := range file.EPN.EPAs {
			for _, ramp := range rule.Topology.Ramps {
				delete(ramp, "location")
				all = append(all, ramp)
			}
		}
		return append(all, file.EPN.Tables)
	}
	if diff := cmp.Diff(places(must(fs.ReadFile(rules.Files(), "traffic.json"))), places(must(Open(Usual)).Rules())); diff != "" {
		t.Errorf("-rules +corridor:\n%s", diff)
	}
}

func TestACorridorsFaultsAreNamed(t *testing.T) {
	text := string(must(shipped.ReadFile("corridors/" + Usual + ".json")))
	load := func(text string) error {
		c, err := Read(strings.NewReader(text))
		if err == nil {
			_, err = Load(c.Rules())
		}
		return err
	}
	for _, c := range [][3]string{
		{`"lengthKm": 0.8`, `"lengthKm": 0.1`, `cross the cell "c02" in less than a step`},
		{`"stepSeconds": 15`, `"stepSeconds": 7`, "divide the topology's periodSeconds"},
		{`"stepSeconds": 15`, `"stepSeconds": "15"`, "cannot be of the JSON type string"},
		{`"stepSeconds": 15`, `"stepSeconds": 15,`, "line 5"},
		{`"exitShare": 0.1}`, `"exitShare": 1}`, "exitShare"},
		{`"cell": "c02"`, `"cell": "c99"`, `"c99", which the plant lacks`},
		{`[20, 1395]`, `[0, 1395]`, "in order of time"},
		{`"passageSensor": "r02"`, `"passageSensor": "r01"`, "on a metered ramp"},
		{`"upstreamRamp": null`, `"upstreamRamp": "eybens"`, "upstream of itself"},
	} {
		if err := load(strings.Replace(text, c[0], c[1], 1)); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s gives %v", c[1], err)
		}
	}
	wide := must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text))
	for _, saved := range []string{"\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"), wide} {
		if err := load(saved); err != nil {
			t.Error(err)
		}
	}
}
