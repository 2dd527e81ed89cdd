package replay

import (
	"fmt"
	"io"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/event"
)

const (
	// outputQueue is how many batches the engine may be ahead of the writer.
	outputQueue = 4
	writeSize   = 64 << 10
)

// output encodes and writes derived events on a goroutine of its own. Each write
// holds whole lines, and nothing waits in a buffer for a later batch.
type output struct {
	queue chan []*epn.Event
	// stopped is closed when the goroutine has ended, with err.
	stopped chan struct{}
	err     error
}

func newOutput(w io.Writer, types *event.Catalog) *output {
	o := &output{queue: make(chan []*epn.Event, outputQueue), stopped: make(chan struct{})}
	go func() {
		defer close(o.stopped)
		if err := o.drain(w, codec.NewEncoder(types)); err != nil {
			o.err = fmt.Errorf("cannot write the output: %w", withoutPath(err))
		}
	}()
	return o
}

func (o *output) drain(w io.Writer, encoder *codec.Encoder) error {
	var lines []byte
	for batch := range o.queue {
		for i, e := range batch {
			lines = append(encoder.Append(lines, (*event.Event)(e)), '\n')
			if len(lines) >= writeSize || i == len(batch)-1 {
				if _, err := w.Write(lines); err != nil {
					return err
				}
				lines = lines[:0]
			}
		}
	}
	return nil
}

// send waits while the queue is full.
func (o *output) send(derived []*epn.Event) error {
	select {
	case o.queue <- derived:
		return nil
	case <-o.stopped:
		return o.err
	}
}

// failure returns the error of a write that has failed, without waiting.
func (o *output) failure() error {
	select {
	case <-o.stopped:
		return o.err
	default:
		return nil
	}
}

// close waits until all that was sent is written.
func (o *output) close() error {
	close(o.queue)
	<-o.stopped
	return o.err
}
