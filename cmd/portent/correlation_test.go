package main

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/portent-cep/portent/internal/pairwise"
	"github.com/portent-cep/portent/internal/pairwise/pairwisetest"
)

const pairsNetwork = `{"epn": {
	"events": [
		{"name": "Tick", "attributes": [{"name": "symbol", "type": "String"}, {"name": "price", "type": "Double"}]},
		{"name": "Pair", "attributes": [{"name": "a", "type": "String"}, {"name": "b", "type": "String"}, {"name": "value", "type": "Double"}]}],
	"epas": [{"name": "Pairs", "epaType": "Correlation", "implementation": %q, "parameters": %s,
		"inputEvents": [{"name": "Tick", "series": "Tick.symbol", "expression": "Tick.price"}],
		"derivedEvents": [{"name": "Pair", "expressions": {"a": "pair.a", "b": "pair.b", "value": "pair.value"}}]}]}}`

func TestCorrelationVectors(t *testing.T) {
	for _, v := range pairwisetest.Vectors() {
		t.Run(v.Name, func(t *testing.T) {
			printed := runVector(t, v, pairwise.Portable)
			if runVector(t, v, pairwise.SIMD) != printed {
				t.Error("the implementations print different events")
			}
			rows := decodeAll(t, printed)
			if len(rows) != len(v.Rows) {
				t.Fatalf("got %d rows, want %d", len(rows), len(v.Rows))
			}
			for i, want := range v.Rows {
				got := rows[i]
				end, _ := time.Parse(time.RFC3339, got["OccurrenceTime"].(string))
				value, _ := got["value"].(json.Number).Float64()
				if end.UnixMilli() != want.End || got["a"] != want.A || got["b"] != want.B || math.Abs(value-want.Value) > 1e-9 {
					t.Fatalf("got %v, want %v", got, want)
				}
			}
		})
	}
}

func runVector(t *testing.T, v pairwisetest.Vector, implementation string) string {
	t.Helper()
	rules, ticks := filepath.Join(t.TempDir(), "pairs.json"), filepath.Join(t.TempDir(), "ticks.csv")
	writeFile(t, rules, fmt.Sprintf(pairsNetwork, implementation, v.Parameters))
	writeFile(t, ticks, string(v.Ticks))
	var out, messages strings.Builder
	if status := execute([]string{"run", rules, ticks, "--event-type", "Tick"}, nil, &out, &messages); status != 0 {
		t.Fatalf("exit status %d: %s", status, &messages)
	}
	return out.String()
}
