//go:build unix

package main

import (
	"context"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/scenarios/internal/payments"
	"github.com/portent-cep/portent/scenarios/internal/process"
	"github.com/portent-cep/portent/server"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serveHere runs a server in this process, for profiling:
//
//	go test ./scenarios/servebench -run '^$' -bench Throughput -benchtime 2000000x -cpuprofile cpu.prof
func serveHere(b *testing.B) process.Client {
	rules, err := process.FraudRules(eventClock)
	must(b, err)
	ready, ended := make(chan net.Addr), make(chan error, 1)
	config := server.Config{
		Listen: "127.0.0.1:0", Data: b.TempDir(), Kinds: []epn.Kinds{agents.Builtin()}, Rules: map[string][]byte{network: rules},
		Log: slog.New(slog.DiscardHandler), OnReady: func(address net.Addr) { ready <- address },
	}
	ctx, stop := context.WithCancel(b.Context())
	go func() { ended <- server.Run(ctx, config) }()
	select {
	case address := <-ready:
		b.Cleanup(func() { stop(); must(b, <-ended) })
		return process.Client{URL: "http://" + address.String()}
	case err := <-ended:
		stop()
		b.Fatal(err)
		return process.Client{}
	}
}

func BenchmarkThroughput(b *testing.B) {
	here := bench{config: config{Workload: payments.Workload{Events: b.N, Cards: 100_000, Seed: 1}, batch: 5000}}
	batches, client := here.batches(), serveHere(b)
	b.ReportAllocs()
	b.ResetTimer()
	_, err := here.feed(client, batches)
	must(b, err)
}

func TestTargetsAreJudgedOnlyByARunThatCanShowThem(t *testing.T) {
	latencies := make([]time.Duration, 200)
	latencies[197], latencies[198], latencies[199] = 24*time.Millisecond, time.Second, time.Second
	r := results{
		config: config{duration: time.Minute},
		rounds: []round{{run: 9, serve: 10}, {run: 1, serve: 10}, {run: 2, serve: 10}},
		steady: &steady{latencies: latencies, memory: []float64{1, 500, 100, 90, 95, 111}},
	}
	want := []target{
		{"rate over that of portent run", "0.20 (0.10 to 0.90)", "at least 0.25", "MISSED"},
		{"99th percentile from event to alert", "24.0 ms", "under 25 ms", "not judged: no snapshot fell in the run"},
		{"peak RSS, last third over middle third", "1.11", "at most 1.10", "not judged: it takes 10m0s"},
	}
	for range 2 {
		if diff := cmp.Diff(want, r.targets(), cmp.AllowUnexported(target{})); diff != "" || r.print(io.Discard) {
			t.Error(diff)
		}
		r.duration, r.steady.snapshots, want[1].verdict, want[2].verdict = memoryRun, 1, "met", "MISSED"
	}
}

func TestASmallBenchmarkRunsThroughAndNoticesAWrongOutput(t *testing.T) {
	dir := t.TempDir()
	portent, err := process.Build(dir)
	must(t, err)
	c := config{
		Workload: payments.Workload{Events: 2500, Cards: 50, Seed: 1}, batch: 1000, repeats: 1,
		rate: 2000, steadyBatch: 20, duration: 300 * time.Millisecond, portent: portent, parent: dir,
	}
	r, err := measure(c, io.Discard)
	must(t, err)
	var report strings.Builder
	r.print(&report)
	if r.rounds[0].derived == 0 || r.steady.latencies[0] <= 0 || r.steady.memory[0] <= 0 || !strings.Contains(report.String(), " p99 ") {
		t.Error(report.String())
	}

	c.portent = filepath.Join(dir, "forgetful")
	must(t, os.WriteFile(c.portent, []byte("#!/bin/sh\n[ $1 = run ] || exec \"${0%/*}/portent\" \"$@\"\n"), 0o700))
	if _, err := measure(c, io.Discard); err == nil || !strings.HasSuffix(err.Error(), "derived events are not the 0 of portent run") {
		t.Error(err)
	}
}
