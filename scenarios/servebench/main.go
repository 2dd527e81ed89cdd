//go:build unix

// Command servebench measures `portent serve` with the fraud rules, and compares the
// figures with the project's targets. It exits 1 if one is missed.
//
//	go run ./scenarios/servebench -for 10m
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/portent-cep/portent/scenarios/internal/payments"
	"github.com/portent-cep/portent/scenarios/internal/process"
)

type config struct {
	payments.Workload
	batch, repeats    int
	rate, steadyBatch int
	duration          time.Duration
	// Each of these may be empty.
	portent, parent, snapshotEvery string
}

func main() {
	var c config
	flag.IntVar(&c.Cards, "cards", 100_000, "cards")
	flag.Uint64Var(&c.Seed, "seed", 1, "seed of the generator")
	flag.IntVar(&c.Events, "events", 2_000_000, "transactions in each round of throughput")
	flag.IntVar(&c.batch, "batch", 5000, "transactions in a request of those rounds")
	flag.IntVar(&c.repeats, "repeats", 3, "rounds of throughput; 0 leaves it out")
	flag.DurationVar(&c.duration, "for", 2*time.Minute, "length of the steady load, for latency and memory; 0 leaves it out")
	flag.IntVar(&c.rate, "rate", 10_000, "transactions a second of the steady load")
	flag.IntVar(&c.steadyBatch, "steady-batch", 10, "transactions in a request of the steady load")
	flag.StringVar(&c.snapshotEvery, "snapshot-every", "", "the server's flag, to get a snapshot into a short run (default: the server's)")
	flag.StringVar(&c.portent, "portent", "", "measure this `binary` (default: build one)")
	flag.StringVar(&c.parent, "dir", "", "work in this `directory`, whose disk is measured too (default: the temporary one)")
	flag.Parse()
	if flag.NArg() > 0 || min(c.Cards, c.Events, c.batch, c.rate, c.steadyBatch) < 1 {
		fmt.Fprintln(os.Stderr, "servebench takes only flags, and the counts of cards and transactions must be at least 1")
		os.Exit(2)
	}
	results, err := measure(c, os.Stderr)
	if err == nil && !results.print(os.Stdout) {
		err = errors.New("a target was missed")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "servebench:", err)
		os.Exit(1)
	}
}

const (
	network = "fraud"
	// On this clock a server derives what a run does. It also brings the rules' long windows to a steady state sooner.
	eventClock = `{"clock": "event", "idle": 0}`
)

// bench is a config with a folder that holds the rules.
type bench struct {
	config
	dir, rules string
}

// measure says on log what it is doing.
func measure(c config, log io.Writer) (r *results, err error) {
	b := &bench{config: c}
	if b.dir, err = os.MkdirTemp(c.parent, "servebench-"); err != nil {
		return nil, err
	}
	defer os.RemoveAll(b.dir)
	fmt.Fprintln(log, "preparing in", b.dir)
	if err := b.prepare(); err != nil {
		return nil, err
	}
	r = &results{config: c}
	if c.repeats > 0 {
		if r.rounds, err = b.throughput(log); err != nil {
			return nil, err
		}
	}
	if c.duration > 0 {
		fmt.Fprintln(log, "steady load for", c.duration)
		err = b.serve(func(server *process.Server) (err error) {
			r.steady, err = b.steady(server.Client)
			return err
		})
	}
	return r, err
}

func (b *bench) prepare() error {
	rules, err := process.FraudRules(eventClock)
	if err == nil && b.portent == "" {
		b.portent, err = process.Build(b.dir)
	}
	if err != nil {
		return err
	}
	b.rules = filepath.Join(b.dir, "fraud.json")
	return os.WriteFile(b.rules, rules, 0o600)
}

// serve lends a server on a new data folder.
func (b *bench) serve(use func(*process.Server) error) error {
	data, flags := filepath.Join(b.dir, "data"), []string{"--rules", b.rules}
	if b.snapshotEvery != "" {
		flags = append(flags, "--snapshot-every", b.snapshotEvery)
	}
	server, err := process.Start(b.portent, data, flags...)
	if err != nil {
		return err
	}
	err = use(server)
	server.Kill()
	return errors.Join(err, os.RemoveAll(data))
}

// send posts a batch of so many events, all of which must be accepted.
func send(c process.Client, key string, batch []byte, events int) error {
	receipt, err := c.Post(network, key, batch)
	if err == nil && receipt.Accepted != events {
		return fmt.Errorf("the server accepted %d events of %d", receipt.Accepted, events)
	}
	return err
}
