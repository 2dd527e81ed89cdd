package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"time"
)

// querier is a pool or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// transaction is one that writes.
type transaction struct {
	*sql.Tx
	conn   *sql.Conn
	engine engine
}

// write runs a function in a transaction, and commits unless it fails.
func (s *Store) write(ctx context.Context, do func(*transaction) error) (err error) {
	defer func() {
		if s.engine.isFull(err) {
			err = fmt.Errorf("%w: %w", ErrFull, err)
		}
	}()
	conn, err := s.writers.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	// At a stricter level, a writer that has waited for a counter's row would fail instead of going on.
	tx, err := conn.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := do(&transaction{tx, conn, s.engine}); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		return err
	}
	s.engine.tidy(ctx, conn)
	return nil
}

// read runs a function whose queries all see one state.
func (s *Store) read(ctx context.Context, do func(querier) error) error {
	tx, err := s.readers.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	return do(tx)
}

// exec runs a statement and counts the rows that it changed.
func (tx *transaction) exec(ctx context.Context, statement string, args ...any) (int64, error) {
	result, err := tx.ExecContext(ctx, statement, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// list reads each row of a query into the fields of a new item.
func list[T any](ctx context.Context, q querier, fields func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var items []T
	for rows.Next() {
		var item T
		if err := rows.Scan(fields(&item)...); err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, rows.Err()
}

func orNotFound(err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return ErrNotFound
	}
	return err
}

// atMost turns a caller's limit, which is none unless it is positive, into SQL's.
func atMost(limit int) int {
	if limit <= 0 {
		return math.MaxInt
	}
	return limit
}

// blob gives bytes that are never nil, which would be NULL.
func blob[T string | []byte](value T) []byte {
	if len(value) == 0 {
		return []byte{}
	}
	return []byte(value)
}

// key shortens a name to fit an index: PostgreSQL refuses an entry of more than about 2,700 bytes.
func key(name string) []byte {
	const size = 256
	if len(name) < size {
		return blob(name)
	}
	sum := sha256.Sum256([]byte(name))
	return append([]byte(name[:size-len(sum)]), sum[:]...)
}

// millis scans a stored time.
type millis struct{ into *time.Time }

func (m millis) Scan(value any) error {
	ms, ok := value.(int64)
	if !ok {
		return fmt.Errorf("a stored time is a %T", value)
	}
	*m.into = time.UnixMilli(ms).UTC()
	return nil
}

// position scans a journal's position, which is stored signed.
type position struct{ into *uint64 }

func (p position) Scan(value any) error {
	entry, ok := value.(int64)
	if !ok {
		return fmt.Errorf("a stored position is a %T", value)
	}
	*p.into = uint64(entry)
	return nil
}
