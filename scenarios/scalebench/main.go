//go:build unix

// Command scalebench measures how the cost of an event grows with the number of
// rules, and with the number of open keys. It exits 1 if a target is missed.
//
//	go run ./scenarios/scalebench rules keys
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"text/tabwriter"

	"github.com/portent-cep/portent/scenarios/internal/score"
)

type config struct {
	events, rounds, rules, keys int
}

var parts = map[string]func(config) []comparison{"rules": manyRules, "keys": manyKeys}

func main() {
	var c config
	flag.IntVar(&c.events, "events", 1_000_000, "payments in each measurement")
	flag.IntVar(&c.rounds, "rounds", 5, "rounds of measurement")
	flag.IntVar(&c.rules, "rules", 5000, "rules to compare with 5")
	flag.IntVar(&c.keys, "keys", 10_000_000, "open keys to compare with a hundredth as many; each takes about 200 bytes")
	asJSON := flag.Bool("json", false, "write rows for scenarios/bench, and exit 0 even if a target is missed")
	quick := flag.Bool("quick", false, "a small run, to see that the benchmark works")
	flag.Parse()
	if *quick {
		c = config{events: 50_000, rounds: 1, rules: 500, keys: 100_000}
	}
	comparisons, err := choose(c, flag.Args())
	if err != nil {
		fmt.Fprintln(os.Stderr, "scalebench:", err)
		os.Exit(2)
	}
	if err := benchmark(c, comparisons, *asJSON); err != nil {
		fmt.Fprintln(os.Stderr, "scalebench:", err)
		os.Exit(1)
	}
}

func choose(c config, names []string) (comparisons []comparison, err error) {
	if min(c.events, c.rounds, c.rules, c.keys/100) < 1 {
		return nil, errors.New("-events, -rounds and -rules must be at least 1, and -keys at least 100")
	}
	if len(names) == 0 {
		names = []string{"rules", "keys"}
	}
	for _, name := range names {
		if parts[name] == nil {
			return nil, fmt.Errorf("%q is neither rules nor keys; flags come first", name)
		}
		comparisons = append(comparisons, parts[name](c)...)
	}
	return comparisons, nil
}

func benchmark(c config, comparisons []comparison, asJSON bool) error {
	var rows []score.Row
	for _, comparison := range comparisons {
		measured, err := comparison.measure(c, os.Stderr)
		if err != nil {
			return fmt.Errorf("%s: %w", comparison.work, err)
		}
		rows = append(rows, measured...)
	}
	if asJSON {
		return score.Write(os.Stdout, rows...)
	}
	if !printRows(os.Stdout, rows) {
		return errors.New("a target was missed")
	}
	return nil
}

func printRows(out io.Writer, rows []score.Row) (allMet bool) {
	w := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	defer w.Flush()
	fmt.Fprintln(w, "Work\tCPU ns an event\tBeside\tCPU ns an event\tTimes the cost\tAt most twice")
	allMet = true
	for _, row := range rows {
		verdict := "met"
		if row.Target == 0 {
			verdict = ""
		} else if !row.Met() {
			verdict, allMet = "MISSED", false
		}
		lead := row.Lead()
		fmt.Fprintf(w, "%s\t%.0f\t%s\t%.0f\t%.2f (%.2f to %.2f)\t%s\n", row.Work, score.SpreadOf(row.Portent).Median,
			row.Beside, score.SpreadOf(row.Other).Median, 1/lead.Median, 1/lead.Most, 1/lead.Least, verdict)
	}
	return allMet
}
