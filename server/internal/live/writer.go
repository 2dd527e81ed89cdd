package live

import (
	"time"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/source"
	"github.com/portent-cep/portent/server/internal/store"
)

// Consumers turns events into messages for a network's own consumers.
type Consumers interface {
	// Types names the event types that any of them takes, as input or derived.
	Types() []string
	// Messages appends those for one event.
	Messages(messages []store.Message, e *epn.Event) []store.Message
}

// writer passes the live machine's results to the feed, except those that were stored before a replay.
type writer struct {
	*Network
	stored    store.Progress
	replaying bool

	// For the current rules.
	rules     *Rules
	encoder   *codec.Encoder
	consumers Consumers

	// For the entry in hand: how many events it has derived, and the messages that wait for the next.
	entry    *entry
	count    int64
	messages []store.Message
	scratch  []byte
	// applied is for the index.
	applied *applied
}

var processStart = time.Now()

func (w *writer) options(rules *Rules) engine.Options {
	options := engine.Options{
		Shards: w.machine.shards(w.config), Limits: w.config.Limits, OnFault: w.fault, OnEcho: w.echoed,
		Stopwatch: func() time.Duration { return time.Since(processStart) },
	}
	options.Backstage.OnWork = w.gauges.noteWork
	if w.partitions != nil {
		w.partitions.Lend(&options, rules)
	}
	w.rules, w.encoder, w.consumers = rules, codec.NewEncoder(&rules.Model().Types), nil
	if w.config.Consumers != nil {
		if w.consumers = w.config.Consumers(rules); w.consumers != nil {
			options.Echo = w.consumers.Types()
		}
	}
	return options
}

// retire takes a batch that the engine has done with.
func (w *writer) retire(body *source.Body) { w.applied.body = body }

func (w *writer) fault(f engine.Fault) {
	w.counts.noteFault(f)
	if !w.replaying {
		w.log.Warn("fault in a rule", "rule", f.Rule, "fault", f.Message, "limit", f.Limit)
	}
}

func (w *writer) begin(e *entry) {
	if w.entry == nil {
		if err := w.openIndex(); err != nil {
			w.log.Warn("cannot read the index for explanations", "error", err)
		}
	}
	plain := (e.Kind == kindEvents || e.Kind == kindTick || e.Kind == kindClock) && w.machine.engine != nil
	w.entry, w.count = e, 0
	w.applied = &applied{block: block{first: e.position, last: e.position, plain: plain, bytes: int64(len(e.body))}}
}

// noteApplied hands the entry to the index.
func (w *writer) noteApplied() {
	a, m := w.applied, w.machine
	a.after, a.rules, a.failed = m.standing(), m.rules, m.Failure != ""
	if a.plain = a.plain && !a.failed; a.rules != nil {
		w.checkpoints.index.add(a)
	}
}

// muted reports whether the next derived event is in the store, and so all that comes before it.
func (w *writer) muted() bool {
	return w.entry.position <= w.stored.Entry || w.entry.position == w.stored.Entry+1 && w.count < w.stored.Partial
}

func (w *writer) echoed(inputs []*epn.Event) error {
	for i := 0; i < len(inputs) && !w.muted(); i++ {
		w.messages = w.consumers.Messages(w.messages, inputs[i])
	}
	return nil
}

func (w *writer) derived(events []*epn.Event) error {
	for _, e := range events {
		derived := (*event.Event)(e)
		w.applied.alerts = appendAlertPrint(w.applied.alerts, derived.Given(derived.Type().IDSlot).Str())
	}
	for len(events) > 0 && w.muted() {
		events, w.count = events[1:], w.count+1
	}
	if len(events) == 0 {
		return w.interruption()
	}
	results := store.Results{Derived: w.encode(events)}
	for i := 0; w.consumers != nil && i < len(events); i++ {
		w.messages = w.consumers.Messages(w.messages, events[i])
	}
	results.Messages, w.messages = w.messages, nil
	w.count += int64(len(events))
	return w.add(&results, w.entry.position-1, w.count)
}

// encode puts the JSON of all the events in one allocation.
func (w *writer) encode(events []*epn.Event) []store.Derived {
	derived, ends, text := make([]store.Derived, len(events)), make([]int, len(events)), w.scratch[:0]
	for i, e := range events {
		text = w.encoder.Append(text, (*event.Event)(e))
		derived[i], ends[i] = store.Derived{Type: e.Name(), Occurred: e.Time().UnixMilli(), Received: w.entry.At}, len(text)
	}
	w.scratch, text = text, append([]byte(nil), text...)
	start := 0
	for i, end := range ends {
		derived[i].JSON, start = text[start:end:end], end
	}
	return derived
}

func (w *writer) end(out *outcome) error {
	if w.noteApplied(); w.entry.position <= w.stored.Entry {
		return nil
	}
	results := out.results
	results.Messages, w.messages = w.messages, nil
	return w.add(&results, w.entry.position, 0)
}

func (w *writer) add(results *store.Results, entry uint64, partial int64) error {
	if w.feed.waitForRoom(w.abandoned) == nil {
		w.feed.add(results, entry, partial)
	}
	return w.interruption()
}

func (w *writer) interruption() error {
	if w.abandoned.Err() != nil {
		return errInterrupted
	}
	return nil
}
