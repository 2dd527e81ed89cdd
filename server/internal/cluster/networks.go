package cluster

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/server/internal/access"
	"github.com/portent-cep/portent/server/internal/cluster/ledger"
	"github.com/portent-cep/portent/server/internal/cluster/partition"
	"github.com/portent-cep/portent/server/internal/journal"
	"github.com/portent-cep/portent/server/internal/kafka/client"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/store"
)

// listing is the live networks, as the store had them. It never changes.
type listing struct {
	all          []live.Listed
	byID, byName map[string]*store.Home
}

func (c *Cluster) refresh(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	select {
	case c.refreshing <- struct{}{}:
		defer func() { <-c.refreshing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	rows, err := c.config.Store.Homes(ctx)
	if err != nil {
		return err
	}
	list := &listing{byID: map[string]*store.Home{}, byName: map[string]*store.Home{}}
	for i, row := range rows {
		list.all = append(list.all, live.Listed{Name: row.Name, FromFile: row.FromFile})
		list.byID[row.ID], list.byName[row.Name] = &rows[i], &rows[i]
	}
	c.listing.Store(list)
	nudge(c.wake)
	return nil
}

// Refresh makes Listed show all that was created or deleted before, if the store answers. A nil Cluster does nothing.
func (c *Cluster) Refresh(ctx context.Context) {
	if c != nil {
		_ = c.refresh(ctx) // The last list holds, and /readyz tells of the store.
	}
}

func (c *Cluster) keepRefreshing(ctx context.Context) {
	for pause(ctx, refreshEvery) {
		c.Refresh(ctx)
	}
}

// Listed is for live.Cluster.
func (c *Cluster) Listed() []live.Listed { return c.listing.Load().all }

// Create is for live.Cluster. Unless the rules are from a file, it waits a while for the network to run.
func (c *Cluster) Create(ctx context.Context, name string, first journal.Entry, fromFile bool) (bool, error) {
	var id [16]byte
	rand.Read(id[:])
	row := store.Home{ID: hex.EncodeToString(id[:]), Name: name, Partitions: c.config.Partitions, FromFile: fromFile}
	err := c.config.lay(ctx, row, 1, func(l *ledger.Ledger) error { return l.Append([]journal.Entry{first}) })
	if err != nil {
		c.config.Log.Warn("cannot create a network", "network", name, "error", client.Describe(err))
		return false, fmt.Errorf("%w: %w", live.ErrNotWritten, err)
	}
	if err = c.config.Store.Publish(ctx, row.ID); errors.Is(err, store.ErrExists) {
		c.erase(ctx, row)
		return false, c.refresh(ctx)
	} else if err != nil {
		return false, fmt.Errorf("%w: %w", live.ErrUndecided, err)
	}
	if c.Refresh(ctx); !fromFile {
		limited, cancel := context.WithTimeout(ctx, c.patience())
		defer cancel()
		c.await(limited, name)
	}
	return true, nil
}

// lay makes a network's draft and topics, and lets fill write to a journal that begins at a position.
func (c Config) lay(ctx context.Context, row store.Home, first uint64, fill func(*ledger.Ledger) error) error {
	// Without brokers there had better be no draft.
	err := c.withKafka(ctx, func(kafka *client.Client) error {
		if _, err := kafka.Controller(); err != nil {
			return err
		}
		if err := c.Store.Draft(ctx, row); err != nil {
			return err
		}
		return kafka.CreateTopic(c.journal(row.ID), 1)
	})
	if err == nil {
		err = partition.Create(ctx, c.partitions(row))
	}
	if err != nil {
		return err
	}
	// A new topic takes a moment to get its leader.
	opening := ledger.Config{Dialer: c.Dialer, Topic: c.journal(row.ID), First: first}
	l, err := ledger.Open(ctx, opening)
	for tries := 0; err != nil && tries < 20 && !client.IsDenied(err) && pause(ctx, 4*pollGap); tries++ {
		l, err = ledger.Open(ctx, opening)
	}
	if err != nil {
		return err
	}
	return errors.Join(fill(l), l.Close())
}

// Give leaves files for a network's home, and makes the network if they have its rules. It waits for the brokers until ctx ends.
func (c *Cluster) Give(ctx context.Context, name string, files []store.Given) error {
	// They come first, so that a new network has its tables before its first event.
	if err := c.config.Store.Give(ctx, name, files); err != nil || files[0].Table != "" {
		return errors.Join(err, c.refresh(ctx))
	}
	for {
		_, err := c.registry.Save(ctx, name, live.Change{Source: files[0].Body, Author: access.Server, Comment: givenComment, FromFile: true})
		if err == nil || errors.Is(err, live.ErrMoving) {
			return c.refresh(ctx)
		}
		if !errors.Is(err, live.ErrNotWritten) || client.IsDenied(err) || !pause(ctx, 2*time.Second) {
			return err
		}
		c.Refresh(ctx)
	}
}

// Delete is for live.Cluster.
func (c *Cluster) Delete(ctx context.Context, name string) error {
	row := c.listing.Load().byName[name]
	if row == nil {
		return live.ErrNotFound
	}
	if err := c.config.Store.Retire(ctx, row.ID); err != nil {
		return err
	}
	c.Refresh(ctx)
	await(ctx, pollGap, func() bool { return !c.holds(row.ID) })
	c.erase(ctx, *row)
	return nil
}

func (c *Cluster) holds(id string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.homes[id] != nil
}

// erase removes a network that is not live. If it cannot, a sweep will.
func (c *Cluster) erase(ctx context.Context, row store.Home) {
	err := c.config.withKafka(ctx, func(kafka *client.Client) error { return kafka.DeleteTopic(c.config.journal(row.ID)) })
	if err == nil {
		err = partition.Delete(ctx, c.config.partitions(row))
	}
	if err == nil {
		err = c.config.Store.Erase(ctx, row.ID)
	}
	if err != nil && ctx.Err() == nil {
		c.config.Log.Warn("cannot erase what is left of a network; trying again later", "network", row.Name, "error", client.Describe(err))
	}
}

// keepSweeping finishes the deletions, and undoes the creations, that were cut short.
func (c *Cluster) keepSweeping(ctx context.Context) {
	const every, abandonedAfter = time.Minute, 10 * time.Minute
	for pause(ctx, every) {
		rows, _ := c.config.Store.Leftovers(ctx, abandonedAfter) // The next sweep may fare better.
		for _, row := range rows {
			c.erase(ctx, row)
		}
	}
}

// Stored is for live.Cluster.
func (c *Cluster) Stored(ctx context.Context, name string) (*live.Rules, error) {
	rules, _, err := c.LastKnown(ctx, name)
	return rules, err
}

// LastKnown returns a network's rules and the cursor of its last derived event, as the store has them.
func (c *Cluster) LastKnown(ctx context.Context, name string) (*live.Rules, int64, error) {
	list := c.listing.Load()
	row := list.byName[name]
	if row == nil {
		return nil, 0, live.ErrNotFound
	}
	c.mu.Lock()
	rules := c.versions[row.ID]
	c.mu.Unlock()
	if rules == nil {
		rules = &live.Rules{}
	}
	version, cursor, err := c.config.Store.LastVersion(ctx, row.ID, rules.Version)
	if errors.Is(err, store.ErrNotFound) {
		return nil, 0, live.ErrMoving // It has yet to run.
	} else if err != nil || version.Number == rules.Version {
		return rules, cursor, err
	}
	network, problems := epn.Load(version.Source, c.config.Kinds...)
	if network == nil {
		return nil, 0, &live.FaultyError{Problems: problems}
	}
	rules = &live.Rules{Version: version.Number, Source: version.Source, Network: network}
	c.mu.Lock()
	defer c.mu.Unlock()
	for id := range c.versions {
		if list.byID[id] == nil {
			delete(c.versions, id)
		}
	}
	c.versions[row.ID] = rules
	return rules, cursor, nil
}
