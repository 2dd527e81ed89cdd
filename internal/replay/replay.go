// Package replay runs a network over files of events, on event time.
//
// Events pass along a chain of stages on the caller's goroutine:
//
//	inputs ─▶ jumpGuard ─▶ stamper ─▶ applier ─▶ output
//	inputs ─▶ stamper ─▶ sorter ─▶ jumpGuard ─▶ applier ─▶ output
//
// The second is for Options.Sort. There time never comes back, so the guard only warns.
//
// Decoding runs ahead of that goroutine and the output behind it. Both queues are
// bounded, so a slow reader of the output slows the reading of the input.
package replay

import (
	"io"
	"time"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/source"
	"github.com/portent-cep/portent/internal/udp"
)

// Options are the flags of `portent run`.
type Options struct {
	Source source.Options
	// Until is where the clock runs to after the last event. If nil, that is the
	// latest deadline then pending.
	Until  *time.Time
	Shards int
	Sort   bool
	// Tables, if set, take the place of the rows that the network lists.
	Tables *epn.Tables
	// Adapters is nil unless the network's own are to run.
	Adapters *Adapters
}

// Streams connect a run to its user.
type Streams struct {
	In io.Reader
	// Socket, if set, is read in place of inputs.
	Socket *udp.Reader
	// Out takes the derived events, and Messages all else.
	Out, Messages io.Writer
	// Terminal is set when Messages goes to one, and turns progress on.
	Terminal *Terminal
}

// Run replays the named inputs, or the producers, as one stream. It prints whatever goes wrong, and
// at the end the summary that it returns.
func Run(network *epn.Network, inputs []string, streams Streams, options Options) *Summary {
	checked := (*model.Sealed)(network).Open()
	report := newReport(streams)
	out := newOutput(report.console.guard(streams.Out), &checked.Types)
	consumers := startConsumers(options.Adapters, report)
	applier := newApplier(network, out, consumers, report, options)

	var first stage
	if options.Sort {
		sorter := newSorter(newJumpGuard(applier, report, checked.Time.Lateness), &checked.Types, sortMemory)
		defer sorter.close()
		first = &stamper{next: sorter, report: report}
	} else {
		first = newJumpGuard(&stamper{next: applier, report: report}, report, checked.Time.Lateness)
	}

	reader := inputReader{network: checked, options: options.Source, stdin: streams.In, socket: streams.Socket, next: first, report: report, adapters: options.Adapters}
	err := reader.readAll(inputs)
	consumers.close()
	if closeErr := out.close(); err == nil {
		err = closeErr
	}
	return report.finish(applier.engine.Stats(), err)
}

// stage is one step on the way to the engine. An error stops the run.
type stage interface {
	// take borrows s until it returns.
	take(s span) error
	// end follows the last span.
	end() error
}

// span is a stretch of events from one input, with the line of each. Sorted events
// may have lost their places: then their input is empty and their lines are 0.
type span struct {
	input  string
	events []event.Event
	lines  []int
	times  source.Times
}

// cut splits s after n events.
func (s span) cut(n int) (head, tail span) {
	parts := source.Times{Never: s.times.Never}
	return span{s.input, s.events[:n], s.lines[:n], parts}, span{s.input, s.events[n:], s.lines[n:], parts}
}

func (s span) place(i int) place { return place{s.input, s.lines[i]} }
