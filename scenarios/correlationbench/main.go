//go:build unix

// Command correlationbench measures the Correlation agent: on one core beside tuned SciPy and numpy
// methods, and in `portent serve` with a whole market in real time. It exits 1 if a target is missed.
//
//	go run ./scenarios/correlationbench -python VENV/bin/python
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"text/tabwriter"
	"time"

	"github.com/portent-cep/portent/scenarios/internal/score"
)

type config struct {
	python, portent string
	rounds          int
	// symbols is for Hayashi-Yoshida, and binned for the information measures.
	symbols, binned int
	duration        time.Duration
	dir             string
	log             io.Writer
}

// top is how many pairs of a window Portent reports.
const top = 10_000

func main() {
	c := config{log: os.Stderr}
	flag.StringVar(&c.python, "python", cmp.Or(os.Getenv("PYTHON"), "python3"), "an `interpreter` that has numpy and SciPy; also $PYTHON")
	flag.StringVar(&c.portent, "portent", "", "measure this `binary` as the server (default: build one)")
	flag.IntVar(&c.rounds, "rounds", 3, "rounds on one core; 0 leaves them out")
	flag.IntVar(&c.symbols, "symbols", 10_000, "symbols for Hayashi-Yoshida, which on one core is also tried with a fifth of them")
	flag.IntVar(&c.binned, "binned", 1265, "symbols for mutual information and transfer entropy")
	flag.DurationVar(&c.duration, "for", 90*time.Second, "how long the server is fed; 0 leaves it out")
	asJSON := flag.Bool("json", false, "write rows for scenarios/bench")
	quick := flag.Bool("quick", false, "run at a size that shows only that it works")
	if flag.Parse(); *quick {
		c = c.quick()
	}
	if flag.NArg() > 0 || c.symbols < 10 || c.binned < 2 {
		fmt.Fprintln(os.Stderr, "correlationbench takes only flags, at least 10 -symbols, and at least 2 -binned")
		os.Exit(2)
	}
	rows, err := c.measure()
	switch {
	case err != nil:
	case *asJSON:
		err = score.Write(os.Stdout, rows...)
	case !printRows(os.Stdout, rows):
		err = errors.New("a target was missed")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "correlationbench:", err)
		os.Exit(1)
	}
}

func (c config) quick() config {
	c.rounds, c.symbols, c.binned, c.duration = 1, 300, 40, 2*time.Second
	return c
}

func (c config) measure() (rows []score.Row, err error) {
	if c.dir, err = os.MkdirTemp("", "correlationbench-"); err != nil {
		return nil, err
	}
	defer os.RemoveAll(c.dir)
	if c.rounds > 0 {
		if rows, err = c.oneCore(); err != nil {
			return nil, err
		}
	}
	if c.duration >= time.Second {
		row, err := c.serve()
		return append(rows, row), err
	}
	return rows, nil
}

// printRows reports whether every target was met.
func printRows(out io.Writer, rows []score.Row) (met bool) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "Work\tUnit\tPortent\tBeside\t\tTimes as good\tTarget")
	met = true
	for _, r := range rows {
		if r.Skipped != "" {
			fmt.Fprintf(table, "%s\tskipped: %s\n", r.Work, r.Skipped)
			continue
		}
		lead, verdict := r.Lead(), ""
		if r.Target > 0 {
			verdict = fmt.Sprint(r.Target)
		}
		if !r.Met() {
			met, verdict = false, verdict+" MISSED"
		}
		fmt.Fprintf(table, "%s\t%s\t%.1f\t%s\t%.1f\t%.1f (%.1f to %.1f)\t%s\n", r.Work, r.Unit,
			score.SpreadOf(r.Portent).Median, r.Beside, score.SpreadOf(r.Other).Median, lead.Median, lead.Least, lead.Most, verdict)
	}
	return met
}
