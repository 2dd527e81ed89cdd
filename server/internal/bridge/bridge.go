// Package bridge runs the producers and consumers of a server's networks.
//
// Each active adapter has a goroutine, which a change of its network's rules replaces.
// A producer's position in its file goes into the journal with the lines that it
// read, so neither is kept without the other. A consumer's messages go into the store
// with the derived events, and leave it only once they are delivered or set aside.
//
// Two things are stored besides those messages, both in format 1:
//
//   - A position is "1 OFFSET DIGEST SKIPPING". The digest, in hexadecimal, is the 64-bit
//     XXH3 of the file's first 1,024 bytes and its last 1,024, up to the offset. SKIPPING
//     is true inside a line that was refused for its length.
//   - A file that a consumer has emptied has a document of the sort "consumer's file",
//     under its real path, with the text "1".
package bridge

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/adapter"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/store"
)

// Config is for New.
type Config struct {
	// Enabled is unset if no adapter is to run.
	Enabled bool
	// Folders and Hosts are all that the adapters of rules saved through the API may reach.
	Folders, Hosts []string
	// DataFolder is out of every adapter's reach.
	DataFolder string
	Log        *slog.Logger
}

// Bridge is safe for concurrent use.
type Bridge struct {
	config Config
	reach  *reach
	// emptying is held while a consumer finds out whether its file is new to the server.
	emptying sync.Mutex

	mu    sync.Mutex
	crews map[*live.Network]*crew
}

// New checks the configuration.
func New(config Config) (*Bridge, error) {
	reach, err := newReach(config)
	if err != nil {
		return nil, err
	}
	return &Bridge{config: config, reach: reach}, nil
}

var errOff = errors.New("the server was started without --adapters")

// adapters lists those of a version, with a reason on each that may not run.
func (b *Bridge) adapters(rules *live.Rules) ([]*adapter.Producer, []*adapter.Consumer) {
	network := rules.Model()
	producers, consumers := adapter.Producers(network), adapter.Consumers(network)
	admit := func(role string, a *adapter.Adapter) bool {
		if !b.config.Enabled {
			a.Inactive = errOff
		} else if a.Inactive == nil {
			a.Inactive = b.reach.check(a, isTrusted(rules, role, a))
		}
		return a.Inactive == nil && a.Path != ""
	}
	read := map[string]bool{}
	for _, p := range producers {
		if admit(producerRole, &p.Adapter) {
			read[realPath(p.Path)] = true
		}
	}
	for _, c := range consumers {
		if admit(consumerRole, &c.Adapter) && read[realPath(c.Path)] {
			c.Inactive = errors.New("one of the network's producers reads the same file")
		}
	}
	return producers, consumers
}

// Consumers is for live.Config.
func (b *Bridge) Consumers(rules *live.Rules) live.Consumers {
	_, consumers := b.adapters(rules)
	if routes := adapter.NewRouter(consumers); len(routes) > 0 {
		return router{routes}
	}
	return nil
}

type router struct{ adapter.Router }

func (r router) Messages(messages []store.Message, e *epn.Event) []store.Message {
	r.Route((*event.Event)(e), func(c *adapter.Consumer, m adapter.Message) {
		messages = append(messages, store.Message{Consumer: c.Name, Payload: m.Encode()})
	})
	return messages
}

// Run keeps the adapters of every network running until ctx ends, and returns when they have stopped.
func (b *Bridge) Run(ctx context.Context, registry *live.Registry) {
	var workers sync.WaitGroup
	defer workers.Wait()
	for b.config.Enabled && ctx.Err() == nil {
		changed := registry.Changed()
		b.follow(ctx, registry, &workers)
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	<-ctx.Done()
}

// follow gives each network a crew for its rules and its state. Only it changes b.crews.
func (b *Bridge) follow(ctx context.Context, registry *live.Registry, workers *sync.WaitGroup) {
	crews := map[*live.Network]*crew{}
	for _, n := range registry.List() {
		c := b.crews[n]
		if !c.suits(n) {
			next := b.newCrew(n)
			next.start(ctx, c, registry.Store(), workers)
			c = next
		}
		crews[n] = c
	}
	for n, c := range b.crews {
		if crews[n] != c {
			c.dismiss()
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.crews = crews
}
