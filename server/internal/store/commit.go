package store

import (
	"context"
	"fmt"
)

// Results are what a stretch of the journal gave.
type Results struct {
	Derived  []Derived
	Refusals []Refusal
	Receipts []Receipt
	Versions []Version
	Audit    []Act
	Messages []Message
}

// Commit stores results and moves the progress, in one durable transaction. It does
// nothing if the progress is already to, so that it can be repeated after any error,
// and fails if the progress is neither. The derived events must have the cursors
// after from's, up to to's. Commit neither changes nor keeps the results, which may be nil.
func (n *Network) Commit(ctx context.Context, from, to Progress, results *Results) error {
	if results == nil {
		results = &Results{}
	}
	if err := checkCursors(from, to, results.Derived); err != nil {
		return err
	}
	return n.write(ctx, func(tx *transaction, stored counters) error {
		switch stored.Progress {
		case to:
			return nil
		case from:
			return n.commit(ctx, tx, stored, to, results)
		}
		return fmt.Errorf("the store is at %v, but these results go from %v to %v; "+
			"another server has written to it, or it was restored", stored.Progress, from, to)
	})
}

// BeginAt moves a network that has stored nothing to a later start, with the version that was
// current there. The derived events before it count as pruned.
func (n *Network) BeginAt(ctx context.Context, start Progress, current Version) error {
	return n.write(ctx, func(tx *transaction, stored counters) error {
		if stored.Progress != (Progress{}) {
			return fmt.Errorf("the store is already at %v", stored.Progress)
		}
		if err := n.commit(ctx, tx, stored, start, &Results{Versions: []Version{current}}); err != nil {
			return err
		}
		return n.notePruned(ctx, tx, stretch{last: start.Cursor})
	})
}

func checkCursors(from, to Progress, events []Derived) error {
	if int64(len(events)) != to.Cursor-from.Cursor {
		return fmt.Errorf("%d derived events cannot move the cursor from %d to %d", len(events), from.Cursor, to.Cursor)
	}
	for i := range events {
		if due := from.Cursor + 1 + int64(i); events[i].Cursor != due {
			return fmt.Errorf("a derived event has the cursor %d where %d is due", events[i].Cursor, due)
		}
	}
	return nil
}

func (n *Network) commit(ctx context.Context, tx *transaction, stored counters, to Progress, results *Results) error {
	for _, rows := range []batch{
		n.derivedRows(results.Derived),
		n.spanRows(results.Derived),
		n.refusalRows(results.Refusals, stored.lastRefusal),
		n.receiptRows(results.Receipts),
		n.versionRows(results.Versions),
		n.messageRows(results.Messages, stored.lastMessage),
		n.consumerRows(results.Messages),
	} {
		if err := tx.add(ctx, rows); err != nil {
			return err
		}
	}
	_, err := tx.exec(ctx, `
		UPDATE networks SET entry = $2, partial = $3, last_derived = $4,
			last_refusal = last_refusal + $5, last_message = last_message + $6
		WHERE network = $1`,
		n.number, int64(to.Entry), to.Partial, to.Cursor, len(results.Refusals), len(results.Messages))
	if err != nil {
		return err
	}
	return tx.record(ctx, results.Audit...)
}
