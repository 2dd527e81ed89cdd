//go:build unix

// Command peers measures Portent beside Flink and Esper on four workloads, after
// checking that all give the same alerts. It needs Java 17 or later, and Maven.
//
//	go run ./scenarios/peers
package main

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/portent-cep/portent/scenarios/internal/payments"
	"github.com/portent-cep/portent/scenarios/internal/score"
)

type config struct {
	payments.Workload
	workloads       []workload
	warmUps, rounds int
	// portent is empty if one is to be built.
	portent string
	// javaFlags follow, and so override, those of a timed JVM.
	javaFlags []string
}

func main() {
	var c config
	flag.IntVar(&c.Events, "events", 1_000_000, "transactions in each pass")
	flag.IntVar(&c.Cards, "cards", defaultCards, "cards")
	flag.Uint64Var(&c.Seed, "seed", 1, "seed of the generator")
	flag.IntVar(&c.warmUps, "warm-ups", 8, "the most passes for a JVM to warm up in")
	flag.IntVar(&c.rounds, "rounds", 3, "rounds of measurement")
	flag.StringVar(&c.portent, "portent", "", "measure this `binary` (default: build one)")
	only := flag.String("only", "", "run only this `workload`: filter, aggregate, sequence or fraud")
	javaFlags := flag.String("java-flags", "", "further `flags` for the timed JVMs")
	quick := flag.Bool("quick", false, "check the outputs on a short stream; the figures mean nothing")
	asJSON := flag.Bool("json", false, "print rows for scenarios/bench")
	flag.Parse()

	c.javaFlags = strings.Fields(*javaFlags)
	c.workloads = slices.DeleteFunc(workloads, func(w workload) bool { return *only != "" && w.name != *only })
	if *quick {
		c.Workload, c.warmUps, c.rounds = shortStream(c.Seed), 1, 1
	}
	if flag.NArg() > 0 || len(c.workloads) == 0 || min(c.Events, c.Cards, c.warmUps, c.rounds) < 1 {
		fmt.Fprintln(os.Stderr, "peers takes only flags; -only must name a workload, and each count must be at least 1")
		os.Exit(2)
	}
	rows, err := measure(c, os.Stderr)
	if err == nil && *asJSON {
		err = score.Write(os.Stdout, rows...)
	} else if err == nil {
		_, err = fmt.Print(score.Table(rows), "\n", score.Details(rows))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "peers:", err)
		os.Exit(1)
	}
}
