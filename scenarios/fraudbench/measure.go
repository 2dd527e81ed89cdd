//go:build unix

package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/portent-cep/portent/scenarios/internal/process"
)

// bench has the paths of all that a measurement needs.
type bench struct {
	config
	input, wideInput, output string
}

// round is one of each timed measurement. Ratios are taken within a round, so that
// a drift in the machine's speed touches both sides.
type round struct {
	decode, standard, oneCore, twoCores, wide usage
}

// measure says on log what it is doing.
func measure(c config, log io.Writer) (*results, error) {
	dir := c.keep
	if dir == "" {
		var err error
		if dir, err = os.MkdirTemp("", "fraudbench-"); err != nil {
			return nil, err
		}
		defer os.RemoveAll(dir)
	}
	fmt.Fprintln(log, "building and generating in", dir)
	b, err := prepare(c, dir)
	if err != nil {
		return nil, err
	}

	// A child's peak RSS starts from its parent's, so this comes before anything is loaded.
	fmt.Fprintln(log, "comparing the output across shard counts")
	r := &results{config: b.config}
	if r.summary, r.peakRSS, err = b.verify(b.input); err != nil {
		return nil, err
	}
	if r.wideSummary, _, err = b.verify(b.wideInput); err != nil {
		return nil, err
	}

	fmt.Fprintln(log, "weighing the open cards")
	if r.heldBytes, r.openCards, err = weigh(b.network, b.input); err != nil {
		return nil, err
	}

	lines, err := loadLines(b.input)
	if err != nil {
		return nil, err
	}
	r.inputBytes = len(lines.text)
	r.rounds = make([]round, c.repeats)
	for i := range r.rounds {
		fmt.Fprintf(log, "round %d of %d\n", i+1, c.repeats)
		if r.rounds[i], err = b.round(lines); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func prepare(c config, dir string) (*bench, error) {
	// A binary in "." would otherwise have a bare name, and be sought on the PATH.
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	b := &bench{
		config:    c,
		input:     filepath.Join(dir, "transactions.jsonl"),
		wideInput: filepath.Join(dir, "transactions-10x-cards.jsonl"),
		output:    filepath.Join(dir, "derived.jsonl"),
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return nil, err
	}
	if b.network == "" {
		if b.network, err = process.FraudRulesPath(); err != nil {
			return nil, err
		}
	}
	if _, err := loadNetwork(b.network); err != nil {
		return nil, err
	}
	if b.portent == "" {
		if b.portent, err = process.Build(dir); err != nil {
			return nil, err
		}
	}
	if err := b.WriteFile(b.input); err != nil {
		return nil, err
	}
	wide := b.Workload
	wide.Cards *= 10
	return b, wide.WriteFile(b.wideInput)
}

func (b *bench) round(lines *lineFile) (r round, err error) {
	if r.decode, err = lines.decodeAll(); err != nil {
		return r, err
	}
	for _, run := range []struct {
		into  *usage
		input string
		cores int
	}{
		{&r.standard, b.input, allCores},
		{&r.oneCore, b.input, 1},
		{&r.twoCores, b.input, 2},
		{&r.wide, b.wideInput, allCores},
	} {
		if *run.into, _, err = b.run(run.input, run.cores); err != nil {
			return r, err
		}
	}
	return r, nil
}
