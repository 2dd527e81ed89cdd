package store

import (
	"context"
	"strconv"
	"time"
)

// Act is an item of the audit trail.
type Act struct {
	// Cursor is given by the store. A reader that follows it misses nothing.
	Cursor int64
	Time   time.Time
	// Network is a name, or empty for an act on the server.
	Actor, Action, Network, Detail string
}

// Record adds to the audit trail an act that is in no journal.
func (s *Store) Record(ctx context.Context, act Act) error {
	return s.write(ctx, func(tx *transaction) error { return tx.record(ctx, act) })
}

// record takes the trail's one counter. It comes last in a transaction, so that the wait is short and never circular.
func (tx *transaction) record(ctx context.Context, acts ...Act) error {
	if len(acts) == 0 {
		return nil
	}
	var last int64
	err := tx.QueryRowContext(ctx, `UPDATE store SET last_act = last_act + $1 RETURNING last_act`, len(acts)).Scan(&last)
	if err != nil {
		return err
	}
	first := last - int64(len(acts)) + 1
	return tx.add(ctx, batch{
		table:   "audit",
		columns: []string{"cursor", "acted", "actor", "action", "key", "network", "detail"},
		count:   len(acts),
		row: func(values []any, i int) []any {
			a := &acts[i]
			return append(values, first+int64(i), a.Time.UnixMilli(), blob(a.Actor), blob(a.Action),
				key(a.Network), blob(a.Network), blob(a.Detail))
		},
	})
}

// changeOne runs a statement and records the act with it, or returns otherwise if it changes no row.
func (s *Store) changeOne(ctx context.Context, act Act, otherwise error, statement string, args ...any) error {
	return s.write(ctx, func(tx *transaction) error {
		changed, err := tx.exec(ctx, statement, args...)
		if err != nil {
			return err
		}
		if changed == 0 {
			return otherwise
		}
		return tx.record(ctx, act)
	})
}

// Audit lists the acts after a cursor, oldest first; those on one network unless it is empty.
func (s *Store) Audit(ctx context.Context, network string, after int64, limit int) ([]Act, error) {
	filter, args := "", []any{after, atMost(limit)}
	if network != "" {
		filter, args = " AND key = $3", append(args, key(network))
	}
	return list(ctx, s.readers, actFields, `
		SELECT cursor, acted, actor, action, network, detail FROM audit
		WHERE cursor > $1`+filter+` ORDER BY cursor LIMIT $2`, args...)
}

// LatestActs lists a network's last acts of some sorts after a cursor, the newest first. It also returns the cursor to go on from.
func (s *Store) LatestActs(ctx context.Context, network string, after int64, limit int, actions ...string) (acts []Act, next int64, err error) {
	if err := s.readers.QueryRowContext(ctx, `SELECT last_act FROM store`).Scan(&next); err != nil {
		return nil, after, err
	}
	args := []any{after, next, atMost(limit), key(network)}
	among := parameters(func(n int) string { return "$" + strconv.Itoa(n) }, len(args)+1, len(actions))
	for _, action := range actions {
		args = append(args, blob(action))
	}
	acts, err = list(ctx, s.readers, actFields, `
		SELECT cursor, acted, actor, action, network, detail FROM audit
		WHERE cursor > $1 AND cursor <= $2 AND key = $4 AND action IN `+among+` ORDER BY cursor DESC LIMIT $3`, args...)
	return acts, next, err
}

func actFields(a *Act) []any {
	return []any{&a.Cursor, millis{&a.Time}, &a.Actor, &a.Action, &a.Network, &a.Detail}
}
