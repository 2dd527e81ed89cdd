// Package kafka connects the networks that run on a server to topics.
//
// The journal is the truth for input: a batch's entry has the offsets that it reaches, so
// neither is kept without the other. Output goes to Kafka in a transaction with its live.Place,
// and what has not gone when its derived events are stored waits in the store. A new producer
// first settles the last transaction, and passes over all up to the place that was committed.
//
// In Kafka, with G for the server's group, it keeps the offsets of these groups:
//
//	G.claims.in, G.claims.out   for each topic, a note of the server that uses it; see claim
//	G.sent.ID                   for each output of the network with that id, a note of the last place that was written
//	G.NETWORK                   a copy of the journal's offsets for others' tools, never read
package kafka

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/portent-cep/portent/server/internal/kafka/client"
	"github.com/portent-cep/portent/server/internal/kafka/mapping"
	"github.com/portent-cep/portent/server/internal/live"
)

// Config is for New.
type Config struct {
	client.Settings
	// In, Out and DeadLetters are for mapping.Parse.
	In, Out     []string
	DeadLetters string
	// Group begins the names of groups and transactional ids. It is "portent" if empty.
	Group string
	// TakeOver is the id of a data folder whose topics this server may claim.
	TakeOver string
	Log      *slog.Logger
}

// Connector is safe for concurrent use.
type Connector struct {
	config  Config
	dialer  *client.Dialer
	mapping *mapping.Mapping
	claims  *claims

	mu    sync.Mutex
	links map[*live.Network]*link
}

// New checks the configuration, but does not connect.
func New(config Config) (*Connector, error) {
	if config.Group = cmp.Or(config.Group, "portent"); !mapping.IsName(config.Group) {
		return nil, errors.New("--kafka-group takes letters, digits, dots, hyphens and underscores")
	}
	dialer, dialErr := client.NewDialer(config.Settings)
	topics, err := mapping.Parse(config.In, config.Out, config.DeadLetters)
	if err = errors.Join(dialErr, err); err != nil {
		return nil, err
	}
	return &Connector{config: config, dialer: dialer, mapping: topics}, nil
}

// HasTopics is for live.Config.
func (c *Connector) HasTopics(network string) bool { return len(c.mapping.Inputs(network)) > 0 }

// Claim takes the topics for a data folder, and comes before Run. It fails if another server has them,
// or if Kafka denies access. Brokers that are out of reach are left to Run.
func (c *Connector) Claim(ctx context.Context, folderID, folderPath string) error {
	host, _ := os.Hostname()
	if absolute, err := filepath.Abs(folderPath); err == nil {
		folderPath = absolute
	}
	return c.claim(ctx, claim{Folder: folderID, Place: host + ":" + folderPath, Run: rand.Text()})
}

// ClaimForCluster is Claim for each of a cluster's servers, which count as one. They may take the topics of the folder that the cluster began from.
func (c *Connector) ClaimForCluster(ctx context.Context, id, name, formerFolder string) error {
	c.config.TakeOver = cmp.Or(c.config.TakeOver, formerFolder)
	return c.claim(ctx, claim{Folder: id, Place: "the cluster " + name, Run: id})
}

// Dialer is the connector's own.
func (c *Connector) Dialer() *client.Dialer { return c.dialer }

// Group is that of the Config, or its default.
func (c *Connector) Group() string { return c.config.Group }

func (c *Connector) claim(ctx context.Context, own claim) error {
	c.claims = newClaims(c, own)
	err := c.claims.take(ctx)
	if errors.Is(err, ErrTaken) {
		return err
	} else if client.IsDenied(err) {
		return fmt.Errorf("cannot use Kafka: %s", client.Describe(err))
	}
	c.claims.health.note(ctx, err)
	return nil
}

// Run reads and writes for every network until ctx ends, or with ErrTaken until another server has the topics.
func (c *Connector) Run(ctx context.Context, registry *live.Registry) error {
	working, quit := context.WithCancelCause(context.WithoutCancel(ctx))
	var keeper, workers sync.WaitGroup
	keeper.Go(func() { quit(c.claims.keep(working)) })
	c.warnOfAbsentNetworks(registry)
	for ctx.Err() == nil && working.Err() == nil {
		changed := registry.Changed()
		c.follow(working, registry, &workers)
		select {
		case <-changed:
		case <-ctx.Done():
		case <-working.Done():
		}
	}
	for _, l := range c.links {
		l.finish()
	}
	limit := time.AfterFunc(finishWithin, func() { quit(nil) })
	workers.Wait()
	limit.Stop()
	quit(nil)
	keeper.Wait()
	if cause := context.Cause(working); errors.Is(cause, ErrTaken) {
		return cause
	}
	c.claims.release(ctx)
	return nil
}

// finishWithin is how long a stop waits for output to be written. What is left waits in the store.
const finishWithin = 3 * time.Second

// follow gives each network a link. Only it changes c.links.
func (c *Connector) follow(ctx context.Context, registry *live.Registry, workers *sync.WaitGroup) {
	links := map[*live.Network]*link{}
	for _, n := range registry.List() {
		if links[n] = c.links[n]; links[n] == nil {
			links[n] = c.newLink(ctx, registry, n, workers)
		}
		links[n].review()
	}
	for n, l := range c.links {
		if links[n] == nil {
			l.quit()
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.links = links
}

func (c *Connector) warnOfAbsentNetworks(registry *live.Registry) {
	warn := func(topic string, networks mapping.Networks) {
		for _, name := range networks {
			if _, err := registry.Get(name); errors.Is(err, live.ErrNotFound) {
				c.config.Log.Warn("a topic waits for a network that does not exist", "topic", topic, "network", name)
			}
		}
	}
	for _, in := range c.mapping.In {
		warn(in.Name, in.Networks)
	}
	for _, out := range c.mapping.Out {
		warn(out.Topic, out.Networks)
	}
}

// link is one network's reading and writing.
type link struct {
	*Connector
	registry *live.Registry
	network  *live.Network
	log      *slog.Logger
	reader   *reader
	sender   *sender
	// finish ends the reading, and the writing once nothing waits. quit ends both at once.
	finish, quit context.CancelFunc
	reviewed     *live.Rules
}

func (c *Connector) newLink(ctx context.Context, registry *live.Registry, n *live.Network, workers *sync.WaitGroup) *link {
	l := &link{Connector: c, registry: registry, network: n, log: c.config.Log.With("network", n.Name())}
	ctx, l.quit = context.WithCancel(ctx)
	reading, finish := context.WithCancel(ctx)
	l.finish = finish
	// Even a network with no output may have records left from when it had one.
	l.sender = newSender(l, reading.Done())
	workers.Go(func() { l.sender.health.persist(ctx, l.sender.session) })
	if inputs := c.mapping.Inputs(n.Name()); len(inputs) > 0 {
		l.reader = newReader(l, inputs)
		workers.Go(func() { l.reader.health.persist(reading, l.reader.session) })
	}
	return l
}

// review logs the warnings of each version once.
func (l *link) review() {
	if rules := l.network.Rules(); rules != l.reviewed {
		l.reviewed = rules
		for _, warning := range l.warnings(rules) {
			l.log.Warn(warning)
		}
	}
}

func (l *link) warnings(rules *live.Rules) []string {
	warnings := mapping.NewRouter(l.mapping.Outputs(l.network.Name()), rules.Model()).Warnings
	if l.reader != nil && !rules.OnEventClock() {
		warnings = append(warnings, `on the arrival clock a backlog in Kafka seems to happen all at once; set epn.time.clock to "event"`)
	}
	return warnings
}
