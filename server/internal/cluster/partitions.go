package cluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/server/internal/cluster/partition"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/store"
)

var processStart = time.Now()

func (c Config) partitions(row store.Home) partition.Config {
	return partition.Config{
		Dialer: c.Dialer, Prefix: c.prefix(row.ID), Count: row.Partitions, Parts: parts{c.Store.Archive(row.ID)}, Kinds: c.Kinds,
		// The partitions themselves run side by side.
		Options: engine.Options{Shards: 1, Stopwatch: func() time.Duration { return time.Since(processStart) }},
		Member:  c.Address, SessionTimeout: c.Timeout, Log: c.Log.With("network", row.Name),
	}
}

// servePartitions has this server take its share of each network's. Serving has what ends that, by the network's id.
func (c *Cluster) servePartitions(ctx context.Context, serving map[string]context.CancelFunc, running *sync.WaitGroup) {
	list := c.listing.Load()
	for id, stop := range serving {
		if list.byID[id] == nil {
			stop()
			delete(serving, id)
		}
	}
	for id, row := range list.byID {
		if serving[id] == nil {
			ctx, stop := context.WithCancel(ctx)
			serving[id] = stop
			running.Go(func() { partition.Serve(ctx, c.config.partitions(*row)) })
		}
	}
}

// parts is a partition.Parts.
type parts struct{ store.Archive }

func (p parts) Put(ctx context.Context, position uint64, number int, part []byte) error {
	return p.Archive.Put(ctx, store.Shelf{Kind: kindPart, Position: position, Part: number}, time.Now(), nil, part)
}

func (p parts) Get(ctx context.Context, position uint64, number int) ([]byte, error) {
	_, part, err := p.Archive.Get(ctx, store.Shelf{Kind: kindPart, Position: position, Part: number})
	if errors.Is(err, fs.ErrNotExist) {
		_, part, err = p.Archive.Get(ctx, store.Shelf{Kind: kindWhole, Position: position})
	}
	if errors.Is(err, store.ErrIncomplete) {
		err = fmt.Errorf("%w: %w", fs.ErrNotExist, err)
	}
	return part, err
}

// spread is a live.Partitions.
type spread struct {
	*partition.Link
	parts parts
	life  context.Context //nolint:containedctx // It is the link's.
}

func (c Config) connect(life context.Context, row store.Home) (live.Partitions, error) {
	link, err := partition.Connect(life, c.partitions(row))
	return spread{link, parts{c.Store.Archive(row.ID)}, life}, err
}

func (s spread) Lend(options *engine.Options, rules *live.Rules) {
	options.Backstage.Partitions, options.Backstage.Source = s.Link, rules.Source
}

func (s spread) Join(network *epn.Network, position uint64, own []byte) ([]byte, error) {
	if _, err := s.parts.Head(s.life, store.Shelf{Kind: kindSnapshot, Position: position}); errors.Is(err, fs.ErrNotExist) {
		return own, nil // It is a whole one.
	} else if err != nil {
		return nil, err
	}
	all := make([][]byte, s.Count())
	var reading errgroup.Group
	reading.SetLimit(2)
	for i := range all {
		reading.Go(func() (err error) {
			all[i], err = s.parts.Get(s.life, position, i)
			return err
		})
	}
	if err := reading.Wait(); err != nil {
		return nil, err
	}
	return partition.Join(network, own, all)
}
