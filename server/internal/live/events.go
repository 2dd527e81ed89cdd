package live

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/source"
	"github.com/portent-cep/portent/internal/table"
	"github.com/portent-cep/portent/server/internal/store"
)

// Receipt says what became of a batch.
type Receipt struct {
	// Accepted counts the events that the engine took, late ones included, and Refused all other records.
	Accepted int `json:"accepted"`
	Refused  int `json:"refused"`
	Late     int `json:"late"`
	// Unreadable is why the batch as a whole gave no record, if so.
	Unreadable string `json:"unreadable,omitempty"`
	// Problems lists the first 1,000 records that were refused or late, in order.
	Problems []Problem `json:"problems,omitempty"`
	Warnings []string  `json:"warnings,omitempty"`
	// Defaulted and Unknown count events by "Type.attribute".
	Defaulted map[string]int64 `json:"defaulted,omitempty"`
	Unknown   map[string]int64 `json:"unknown,omitempty"`
	// Repeated is set if the batch had been applied before, under the same key.
	Repeated bool `json:"repeated,omitempty"`
	// Skipped counts the events of a shared topic that are not the network's.
	Skipped int `json:"-"`
}

// Problem is one record of a batch. Index counts from 0, and Line from 1.
type Problem struct {
	Index  int    `json:"index"`
	Line   int    `json:"line"`
	Kind   string `json:"kind"`
	Reason string `json:"reason"`

	text []byte
}

// The kinds of Problem, and of store.Refusal.
const (
	Refused  = "refused"
	SetAside = "set aside"
	Late     = "late"
)

const (
	maxListedProblems = 1000
	// Past maxKeptProblems a batch's refusals are kept only in the journal.
	maxKeptProblems = 10_000
	maxKeptRecord   = 64 << 10
	// farAhead is by how much an event may lead both the wall clock and its stream.
	farAhead = 24 * 60 * 60 * 1000
)

// preparation is the part of an entry's work that its caller can do, side by side with others.
type preparation struct {
	// For events: the rules under which they were decoded, and what came of it.
	rules      *Rules
	body       *source.Body
	unreadable error
	// For rules.
	network *epn.Network
	// For a table.
	table *table.Change
}

func decode(e *entry, rules *Rules) *preparation {
	body, err := source.Decode(e.Input.File, e.body, rules.Model(), e.Input.options())
	return &preparation{rules: rules, body: body, unreadable: err}
}

func (m *machine) takeEvents(e *entry, p *preparation, out *outcome) error {
	if out.refusal = m.unavailable(); out.refusal == nil {
		out.refusal = m.follow(e)
	}
	if out.refusal != nil {
		return nil
	}
	if p == nil || p.rules != m.rules {
		p = decode(e, m.rules)
	}
	var problems []Problem
	if p.unreadable != nil {
		out.receipt.Unreadable = p.unreadable.Error()
		problems = []Problem{{Line: 1, Kind: Refused, Reason: out.receipt.Unreadable, text: e.body}}
	} else {
		defer m.release(p.body)
		b := &batch{Body: p.body, rejectsLate: m.rules.Model().Time.RejectLate}
		if err := m.run(e, b, out); err != nil {
			return err
		}
		problems, out.letters = b.finish(&out.receipt), b.letters
	}
	for _, problem := range problems {
		out.results.Refusals = append(out.results.Refusals, store.Refusal{
			Received: time.UnixMilli(e.At), Source: e.Actor, Entry: e.position, Line: problem.Line,
			Kind: problem.Kind, Reason: problem.Reason, Record: bytes.Clone(problem.text[:min(len(problem.text), maxKeptRecord)]),
		})
	}
	if e.Comment != "" && out.receipt.Accepted > 0 {
		m.audit(e, out, "command", e.Comment)
	}
	// A batch that gave no event may be sent again, perhaps to mended rules.
	if e.Key != "" && out.receipt.Accepted > 0 {
		out.results.Receipts = []store.Receipt{keptReceipt(e, out.receipt)}
	}
	if e.Resume != "" {
		// Published states share the map.
		resume := map[string]string{}
		maps.Copy(resume, m.Resume)
		resume[e.Actor], m.Resume = e.Resume, resume
	}
	return nil
}

func (m *machine) release(body *source.Body) {
	if m.retire != nil {
		m.retire(body)
	} else {
		body.Release()
	}
}

