package live

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/server/internal/journal"
	"github.com/portent-cep/portent/server/internal/store"
)

// Cluster takes the data folder's place in a server that is one of several. The registry
// then holds only the networks whose home this server is, which come by Host and go by Release.
type Cluster interface {
	// Listed returns all the cluster's networks, by name. It does not wait.
	Listed() []Listed
	// Create returns false if the name is taken.
	Create(ctx context.Context, name string, first journal.Entry, fromFile bool) (created bool, err error)
	Delete(ctx context.Context, name string) error
	// Stored returns the last version of a network that is in the store.
	Stored(ctx context.Context, name string) (*Rules, error)
}

// Listed is a network, wherever it runs.
type Listed struct {
	Name string
	// FromFile is set if any of its versions came from a file.
	FromFile bool
}

// Partitions hold a network's windows on the servers of a cluster. The engine's own snapshot then has none.
type Partitions interface {
	// Lend makes the live machine's engine use them.
	Lend(options *engine.Options, rules *Rules)
	// Save has each keep its part of the state after an entry, and Load go back to it.
	Save(position uint64) error
	Load(position uint64) error
	// Join makes a whole snapshot of the engine's own and the parts that were saved with it.
	Join(network *epn.Network, position uint64, own []byte) ([]byte, error)
}

// Listed returns the networks by name, in a cluster those of all servers.
func (r *Registry) Listed() (all []Listed) {
	if r.config.Cluster != nil {
		return r.config.Cluster.Listed()
	}
	for _, n := range r.List() {
		all = append(all, Listed{n.Name(), n.Rules().Given != nil})
	}
	return all
}

// absence says why the registry lacks a network.
func (r *Registry) absence(name string) error {
	if r.config.Cluster != nil && slices.ContainsFunc(r.Listed(), func(n Listed) bool { return n.Name == name }) {
		return ErrMoving
	}
	return ErrNotFound
}

// Rules returns the current version of a network, wherever it runs.
func (r *Registry) Rules(ctx context.Context, name string) (*Rules, error) {
	n, err := r.Get(name)
	if errors.Is(err, ErrMoving) {
		return r.config.Cluster.Stored(ctx, name)
	} else if err != nil {
		return nil, err
	}
	return n.Rules(), nil
}

// Host recovers a network of a cluster. Prepare has it to itself, before any event can reach it.
func (r *Registry) Host(seat Seat, prepare func(*Network) error) (*Network, error) {
	n, err := open(seat.Life, &r.config, seat, r.changes.raise)
	if err != nil {
		return nil, err
	}
	if err = prepare(n); err == nil {
		err = r.add(n)
	}
	if err != nil {
		seat.End(err)
		return nil, errors.Join(err, n.close(seat.Life, false))
	}
	return n, nil
}

// Release closes a network that came by Host, with a snapshot if ctx and its life allow.
func (r *Registry) Release(ctx context.Context, n *Network) error {
	if !r.remove(n) {
		return nil
	}
	return n.close(ctx, true)
}

// deleteInCluster needs no home, so that it also serves for a network that cannot be recovered.
func (r *Registry) deleteInCluster(ctx context.Context, name, actor string) error {
	n, err := r.Get(name)
	if err == nil {
		err = n.Settle(ctx)
	}
	if err == nil || errors.Is(err, ErrMoving) {
		err = r.config.Store.Record(ctx, store.Act{Time: time.Now(), Actor: actor, Action: "delete", Network: name})
	}
	if err != nil {
		return err
	}
	return r.config.Cluster.Delete(ctx, name)
}

// checkpointInPlace stops the live machine while the partitions save their parts, side by side.
// A second machine would need the memory and the cores of them all.
func (n *Network) checkpointInPlace() error {
	n.working.Lock()
	s, err := n.capture(n.machine)
	n.working.Unlock()
	if err != nil {
		return err
	}
	return n.keepSnapshot(s)
}
