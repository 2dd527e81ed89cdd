//go:build unix

// Command bench runs every benchmark that has a target for speed or size, and puts the
// figures into docs/performance.md with a chart. A missed target is a result, not a failure.
//
//	go run ./scenarios/bench [-reference DIR] [PART...]
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/portent-cep/portent/scenarios/internal/process"
)

type config struct {
	parts           []part
	reference, docs string
	quick           bool
}

func main() {
	var c config
	flag.StringVar(&c.reference, "reference", "", "the `directory` with FireHose's anomaly1, anomaly2 and anomaly3; without it FireHose is skipped")
	flag.StringVar(&c.docs, "docs", "", "the `directory` with performance.md (default: the repository's docs)")
	flag.BoolVar(&c.quick, "quick", false, "see that the benchmarks work, on small inputs, and write no file")
	redraw := flag.Bool("redraw", false, "run nothing, and make the tables and the chart from performance.json")
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, "Usage: bench [flags] [PART...]\nThe parts are %s. Those that are not named keep their figures.\n", partNames())
		flag.PrintDefaults()
	}
	flag.Parse()
	var err error
	if c.parts, err = choose(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
	if *redraw {
		c.parts = nil
	}
	if err := benchmark(c, os.Stdout, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func benchmark(c config, out, log io.Writer) error {
	if c.docs == "" {
		root, err := process.Root()
		if err != nil {
			return err
		}
		c.docs = filepath.Join(root, "docs")
	}
	// A page that cannot be filled in is better found now than after the measurements.
	all, err := readResults(c.docs)
	if err == nil {
		_, err = render(c.docs, all)
	}
	if err != nil {
		return err
	}
	fresh, failures := runParts(c, log)
	if len(fresh) > 0 {
		fmt.Fprint(out, fresh.table(), "\n", fresh.summary())
	}
	var left []string
	for _, p := range parts {
		if fresh[p.name] != nil {
			all[p.name] = fresh[p.name]
		} else {
			left = append(left, p.name)
		}
	}
	if len(left) > 0 {
		fmt.Fprintf(out, "Not measured in this run: %s.\n", strings.Join(left, ", "))
	}
	if c.quick {
		return failures
	}
	fmt.Fprintln(log, "writing", filepath.Join(c.docs, "performance.{md,svg,json}"))
	return errors.Join(failures, publish(c.docs, all))
}

// runParts goes on after a part has failed.
func runParts(c config, log io.Writer) (fresh results, failures error) {
	if len(c.parts) == 0 {
		return nil, nil
	}
	dir, err := os.MkdirTemp("", "bench-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	portent, err := process.Build(dir)
	if err != nil {
		return nil, err
	}
	fresh = results{}
	for _, p := range c.parts {
		fmt.Fprintln(log, "==", p.name)
		started := time.Now()
		rows, err := readRows(p.command(c, portent), log)
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s failed, and keeps its earlier figures: %w", p.name, err))
			continue
		}
		fresh[p.name] = &result{Machine: machine(), Date: started.UTC().Format(time.DateOnly), Rows: rows}
		fmt.Fprintf(log, "== %s took %s\n", p.name, time.Since(started).Round(time.Second))
	}
	return fresh, failures
}
