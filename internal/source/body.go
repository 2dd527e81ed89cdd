package source

import (
	"fmt"
	"io"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/model"
)

// MaxBodyRecords bounds a Body, all of whose events are in memory at once.
const MaxBodyRecords = 1_000_000

// ErrTooManyRecords refuses a body whole.
var ErrTooManyRecords = fmt.Errorf("it has more than %d records; send it in parts", MaxBodyRecords)

// Body is an input that was in memory, such as a request's, decoded as one batch.
type Body struct {
	Batch
	Tally Tally
	// Origins has, for TopicRecords, that of each line, and Skipped counts the events that were other networks'.
	Origins []Origin
	Skipped int

	topics   topicReaders
	settings codec.Settings
}

// bodies keeps memory, and what a decoder has learnt of the events, from one body to the next.
var bodies sync.Pool

// Decode reads text as a Reader would read a file of that name, on the caller's
// goroutine. The body does not borrow from text.
func Decode(name string, text []byte, network *model.Network, options Options) (*Body, error) {
	if name == TopicRecords {
		return decodeRecords(text, network)
	}
	if err := options.Check(network); err != nil {
		return nil, err
	}
	if len(text) > 0 && text[0] >= 0xEF {
		var err error
		if text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text); err != nil {
			return nil, err
		}
	}
	j := &job{Options: options, name: name, network: network, in: &window{data: text, line: 1, err: io.EOF}}
	plan, err := j.plan()
	if err != nil {
		return nil, err
	}
	b := newBody(plan.settings)
	for record, ok := plan.next(); ok; record, ok = plan.next() {
		if b.add(record); len(b.records) > MaxBodyRecords {
			return nil, ErrTooManyRecords
		}
	}
	b.decode(plan.decode)
	b.decoder.MoveCounts(b.Tally)
	if len(b.Events)+len(b.Refused) == 0 {
		plan.warnOfNoEvent()
	}
	b.Warnings = plan.warnings
	for _, w := range b.decoder.Warnings {
		b.Warnings = append(b.Warnings, w.Text)
	}
	b.doubtFirstDates(plan.isTable)
	return b, nil
}

func newBody(settings codec.Settings) *Body {
	b, ok := bodies.Get().(*Body)
	if !ok {
		b = &Body{}
	}
	if !b.settings.Equal(settings) {
		b.settings, b.decoder = settings, codec.NewDecoder(settings)
	}
	b.Tally = codec.NewTally()
	return b
}

// Release lets a later Decode reuse the body's memory.
func (b *Body) Release() {
	b.Batch.Release()
	b.Origins, b.Skipped = b.Origins[:0], 0
	for _, reader := range b.topics.all {
		reader.Reset()
	}
	bodies.Put(b)
}

// Record is the text of an event or a refusal, which borrows from its Body. It is
// empty if it passed the limit on a record's size.
type Record struct {
	// Index counts the body's events and refusals together, from 0. Among TopicRecords
	// it counts those that were skipped too, since other rules may not skip them.
	Index int
	Text  []byte
}

// Records returns the record of each of Events and of each of Refused.
func (b *Body) Records() (events, refused []Record) {
	start := 0
	for _, r := range b.records {
		record := Record{len(events) + len(refused), b.text[start:r.end]}
		if r.whole {
			record.Index = r.line - 1
		}
		if start = r.end; r.isEvent {
			events = append(events, record)
		} else if r.fault != nil {
			refused = append(refused, record)
		}
	}
	return events, refused
}
