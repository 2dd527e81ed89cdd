//go:build unix

package main

import (
	"io"
	"strings"
	"testing"
)

func TestASmallBenchmarkRunsThrough(t *testing.T) {
	c := config{events: 5000, rounds: 1, rules: 50, keys: 2000}
	comparisons, err := choose(c, nil)
	if err != nil {
		t.Fatal(err)
	}
	var report strings.Builder
	for _, comparison := range comparisons {
		rows, err := comparison.measure(c, io.Discard)
		if err != nil {
			t.Fatalf("%s: %v", comparison.work, err)
		}
		printRows(&report, rows)
	}
	for _, want := range []string{"50 Basic rules", "50 keyed rules", "2,000 open keys, in a rule with a context, without decoding"} {
		if !strings.Contains(report.String(), want) {
			t.Errorf("the report lacks %q:\n%s", want, &report)
		}
	}
}

func TestWrongAlertsAreNotMeasured(t *testing.T) {
	wrong := rule{strings.Replace(cardDay.fields, `"Sum"`, `"Max"`, 1), day}
	r, err := start(workload{wrong, 1, 1, 10}, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := r.feedLines(10_000); err == nil || !strings.Contains(err.Error(), "alerts are not the") {
		t.Errorf("got %v", err)
	}
}

// BenchmarkWorkloads is for profiling the engine on one of them.
func BenchmarkWorkloads(b *testing.B) {
	for name, w := range map[string]workload{
		"Basic": {merchantFilter, 5000, 5000, 100_000}, "keyed": {merchantMinute, 5000, 5000, 100_000}, "keys": {cardDay, 1, 1, 2_000_000},
	} {
		b.Run(name, func(b *testing.B) {
			r, err := start(w, io.Discard)
			if err != nil {
				b.Fatal(err)
			}
			cost, err := r.feedEvents(b.N)
			if err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(float64(cost)/float64(b.N), "cpu-ns/event")
		})
	}
}
