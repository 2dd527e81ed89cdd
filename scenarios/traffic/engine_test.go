package traffic

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
)

// twoRoads returns the network for two copies of a corridor, and the JSON of each step of their first hour and a half.
func twoRoads(t *testing.T) (network *epn.Network, steps [][]string) {
	c := must(Open(Usual))
	twin := strings.NewReplacer(`"m0`, `"M0`, `"m1`, `"M1`, `"m2`, `"M2`, `"r0`, `"R0`, `"r1`, `"R1`, `"r2`, `"R2`, `"q0`, `"Q0`, `"q1`, `"Q1`, `"x0`, `"X0`, `"x1`, `"X1`, `"x2`, `"X2`)
	var one, other struct {
		Ramps []object `json:"ramps"`
	}
	_, _ = json.Unmarshal(c.Topology, &one), json.Unmarshal([]byte(twin.Replace(string(c.Topology))), &other)
	for _, r := range other.Ramps {
		if r["road"], r["id"] = "other", r["id"].(string)+"'"; r["upstreamRamp"] != nil {
			r["upstreamRamp"] = r["upstreamRamp"].(string) + "'"
		}
		one.Ramps = append(one.Ramps, r)
	}
	var rows []any
	for _, s := range c.Plant.Sensors {
		rows = append(rows, object{"sensorId": strings.ToUpper(s.ID), "road": "other"})
	}
	network = must(Load(RulesFor(must(json.Marshal(one)), 60, rows)))

	c.Plant.DurationMinutes = 90
	var readings bytes.Buffer
	run(t, Trial{Corridor: c, Policy: Alinea, Runs: 1, Noisy: true, Incident: true, Readings: &readings})
	for step := range slices.Chunk(strings.Fields(readings.String()), len(c.Plant.Sensors)) {
		if len(steps)/4 >= 70 && len(steps)/4 < 76 {
			step = slices.DeleteFunc(step, func(line string) bool { return strings.Contains(line, `"m19"`) })
		}
		steps = append(steps, append(strings.Fields(twin.Replace(strings.Join(step, " "))), step...))
	}
	steps[201] = append(steps[201], `{"Name":"setMeteringRateLimits","road":"other","location":"eybens","upperLimit":400,"operator":"a","ExpirationTime":"2026-03-02T07:20:00Z"}`)
	return network, steps
}

func TestDecisionsDependOnNeitherShardsNorSnapshotsNorTheOrderOfLoops(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes half a minute under the race detector")
	}
	network, steps := twoRoads(t)
	if plan := engine.Plan(network); !strings.Contains(plan, "on all shards, split by road, in a loop") {
		t.Errorf("the roads are not split:\n%s", plan)
	}
	random := rand.New(rand.NewPCG(5, 6))
	replay := func(shards int, restarts, shuffled bool) (lines []string) {
		e := engine.New(network, engine.Options{Shards: shards})
		keep := func(events []*epn.Event) error {
			for _, derived := range events {
				lines = append(lines, string(must(derived.MarshalJSON())))
			}
			return nil
		}
		restart := func() {
			if restarts && random.IntN(12) == 0 {
				e = must(engine.Restore(network, e.Snapshot(), engine.Options{Shards: 1 + random.IntN(4)}))
			}
		}
		for i, step := range steps {
			var batch []*epn.Event
			for _, line := range step {
				batch = append(batch, must(network.ParseEvent([]byte(line))))
			}
			if shuffled && i != 201 {
				random.Shuffle(len(batch), func(a, b int) { batch[a], batch[b] = batch[b], batch[a] })
			}
			must(e.Apply(batch, keep))
			// A snapshot may fall between the reports, the estimate and the decision.
			for ms := 0; ms < 3 && i%4 == 3; ms++ {
				must(0, e.AdvanceTo(dayStart.Add(time.Duration(i+1)*15*time.Second+time.Duration(ms)*time.Millisecond), keep))
				restart()
			}
		}
		return lines
	}
	want := replay(1, false, false)
	all := strings.Join(want, "\n")
	for _, text := range []string{`"reason":"fallback"`, `"reason":"coordination"`, `"reason":"operator"`, `"result":"expired"`, `"PossibleIncident"`, `"CoordinationWeighed"`} {
		if !strings.Contains(all, text) {
			t.Errorf("the stream never leads to %s", text)
		}
	}
	if !slices.Equal(want, replay(3, true, false)) {
		t.Error("shards or snapshots change what is derived")
	}
	states := func(lines []string) (kept []string) {
		for _, line := range lines {
			if _, rest, _ := strings.Cut(line, `"OccurrenceTime"`); strings.Contains(line, `"RampState"`) {
				kept = append(kept, rest)
			}
		}
		return slices.Sorted(slices.Values(kept))
	}
	if got := states(replay(1, false, true)); len(got) != 90*12 || !slices.Equal(states(want), got) {
		t.Errorf("the order of the loops changes the decisions, of which there are %d", len(got))
	}
}
