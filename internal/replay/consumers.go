package replay

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/adapter"
	"github.com/portent-cep/portent/internal/event"
)

// consumers delivers events on the run's goroutine, so a slow receiver slows the run.
type consumers struct {
	*Adapters
	router adapter.Router
	report *report
	// targets has each consumer's. Those that name one file share one, which keeps their lines in order.
	targets map[*adapter.Consumer]*target
	files   []*target
}

type target struct {
	name string
	file *os.File
	// lines holds pending events for the file.
	lines   *bufio.Writer
	pending int64
	// broken is set once it has failed for good.
	broken bool
}

// startConsumers empties their files. It takes nil for no adapters.
func startConsumers(adapters *Adapters, report *report) *consumers {
	c := &consumers{Adapters: adapters, report: report, targets: map[*adapter.Consumer]*target{}}
	if adapters == nil {
		return c
	}
	for _, warning := range adapters.unsupported {
		report.warn(place{}, "%s", warning)
	}
	c.router = adapter.NewRouter(adapters.consumers)
	for _, consumer := range adapters.consumers {
		c.targets[consumer] = c.open(consumer)
	}
	return c
}

func (c *consumers) open(consumer *adapter.Consumer) *target {
	t := &target{name: consumer.Name}
	if consumer.Endpoint != nil {
		return t
	}
	if i := slices.IndexFunc(c.files, func(other *target) bool { return sameFile(other.file.Name(), consumer.Path) }); i >= 0 {
		return c.files[i]
	}
	var err error
	if t.file, err = os.Create(consumer.Path); err != nil {
		c.giveUp(t, fmt.Errorf("cannot write %q: %w", consumer.Path, withoutPath(err)))
		return t
	}
	t.lines, c.files = bufio.NewWriterSize(t.file, writeSize), append(c.files, t)
	return t
}

// take never fails: the other consumers and the output go on without one that does.
func (c *consumers) take(events []*epn.Event) error {
	for i := 0; i < len(events) && len(c.router) > 0; i++ {
		c.router.Route((*event.Event)(events[i]), c.deliver)
	}
	return nil
}

func (c *consumers) deliver(consumer *adapter.Consumer, m adapter.Message) {
	switch t := c.targets[consumer]; {
	case t.broken:
		c.report.Undelivered++
	case m.Fault != "":
		c.miss(consumer, m.Fault)
	case t.file != nil:
		_, _ = t.lines.Write(append(m.Body, '\n')) // Flush repeats the error
		t.pending++
	default:
		err := c.insist(func(ctx context.Context) error { return consumer.Endpoint.Send(ctx, m) })
		if _, rejected := errors.AsType[adapter.RejectedError](err); rejected {
			c.miss(consumer, err.Error())
		} else if err != nil {
			c.report.Undelivered++
			c.giveUp(t, err)
		}
	}
}

func (c *consumers) miss(consumer *adapter.Consumer, why string) {
	if c.report.Undelivered++; c.report.Undelivered <= fewWarnings {
		c.report.say(place{}, "consumer %q missed an event: %s", consumer.Name, why)
	}
}

func (c *consumers) giveUp(t *target, err error) {
	t.broken, c.report.BrokenConsumers = true, c.report.BrokenConsumers+1
	c.report.say(place{}, "consumer %q gets no more events: %v", t.name, err)
}

// flush follows each batch of input, so that no line waits for a later one.
func (c *consumers) flush() {
	for _, t := range c.files {
		if err := t.lines.Flush(); err != nil && !t.broken {
			c.report.Undelivered += t.pending
			c.giveUp(t, err)
		}
		t.pending = 0
	}
}

func (c *consumers) close() {
	c.flush()
	for _, t := range c.files {
		if err := t.file.Close(); err != nil && !t.broken {
			c.giveUp(t, err)
		}
	}
}
