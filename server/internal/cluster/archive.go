package cluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"time"

	"github.com/portent-cep/portent/server/internal/cluster/ledger"
	"github.com/portent-cep/portent/server/internal/folder"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/store"
)

// The kinds of item in a store.Archive.
const (
	// A snapshot is the home's, and is written after its parts. A whole one is from a data folder, and serves as each part too.
	kindSnapshot = "snapshot"
	kindPart     = "part"
	kindWhole    = "whole snapshot"
	kindIndex    = "index"
)

// archive is a live.Archive in Kafka and PostgreSQL.
type archive struct {
	seat    live.Seat
	items   store.Archive
	opening ledger.Config
	ledger  *ledger.Ledger
}

func (c Config) newArchive(seat live.Seat) *archive {
	mayWrite := func(ctx context.Context) error {
		err := seat.Store.CheckTenure(ctx)
		if errors.Is(err, store.ErrDeposed) {
			seat.End(err)
		}
		return err
	}
	opening := ledger.Config{Dialer: c.Dialer, Topic: c.journal(seat.ID), Writer: uint64(seat.Store.Tenure()), MayWrite: mayWrite, Lost: seat.End}
	return &archive{seat: seat, items: c.Store.Archive(seat.ID), opening: opening}
}

func (a *archive) OpenJournal(atLeast uint64) (_ live.Journal, err error) {
	a.opening.AtLeast = atLeast
	a.ledger, err = ledger.Open(a.seat.Life, a.opening)
	return a.ledger, err
}

func (a *archive) Prune(keep folder.Retention, stored uint64, now time.Time) error {
	snapshots, err := a.Snapshots()
	if err != nil {
		return err
	}
	base, _ := keep.Base(a.ledger, snapshots, stored, now)
	var first uint64
	if base >= 0 {
		first = snapshots[base].Position
	}
	// The snapshots go first, so that none is ever left without its journal.
	if err := a.items.Keep(a.seat.Life, first, math.MaxUint64, kindSnapshot, kindPart, kindWhole); err != nil {
		return err
	}
	return a.ledger.Trim(first)
}

// Snapshots counts the parts in each one's size.
func (a *archive) Snapshots() (snapshots []folder.Snapshot, _ error) {
	items, err := a.items.Items(a.seat.Life, kindSnapshot, kindPart, kindWhole)
	sizes := map[uint64]int64{}
	for _, item := range items {
		sizes[item.Position] += item.Size
	}
	for _, item := range items {
		if size, unlisted := sizes[item.Position]; unlisted && item.Kind != kindPart {
			snapshots = append(snapshots, folder.Snapshot{Position: item.Position, Size: size, Written: item.Written})
			delete(sizes, item.Position)
		}
	}
	return snapshots, err
}

func (a *archive) WriteSnapshot(position uint64, head, body []byte) error {
	return a.items.Put(a.seat.Life, store.Shelf{Kind: kindSnapshot, Position: position}, time.Now(), head, body)
}

func (a *archive) ReadSnapshot(position uint64) (head, body []byte, err error) {
	head, body, err = a.items.Get(a.seat.Life, store.Shelf{Kind: kindSnapshot, Position: position})
	if errors.Is(err, fs.ErrNotExist) {
		head, body, err = a.items.Get(a.seat.Life, store.Shelf{Kind: kindWhole, Position: position})
	}
	if errors.Is(err, store.ErrIncomplete) {
		err = fmt.Errorf("%w: %w", folder.ErrDamaged, err)
	}
	return head, body, err
}

func (a *archive) PeekSnapshot(position uint64) ([]byte, error) {
	head, err := a.items.Head(a.seat.Life, store.Shelf{Kind: kindSnapshot, Position: position})
	if errors.Is(err, fs.ErrNotExist) {
		return a.items.Head(a.seat.Life, store.Shelf{Kind: kindWhole, Position: position})
	}
	return head, err
}

func (a *archive) Indexes() (positions []uint64, _ error) {
	items, err := a.items.Items(a.seat.Life, kindIndex)
	for _, item := range items {
		positions = append(positions, item.Position)
	}
	return positions, err
}

func (a *archive) WriteIndex(last uint64, body []byte) error {
	return a.items.Put(a.seat.Life, store.Shelf{Kind: kindIndex, Position: last}, time.Now(), nil, body)
}

func (a *archive) ReadIndex(last uint64) ([]byte, error) {
	_, body, err := a.items.Get(a.seat.Life, store.Shelf{Kind: kindIndex, Position: last})
	return body, err
}

func (a *archive) KeepIndexes(first, last uint64) error {
	return a.items.Keep(a.seat.Life, first, last, kindIndex)
}
