// Command firehosebench sets `portent run` beside FireHose's C++ reference: from a file by CPU
// time, and over loopback UDP by the highest rate that loses under 1% of the packets.
//
//	go run ./scenarios/firehosebench -reference DIR
//
// DIR holds the reference's programs anomaly1, anomaly2 and anomaly3, built as they are.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/portent-cep/portent/scenarios/internal/score"
)

type config struct {
	reference, portent, streams string
	packets                     int64
	// rounds is for files and searches for UDP. A search has so many trials, each so long.
	rounds, searches, trials int
	trial                    time.Duration
}

func main() {
	var c config
	flag.StringVar(&c.reference, "reference", "", "the `directory` with the reference's anomaly1, anomaly2 and anomaly3")
	flag.StringVar(&c.portent, "portent", "", "measure this `binary` (default: build one)")
	flag.StringVar(&c.streams, "streams", "123", "the `digits` of the streams to measure")
	flag.Int64Var(&c.packets, "packets", 250_000, "packets in each stream")
	flag.IntVar(&c.rounds, "rounds", 3, "runs from the file")
	flag.IntVar(&c.searches, "searches", 1, "searches for the highest rate over UDP; 0 leaves UDP out")
	flag.IntVar(&c.trials, "trials", 6, "rates that a search tries")
	flag.DurationVar(&c.trial, "trial", 2*time.Second, "how long each rate is kept up")
	quick := flag.Bool("quick", false, "a smoke run, whose figures mean little")
	asJSON := flag.Bool("json", false, "write rows for scenarios/bench, and exit 0 even if a target is missed")
	flag.Parse()
	if flag.NArg() > 0 || min(c.packets, int64(c.rounds), int64(c.searches+1), int64(c.trials), int64(c.trial)) < 1 || strings.Trim(c.streams, "123") != "" {
		fmt.Fprintln(os.Stderr, "firehosebench takes only flags; the numbers must be positive, and the streams among 1, 2 and 3")
		os.Exit(2)
	}
	if *quick {
		c.shrink()
	}
	rows, err := measure(c, os.Stderr)
	switch {
	case err != nil:
	case *asJSON:
		err = score.Write(os.Stdout, rows...)
	default:
		err = report(os.Stdout, rows)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "firehosebench:", err)
		os.Exit(1)
	}
}

func (c *config) shrink() {
	c.packets, c.rounds, c.trials, c.trial = 20_000, 1, 1, 100*time.Millisecond
}

func report(out io.Writer, rows []score.Row) (err error) {
	w := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	defer w.Flush()
	fmt.Fprintln(w, "Work\tUnit\tReference\tPortent\tTimes as fast\tTarget")
	for _, r := range rows {
		if r.Skipped != "" {
			return errors.New(r.Skipped)
		}
		lead, verdict := r.Lead(), "met"
		if !r.Met() {
			verdict, err = "MISSED", errors.New("a target was missed")
		}
		fmt.Fprintf(w, "%s\t%s\t%.0f\t%.0f\t%.2f (%.2f to %.2f)\t%g, %s\n", r.Work, r.Unit,
			score.SpreadOf(r.Other).Median, score.SpreadOf(r.Portent).Median, lead.Median, lead.Least, lead.Most, r.Target, verdict)
	}
	return err
}
