// Package store keeps what a server has derived and what its users have done, in SQLite or PostgreSQL.
//
// Both databases run the same queries; an [engine] holds the little that differs. The stored format is the
// schema in migrations/, and its number that of the last migration in the table portent_migrations.
//
//   - Times are epoch milliseconds.
//   - Text is stored as bytes, because it comes from users and PostgreSQL's text refuses some of it.
//   - A column named key is a name as an index holds it: the name itself if it has under 256 bytes, else its
//     first 224 bytes and its SHA-256.
//   - Cursors are counted in a row of networks, or of store for the audit trail. A writer holds that row until it
//     commits, so cursors become visible in order, which a database's own sequences do not promise.
//   - The table derived has no index but its key. The table spans sums it up instead, for each type of event and
//     each block of 2^8 cursors (level 0) and of 2^16 (level 1). A cursor's block is the cursor shifted right.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// ErrNotFound is the error for a version, a receipt, a token, a document or a network that the store lacks.
var ErrNotFound = errors.New("not found")

// ErrExists is the error for a token's name that is taken.
var ErrExists = errors.New("already exists")

// ErrFull marks a write that found no room. It stored nothing, and can be repeated.
var ErrFull = errors.New("the store's disk is full")

// Store is safe for concurrent use, also by several processes.
type Store struct {
	// The pools are apart so that no number of readers can hold up a commit.
	readers, writers *sql.DB
	engine           engine
}

// engine is what differs between the databases.
type engine interface {
	// insert is the verb that adds rows.
	insert() string
	// parameter spells the nth parameter, from 1, of a statement that uses each once and in order.
	parameter(n int) string
	// load adds rows that replace none, in the fastest way.
	load(ctx context.Context, tx *transaction, rows batch) error
	// tidy follows each committed write, on its connection.
	tidy(ctx context.Context, conn *sql.Conn)
	// isFull reports whether an error means that there was no room.
	isFull(err error) bool
}

// Claim ties the store to a data folder, and fails if it is tied to another.
func (s *Store) Claim(ctx context.Context, folderID string) error {
	var owner sql.NullString
	readOwner := func(q querier) error {
		return q.QueryRowContext(ctx, `SELECT folder FROM store`).Scan(&owner)
	}
	err := readOwner(s.readers)
	if err == nil && !owner.Valid {
		err = s.write(ctx, func(tx *transaction) error {
			if _, err := tx.exec(ctx, `UPDATE store SET folder = $1 WHERE folder IS NULL`, blob(folderID)); err != nil {
				return err
			}
			return readOwner(tx)
		})
	}
	if name, _, found := clusterOf(owner.String); err == nil && found && owner.String != folderID {
		return fmt.Errorf("the store belongs to the cluster %s; give --cluster %[1]s, or use an empty database", name)
	}
	if err == nil && owner.String != folderID {
		return fmt.Errorf("the store belongs to the data folder with the id %s, but this one has the id %s; "+
			"use that folder, or an empty database", owner.String, folderID)
	}
	return err
}

// Owner returns the id of the data folder that has claimed the store, or "".
func (s *Store) Owner(ctx context.Context) (string, error) {
	var owner sql.NullString
	err := s.readers.QueryRowContext(ctx, `SELECT folder FROM store`).Scan(&owner)
	return owner.String, err
}

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error {
	var rows int
	return s.readers.QueryRowContext(ctx, `SELECT count(*) FROM store`).Scan(&rows)
}

// Close closes the connections.
func (s *Store) Close() error {
	// A writer goes last, since SQLite's last connection folds the log into the file.
	return errors.Join(s.readers.Close(), s.writers.Close())
}
