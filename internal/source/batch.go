package source

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/event"
)

// A batch is full at either bound. It is small enough to stay in a core's cache, unless
// it has to be larger to be worth splitting among many shards.
var (
	batchRecords = min(max(512*runtime.GOMAXPROCS(0), 1024), 4096)
	batchBytes   = 512 * batchRecords
)

// Batch is the next stretch of the input.
type Batch struct {
	// Events borrow the batch's memory, until Release. Lines has the line of each.
	Events []event.Event
	Lines  []int
	// Refused lists the records that gave no event.
	Refused []Refusal
	// Warnings are said once for a whole input, such as a title row that was skipped.
	Warnings []string
	// Times is set only by a Reader.
	Times Times

	// text holds the records end to end.
	text    []byte
	records []span
	decoder *codec.Decoder
	// lines counts the records, and each line of those that are blocks. placed counts the warnings that have their line.
	lines, placed int
	// packets has the numbers of those that began in the batch.
	packets []uint64
	// decoded gets a value when the fields above are ready.
	decoded chan struct{}
	spares  chan *Batch
}

// span is a record in a batch's text, which starts where the one before it ends.
type span struct {
	end, line, element int
	fault              error
	isEvent, isBlock   bool
	// whole is set for a record that counts as one line, however many it has.
	whole bool
}

// Times is what is known of some events' times, so that a caller need not go through them. Its zero value knows nothing.
type Times struct {
	// Never is set if the format has no place for a time.
	Never bool
	// All is set if each event has a time. Only then are the others set.
	All            bool
	Greatest, Last int64
}

// TimesOf goes through the events.
func TimesOf(events []event.Event) Times {
	t := Times{All: true, Greatest: math.MinInt64}
	for i := range events {
		ms, timed := events[i].Time()
		if !timed {
			return Times{}
		}
		t.Greatest, t.Last = max(t.Greatest, ms), ms
	}
	return t
}

// Refusal is a bad record.
type Refusal struct {
	Line  int
	Cause string
}

// Release lets the reader reuse the batch's memory.
func (b *Batch) Release() {
	b.Events, b.Lines, b.Refused, b.Warnings = b.Events[:0], b.Lines[:0], b.Refused[:0], nil
	b.text, b.records, b.packets, b.lines, b.placed = b.text[:0], b.records[:0], b.packets[:0], 0, 0
	b.decoder.Reset()
	select {
	case b.spares <- b:
	default:
	}
}

func (b *Batch) add(r record) (full bool) {
	b.text = append(b.text, r.text...)
	b.records = append(b.records, span{end: len(b.text), line: r.line, element: r.element, fault: r.fault, whole: r.whole, isBlock: r.lines > 0})
	b.lines += max(r.lines, 1)
	return b.lines >= batchRecords || len(b.text) >= batchBytes
}

func (b *Batch) decode(decode func(*codec.Decoder, []byte) (event.Event, error)) {
	b.decodeEach(func(_ int, text []byte) (event.Event, error) { return decode(b.decoder, text) })
}

func (b *Batch) decodeEach(decode func(index int, text []byte) (event.Event, error)) {
	b.text = slices.Grow(b.text, codec.Slack)
	start := 0
	for i := range b.records {
		r := &b.records[i]
		if r.fault != nil {
			b.refuse(r, r.fault)
			start = r.end
			continue
		}
		if e, err := decode(i, b.text[start:r.end]); err == nil {
			b.Events, b.Lines, r.isEvent = append(b.Events, e), append(b.Lines, r.line), true
		} else if !errors.Is(err, codec.ErrNoEvent) {
			b.refuse(r, err)
		}
		b.placeWarnings(r.line)
		start = r.end
	}
}

func (b *Batch) placeWarnings(line int) {
	for ; b.placed < len(b.decoder.Warnings); b.placed++ {
		w := &b.decoder.Warnings[b.placed]
		w.Text = fmt.Sprintf("line %d: %s", line, w.Text)
	}
}

func (b *Batch) refuse(r *span, cause error) {
	r.fault = cause
	refusal := Refusal{Line: r.line, Cause: cause.Error()}
	if syntax, ok := errors.AsType[*codec.SyntaxError](cause); ok && !r.whole {
		refusal.Line += syntax.Breaks
	}
	if r.element > 0 {
		refusal.Cause = fmt.Sprintf("element %d: %s", r.element, refusal.Cause)
	}
	b.Refused = append(b.Refused, refusal)
}
