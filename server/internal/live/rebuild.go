package live

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/server/internal/folder"
	"github.com/portent-cep/portent/server/internal/store"
)

// skipPruned lets an empty store begin at the oldest snapshot that the journal still follows on from.
func (n *Network) skipPruned(ctx context.Context) (store.Progress, error) {
	first, _ := n.journal.Bounds()
	snapshots, err := n.archive.Snapshots()
	if first == 1 || err != nil {
		return store.Progress{}, err
	}
	for _, s := range snapshots {
		head, _, err := n.archive.ReadSnapshot(s.Position)
		if s.Position+1 < first || errors.Is(err, folder.ErrDamaged) {
			continue
		}
		var then state
		if err == nil {
			err = json.Unmarshal(head, &then)
		}
		if err != nil {
			return store.Progress{}, err
		}
		n.log.Warn("the journal's start is past its retention, so the rebuilt store lacks what came before",
			"from", event.FormatDate(then.At), "missed", then.Derived)
		begin := store.Progress{Entry: then.Position, Cursor: then.Derived}
		version := store.Version{Number: then.Version, Saved: time.UnixMilli(then.At), Author: "server", Comment: "from a snapshot", Source: then.Source}
		return begin, n.store.BeginAt(ctx, begin, version)
	}
	return store.Progress{}, nil
}
