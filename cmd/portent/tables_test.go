package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const enrichingRules = `{"epn": {"name": "Sensors",
	"events": [
		{"name": "Raw", "attributes": [{"name": "sensorId", "type": "String"}]},
		{"name": "Reading", "attributes": [{"name": "sensorId", "type": "String"}, {"name": "location", "type": "String"},
			{"name": "dmPartition", "type": "String"}, {"name": "lane", "type": "String"}]}],
	"tables": [{"name": "Sensors", "key": "sensorId", "columns": [{"name": "location", "type": "String"},
		{"name": "sensorId", "type": "String"}, {"name": "dmPartition", "type": "String"}, {"name": "lane", "type": "String"}]}],
	"epas": [{"name": "Enrich", "epaType": "Basic", "inputEvents": [{"name": "Raw", "filterExpression": "InTable('Sensors', Raw.sensorId)"}],
		"derivedEvents": [{"name": "Reading", "expressions": {"sensorId": "Raw.sensorId", "location": "Lookup('Sensors', Raw.sensorId, 'location')",
			"dmPartition": "Lookup('Sensors', Raw.sensorId, 'dmPartition')", "lane": "Lookup('Sensors', Raw.sensorId, 'lane')"}}]}]}}`

func TestSPEEDDsSensorTableEnrichesItsRawReadings(t *testing.T) {
	needRealCases(t)
	dir, rules := filepath.Join(realCases, "speedd-traffic"), filepath.Join(t.TempDir(), "rules.json")
	writeFile(t, rules, enrichingRules)
	raw := filepath.Join(dir, "simulator_data_incident_shortened.csv")
	var out, messages strings.Builder
	execute([]string{
		"run", rules, raw, "--event-type", "Raw", "--columns", "OccurrenceTime,sensorId,a,b,c,d,e,f,g",
		"--table", "Sensors=" + filepath.Join(dir, "rochade_sensor_and_aimsun_labels_partitions.csv"),
	}, nil, &out, &messages)

	place := func(e alert) string { return fmt.Sprintln(e["sensorId"], e["location"], e["dmPartition"], e["lane"]) }
	var got, want []string
	for _, e := range decodeAll(t, out.String()) {
		at, _ := time.Parse(time.RFC3339, e["OccurrenceTime"].(string))
		got = append(got, fmt.Sprint(at.UnixMilli(), " ", place(e)))
	}
	for _, e := range decodeAll(t, readFile(t, filepath.Join(dir, "input.jsonl"))) {
		want = append(want, fmt.Sprint(e["OccurrenceTime"], " ", place(e)))
	}
	if diff := cmp.Diff(want, got); diff != "" || len(got) >= strings.Count(readFile(t, raw), "\n") {
		t.Errorf("%d readings, want %d; %s-want +got:\n%.2000s", len(got), len(want), &messages, diff)
	}
}
