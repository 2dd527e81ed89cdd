package store

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"
)

// rowsPerDelete bounds how long pruning keeps a commit waiting.
const rowsPerDelete = 2000

// Prune deletes the derived events, refusals and receipts that were received before a
// time, oldest first and in short transactions. Versions, messages and the audit trail stay.
// If the wall clock has stepped back, events and refusals wait for those before them, so that no gap opens.
func (n *Network) Prune(ctx context.Context, before time.Time) error {
	return n.prune(ctx, before.UnixMilli())
}

func (n *Network) prune(ctx context.Context, before int64) error {
	if err := n.pruneLog(ctx, "derived", before, n.notePruned); err != nil {
		return err
	}
	if err := n.pruneLog(ctx, "refusals", before, nil); err != nil {
		return err
	}
	return n.drain(ctx, func(tx *transaction) (int64, error) {
		return tx.exec(ctx, `
			DELETE FROM receipts WHERE network = $1 AND key IN (
				SELECT key FROM receipts WHERE network = $1 AND received < $2 ORDER BY received LIMIT $3)`,
			n.number, before, rowsPerDelete)
	})
}

// pruneLog deletes the start of a table whose cursors have no gaps, and calls also in each transaction.
func (n *Network) pruneLog(ctx context.Context, table string, before int64,
	also func(context.Context, *transaction, stretch) error,
) error {
	// The start is sought only once: PostgreSQL would walk over the deleted rows each time.
	var old stretch
	err := n.store.readers.QueryRowContext(ctx, `SELECT coalesce(min(cursor), 1) FROM `+table+` WHERE network = $1`,
		n.number).Scan(&old.first)
	if err != nil {
		return err
	}
	for ; ; old.first = old.last + 1 {
		if old.last, err = n.lastOld(ctx, table, old.first, before); err != nil || old.last < old.first {
			return err
		}
		err = n.write(ctx, func(tx *transaction, _ counters) error {
			_, err := tx.exec(ctx, `DELETE FROM `+table+` WHERE network = $1 AND cursor BETWEEN $2 AND $3`,
				n.number, old.first, old.last)
			if err != nil || also == nil {
				return err
			}
			return also(ctx, tx, old)
		})
		if err != nil {
			return err
		}
	}
}

// lastOld returns how far from a cursor one transaction may prune. It reads outside the writer, which others get meanwhile.
func (n *Network) lastOld(ctx context.Context, table string, first, before int64) (last int64, err error) {
	err = n.store.readers.QueryRowContext(ctx, `
		SELECT coalesce(min(CASE WHEN received >= $2 THEN cursor END) - 1, max(cursor), 0)
		FROM `+table+` WHERE network = $1 AND cursor BETWEEN $3 AND $4`,
		n.number, before, first, first+rowsPerDelete-1).Scan(&last)
	return last, err
}

func (n *Network) notePruned(ctx context.Context, tx *transaction, pruned stretch) error {
	_, err := tx.exec(ctx, `UPDATE networks SET last_pruned = $2 WHERE network = $1 AND last_pruned < $2`,
		n.number, pruned.last)
	if err != nil {
		return err
	}
	return n.pruneSpans(ctx, tx, pruned)
}

// drain repeats a transaction that deletes at most rowsPerDelete rows, until it finds fewer.
func (n *Network) drain(ctx context.Context, deleteSome func(*transaction) (int64, error)) error {
	for deleted := int64(rowsPerDelete); deleted == rowsPerDelete; {
		err := n.write(ctx, func(tx *transaction, _ counters) (err error) {
			deleted, err = deleteSome(tx)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Delete removes all of the network but its audit trail. It can be repeated.
func (n *Network) Delete(ctx context.Context) error {
	if err := n.delete(ctx); !errors.Is(err, ErrNotFound) {
		return err
	}
	return nil
}

// delete removes the bulk in short transactions, and the rest in one.
func (n *Network) delete(ctx context.Context) error {
	if err := n.prune(ctx, math.MaxInt64); err != nil {
		return err
	}
	backlog, err := n.Backlog(ctx)
	if err != nil {
		return err
	}
	for consumer := range backlog {
		if err := n.Delivered(ctx, consumer, math.MaxInt64); err != nil {
			return err
		}
	}
	if err := n.Desk().deleteCases(ctx, ""); err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	if err := n.emptyGraphs(ctx); err != nil {
		return err
	}
	return n.write(ctx, func(tx *transaction, _ counters) error {
		for _, table := range networkTables {
			if _, err := tx.exec(ctx, `DELETE FROM `+table+` WHERE network = $1`, n.number); err != nil {
				return err
			}
		}
		return nil
	})
}

// networkTables has desks first, whose row a desk's writer holds.
var networkTables = slices.Concat([]string{"desks", "case_totals", "case_verdicts"}, caseTables, graphTables,
	[]string{"derived", "spans", "refusals", "receipts", "versions", "messages", "consumers", "networks"})
