package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// Network holds what came of one network's journal.
type Network struct {
	store *Store
	// number stands for the network in all tables, and is never given to another.
	number int64
	// tenure is set for the home of a network in a cluster.
	tenure *tenure
}

// Network returns one network's part of the store, which it makes if need be.
func (s *Store) Network(ctx context.Context, id string) (*Network, error) {
	n := &Network{store: s}
	find := func(q querier) error {
		return q.QueryRowContext(ctx, `SELECT network FROM networks WHERE key = $1`, key(id)).Scan(&n.number)
	}
	err := find(s.readers)
	if errors.Is(err, sql.ErrNoRows) {
		err = s.write(ctx, func(tx *transaction) error {
			if _, err := tx.exec(ctx, `INSERT INTO networks (key) VALUES ($1) ON CONFLICT DO NOTHING`, key(id)); err != nil {
				return err
			}
			return find(tx)
		})
	}
	if err != nil {
		return nil, err
	}
	return n, nil
}

// NetworkIDs lists those that the store has anything of.
func (s *Store) NetworkIDs(ctx context.Context) ([]string, error) {
	return list(ctx, s.readers, func(id *string) []any { return []any{id} }, `SELECT key FROM networks ORDER BY network`)
}

// Progress says how much of the journal's results is stored.
type Progress struct {
	// Entry is the last entry whose results are all stored, and Partial counts the stored derived events of the next.
	Entry   uint64
	Partial int64
	// Cursor is that of the last derived event. Cursors count from 1, without gaps.
	Cursor int64
}

func (p Progress) String() string {
	return fmt.Sprintf("entry %d+%d, cursor %d", p.Entry, p.Partial, p.Cursor)
}

// counters are a network's row.
type counters struct {
	Progress
	lastPruned, lastRefusal, lastMessage int64
}

const counterColumns = `entry, partial, last_derived, last_pruned, last_refusal, last_message`

func scanCounters(row *sql.Row) (c counters, err error) {
	err = row.Scan(position{&c.Entry}, &c.Partial, &c.Cursor, &c.lastPruned, &c.lastRefusal, &c.lastMessage)
	if errors.Is(err, sql.ErrNoRows) {
		err = fmt.Errorf("the network has been deleted: %w", ErrNotFound)
	}
	return c, err
}

func (n *Network) counters(ctx context.Context, q querier) (counters, error) {
	return scanCounters(q.QueryRowContext(ctx, `SELECT `+counterColumns+` FROM networks WHERE network = $1`, n.number))
}

// write runs a transaction that holds the network's row from the start, so that its writers take turns.
func (n *Network) write(ctx context.Context, do func(*transaction, counters) error) error {
	return n.store.write(ctx, func(tx *transaction) error {
		stored, err := scanCounters(tx.QueryRowContext(ctx,
			`UPDATE networks SET entry = entry WHERE network = $1 RETURNING `+counterColumns, n.number))
		if err == nil {
			err = n.tenure.check(ctx, tx)
		}
		if err != nil {
			return err
		}
		return do(tx, stored)
	})
}

// Progress returns that of the last Commit.
func (n *Network) Progress(ctx context.Context) (Progress, error) {
	stored, err := n.counters(ctx, n.store.readers)
	return stored.Progress, err
}