// run gives the engine those of a batch's events that are not far ahead.
func (m *machine) run(e *entry, b *batch, out *outcome) error {
	receipt := &out.receipt
	out.handled = len(b.Events)
	events, origins := make([]*epn.Event, 0, len(b.Events)), make([]int32, 0, len(b.Events))
	for i := range b.Events {
		at, timed := b.Events[i].Time()
		switch {
		case timed && m.Latest.Set && IsFarAhead(at, m.At, m.Latest.Time):
			b.note(i, SetAside, "its time, %s, is more than a day ahead of both the wall clock and the stream", event.FormatDate(at))
			continue
		case timed:
			if m.notice(at); !out.newest.Set || at > out.newest.Time {
				out.newest = mark{true, at}
			}
		case !m.Latest.Set && m.rules.OnEventClock():
			// A stream that began in 1970 would have to catch up with its first event that has a time.
			b.Events[i].Set(event.OccurrenceSlot, event.DateValue(m.At))
			m.notice(m.At)
		case !m.Latest.Set:
			m.notice(m.At)
		}
		events, origins = append(events, (*epn.Event)(&b.Events[i])), append(origins, int32(i))
	}
	if m.onBatch != nil {
		defer m.onBatch(e, b.Body, origins)()
	}
	m.Inputs += uint64(len(events))
	if receipt.Accepted = len(events); !m.rules.OnEventClock() {
		return m.engine.ApplyAt(time.UnixMilli(m.At), events, m.emit)
	}
	late, err := m.engine.Apply(events, m.emit)
	receipt.Late = len(late)
	fate := "it was handled at the current time"
	if m.rules.Model().Time.RejectLate {
		fate, receipt.Accepted = "this network rejects late events", len(events)-len(late)
	}
	for _, i := range late {
		b.note(int(origins[i]), Late, "its time, %s, is behind the clock; %s", event.FormatDate(events[i].Time().UnixMilli()), fate)
	}
	return err
}

// notice moves the stream's clock on.
func (m *machine) notice(at int64) {
	if !m.Latest.Set && m.rules.OnEventClock() {
		m.Run.Since = mark{true, at}
	}
	if !m.Latest.Set || at > m.Latest.Time {
		m.Latest = mark{true, at}
	}
}

// batch gathers a body's problems.
type batch struct {
	*source.Body
	// problems has the position among the events for an Index, until finish.
	problems []Problem
	// letters has the records of topics that the engine did not take.
	letters     []DeadLetter
	rejectsLate bool
}

func (b *batch) note(i int, kind, format string, args ...any) {
	b.problems = append(b.problems, Problem{Index: i, Line: b.Lines[i], Kind: kind, Reason: fmt.Sprintf(format, args...)})
}

// finish completes the receipt and returns the problems to keep, borrowing from the body.
func (b *batch) finish(receipt *Receipt) []Problem {
	receipt.Refused = len(b.Events) + len(b.Refused) - receipt.Accepted
	receipt.Warnings, receipt.Defaulted, receipt.Unknown = b.Warnings, b.Tally.Defaulted, b.Tally.Unknown
	receipt.Skipped = b.Skipped
	if len(b.problems)+len(b.Refused) == 0 {
		return nil
	}
	events, refused := b.Records()
	for i := range b.problems {
		record := events[b.problems[i].Index]
		b.problems[i].Index, b.problems[i].text = record.Index, record.Text
	}
	total := len(b.problems) + len(b.Refused)
	for i, refusal := range b.Refused[:min(len(b.Refused), maxKeptProblems+1)] {
		b.problems = append(b.problems, Problem{refused[i].Index, refusal.Line, Refused, refusal.Cause, refused[i].Text})
	}
	slices.SortFunc(b.problems, func(p, q Problem) int { return cmp.Compare(p.Index, q.Index) })
	if len(b.Origins) > 0 {
		b.locate()
	}
	if total > maxKeptProblems {
		first := b.problems[maxKeptProblems]
		first.Reason = fmt.Sprintf("%s; this is the first of %d more records that were refused, set aside or late, which only the journal keeps",
			first.Reason, total-maxKeptProblems)
		b.problems = append(b.problems[:maxKeptProblems], first)
	}
	for _, p := range b.problems[:min(len(b.problems), maxListedProblems)] {
		p.text = nil
		receipt.Problems = append(receipt.Problems, p)
	}
	return b.problems
}
