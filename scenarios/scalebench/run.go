//go:build unix

package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/source"
)

// run is an engine that works through one stream.
type run struct {
	*stream
	network *model.Network
	engine  *engine.Engine
	got     []alert
	text    []byte
	batch   []*epn.Event
}

// start returns a run that has met every card.
func start(w workload, log io.Writer) (*run, error) {
	text := w.network()
	before := cpuTime()
	network, problems := epn.Load(text, agents.Builtin())
	if network == nil {
		return nil, fmt.Errorf("the network does not load: %v", problems)
	}
	r := &run{stream: newStream(w), network: (*model.Sealed)(network).Open(), engine: engine.New(network, engine.Options{})}
	loading := cpuTime() - before
	opening, err := r.feedEvents(w.cards)
	fmt.Fprintf(log, "  rules: %d, loaded in %v; first payments: %d ns each; open keys: %d\n",
		w.rules, loading.Round(time.Millisecond), opening/time.Duration(w.cards), r.engine.Stats().Keys)
	return r, err
}

// cpuTime is the process's, in user and system mode and on all threads.
func cpuTime() time.Duration {
	var used syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &used) // It fails only for bad arguments.
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}

// feedLines returns the cost of decoding n payments and applying them.
func (r *run) feedLines(n int) (time.Duration, error) {
	r.text = r.text[:0]
	for range n {
		r.text = r.next().appendLine(r.text)
	}
	runtime.GC()
	before := cpuTime()
	reader, err := source.NewReader("payments.jsonl", bytes.NewReader(r.text), r.network, source.Options{})
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	for {
		batch, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return cpuTime() - before, r.check()
		}
		if err != nil {
			return 0, err
		}
		if err := r.apply(batch.Events); err != nil {
			return 0, err
		}
		batch.Release()
	}
}

// feedEvents returns the cost of applying n payments that are events already.
func (r *run) feedEvents(n int) (cost time.Duration, err error) {
	const batchSize, slots, textSize = 8192, 5, 32
	typ := r.network.Types.Lookup("Payment")
	events, values, texts := make([]event.Event, batchSize), make([][slots]event.Value, batchSize), make([][textSize]byte, batchSize)
	runtime.GC()
	for ; n > 0 && err == nil; n -= batchSize {
		events = events[:min(n, batchSize)]
		for i := range events {
			p := r.next()
			card := appendCard(texts[i][:0], p.card)
			merchant := appendMerchant(card[len(card):], p.merchant)
			values[i] = [slots]event.Value{
				event.DateValue(p.time), {}, event.BorrowedString(card), event.BorrowedString(merchant), event.DoubleValue(float64(p.amount)),
			}
			events[i] = event.Make(typ, values[i][:])
		}
		before := cpuTime()
		err = r.apply(events)
		cost += cpuTime() - before
	}
	return cost, cmp.Or(err, r.check())
}

func (r *run) apply(events []event.Event) error {
	r.batch = r.batch[:0]
	for i := range events {
		r.batch = append(r.batch, (*epn.Event)(&events[i]))
	}
	_, err := r.engine.Apply(r.batch, func(derived []*epn.Event) error {
		for _, e := range derived {
			own := (*event.Event)(e).Slots()[event.DetectionSlot+1:]
			r.got = append(r.got, alert{own[0].Str(), own[1].Double()})
		}
		return nil
	})
	return err
}

// check refuses a measurement whose alerts are not the right ones.
func (r *run) check() error {
	if !slices.Equal(r.got, r.wanted) {
		return fmt.Errorf("the engine's %d alerts are not the %d that the payments must give", len(r.got), len(r.wanted))
	}
	r.got, r.wanted = r.got[:0], r.wanted[:0]
	return nil
}
