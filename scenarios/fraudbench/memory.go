//go:build unix

package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/source"
)

func loadNetwork(path string) (*epn.Network, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	network, _ := epn.Load(text, agents.Builtin())
	if network == nil {
		return nil, fmt.Errorf("%s has errors, which portent check lists", path)
	}
	return network, nil
}

// weigh returns all the live heap of an engine that has just taken its last event,
// buffers and free blocks included, and how many cards it has open.
func weigh(networkPath, inputPath string) (bytes int64, cards int, err error) {
	network, err := loadNetwork(networkPath)
	if err != nil {
		return 0, 0, err
	}
	e := engine.New(network, engine.Options{})
	// The engine may still point into the reader's batches, so they count on both sides.
	batches := map[*source.Batch]bool{}
	defer runtime.KeepAlive(batches)
	if err := feed(e, network, inputPath, batches); err != nil {
		return 0, 0, err
	}
	with := liveHeap()
	cards = openCards(e.Stats())
	return with - liveHeap(), cards, nil
}

// openCards is the most windows of any one rule. It errs low, so that the bytes for
// each err high: a card may be open in another rule only.
func openCards(stats engine.Stats) int {
	windows := 0
	for _, rule := range stats.Rules {
		windows = max(windows, rule.Windows)
	}
	return max(1, min(windows, stats.Keys))
}

func liveHeap() int64 {
	// A sync.Pool takes two collections to empty.
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func feed(e *engine.Engine, network *epn.Network, path string, batches map[*source.Batch]bool) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	reader, err := source.NewReader(path, file, (*model.Sealed)(network).Open(), source.Options{})
	if err != nil {
		return err
	}
	defer reader.Close()
	for {
		batch, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		batches[batch] = true
		events := make([]*epn.Event, len(batch.Events))
		for i := range events {
			events[i] = (*epn.Event)(&batch.Events[i])
		}
		if _, err := e.Apply(events, func([]*epn.Event) error { return nil }); err != nil {
			return err
		}
		batch.Release()
	}
}
