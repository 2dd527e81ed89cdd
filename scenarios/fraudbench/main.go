//go:build unix

// Command fraudbench measures `portent run` on generated card transactions, and
// compares the figures with the project's targets. It exits 1 if one is missed.
//
//	go run ./scenarios/fraudbench
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/portent-cep/portent/scenarios/internal/payments"
	"github.com/portent-cep/portent/scenarios/internal/score"
)

type config struct {
	payments.Workload
	repeats int
	json    bool
	// Each of these paths may be empty.
	network, portent, keep string
}

func main() {
	var c config
	flag.IntVar(&c.Events, "events", 2_000_000, "transactions in each run")
	flag.IntVar(&c.Cards, "cards", 100_000, "cards; a second file has ten times as many")
	flag.Uint64Var(&c.Seed, "seed", 1, "seed of the generator")
	flag.IntVar(&c.repeats, "repeats", 5, "rounds of measurement")
	flag.StringVar(&c.network, "network", "", "rule `file` (default: the repository's rules/fraud.json)")
	flag.StringVar(&c.portent, "portent", "", "measure this `binary` (default: build one)")
	flag.StringVar(&c.keep, "keep", "", "leave the generated files and the binary in this `directory`")
	flag.BoolVar(&c.json, "json", false, "write rows for scenarios/bench, and exit 0 even if a target is missed")
	quick := flag.Bool("quick", false, "a small run, to see that the benchmark works")
	flag.Parse()
	if *quick {
		c.Events, c.Cards, c.repeats = 50_000, 2_500, 1
	}
	if flag.NArg() > 0 || min(c.Events, c.Cards, c.repeats) < 1 {
		fmt.Fprintln(os.Stderr, "fraudbench takes only flags, and -events, -cards and -repeats must be at least 1")
		os.Exit(2)
	}
	if err := benchmark(c); err != nil {
		fmt.Fprintln(os.Stderr, "fraudbench:", err)
		os.Exit(1)
	}
}

func benchmark(c config) error {
	results, err := measure(c, os.Stderr)
	if err != nil {
		return err
	}
	if c.json {
		return score.Write(os.Stdout, results.rows()...)
	}
	results.print(os.Stdout)
	for _, t := range results.targets() {
		if !t.met {
			return errors.New("a target was missed")
		}
	}
	return nil
}
