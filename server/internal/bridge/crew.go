package bridge

import (
	"context"
	"errors"
	"sync"

	"github.com/portent-cep/portent/internal/adapter"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/store"
)

// The roles of an adapter.
const (
	producerRole = "producer"
	consumerRole = "consumer"
)

// crew is the adapters of one network, for one version of its rules.
type crew struct {
	bridge  *Bridge
	network *live.Network
	rules   *live.Rules
	// halted is set if the network takes no events. Its consumers go on.
	halted  bool
	workers []*worker

	dismiss context.CancelFunc
	// shifts has a channel for each adapter, of earlier crews too, that is closed when its last worker has ended.
	shifts map[string]chan struct{}
}

func (c *crew) suits(n *live.Network) bool {
	return c != nil && c.rules == n.Rules() && c.halted == (n.Unavailable() != nil)
}

func (b *Bridge) newCrew(n *live.Network) *crew {
	c := &crew{bridge: b, network: n, rules: n.Rules(), halted: n.Unavailable() != nil}
	producers, consumers := b.adapters(c.rules)
	for _, p := range producers {
		if p.Inactive == nil && c.halted {
			p.Inactive = errors.New("the network is not running")
		}
		c.add(producerRole, &p.Adapter).producer = p
	}
	for _, consumer := range consumers {
		c.add(consumerRole, &consumer.Adapter)
	}
	return c
}

func (c *crew) add(role string, a *adapter.Adapter) *worker {
	w := &worker{Adapter: a, crew: c, role: role, log: c.bridge.config.Log.With("network", c.network.Name(), role, a.Name)}
	c.workers = append(c.workers, w)
	return w
}

// start lets each worker begin once its forerunner has ended, which keeps an adapter's work in order.
func (c *crew) start(server context.Context, earlier *crew, documents *store.Store, group *sync.WaitGroup) {
	c.shifts = earlier.openShifts()
	var stop context.Context
	stop, c.dismiss = context.WithCancel(server)
	for _, w := range c.workers {
		if w.Inactive != nil {
			w.log.Warn("adapter is inactive", "reason", w.Inactive)
			continue
		}
		before, ended := c.shifts[w.source()], make(chan struct{})
		c.shifts[w.source()] = ended
		// Time waits from now, while the forerunner still holds it.
		w.setBusy(w.producer != nil)
		group.Go(func() {
			defer close(ended)
			if before != nil {
				<-before
			}
			w.work(server, stop, documents)
		})
	}
}

func (c *crew) openShifts() map[string]chan struct{} {
	open := map[string]chan struct{}{}
	if c == nil {
		return open
	}
	for name, ended := range c.shifts {
		select {
		case <-ended:
		default:
			open[name] = ended
		}
	}
	return open
}
