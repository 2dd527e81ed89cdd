//go:build unix

package main

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"text/tabwriter"
	"time"
)

type results struct {
	config
	// Either of these may be nil.
	rounds []round
	steady *steady
}

type target struct{ name, measured, wanted, verdict string }

const missed = "MISSED"

func verdict(met bool) string {
	if met {
		return "met"
	}
	return missed
}

// memoryRun is the shortest in which each third has snapshots, and the first fills the windows and the buffers.
const memoryRun = 10 * time.Minute

func (r *results) targets() (targets []target) {
	if len(r.rounds) > 0 {
		var shares []float64
		for _, round := range r.rounds {
			shares = append(shares, round.run.Seconds()/round.serve.Seconds())
		}
		slices.Sort(shares)
		median := percentile(shares, 50)
		measured := fmt.Sprintf("%.2f (%.2f to %.2f)", median, shares[0], shares[len(shares)-1])
		targets = append(targets, target{"rate over that of portent run", measured, "at least 0.25", verdict(median >= 0.25)})
	}
	if s := r.steady; s != nil {
		p99 := percentile(s.latencies, 99)
		latency := target{"99th percentile from event to alert", millis(p99), "under 25 ms", verdict(p99 < 25*time.Millisecond)}
		if s.snapshots == 0 && latency.verdict != missed {
			latency.verdict = "not judged: no snapshot fell in the run"
		}
		growth := slices.Max(part(s.memory, 2, 3)) / slices.Max(part(s.memory, 1, 3))
		memory := target{"peak RSS, last third over middle third", fmt.Sprintf("%.2f", growth), "at most 1.10", verdict(growth <= 1.1)}
		if r.duration < memoryRun {
			memory.verdict = fmt.Sprint("not judged: it takes ", memoryRun)
		}
		targets = append(targets, latency, memory)
	}
	return targets
}

// percentile is the least of some sorted values that so many in a hundred do not pass.
func percentile[T any](sorted []T, percent int) T { return sorted[(len(sorted)*percent+99)/100-1] }

// part returns the ith of n stretches, which overlap rather than be empty.
func part(samples []float64, i, n int) []float64 {
	from := len(samples) * i / n
	return samples[from:max(from+1, len(samples)*(i+1)/n)]
}

func millis(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }

// print reports whether no target was missed.
func (r *results) print(out io.Writer) bool {
	w := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	defer w.Flush()
	fmt.Fprintf(w, "%s, %s/%s, %d cores, which the server shares with its load; %d cards; seed %d\n",
		runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), r.Cards, r.Seed)
	if len(r.rounds) > 0 {
		r.printRounds(w)
	}
	if r.steady != nil {
		r.printSteady(w)
	}
	fmt.Fprintln(w, "\nTarget\tMeasured\tWanted\tVerdict")
	for _, t := range r.targets() {
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", t.name, t.measured, t.wanted, t.verdict)
	}
	return !slices.ContainsFunc(r.targets(), func(t target) bool { return t.verdict == missed })
}

func (r *results) printRounds(w io.Writer) {
	fmt.Fprintf(w, "\n%d events in batches of %d, one at a time. The server and portent run derive the same %d events.\n",
		r.Events, r.batch, r.rounds[0].derived)
	fmt.Fprintln(w, "Events a second\tportent run\tportent serve\twrite and fsync alone")
	rate := func(took time.Duration) float64 { return float64(r.Events) / took.Seconds() }
	for i, round := range r.rounds {
		fmt.Fprintf(w, "round %d\t%.0f\t%.0f\t%.0f\n", i+1, rate(round.run), rate(round.serve), rate(round.disk))
	}
}

func (r *results) printSteady(w io.Writer) {
	s := r.steady
	fmt.Fprintf(w, "\n%d events a second in batches of %d for %v. Background snapshots: %.0f, which took %.1f s.\n",
		r.rate, r.steadyBatch, r.duration, s.snapshots, s.snapshotTime)
	fmt.Fprintf(w, "From event to alert, of %d:", len(s.latencies))
	for _, percent := range []int{50, 90, 99} {
		fmt.Fprintf(w, " p%d %s,", percent, millis(percentile(s.latencies, percent)))
	}
	fmt.Fprintf(w, " most %s\nRSS in MB, least-most in each tenth of the time:", millis(percentile(s.latencies, 100)))
	for i := range 10 {
		tenth := part(s.memory, i, 10)
		fmt.Fprintf(w, " %.0f-%.0f", slices.Min(tenth)/1e6, slices.Max(tenth)/1e6)
	}
	fmt.Fprintln(w)
}
