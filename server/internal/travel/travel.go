// Package travel keeps the past of the graphs that networks' rules ask it to, and says what they were at any time.
//
// Each graph follows its network's derived events into a log of changes in the store, with a checkpoint whenever
// the changes since the last outnumber the edges. So a snapshot reads one checkpoint and about as much again,
// however long the past is. How far a graph has got is stored with its log, and nothing else is on disk.
package travel

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/server/internal/live"
)

// followEvery bounds only how much is left for a question to catch up on.
const followEvery = time.Second

// ErrNoGraph is the error for a name that the network keeps no graph under.
var ErrNoGraph = errors.New(`the network keeps no such graph; that takes a Graph rule of this name with "keep" among its parameters`)

// Graphs has those of a registry's networks. It is safe for concurrent use.
type Graphs struct {
	networks *live.Registry
	log      *slog.Logger

	mu        sync.Mutex
	followers map[address]*follower
}

type address struct {
	network *live.Network
	name    string
}

// New returns the graphs of a registry's networks.
func New(networks *live.Registry, log *slog.Logger) *Graphs {
	return &Graphs{networks: networks, log: log, followers: map[address]*follower{}}
}

// Of returns a graph's past, with all that the network had applied before the call.
func (all *Graphs) Of(ctx context.Context, n *live.Network, name string) (*Past, *model.Graph, error) {
	kept := n.Rules().Model().Graphs
	i := slices.IndexFunc(kept, func(g *model.Graph) bool { return g.Name == name })
	if i < 0 {
		return nil, nil, ErrNoGraph
	}
	f := all.follower(address{n, name})
	return &Past{f.store, kept[i].Graph}, kept[i], f.catchUp(ctx, kept[i])
}

func (all *Graphs) follower(at address) *follower {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.followers[at] == nil {
		all.followers[at] = &follower{
			network: at.network, store: at.network.Store().Graph(at.name), turn: make(chan struct{}, 1),
			log: all.log.With("network", at.network.Name(), "graph", at.name),
		}
	}
	return all.followers[at]
}

// Run keeps the graphs up to date until ctx ends.
func (all *Graphs) Run(ctx context.Context) {
	failing := map[address]bool{}
	for beat := time.Tick(followEvery); ctx.Err() == nil; {
		failing = all.followAll(ctx, failing)
		all.mu.Lock()
		maps.DeleteFunc(all.followers, func(at address, _ *follower) bool { _, current := failing[at]; return !current })
		all.mu.Unlock()
		select {
		case <-beat:
		case <-ctx.Done():
		}
	}
}

// followAll returns whether each graph is failing, and logs those that were not before.
func (all *Graphs) followAll(ctx context.Context, before map[address]bool) map[address]bool {
	failing := map[address]bool{}
	for _, n := range all.networks.List() {
		for _, g := range n.Rules().Model().Graphs {
			at := address{n, g.Name}
			f := all.follower(at)
			err := f.catchUp(ctx, g)
			select {
			case <-n.Closing():
			case <-ctx.Done():
			default:
				if failing[at] = err != nil; failing[at] && !before[at] {
					f.log.Error("cannot bring a graph's past up to date", "error", err)
				}
			}
		}
	}
	return failing
}
