package store

import (
	"context"
	"maps"
	"slices"
)

// Message waits for one of the network's consumers to take it.
type Message struct {
	// Cursor is given by Commit, rises, and is never used again.
	Cursor   int64
	Consumer string
	Payload  []byte
}

func (n *Network) messageRows(messages []Message, lastCursor int64) batch {
	return batch{
		table:   "messages",
		columns: []string{"network", "key", "cursor", "payload"},
		count:   len(messages),
		row: func(values []any, i int) []any {
			return append(values, n.number, key(messages[i].Consumer), lastCursor+1+int64(i), blob(messages[i].Payload))
		},
	}
}

// consumerRows keeps count of what waits, so that asking costs nothing when the backlog is long.
func (n *Network) consumerRows(messages []Message) batch {
	added := map[string]int64{}
	for i := range messages {
		added[messages[i].Consumer]++
	}
	names := slices.Sorted(maps.Keys(added))
	return batch{
		table:      "consumers",
		columns:    []string{"network", "key", "name", "waiting"},
		onConflict: `ON CONFLICT (network, key) DO UPDATE SET waiting = consumers.waiting + excluded.waiting`,
		count:      len(names),
		row: func(values []any, i int) []any {
			return append(values, n.number, key(names[i]), blob(names[i]), added[names[i]])
		},
	}
}

// Messages lists the oldest that wait for a consumer.
func (n *Network) Messages(ctx context.Context, consumer string, limit int) ([]Message, error) {
	fields := func(m *Message) []any {
		m.Consumer = consumer
		return []any{&m.Cursor, &m.Payload}
	}
	return list(ctx, n.store.readers, fields,
		`SELECT cursor, payload FROM messages WHERE network = $1 AND key = $2 ORDER BY cursor LIMIT $3`,
		n.number, key(consumer), atMost(limit))
}

// Delivered deletes a consumer's messages up to a cursor.
func (n *Network) Delivered(ctx context.Context, consumer string, through int64) error {
	return n.drain(ctx, func(tx *transaction) (int64, error) {
		deleted, err := tx.exec(ctx, `
			DELETE FROM messages WHERE network = $1 AND key = $2 AND cursor <= (SELECT max(cursor) FROM (
				SELECT cursor FROM messages WHERE network = $1 AND key = $2 AND cursor <= $3 ORDER BY cursor LIMIT $4
			) AS oldest)`, n.number, key(consumer), through, rowsPerDelete)
		if err != nil {
			return 0, err
		}
		_, err = tx.exec(ctx, `UPDATE consumers SET waiting = waiting - $3 WHERE network = $1 AND key = $2`,
			n.number, key(consumer), deleted)
		return deleted, err
	})
}

// Backlog counts the waiting messages of each consumer that has any.
func (n *Network) Backlog(ctx context.Context) (map[string]int64, error) {
	type consumer struct {
		name    string
		waiting int64
	}
	consumers, err := list(ctx, n.store.readers, func(c *consumer) []any { return []any{&c.name, &c.waiting} },
		`SELECT name, waiting FROM consumers WHERE network = $1 AND waiting > 0`, n.number)
	if err != nil {
		return nil, err
	}
	backlog := make(map[string]int64, len(consumers))
	for _, c := range consumers {
		backlog[c.name] = c.waiting
	}
	return backlog, nil
}
