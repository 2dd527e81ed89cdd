// Package cluster runs a server's share of the networks that several servers have in common.
//
// Each network has one home, which runs it as a lone server would. Its journal is a topic (see ledger), its
// snapshots and the list of networks are in PostgreSQL, and its windows are spread over all servers (see partition).
//
// A consumer group says which server is to be a network's home, but nothing depends on the servers agreeing. One that
// takes a network first fences the last in the store and then in Kafka, and goes on from what that had committed.
//
// With P for "GROUP.CLUSTER.ID", it has in Kafka:
//
//	P.homes             a group, and the empty topic to which that subscribes
//	P.NETWORK.journal   for the network with that id, a topic and a transactional id
//	P.NETWORK.…         the topics and the group of its partitions
package cluster

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/server/internal/kafka/client"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/store"
)

// Config is for New. Only TLS may be left out.
type Config struct {
	// Name and ID are the cluster's, and Group begins all its names in Kafka.
	Name, ID, Group string
	// Address is the URL by which the other servers reach this one, and TLS what it trusts them by.
	Address string
	TLS     *tls.Config
	// Settings sums up those that all servers should share.
	Settings string
	// Partitions is how many a new network gets.
	Partitions int
	// Timeout is how long a server may be silent before its work moves, and StopTimeout how long it may take to hand a network over.
	Timeout, StopTimeout time.Duration

	Dialer *client.Dialer
	Store  *store.Store
	Kinds  []epn.Kinds
	Log    *slog.Logger
}

// Cluster is one server's part in one. It is a live.Cluster, and is safe for concurrent use.
type Cluster struct {
	config Config
	self   server
	// registry is set by Attach.
	registry  *live.Registry
	transport *http.Transport

	// refreshing keeps an older list of the networks from replacing a newer one.
	refreshing chan struct{}
	listing    atomic.Pointer[listing]
	roster     atomic.Pointer[roster]
	settled    atomic.Bool
	// wake is for follow, and rejoin for the member of the group.
	wake, rejoin chan struct{}

	mu sync.Mutex
	// homes has, by id, the networks that this server runs, opens or closes. Spent has those that it has given up under the current roster.
	homes map[string]*home
	spent map[string]bool
	// announced has the networks of which the group has heard.
	announced map[string]bool
	// versions has the last rules that were read from the store.
	versions map[string]*live.Rules
	// apart is why the server is not in the group, or "".
	apart string
}

const (
	refreshEvery = 500 * time.Millisecond
	storeTimeout = 5 * time.Second
)

// New reads the list of networks, and does not connect to Kafka.
func New(ctx context.Context, config Config) (*Cluster, error) {
	c := &Cluster{
		config: config, self: server{Run: rand.Text(), Address: config.Address, Started: time.Now().UnixMilli(), Settings: config.Settings},
		transport: newTransport(config.TLS), refreshing: make(chan struct{}, 1), wake: make(chan struct{}, 1), rejoin: make(chan struct{}, 1),
		homes: map[string]*home{}, spent: map[string]bool{}, versions: map[string]*live.Rules{},
	}
	c.roster.Store(&roster{})
	return c, c.refresh(ctx)
}

// Attach gives the cluster the registry that has it in its Config. It comes before all else.
func (c *Cluster) Attach(registry *live.Registry) { c.registry = registry }

func (c Config) prefix(id string) string { return c.Group + "." + c.Name + "." + c.ID + "." + id }

func (c Config) journal(id string) string { return c.prefix(id) + ".journal" }

// Run takes part until ctx ends. It then closes this server's networks, with snapshots if the StopTimeout allows, and leaves.
func (c *Cluster) Run(ctx context.Context) {
	// A network that closes needs its partitions, and no other home.
	member, leave := context.WithCancel(context.WithoutCancel(ctx))
	var tasks, homes sync.WaitGroup
	tasks.Go(func() { c.stayInGroup(member) })
	tasks.Go(func() { c.keepRefreshing(member) })
	tasks.Go(func() { c.keepSweeping(ctx) })
	serving := map[string]context.CancelFunc{}
	for ctx.Err() == nil {
		c.servePartitions(member, serving, &tasks)
		c.follow(ctx, &homes)
		select {
		case <-c.wake:
		case <-ctx.Done():
		}
	}
	homes.Wait()
	leave()
	tasks.Wait()
	c.adopt(&roster{})
	c.transport.CloseIdleConnections()
}

// follow brings this server's networks in line with the list and the roster.
func (c *Cluster) follow(ctx context.Context, running *sync.WaitGroup) {
	c.mu.Lock()
	defer c.mu.Unlock()
	list, roster := c.listing.Load(), c.roster.Load()
	for id, h := range c.homes {
		h.review(list.byID[id], roster.Homes[id] == c.self.Run)
	}
	for id, row := range list.byID {
		to, known := roster.Homes[id]
		if !known && !c.announced[id] {
			nudge(c.rejoin)
		}
		if to != c.self.Run || c.homes[id] != nil || c.spent[id] {
			continue
		}
		h := c.newHome(ctx, *row)
		c.homes[id] = h
		running.Go(func() {
			h.keep()
			c.mu.Lock()
			defer c.mu.Unlock()
			delete(c.homes, id)
			// The group says who is next, even if that is this server again.
			if c.spent[id] = true; ctx.Err() == nil {
				nudge(c.rejoin)
			}
		})
	}
}

// AwaitNetworks returns when this server is in the group, and then every network runs with the files that it was given, or has taken too long.
func (c *Cluster) AwaitNetworks(ctx context.Context) {
	await(ctx, pollGap, func() bool { return c.roster.Load().generation > 0 })
	limited, cancel := context.WithTimeout(ctx, c.patience())
	defer cancel()
	for _, n := range c.Listed() {
		c.await(limited, n.Name)
	}
	c.settled.Store(true)
}

// Ready reports whether AwaitNetworks has returned. It is true for a nil Cluster.
func (c *Cluster) Ready() bool { return c == nil || c.settled.Load() }

// await returns when a network runs with the files that it was given, or is known not to.
func (c *Cluster) await(ctx context.Context, name string) {
	for {
		row := c.listing.Load().byName[name]
		if row == nil {
			return
		}
		if state := c.stateOf(row); state == Failing || state == Running && !row.Given || !pause(ctx, 2*pollGap) {
			return
		}
		_ = c.refresh(ctx) // The wait has its limit.
	}
}

// pollGap is for the short waits while a network comes or moves.
const pollGap = 25 * time.Millisecond

// patience is how long a caller waits for a network to find a home. It covers the death of the last, but leaves a request time to send its body.
func (c *Cluster) patience() time.Duration {
	return min(c.config.Timeout+10*time.Second, 20*time.Second)
}

// pause reports whether ctx has outlasted it.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// await asks until something holds, or ctx ends.
func await(ctx context.Context, gap time.Duration, holds func() bool) {
	for !holds() {
		if !pause(ctx, gap) {
			return
		}
	}
}

func nudge(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// withKafka lends a client for a few calls.
func (c Config) withKafka(ctx context.Context, do func(*client.Client) error) error {
	kafka, err := c.Dialer.Dial(ctx)
	if err != nil {
		return err
	}
	return errors.Join(do(kafka), kafka.Close())
}
