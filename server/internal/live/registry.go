// Package live runs networks on their journals.
//
// The journal is the truth. Events as they were received, moves of the clock and
// changes of the rules are its entries, and a call returns once its entry is on disk
// and applied. The store follows behind, and records how far it has got in the same
// transaction as the results. So recovery is one thing, after any kind of stop: load a
// snapshot that is not past the store, replay the journal, and mute what is stored.
//
// Each network has its own files, goroutines and queues. One that fails or falls
// behind holds up no other.
package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/server/internal/folder"
	"github.com/portent-cep/portent/server/internal/store"
)

// Config is for Open. Folder or Cluster, Store, Kinds and Log are required.
type Config struct {
	Folder  *folder.Folder
	Cluster Cluster
	Store   *store.Store
	Kinds   []epn.Kinds
	Log     *slog.Logger

	Shards int
	Limits engine.Limits
	// Journal bounds each network's journal and snapshots, and StoreAge its stored events. Zero is no bound.
	Journal  folder.Retention
	StoreAge time.Duration
	// SnapshotBytes is the least growth of a journal that leads to a snapshot: 256 MiB.
	SnapshotBytes int64
	SegmentSize   int64
	// CatchUpBytes is about how much of the journal a rule with no time bound is caught up over: 1 GiB.
	CatchUpBytes int64
	// RebuildStore allows an empty store to begin later than a journal once did.
	RebuildStore bool

	// Consumers, if set, returns those of a version, or nil.
	Consumers func(*Rules) Consumers
	// Outlet, if set, returns that of a version, or nil.
	Outlet func(network string, rules *Rules) Outlet
	// HasTopics, if set, tells the networks whose event clocks idle only as far as CaughtUp allows.
	HasTopics func(network string) bool
	// OnLatency, if set, hears how long each piece of work took.
	OnLatency func(network string, work Work, took time.Duration)

	// shadowRoom has an item for each shadow that is open.
	shadowRoom chan struct{}
}

// Work is something that a network times.
type Work int

// BatchWork runs from the arrival of a batch until it is on disk and applied. The others are one write each.
const (
	BatchWork Work = iota
	JournalWork
	StoreWork
	SnapshotWork
)

const maxNetworks = 1000

// Registry holds a server's networks. It is safe for concurrent use.
type Registry struct {
	config Config
	// lifecycle is held to create, delete or close networks, and mu only to look at the map.
	lifecycle sync.Mutex
	closed    bool
	mu        sync.RWMutex
	networks  map[string]*Network
	changes   signal
}

// Open recovers every network of the data folder. If one cannot be, it starts none.
func Open(ctx context.Context, config Config) (*Registry, error) {
	config.SnapshotBytes = cmp.Or(config.SnapshotBytes, 256<<20)
	config.CatchUpBytes = cmp.Or(config.CatchUpBytes, 1<<30)
	config.shadowRoom = make(chan struct{}, maxShadows)
	r := &Registry{config: config, networks: map[string]*Network{}}
	if config.Cluster != nil {
		return r, nil
	}
	if err := config.Store.Claim(ctx, config.Folder.ID); err != nil {
		return nil, err
	}
	found, retired, err := config.Folder.Networks()
	if err != nil {
		return nil, err
	}
	for _, files := range retired {
		if err := r.erase(ctx, files); err != nil {
			return nil, err
		}
	}
	if err := r.openAll(ctx, found); err != nil {
		return nil, errors.Join(err, r.Close(ctx))
	}
	return r, nil
}

// openAll recovers networks side by side.
func (r *Registry) openAll(ctx context.Context, found []*folder.Network) error {
	paths := map[string]string{}
	for _, files := range found {
		if other, taken := paths[files.Name]; taken {
			return fmt.Errorf("network %s, in %s: %s holds a network of the same name", files.Name, files.Path(), other)
		}
		paths[files.Name] = files.Path()
	}
	var recoveries errgroup.Group
	recoveries.SetLimit(1 + runtime.GOMAXPROCS(0))
	for _, files := range found {
		recoveries.Go(func() error {
			r.config.Log.Info("recovering a network", "network", files.Name, "folder", files.Path())
			if err := r.open(ctx, files); err != nil {
				return fmt.Errorf("network %s, in %s: %w", files.Name, files.Path(), err)
			}
			return nil
		})
	}
	return recoveries.Wait()
}

