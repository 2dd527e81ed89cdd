package adapter

import (
	"fmt"
	"slices"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/source"
)

// Consumer is a receiver of a network's events. It is safe for concurrent use.
type Consumer struct {
	Adapter
	events []model.Trigger
	format formatter
}

// Consumers lists a network's, the inactive ones too.
func Consumers(network *model.Network) []*Consumer {
	var all []*Consumer
	taken := map[string]bool{}
	for _, declared := range network.Consumers {
		c := &Consumer{Adapter: describe(declared, taken), events: declared.Events}
		if c.Inactive == nil {
			c.format, c.Inactive = newFormatter(declared, network.Time.Zone)
		}
		all = append(all, c)
	}
	return all
}

// Router knows which of some consumers take each type of event. It is safe for concurrent use.
type Router map[*event.Type][]*Consumer

// NewRouter leaves out the consumers that are inactive.
func NewRouter(consumers []*Consumer) Router {
	r := Router{}
	for _, c := range consumers {
		for _, listed := range c.events {
			if others := r[listed.Type]; c.Inactive == nil && (others == nil || others[len(others)-1] != c) {
				r[listed.Type] = append(others, c)
			}
		}
	}
	return r
}

// Types names those that any consumer takes.
func (r Router) Types() []string {
	var names []string
	for t := range r {
		names = append(names, t.Name)
	}
	slices.Sort(names)
	return names
}

// Route gives each consumer that takes an event its message, which borrows nothing.
func (r Router) Route(e *event.Event, give func(*Consumer, Message)) {
	for _, c := range r[e.Type()] {
		var m Message
		takes, err := source.Listed(c.events, e)
		switch {
		case takes:
			m, err = c.format(e)
		case err == nil:
			continue
		default:
			err = fmt.Errorf("its condition failed: %w", err)
		}
		if err != nil {
			m = Message{Body: codec.Marshal(e), Fault: err.Error()}
		}
		give(c, m)
	}
}
