// Package source turns a stream of bytes, in any input format, into batches of events.
package source

import (
	"io"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
)

// Options are what the user said about the input. Empty fields fall back on the
// file's name, its contents and the network's producers.
type Options struct {
	// Format is jsonl, json, csv or tag.
	Format    string
	EventType string
	Columns   []string
	// DateFormat is a Java SimpleDateFormat pattern.
	DateFormat string
}

// Check refuses options that cannot suit the network: a wrong call.
func (o Options) Check(network *model.Network) error { panic("todo") }

// Reader decodes ahead of its caller, on all cores.
type Reader struct{}

// NewReader starts reading input, whose file is called name, or "-". The error
// says why the input as a whole cannot be read.
func NewReader(name string, input io.Reader, network *model.Network, options Options) (*Reader, error) {
	panic("todo")
}

// Batch is the next stretch of the input.
type Batch struct {
	// Events borrow the batch's memory, until Release. Lines has the line of each.
	Events []event.Event
	Lines  []int
	// Refused lists the records that gave no event.
	Refused []Refusal
	// Warnings are said once for a whole input, such as a title row that was skipped.
	Warnings []string
}

// Refusal is a bad record.
type Refusal struct {
	Line  int
	Cause string
}

// Next returns the next batch in the input's order, and io.EOF after the last.
func (r *Reader) Next() (*Batch, error) { panic("todo") }

// Release lets the reader reuse the batch's memory.
func (b *Batch) Release() { panic("todo") }

// Close stops the reader's goroutines.
func (r *Reader) Close() { panic("todo") }

// Tally counts accepted events by "Type.attribute".
type Tally struct {
	// Defaulted has the network's own attributes that events left out; Unknown the names that no attribute has.
	Defaulted, Unknown map[string]int64
}

// Tally covers the batches that Next has returned.
func (r *Reader) Tally() Tally { panic("todo") }
