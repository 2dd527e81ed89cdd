//go:build unix

package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/scenarios/internal/process"
)

// portent is the real program for a file, and the exported engine for events in memory.
// Both have their default settings.
type portent struct {
	*bench
	rules string
	// peakRSS is the most of any `portent run` so far.
	peakRSS int64

	network *epn.Network
	events  []*epn.Event
}

func (p *portent) pass(from string) (spent cost, err error) {
	output, err := os.Create(p.output)
	if err != nil {
		return cost{}, err
	}
	if from == fromFile {
		spent, err = p.run(output)
	} else {
		spent, err = p.apply(output)
	}
	return spent, errors.Join(err, output.Close())
}

// run times the whole process, starting up and loading the rules included.
func (p *portent) run(output *os.File) (cost, error) {
	var messages bytes.Buffer
	cmd := process.Command(p.portent, "run", p.rules, p.input)
	cmd.Stdout, cmd.Stderr = output, &messages
	started := time.Now()
	if err := cmd.Run(); err != nil {
		return cost{}, fmt.Errorf("%s: %w\n%.2000s", cmd, err, &messages)
	}
	wall, state := time.Since(started), cmd.ProcessState
	p.peakRSS = max(p.peakRSS, process.PeakRSS(state))
	return cost{Wall: wall, CPU: state.UserTime() + state.SystemTime()}, nil
}

func (p *portent) apply(output *os.File) (cost, error) {
	const batchSize = 16_384
	if p.network == nil {
		if err := p.load(); err != nil {
			return cost{}, err
		}
	}
	out := bufio.NewWriterSize(output, 64<<10)
	emit := func(derived []*epn.Event) error {
		for _, alert := range derived {
			line, err := alert.MarshalJSON()
			if err != nil {
				return err
			}
			_, _ = out.Write(append(line, '\n')) // Flush reports a failure.
		}
		return nil
	}
	// Neither this pass nor the next is to share the machine with a collection left over.
	runtime.GC()
	defer runtime.GC()

	started, cpuBefore := time.Now(), ownCPU()
	e := engine.New(p.network, engine.Options{})
	for batch := range slices.Chunk(p.events, batchSize) {
		if _, err := e.Apply(batch, emit); err != nil {
			return cost{}, err
		}
	}
	var err error
	if deadline, ok := e.LastDeadline(); ok {
		err = e.AdvanceTo(deadline, emit)
	}
	err = errors.Join(err, out.Flush())
	return cost{Wall: time.Since(started), CPU: ownCPU() - cpuBefore}, err
}

func (p *portent) load() error {
	rules, err := os.ReadFile(p.rules)
	if err != nil {
		return err
	}
	network, problems := epn.Load(rules, agents.Builtin())
	if network == nil {
		return fmt.Errorf("%s: %v", p.rules, problems)
	}
	p.network = network
	return eachLine(p.input, func(line []byte) error {
		event, err := network.ParseEvent(line)
		p.events = append(p.events, event)
		return err
	})
}

func ownCPU() time.Duration {
	var used syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &used) // It fails only on wrong arguments.
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}
