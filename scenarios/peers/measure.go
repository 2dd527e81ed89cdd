//go:build unix

package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/portent-cep/portent/scenarios/internal/payments"
	"github.com/portent-cep/portent/scenarios/internal/process"
	"github.com/portent-cep/portent/scenarios/internal/score"
)

const defaultCards = 100_000

// shortStream spans as much time as the default one, and each card is as busy.
func shortStream(seed uint64) payments.Workload {
	return payments.Workload{Events: 20_000, Cards: 2000, Seed: seed, Spacing: 150 * time.Millisecond}
}

// Where a pass takes its events from.
const (
	fromFile   = "JSON Lines"
	fromMemory = "memory"
)

// cost is that of one pass over the stream. CPU is user and system time, on all threads.
type cost struct {
	Wall, CPU time.Duration
	// Compiling is the time of a JVM's JIT compiler.
	Compiling time.Duration
}

func (c cost) warm() bool { return c.Compiling <= c.CPU/20 }

// contender is an engine with one workload. A pass writes its alerts to the bench's output.
type contender interface {
	pass(from string) (cost, error)
}

type bench struct {
	config
	log                            io.Writer
	root, classPath, input, output string
}

// measure says on log what it is doing. Without Java it returns rows that say so.
func measure(c config, log io.Writer) ([]score.Row, error) {
	if missing := missingProgram(); missing != "" {
		return skipped(c.workloads, missing+" is not installed"), nil
	}
	dir, err := os.MkdirTemp("", "peers-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	fmt.Fprintln(log, "building, and generating in", dir)
	b, err := prepare(c, dir, log)
	if err != nil {
		return nil, err
	}

	// A child's peak RSS starts from its parent's, so the smallest are weighed first,
	// and nothing is loaded until all have been.
	contests := make([]*contest, len(c.workloads))
	for i, w := range c.workloads {
		contests[i] = &contest{bench: b, workload: w}
	}
	for _, step := range []func(*contest) error{(*contest).weighPortent, (*contest).weighPeers, (*contest).race} {
		for _, each := range contests {
			if err := step(each); err != nil {
				return nil, fmt.Errorf("%s: %w", each.name, err)
			}
		}
	}
	var rows []score.Row
	for _, each := range contests {
		rows = append(rows, each.rows...)
	}
	return rows, nil
}

func prepare(c config, dir string, log io.Writer) (b *bench, err error) {
	b = &bench{config: c, log: log, input: filepath.Join(dir, "transactions.jsonl"), output: filepath.Join(dir, "alerts.jsonl")}
	if b.root, err = process.Root(); err != nil {
		return nil, err
	}
	if b.portent == "" {
		if b.portent, err = process.Build(dir); err != nil {
			return nil, err
		}
	}
	if b.classPath, err = buildPeers(filepath.Join(b.root, "scenarios", "peers")); err != nil {
		return nil, err
	}
	return b, b.WriteFile(b.input)
}

func skipped(workloads []workload, why string) (rows []score.Row) {
	for _, w := range workloads {
		rows = append(rows, score.Row{Work: w.title, Beside: "Flink and Esper", Skipped: why})
	}
	return rows
}
