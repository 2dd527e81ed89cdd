package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"math/bits"
	"time"
)

// Desk holds a network's cases. Its tables are:
//
//   - desks, with a row that each of a desk's writers holds, so that they take turns without holding up the network's;
//   - cases, and by their numbers case_detections, case_exhibits (the copies of evidence) and case_acts;
//   - case_verdicts, for those that have yet to reach the network; and case_totals.
//
// None has a case's key, but only its keyed hash, the subject, and a label. A list of
// patterns has a zero byte before and after each name.
type Desk struct{ network *Network }

// Desk returns the network's. Begin it before writing to it.
func (n *Network) Desk() *Desk { return &Desk{n} }

// DeskProgress says how far a desk has followed its network.
type DeskProgress struct {
	// Cursor is that of the last derived event that is in the cases, and Entry the last of the journal.
	Cursor int64
	Entry  uint64
	// HeldFrom is the first entry of the evidence that was in memory.
	HeldFrom uint64
	LastCase int64
	// Missed counts the derived events that were pruned unread, and Keyless the detections that had no key.
	Missed, Keyless int64
}

const deskColumns = `secret, cursor, entry, held_from, last_case, missed, keyless`

func scanDesk(row *sql.Row) (secret []byte, p DeskProgress, err error) {
	err = row.Scan(&secret, &p.Cursor, position{&p.Entry}, position{&p.HeldFrom}, &p.LastCase, &p.Missed, &p.Keyless)
	if errors.Is(err, sql.ErrNoRows) {
		err = fmt.Errorf("the network has no desk: %w", ErrNotFound)
	}
	return secret, p, err
}

// Begin makes the desk if need be, and returns its secret, which never changes, and its progress.
func (d *Desk) Begin(ctx context.Context) ([]byte, DeskProgress, error) {
	n := d.network
	find := func() ([]byte, DeskProgress, error) {
		return scanDesk(n.store.readers.QueryRowContext(ctx, `SELECT `+deskColumns+` FROM desks WHERE network = $1`, n.number))
	}
	secret, progress, err := find()
	if !errors.Is(err, ErrNotFound) {
		return secret, progress, err
	}
	secret = make([]byte, 16)
	_, _ = rand.Read(secret) // it never fails
	err = n.write(ctx, func(tx *transaction, _ counters) error {
		_, err := tx.exec(ctx, `INSERT INTO desks (network, secret) VALUES ($1, $2) ON CONFLICT DO NOTHING`, n.number, secret)
		return err
	})
	if err != nil {
		return nil, DeskProgress{}, err
	}
	return find()
}

// DeskReader sees one state of a desk.
type DeskReader struct {
	db      querier
	network int64
}

// Read runs a function whose queries all see one state.
func (d *Desk) Read(ctx context.Context, do func(DeskReader) error) error {
	return d.network.store.read(ctx, func(db querier) error { return do(DeskReader{db, d.network.number}) })
}

// DeskWriter is a transaction. A change to its DeskProgress is stored with the rest.
type DeskWriter struct {
	DeskReader
	DeskProgress
	// Audit is recorded last.
	Audit []Act
	tx    *transaction
}

// Write runs a function in a transaction, and commits unless it fails.
func (d *Desk) Write(ctx context.Context, do func(*DeskWriter) error) error {
	number := d.network.number
	return d.network.store.write(ctx, func(tx *transaction) error {
		_, stored, err := scanDesk(tx.QueryRowContext(ctx, `UPDATE desks SET entry = entry WHERE network = $1 RETURNING `+deskColumns, number))
		if err == nil {
			err = d.network.tenure.check(ctx, tx)
		}
		if err != nil {
			return err
		}
		w := &DeskWriter{DeskReader: DeskReader{tx, number}, DeskProgress: stored, tx: tx}
		if err = do(w); err == nil && w.DeskProgress != stored {
			_, err = tx.exec(ctx, `
				UPDATE desks SET cursor = $2, entry = $3, held_from = $4, last_case = $5, missed = $6, keyless = $7 WHERE network = $1`,
				number, w.Cursor, int64(w.Entry), int64(w.HeldFrom), w.LastCase, w.Missed, w.Keyless)
		}
		if err == nil {
			err = w.survey(ctx, stored.LastCase)
		}
		if err != nil {
			return err
		}
		return tx.record(ctx, w.Audit...)
	})
}

// survey has PostgreSQL look at the tables each time that the cases have doubled. Until it does so by
// itself, which may take a minute, it takes a network's cases for few, and reads them all to find one.
func (w *DeskWriter) survey(ctx context.Context, before int64) error {
	const few = 256
	if _, postgres := w.tx.engine.(postgresEngine); !postgres || w.LastCase < few || bits.Len64(uint64(w.LastCase)) == bits.Len64(uint64(before)) {
		return nil
	}
	_, err := w.tx.exec(ctx, `ANALYZE (SKIP_LOCKED) cases, case_detections, case_exhibits`)
	return err
}

// Prune deletes the cases that were closed before a time, and the totals that were received before it.
// Only its acts say when a case was closed by the wall clock.
func (d *Desk) Prune(ctx context.Context, before time.Time) error {
	err := d.deleteCases(ctx, ` AND state IN ('fraud', 'genuine') AND closed < $2
		AND NOT EXISTS (SELECT 1 FROM case_acts a WHERE a.network = $1 AND a.number = cases.number AND acted >= $2)
		AND number NOT IN (SELECT number FROM case_verdicts WHERE network = $1)`, before.UnixMilli())
	if err != nil {
		return err
	}
	return d.Write(ctx, func(w *DeskWriter) error {
		_, err := w.tx.exec(ctx, `DELETE FROM case_totals WHERE network = $1 AND received < $2`, w.network, before.UnixMilli())
		return err
	})
}

var caseTables = []string{"case_detections", "case_exhibits", "case_acts", "cases"}

// deleteCases works in short transactions.
func (d *Desk) deleteCases(ctx context.Context, condition string, args ...any) error {
	const casesPerDelete = 100
	for more := true; more; {
		err := d.Write(ctx, func(w *DeskWriter) error {
			numbers, err := list(ctx, w.db, itself[int64], fmt.Sprint(`SELECT number FROM cases WHERE network = $1`, condition, ` LIMIT `, casesPerDelete),
				append([]any{w.network}, args...)...)
			more = len(numbers) == casesPerDelete
			for i := 0; err == nil && len(numbers) > 0 && i < len(caseTables); i++ {
				c := w.where()
				_, err = w.tx.exec(ctx, `DELETE FROM `+caseTables[i]+` WHERE network = $1 AND number IN `+among(c, numbers), c.args...)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