func (r *Registry) open(ctx context.Context, files *folder.Network) error {
	seat, err := r.seatOnDisk(ctx, files)
	if err != nil {
		return err
	}
	n, err := open(ctx, &r.config, seat, r.changes.raise)
	if err != nil {
		return err
	}
	return r.add(n)
}

func (r *Registry) add(n *Network) error {
	defer r.changes.raise()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.networks == nil {
		return ErrClosing
	}
	r.networks[n.Name()] = n
	return nil
}

// remove reports whether the network was there. A later one may have its name.
func (r *Registry) remove(n *Network) bool {
	defer r.changes.raise()
	r.mu.Lock()
	defer r.mu.Unlock()
	there := r.networks[n.Name()] == n
	if there {
		delete(r.networks, n.Name())
	}
	return there
}

// Get returns a network that runs here, or else ErrNotFound or ErrMoving.
func (r *Registry) Get(name string) (*Network, error) {
	r.mu.RLock()
	n := r.networks[name]
	r.mu.RUnlock()
	if n == nil {
		return nil, r.absence(name)
	}
	return n, nil
}

// List returns the networks that run here, by name.
func (r *Registry) List() []*Network {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.SortedFunc(maps.Values(r.networks), func(a, b *Network) int { return strings.Compare(a.Name(), b.Name()) })
}

// Store returns the store of all the networks.
func (r *Registry) Store() *store.Store { return r.config.Store }

// Changed is closed when a network next comes, goes, changes its rules, stops, starts or fails.
func (r *Registry) Changed() <-chan struct{} { return r.changes.next() }

// Delete removes a network with its journal, versions and derived events. Its audit trail stays.
func (r *Registry) Delete(ctx context.Context, name, actor string) error {
	if r.config.Cluster != nil {
		return r.deleteInCluster(ctx, name, actor)
	}
	r.lifecycle.Lock()
	defer r.lifecycle.Unlock()
	n, err := r.Get(name)
	if err != nil {
		return err
	}
	// The trail comes first: better an act that failed than one without a trace.
	if err := n.Settle(ctx); err != nil {
		return err
	}
	if err := r.config.Store.Record(ctx, store.Act{Time: time.Now(), Actor: actor, Action: "delete", Network: name}); err != nil {
		return err
	}
	r.remove(n)
	now, cancel := context.WithCancel(ctx)
	cancel()
	if err := n.close(now, false); err != nil {
		n.log.Warn("deleting a network that did not close cleanly", "error", err)
	}
	if err := n.files().Retire(); err != nil {
		return err
	}
	return r.erase(context.WithoutCancel(ctx), n.files())
}

// erase finishes a deletion.
func (r *Registry) erase(ctx context.Context, files *folder.Network) error {
	stored, err := r.config.Store.Network(ctx, files.ID)
	if err == nil {
		err = stored.Delete(ctx)
	}
	if err != nil {
		return err
	}
	return files.Remove()
}

// Close stops every network, with a snapshot if ctx allows.
func (r *Registry) Close(ctx context.Context) error {
	r.lifecycle.Lock()
	defer r.lifecycle.Unlock()
	networks := r.List()
	r.mu.Lock()
	r.closed, r.networks = true, nil
	r.mu.Unlock()
	errs := make([]error, len(networks))
	var closing sync.WaitGroup
	for i, n := range networks {
		closing.Go(func() { errs[i] = n.close(ctx, true) })
	}
	closing.Wait()
	return errors.Join(errs...)
}

func checkName(name string) error {
	odd := func(r rune) bool { return !unicode.IsPrint(r) || r == '/' }
	if name == "" || name == "." || name == ".." || len(name) > 128 || !utf8.ValidString(name) || strings.ContainsFunc(name, odd) {
		return ErrBadName
	}
	return nil
}
