// Package store keeps what a server has derived and what its users have done, in SQLite or PostgreSQL.
package store

import (
	"context"
	"errors"
	"time"
)

// ErrNotFound is the error for a version, a receipt or a token that the store lacks.
var ErrNotFound = errors.New("not found")

// ErrExists is the error for a token's name that is taken.
var ErrExists = errors.New("already exists")

// Store is safe for concurrent use, also by several processes.
type Store struct{}

// OpenSQLite opens or creates a store in a file, and migrates it.
func OpenSQLite(ctx context.Context, path string) (*Store, error) { panic("todo") }

// OpenPostgres connects and migrates. Its errors never hold the URL's password.
func OpenPostgres(ctx context.Context, url string) (*Store, error) { panic("todo") }

// Claim ties the store to a data folder, and fails if it is tied to another.
func (s *Store) Claim(ctx context.Context, folderID string) error { panic("todo") }

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error { panic("todo") }

// CopySQLite writes a consistent copy of a SQLite store to a new file, while others use it.
func (s *Store) CopySQLite(ctx context.Context, path string) error { panic("todo") }

// Close closes the connections.
func (s *Store) Close() error { panic("todo") }

// Network returns one network's part of the store, which it makes if need be.
func (s *Store) Network(ctx context.Context, id string) (*Network, error) { panic("todo") }

// Network holds what came of one network's journal.
type Network struct{}

// Progress says how much of the journal's results is stored.
type Progress struct {
	// Entry is the last entry whose results are all stored, and Partial counts the stored derived events of the next.
	Entry   uint64
	Partial int64
	// Cursor is that of the last derived event. Cursors count from 1, without gaps.
	Cursor int64
}

// Progress returns that of the last Commit.
func (n *Network) Progress(ctx context.Context) (Progress, error) { panic("todo") }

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
// and fails if the progress is neither.
func (n *Network) Commit(ctx context.Context, from, to Progress, results *Results) error {
	panic("todo")
}

// Delete removes all of the network but its audit trail. It can be repeated.
func (n *Network) Delete(ctx context.Context) error { panic("todo") }

// Prune deletes the derived events, refusals and receipts that were received before a
// time, oldest first and in short transactions. Versions, messages and the audit trail stay.
func (n *Network) Prune(ctx context.Context, before time.Time) error { panic("todo") }

// Derived is a derived event.
type Derived struct {
	Cursor int64
	Type   string
	// Occurred is its OccurrenceTime, and Received the wall time of the journal's entry, in epoch milliseconds.
	Occurred, Received int64
	JSON               []byte
}

// Query picks derived events with After < Cursor <= Through.
type Query struct {
	After, Through int64
	// Types is empty for all.
	Types []string
	// From and To, if set, bound Occurred: From <= Occurred < To.
	From, To *int64
	Limit    int
}

// Page is an answer to a Query, oldest first. It may stop short of the limit to stay under 16 MiB.
type Page struct {
	Events []Derived
	// Next is the After that goes on: Through, if nothing that matches is left.
	Next int64
	// Missed counts the events after Query.After that Prune has deleted.
	Missed int64
}

// Derived answers a query.
func (n *Network) Derived(ctx context.Context, q Query) (Page, error) { panic("todo") }

// Refusal is an input that gave no event, or an event that was set aside or late.
type Refusal struct {
	// Cursor is given by Commit, and rises.
	Cursor   int64
	Received time.Time
	// Source is a token's or a producer's name.
	Source string
	// Entry is the journal's position of the batch, and Line the record's within it.
	Entry uint64
	Line  int
	// Kind is "refused", "set aside" or "late".
	Kind, Reason string
	// Record is what was sent, which may be any bytes, cut at 64 KiB.
	Record []byte
}

// Refusals lists those after a cursor, oldest first.
func (n *Network) Refusals(ctx context.Context, after int64, limit int) ([]Refusal, error) {
	panic("todo")
}

// Receipt is the answer to a batch that had an Idempotency-Key.
type Receipt struct {
	Key      string
	Received time.Time
	Answer   []byte
}

// Receipt finds one by its key. Commit replaces one whose key is taken.
func (n *Network) Receipt(ctx context.Context, key string) (Receipt, error) { panic("todo") }

// Version is one save of a network's rules.
type Version struct {
	Number          int
	Saved           time.Time
	Author, Comment string
	Source          []byte
}

// Versions lists them, newest first and without their sources.
func (n *Network) Versions(ctx context.Context) ([]Version, error) { panic("todo") }

// Version returns one, with its source.
func (n *Network) Version(ctx context.Context, number int) (Version, error) { panic("todo") }

// Message waits for one of the network's consumers to take it.
type Message struct {
	// Cursor is given by Commit, rises, and is never used again.
	Cursor   int64
	Consumer string
	Payload  []byte
}

// Messages lists the oldest that wait for a consumer.
func (n *Network) Messages(ctx context.Context, consumer string, limit int) ([]Message, error) {
	panic("todo")
}

// Delivered deletes a consumer's messages up to a cursor.
func (n *Network) Delivered(ctx context.Context, consumer string, through int64) error { panic("todo") }

// Backlog counts the waiting messages of each consumer that has any.
func (n *Network) Backlog(ctx context.Context) (map[string]int64, error) { panic("todo") }

// Act is an item of the audit trail.
type Act struct {
	// Cursor is given by the store. A reader that follows it misses nothing.
	Cursor int64
	Time   time.Time
	// Network is a name, or empty for an act on the server.
	Actor, Action, Network, Detail string
}

// Record adds to the audit trail an act that is in no journal.
func (s *Store) Record(ctx context.Context, act Act) error { panic("todo") }

// Audit lists the acts after a cursor, oldest first; those on one network unless it is empty.
func (s *Store) Audit(ctx context.Context, network string, after int64, limit int) ([]Act, error) {
	panic("todo")
}

// Token is a named right of access. The store never sees the secret.
type Token struct {
	Name, Role string
	Hash       []byte
	Created    time.Time
}

// AddToken stores a token and the act, together.
func (s *Store) AddToken(ctx context.Context, token Token, act Act) error { panic("todo") }

// RevokeToken deletes a token and stores the act, together.
func (s *Store) RevokeToken(ctx context.Context, name string, act Act) error { panic("todo") }

// Tokens lists them by name.
func (s *Store) Tokens(ctx context.Context) ([]Token, error) { panic("todo") }

// Document returns a small named text of some sort, such as a definition that Proton's routes keep.
func (s *Store) Document(ctx context.Context, sort, name string) ([]byte, error) { panic("todo") }

// Documents lists the names of a sort, in order.
func (s *Store) Documents(ctx context.Context, sort string) ([]string, error) { panic("todo") }

// PutDocument creates or replaces one, and stores the act with it.
func (s *Store) PutDocument(ctx context.Context, sort, name string, body []byte, act Act) error {
	panic("todo")
}

// DeleteDocument deletes one, and stores the act with it.
func (s *Store) DeleteDocument(ctx context.Context, sort, name string, act Act) error { panic("todo") }
