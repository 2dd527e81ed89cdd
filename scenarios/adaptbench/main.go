//go:build unix

// Command adaptbench puts a server under a surge twice, without adaptation and with it, and says
// how many results came in time. It exits 1 if a target is missed.
//
//	go run ./scenarios/adaptbench
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/portent-cep/portent/scenarios/internal/process"
)

type config struct {
	shape
	portent string
}

func main() {
	c := config{shape: shape{calm: 10 * time.Second}}
	flag.DurationVar(&c.rise, "rise", 90*time.Second, "how long the load rises")
	flag.DurationVar(&c.plateau, "plateau", 30*time.Second, "how long it stays at its peak")
	flag.DurationVar(&c.fall, "fall", 10*time.Second, "how long it falls")
	flag.DurationVar(&c.after, "after", 90*time.Second, "how long full quality may take to return")
	flag.StringVar(&c.portent, "portent", "", "measure this `binary` (default: build one)")
	flag.Parse()
	if flag.NArg() > 0 || min(c.rise, c.plateau, c.fall, c.after) <= 0 {
		fmt.Fprintln(os.Stderr, "adaptbench takes only flags, and its times must be more than 0")
		os.Exit(2)
	}
	without, with, err := measure(c, os.Stderr)
	if err == nil && !report(os.Stdout, without, with) {
		err = errors.New("a target was missed")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "adaptbench:", err)
		os.Exit(1)
	}
}

func measure(c config, log io.Writer) (without, with *outcome, err error) {
	dir, err := os.MkdirTemp("", "adaptbench-")
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(dir)
	if c.portent == "" {
		if c.portent, err = process.Build(dir); err != nil {
			return nil, nil, err
		}
	}
	if c.peak == 0 {
		c.base, c.peak = symbolsFor("portable", level/8), symbolsFor("auto", slide*3/2)
	}
	var outcomes []*outcome
	for _, mode := range []string{"advise", "act"} {
		fmt.Fprintf(log, "a surge from %d to %d symbols, in the mode %s\n", c.base, c.peak, mode)
		server, err := process.Start(c.portent, filepath.Join(dir, mode))
		if err != nil {
			return nil, nil, err
		}
		o, err := surge(server.Client, c.shape, mode)
		if server.Kill(); err != nil {
			return nil, nil, err
		}
		outcomes = append(outcomes, o)
	}
	return outcomes[0], outcomes[1], nil
}
