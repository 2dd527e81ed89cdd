package main

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// realCases holds Proton's and SPEEDD's networks with their data and recorded output.
// They are not ours to distribute, so they lie beside the checkout.
const realCases = "../../../shared/real"

func needRealCases(t *testing.T) {
	t.Helper()
	if _, err := os.Stat(realCases); err != nil {
		t.Skip("Proton's and SPEEDD's files are absent:", err)
	}
}

func TestRealNetworksOnPreparedEvents(t *testing.T) {
	needRealCases(t)
	cases, err := filepath.Glob(filepath.Join(realCases, "*", "case.json"))
	if err != nil || len(cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, path := range cases {
		dir := filepath.Dir(path)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			until := decodeAll(t, readFile(t, path))[0]["until"].(json.Number)
			got := runSharded(t, dir, "input.jsonl", "--until", until.String())
			compareAlerts(t, recorded(t, dir), got)
		})
	}
}

func TestRealNetworksOnTheirOwnFiles(t *testing.T) {
	needRealCases(t)
	for _, c := range []struct {
		name, file string
		flags      []string
		// The recordings of Proton's samples were made with other times than the files have.
		otherTimes bool
	}{
		{name: "speedd-fraud", file: "FeedzaiIntegrationData.csv"},
		{name: "speedd-fraud-generated", file: "FeedzaiIntegrationDataGenerated1.csv", flags: []string{"--sort"}},
		{name: "speedd-traffic", file: "simulator_data_incident_shortened.csv", flags: []string{
			"--sensors", realCases + "/speedd-traffic/rochade_sensor_and_aimsun_labels_partitions.csv", "--until", "1450292985000",
		}},
		{name: "dos-attack", file: "DoSAttackScenarioJSON.txt", otherTimes: true},
		{name: "loan-example", file: "LoanApplicationInput.txt", otherTimes: true},
		{name: "suspicious-account", file: "transactions.txt", otherTimes: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := filepath.Join(realCases, c.name)
			want := recorded(t, dir)
			if c.otherTimes {
				for _, alert := range want {
					delete(alert, "OccurrenceTime")
				}
			}
			compareAlerts(t, want, runSharded(t, dir, c.file, c.flags...))
		})
	}
}

type alert = map[string]any

// runSharded demands the same output from 1 shard and from 4.
func runSharded(t *testing.T, dir, input string, flags ...string) []alert {
	t.Helper()
	var outputs [2]bytes.Buffer
	for i, shards := range []string{"1", "4"} {
		var messages strings.Builder
		args := append([]string{"run", filepath.Join(dir, "rules.json"), filepath.Join(dir, input), "--shards", shards}, flags...)
		if status := execute(args, nil, &outputs[i], &messages); status != exitSuccess {
			t.Fatalf("%q has status %d:\n%s", args, status, &messages)
		}
	}
	if outputs[0].String() != outputs[1].String() {
		t.Error("1 shard and 4 give different output")
	}
	return decodeAll(t, outputs[1].String())
}

func recorded(t *testing.T, dir string) []alert {
	t.Helper()
	return decodeAll(t, readFile(t, filepath.Join(dir, "expected.jsonl")))
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func decodeAll(t *testing.T, text string) (objects []alert) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	for decoder.More() {
		var object alert
		if err := decoder.Decode(&object); err != nil {
			t.Fatal(err)
		}
		objects = append(objects, object)
	}
	return objects
}

// compareAlerts takes any order, since Proton has none within an instant, and only the recorded attributes.
func compareAlerts(t *testing.T, want, got []alert) {
	t.Helper()
	for _, w := range want {
		names := slices.Sorted(maps.Keys(w))
		i := slices.IndexFunc(got, func(g alert) bool {
			return !slices.ContainsFunc(names, func(name string) bool { return !sameValue(w[name], g[name]) })
		})
		if i < 0 {
			t.Fatalf("missing: %v", w)
		}
		got = slices.Delete(got, i, i+1)
	}
	if len(got) > 0 {
		t.Errorf("%d not recorded, the first being %v", len(got), got[0])
	}
}

// sameValue allows for dates recorded as milliseconds, and for the last bits of Java's doubles.
func sameValue(want, got any) bool {
	if list, ok := want.([]any); ok {
		other, ok := got.([]any)
		return ok && slices.EqualFunc(list, other, sameValue)
	}
	number, ok := want.(json.Number)
	if !ok {
		return want == got
	}
	w, _ := number.Float64()
	switch got := got.(type) {
	case string:
		date, err := time.Parse(time.RFC3339, got)
		return err == nil && w == float64(date.UnixMilli())
	case json.Number:
		if _, err := number.Int64(); err == nil {
			return number == got
		}
		g, _ := got.Float64()
		return math.Abs(w-g) <= max(1e-12, 1e-9*math.Abs(w))
	}
	return false
}
