package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// ErrDeposed refuses the writes of a server that is no longer its network's home.
var ErrDeposed = errors.New("another server has taken the network over")

// tenure is one server's time as a network's home.
type tenure struct {
	id     string
	number int64
}

// check passes a nil tenure. A writer calls it once it holds its row, which TakeHome waits for.
func (t *tenure) check(ctx context.Context, q querier) error {
	if t == nil {
		return nil
	}
	var current int64
	err := q.QueryRowContext(ctx, `SELECT tenure FROM homes WHERE id = $1`, t.id).Scan(&current)
	if errors.Is(err, sql.ErrNoRows) || err == nil && current != t.number {
		return ErrDeposed
	}
	return err
}

// CheckTenure returns ErrDeposed if the network's writes would.
func (n *Network) CheckTenure(ctx context.Context) error { return n.tenure.check(ctx, n.store.readers) }

// Tenure is the number that Home has while no other server has taken the network.
func (n *Network) Tenure() int64 { return n.tenure.number }

// TakeHome returns a live network's part of the store. From then on, earlier homes can write nothing to it.
func (s *Store) TakeHome(ctx context.Context, id, server string) (*Network, error) {
	t := &tenure{id: id}
	err := s.writers.QueryRowContext(ctx, `
		UPDATE homes SET tenure = tenure + 1, server = $2, open = false, trouble = CASE WHEN server = $2 THEN trouble ELSE '' END
		WHERE id = $1 AND stage = 'live' RETURNING tenure`,
		id, server).Scan(&t.number)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, ErrDeposed
	} else if err != nil {
		return nil, err
	}
	n, err := s.Network(ctx, id)
	if err != nil {
		return nil, err
	}
	n.tenure = t
	return n, s.write(ctx, func(tx *transaction) error { return n.outwait(ctx, tx) })
}

// outwait waits for the transactions that passed their check before the tenure changed.
func (n *Network) outwait(ctx context.Context, tx *transaction) error {
	var backend int
	if err := tx.QueryRowContext(ctx, `SELECT pg_backend_pid()`).Scan(&backend); err != nil {
		return err
	}
	waiting, done := context.WithCancel(ctx)
	defer done()
	go n.store.endBlockers(waiting, backend)
	_, err := tx.exec(ctx, `UPDATE desks SET entry = entry WHERE network = $1`, n.number)
	if err == nil {
		_, err = tx.exec(ctx, `UPDATE networks SET entry = entry WHERE network = $1`, n.number)
	}
	return err
}

// endBlockers ends the sessions of servers that hold a backend up. A frozen server would hold its rows for as long as it is frozen.
func (s *Store) endBlockers(ctx context.Context, backend int) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
		// A blocker may itself wait for the frozen server. If this fails, the wait only goes on.
		_, _ = s.readers.ExecContext(ctx, `
			WITH RECURSIVE blockers (pid) AS (
				SELECT unnest(pg_blocking_pids($1)) UNION SELECT unnest(pg_blocking_pids(pid)) FROM blockers)
			SELECT pg_terminate_backend(pid) FROM blockers JOIN pg_stat_activity USING (pid)
			WHERE usename = current_user AND application_name = current_setting('application_name')`, backend)
	}
}

// NoteHome tells the other servers that the network is open here, or what keeps it from that.
func (n *Network) NoteHome(ctx context.Context, open bool, trouble string) error {
	_, err := n.store.writers.ExecContext(ctx, `UPDATE homes SET open = $3, trouble = $4 WHERE id = $1 AND tenure = $2`,
		n.tenure.id, n.tenure.number, open, blob(trouble))
	return err
}
