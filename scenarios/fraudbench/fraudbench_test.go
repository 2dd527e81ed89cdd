//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/portent-cep/portent/internal/replay"
	"github.com/portent-cep/portent/scenarios/internal/payments"
)

var (
	benchEvents  = flag.Int("events", 500_000, "transactions for BenchmarkFraudRun")
	benchCards   = flag.Int("cards", 100_000, "cards for BenchmarkFraudRun")
	benchShards  = flag.Int("shards", 0, "shards for BenchmarkFraudRun (default: one for each core)")
	benchNetwork = flag.String("network", "../../rules/fraud.json", "rule file for BenchmarkFraudRun")
	benchInput   = flag.String("input", "", "a file kept by fraudbench, so that the generator stays out of a profile")
)

// BenchmarkFraudRun is `portent run` in this process, for profiling:
//
//	go test ./scenarios/fraudbench -run '^$' -bench . -cpuprofile cpu.prof -args -events 2000000
func BenchmarkFraudRun(b *testing.B) {
	network, err := loadNetwork(*benchNetwork)
	if err != nil {
		b.Fatal(err)
	}
	input := *benchInput
	if input == "" {
		input = filepath.Join(b.TempDir(), "transactions.jsonl")
		if err := (payments.Workload{Events: *benchEvents, Cards: *benchCards, Seed: 1}).WriteFile(input); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportAllocs()
	var events int64
	for b.Loop() {
		streams := replay.Streams{Out: io.Discard, Messages: io.Discard}
		summary := replay.Run(network, []string{input}, streams, replay.Options{Shards: *benchShards})
		if summary.Failed() {
			b.Fatal(summary)
		}
		events += summary.Read
	}
	b.ReportMetric(float64(b.Elapsed())/float64(events), "ns/event")
}

func generate(t *testing.T, w payments.Workload) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := w.Write(&out); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestTheSeedDecidesTheData(t *testing.T) {
	first := generate(t, payments.Workload{Events: 100, Cards: 10, Seed: 1})
	if !bytes.Equal(first, generate(t, payments.Workload{Events: 100, Cards: 10, Seed: 1})) {
		t.Error("one seed gave two streams")
	}
	if bytes.Equal(first, generate(t, payments.Workload{Events: 100, Cards: 10, Seed: 2})) {
		t.Error("two seeds gave one stream")
	}
}

func TestTheDataHasTheStatedShape(t *testing.T) {
	const events, cards, countries = 40_000, 400, 36
	decoder := json.NewDecoder(bytes.NewReader(generate(t, payments.Workload{Events: events, Cards: cards, Seed: 1})))
	decoder.DisallowUnknownFields() // The baseline must decode every field.
	uses, homes, ids, abroad := map[string]int{}, map[int]bool{}, map[string]bool{}, 0
	for i := int64(0); decoder.More(); i++ {
		var got transaction
		if err := decoder.Decode(&got); err != nil {
			t.Fatal(err)
		}
		if got.OccurrenceTime != (payments.Workload{}).Time(0).UnixMilli()+3*i || len(got.CardPAN) != 32 || len(got.TransactionID) != 32 || got.AmountEUR <= 0 {
			t.Fatalf("transaction %d is %+v", i, got)
		}
		uses[got.CardPAN]++
		homes[got.CardCountry], ids[got.TransactionID] = true, true
		if got.AcquirerCountry != got.CardCountry {
			abroad++
		}
	}
	if len(ids) != events || len(uses) != cards || len(homes) != countries {
		t.Errorf("%d transactions from %d cards of %d countries", len(ids), len(uses), len(homes))
	}
	if abroad < 160 || abroad > 240 {
		t.Errorf("%d were made abroad, want about 200", abroad)
	}
	for pan, n := range uses {
		if n < 60 || n > 140 {
			t.Errorf("card %s was used %d times, want about 100", pan, n)
		}
	}
}

func TestTargetsJudgeTheMedianRound(t *testing.T) {
	r := results{config: config{Workload: payments.Workload{Cards: 1000}}, heldBytes: 500_000, openCards: 500}
	for _, cost := range []time.Duration{90, 30, 20} {
		r.rounds = append(r.rounds, round{
			decode: usage{cpu: 100}, standard: usage{cpu: cost}, wide: usage{cpu: 45},
			oneCore: usage{wall: 42}, twoCores: usage{wall: cost},
		})
	}
	want := []target{
		{"CPU time over that of encoding/json", "0.300 (0.200 to 0.900)", "at most 0.2", false},
		{"speed on two cores over one", "1.40 (0.47 to 2.10)", "at least 1.5", false},
		{"cost of an event with ten times the cards", "1.50 (0.50 to 2.25)", "at most 2", true},
		{"bytes held for an open card", "1000", "under 1000", false},
	}
	if diff := cmp.Diff(want, r.targets(), cmp.AllowUnexported(target{})); diff != "" {
		t.Error(diff)
	}
}

func TestASmallBenchmarkRunsThrough(t *testing.T) {
	keep := t.TempDir()
	r, err := measure(config{Workload: payments.Workload{Events: 3000, Cards: 200, Seed: 1}, repeats: 2, keep: keep}, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	if len(r.rounds) != 2 || r.openCards != 200 || r.heldBytes <= 0 || r.peakRSS <= 0 {
		t.Errorf("%d rounds, %d cards, %d bytes held, a peak RSS of %d", len(r.rounds), r.openCards, r.heldBytes, r.peakRSS)
	}
	var report strings.Builder
	r.print(&report)
	for _, want := range []string{"2000 cards: 3000 events read", "for 200 open cards", "speed on two cores over one"} {
		if !strings.Contains(report.String(), want) {
			t.Errorf("the report lacks %q:\n%s", want, &report)
		}
	}
	if _, err := os.Stat(filepath.Join(keep, "transactions.jsonl")); err != nil {
		t.Error(err)
	}
}

func TestAnUnsoundRunIsNotMeasured(t *testing.T) {
	const counts = "; echo '10 events read, 0 refused, 0 late, 1 derived, 0 windows left open' >&2"
	for script, want := range map[string]string{
		`echo "$GOMAXPROCS"` + counts:                                      "changes with --shards",
		"echo '9 events read, 0 refused, 0 late,' >&2":                     "did not handle all 10 events",
		"true" + counts + `; echo '  rule "R": 10 expressions failed' >&2`: "a rule did not do all its work",
		"true" + counts + "; exit 1":                                       "exit status 1",
	} {
		dir := t.TempDir()
		b := bench{output: filepath.Join(dir, "derived.jsonl")}
		b.Events, b.portent = 10, filepath.Join(dir, "portent")
		if err := os.WriteFile(b.portent, []byte("#!/bin/sh\n"+script+"\n"), 0o700); err != nil {
			t.Fatal(err)
		}
		if _, _, err := b.verify("input"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", script, err, want)
		}
	}
}
