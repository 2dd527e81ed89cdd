//go:build unix

package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/portent-cep/portent/scenarios/internal/process"
)

// round takes the same events through a run and through a server. Its ratio is spared any drift in the machine's speed.
type round struct {
	run, serve time.Duration
	// disk is the time to write and sync the same batches to a plain file.
	disk    time.Duration
	derived int
}

func (b *bench) batches() (batches [][]byte) {
	var last []byte
	for stream, left := b.Stream(), b.Events; left > 0; left -= b.batch {
		last = stream.Append(last[:0], min(left, b.batch))
		batches = append(batches, bytes.Clone(last))
	}
	return batches
}

func (b *bench) throughput(log io.Writer) ([]round, error) {
	batches, input := b.batches(), filepath.Join(b.dir, "transactions.jsonl")
	defer os.Remove(input)
	rounds := make([]round, b.repeats)
	for i := range rounds {
		fmt.Fprintf(log, "round %d of %d\n", i+1, b.repeats)
		if err := b.round(&rounds[i], batches, input); err != nil {
			return nil, err
		}
	}
	return rounds, nil
}

func (b *bench) round(r *round, batches [][]byte, input string) (err error) {
	if r.disk, err = writeSynced(input, batches); err != nil {
		return err
	}
	var want []string
	if r.run, want, err = b.run(input); err != nil {
		return err
	}
	r.derived = len(want)
	return b.serve(func(server *process.Server) error {
		if r.serve, err = b.feed(server.Client, batches); err != nil {
			return err
		}
		got, err := server.Derived(network)
		if err == nil && !slices.Equal(got, want) {
			return fmt.Errorf("the server's %d derived events are not the %d of portent run", len(got), len(want))
		}
		return err
	})
}

func writeSynced(path string, batches [][]byte) (time.Duration, error) {
	file, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	began := time.Now()
	for i := 0; i < len(batches) && err == nil; i++ {
		if _, err = file.Write(batches[i]); err == nil {
			err = file.Sync()
		}
	}
	return time.Since(began), errors.Join(err, file.Close())
}

// run times a whole `portent run` into a file.
func (b *bench) run(input string) (took time.Duration, derived []string, err error) {
	output, err := os.Create(filepath.Join(b.dir, "derived.jsonl"))
	if err != nil {
		return 0, nil, err
	}
	defer output.Close()
	var messages strings.Builder
	cmd := process.Command(b.portent, "run", b.rules, input, "--until", strconv.FormatInt(b.Time(b.Events).UnixMilli(), 10))
	cmd.Stdout, cmd.Stderr = output, &messages
	began := time.Now()
	if err := cmd.Run(); err != nil {
		return 0, nil, fmt.Errorf("%s: %w\n%.2000s", cmd, err, &messages)
	}
	took = time.Since(began)
	text, err := os.ReadFile(output.Name())
	return took, strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' }), errors.Join(err, output.Sync())
}

// feed sends one batch at a time, which keeps their order, and ends when the store has every result.
func (b *bench) feed(c process.Client, batches [][]byte) (time.Duration, error) {
	began := time.Now()
	for i, batch := range batches {
		if err := send(c, strconv.Itoa(i), batch, min(b.batch, b.Events-i*b.batch)); err != nil {
			return 0, err
		}
	}
	if err := c.MoveClock(network, b.Time(b.Events)); err != nil {
		return 0, err
	}
	// This route waits for the store.
	_, err := c.Call(http.MethodGet, process.Path(network)+"/refusals", nil)
	return time.Since(began), err
}
