package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"time"
)

// Archive holds the snapshots, parts and index of a cluster's network.
//
// An item's body lies in chunks, under the random number of one writing, and its row in the table archive
// is written last. No transaction spans two statements, so a server that freezes holds up no other.
type Archive struct {
	store *Store
	id    string
}

// Archive returns that of a network's id.
func (s *Store) Archive(id string) Archive { return Archive{s, id} }

// Shelf is where an item lies in an archive.
type Shelf struct {
	Kind     string
	Position uint64
	Part     int
}

// Item describes what lies on a shelf.
type Item struct {
	Shelf
	Size    int64
	Written time.Time
}

const chunkBytes = 4 << 20

// ErrIncomplete marks an item that lacks some of its chunks.
var ErrIncomplete = errors.New("a part of it is missing")

// Put replaces what lies on the item's shelf, whole or not at all.
func (a Archive) Put(ctx context.Context, shelf Shelf, written time.Time, head, body []byte) error {
	writing, number := rand.Int64(), 0
	for chunk := range slices.Chunk(body, chunkBytes) {
		if _, err := a.store.writers.ExecContext(ctx, `INSERT INTO chunks (id, writing, number, body) VALUES ($1, $2, $3, $4)`,
			a.id, writing, number, chunk); err != nil {
			return err
		}
		number++
	}
	_, err := a.store.writers.ExecContext(ctx, `
		INSERT INTO archive (id, kind, position, part, writing, size, written, head) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
		ON CONFLICT (id, kind, position, part) DO UPDATE SET writing = $5, size = $6, written = $7, head = $8`,
		a.id, shelf.Kind, int64(shelf.Position), shelf.Part, writing, len(body), written.UnixMilli(), blob(head))
	return err
}

// Head returns an item's head alone, or fs.ErrNotExist.
func (a Archive) Head(ctx context.Context, shelf Shelf) ([]byte, error) {
	head, _, _, err := a.find(ctx, shelf)
	return head, err
}

func (a Archive) find(ctx context.Context, shelf Shelf) (head []byte, writing, size int64, err error) {
	err = a.store.readers.QueryRowContext(ctx, `SELECT head, writing, size FROM archive WHERE id = $1 AND kind = $2 AND position = $3 AND part = $4`,
		a.id, shelf.Kind, int64(shelf.Position), shelf.Part).Scan(&head, &writing, &size)
	if errors.Is(err, sql.ErrNoRows) {
		err = fmt.Errorf("the %s at entry %d: %w", shelf.Kind, shelf.Position, fs.ErrNotExist)
	}
	return head, writing, size, err
}

// Get returns what Put saved, or fs.ErrNotExist.
func (a Archive) Get(ctx context.Context, shelf Shelf) (head, body []byte, err error) {
	head, writing, size, err := a.find(ctx, shelf)
	if err != nil {
		return nil, nil, err
	}
	rows, err := a.store.readers.QueryContext(ctx, `SELECT body FROM chunks WHERE id = $1 AND writing = $2 ORDER BY number`, a.id, writing)
	if err != nil {
		return nil, nil, err
	}
	defer rows.Close()
	body = make([]byte, 0, size)
	for rows.Next() {
		var chunk sql.RawBytes
		if err := rows.Scan(&chunk); err != nil {
			return nil, nil, err
		}
		body = append(body, chunk...)
	}
	if err = rows.Err(); err == nil && int64(len(body)) != size {
		err = fmt.Errorf("the %s at entry %d: %w", shelf.Kind, shelf.Position, ErrIncomplete)
	}
	return head, body, err
}

// Items lists those of some kinds, by position.
func (a Archive) Items(ctx context.Context, kinds ...string) ([]Item, error) {
	fields := func(i *Item) []any {
		return []any{&i.Kind, position{&i.Position}, &i.Part, &i.Size, millis{&i.Written}}
	}
	return list(ctx, a.store.readers, fields,
		`SELECT kind, position, part, size, written FROM archive WHERE id = $1 AND kind = ANY ($2) ORDER BY position`, a.id, kinds)
}

// Keep deletes the items of some kinds that lie outside a stretch of the journal, and the chunks of writings that were replaced or never finished.
func (a Archive) Keep(ctx context.Context, first, last uint64, kinds ...string) error {
	_, err := a.store.writers.ExecContext(ctx, `
		WITH gone AS (DELETE FROM archive WHERE id = $1 AND kind = ANY ($2) AND position NOT BETWEEN $3 AND $4 RETURNING writing)
		DELETE FROM chunks WHERE id = $1 AND (writing IN (SELECT writing FROM gone)
			OR made < now() - interval '1 hour' AND writing NOT IN (SELECT writing FROM archive WHERE id = $1))`,
		a.id, kinds, int64(first), int64(min(last, 1<<62)))
	return err
}
