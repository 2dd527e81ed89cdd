package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/portent-cep/portent/server/internal/cluster/ledger"
	"github.com/portent-cep/portent/server/internal/folder"
	"github.com/portent-cep/portent/server/internal/journal"
	"github.com/portent-cep/portent/server/internal/store"
)

// Import copies the networks of a data folder, whose store is the Config's, for a cluster that does not run yet.
// They keep their ids, and so all that is stored of them and the note of how far their output has got.
// It changes nothing that the folder's server uses, and goes on where an earlier Import was cut short.
func Import(ctx context.Context, c Config, data *folder.Folder) error {
	networks, _, err := data.Networks()
	if err != nil {
		return err
	}
	earlier, err := c.Store.Homes(ctx)
	for _, row := range earlier {
		if err == nil && !slices.ContainsFunc(networks, func(n *folder.Network) bool { return n.ID == row.ID }) {
			err = c.Store.Retire(ctx, row.ID)
		}
	}
	if err != nil {
		return err
	}
	for _, n := range networks {
		c.Log.Info("copying a network into the cluster", "network", n.Name)
		if err := c.importNetwork(ctx, n); err != nil {
			return fmt.Errorf("network %s, in %s: %w", n.Name, n.Path(), err)
		}
	}
	return nil
}

func (c Config) importNetwork(ctx context.Context, n *folder.Network) error {
	from, _, err := journal.Open(n.JournalPath(), journal.Options{AtLeast: 1, KeepCut: n.CutPath(time.Now())})
	if err != nil {
		return err
	}
	defer from.Close()
	first, _ := from.Bounds()
	row := store.Home{ID: n.ID, Name: n.Name, Partitions: c.Partitions}
	if err := c.lay(ctx, row, first, func(to *ledger.Ledger) error { return copyJournal(from, to) }); err != nil {
		return err
	}
	if err := copyArchive(ctx, n, c.Store.Archive(n.ID)); err != nil {
		return err
	}
	return c.Store.Publish(ctx, n.ID)
}

func copyJournal(from *journal.Journal, to *ledger.Ledger) error {
	const groupBytes = 4 << 20
	_, copied := to.Bounds()
	_, last := from.Bounds()
	if copied > last {
		return fmt.Errorf("an earlier attempt has copied %d entries, but the journal has %d; use another name for the cluster", copied, last)
	}
	var group []journal.Entry
	size := 0
	for e, err := range from.Read(copied+1, last) {
		if err != nil {
			return err
		}
		group, size = append(group, journal.Entry{Head: bytes.Clone(e.Head), Body: bytes.Clone(e.Body)}), size+len(e.Head)+len(e.Body)
		if size >= groupBytes || e.Position == last {
			if err := to.Append(group); err != nil {
				return err
			}
			group, size = nil, 0
		}
	}
	return nil
}

func copyArchive(ctx context.Context, from *folder.Network, to store.Archive) error {
	snapshots, err := from.Snapshots()
	if err != nil {
		return err
	}
	for _, s := range snapshots {
		head, body, err := from.ReadSnapshot(s.Position)
		if err == nil {
			err = to.Put(ctx, store.Shelf{Kind: kindWhole, Position: s.Position}, s.Written, head, body)
		}
		if err != nil && !errors.Is(err, folder.ErrDamaged) {
			return err
		}
	}
	indexes, err := from.Indexes()
	for _, last := range indexes {
		// What is missing of the index only slows explanations.
		if body, damage := from.ReadIndex(last); damage == nil && err == nil {
			err = to.Put(ctx, store.Shelf{Kind: kindIndex, Position: last}, time.Now(), nil, body)
		}
	}
	return err
}
