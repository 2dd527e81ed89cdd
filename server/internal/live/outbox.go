package live

import (
	"slices"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/source"
	"github.com/portent-cep/portent/server/internal/store"
)

// OutboxConsumer is the name under which an Outlet's messages wait in the store. It is not UTF-8, so no rules can have it.
const OutboxConsumer = "\xffkafka"

// Outlet turns the results of one version of a network into messages for topics. One goroutine uses it.
type Outlet interface {
	// Inputs names the types of input event that it takes.
	Inputs() []string
	Event(at Place, e *event.Event, derived bool)
	DeadLetter(at Place, letter DeadLetter)
	// Take appends the messages for what it has been given since the last call.
	Take(messages []store.Message) []store.Message
}

// Place is that of a result among all of a network's. A replay gives the same, and places only rise.
type Place struct {
	// At is the entry's wall time.
	At    int64
	Entry uint64
	// Step rises within the entry. Its lowest StepBits are left to the Outlet, for several records of one result.
	Step uint64
}

// A Step has, from the top: a bit for a dead letter, the count of derived events, and that of inputs since the last of those.
const (
	StepBits    = 8
	inputBits   = 24
	deadLetters = 1 << 63
)

// DeadLetter is a record of a topic that gave the engine no event.
type DeadLetter struct {
	source.Origin
	Kind, Reason string
	// Value is cut short if the record was too long.
	Value []byte
}

// outbox stands before the writer, and adds an Outlet's messages to those that go into the store with the results.
type outbox struct {
	*writer
	outlet Outlet
	// inputs counts those since the entry's last derived event.
	inputs uint64
}

func (o *outbox) options(rules *Rules) engine.Options {
	options := o.writer.options(rules)
	if o.config.Outlet == nil {
		return options
	}
	o.flush()
	if o.outlet = o.config.Outlet(o.Name(), rules); o.outlet != nil {
		options.Echo, options.OnEcho = slices.Concat(options.Echo, o.outlet.Inputs()), o.echoed
	}
	return options
}

func (o *outbox) place(derived int64) Place {
	return Place{o.entry.At, o.entry.position, (uint64(derived)<<inputBits | o.inputs) << StepBits}
}

func (o *outbox) echoed(inputs []*epn.Event) error {
	for _, e := range inputs {
		if o.inputs++; !o.muted() {
			o.outlet.Event(o.place(o.count), (*event.Event)(e), false)
		}
	}
	if o.consumers == nil {
		return nil
	}
	return o.writer.echoed(inputs)
}

func (o *outbox) derived(events []*epn.Event) error {
	if o.outlet == nil || len(events) == 0 {
		return o.writer.derived(events)
	}
	o.inputs = 0
	for len(events) > 0 && o.muted() {
		events, o.count = events[1:], o.count+1
	}
	for i, e := range events {
		o.outlet.Event(o.place(o.count+int64(i)+1), (*event.Event)(e), true)
	}
	o.flush()
	return o.writer.derived(events)
}

func (o *outbox) end(out *outcome) error {
	if o.inputs = 0; o.outlet == nil {
		return o.writer.end(out)
	}
	for i := 0; i < len(out.letters) && o.entry.position > o.stored.Entry; i++ {
		o.outlet.DeadLetter(Place{o.entry.At, o.entry.position, deadLetters | uint64(i)<<StepBits}, out.letters[i])
	}
	o.flush()
	return o.writer.end(out)
}

func (o *outbox) flush() {
	if o.outlet != nil {
		o.messages = o.outlet.Take(o.messages)
	}
}
