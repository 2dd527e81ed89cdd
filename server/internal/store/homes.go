package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// Home is the row of a cluster's network. It is a draft while its topics are made, then live, and retired while they are deleted.
type Home struct {
	ID, Name   string
	Partitions int
	FromFile   bool
	// Tenure counts the times that a server has taken the network. Server was the last, and has it Open, or else may be in Trouble.
	Tenure          int64
	Server, Trouble string
	Open            bool
	// Given is set while files wait for the network.
	Given bool
}

// clusterOf reads the store's owner, which for a cluster is "cluster NAME ID", and then the id of the folder that it began from, if any.
func clusterOf(owner string) (name string, ids []string, found bool) {
	words := strings.Fields(owner)
	if len(words) < 3 || words[0] != "cluster" {
		return "", nil, false
	}
	return words[1], words[2:], true
}

// Identity tells a cluster from others of its name. Folder is the id of the data folder that it began from, or "".
type Identity struct{ ID, Folder string }

// NewClusterID returns a random one or, for a cluster that begins from a data folder, the same each time.
func NewClusterID(folderID string) string {
	const length = 10
	if folderID == "" {
		return strings.ToLower(rand.Text()[:length])
	}
	return folderID[:length]
}

// ClaimForCluster ties the store to a cluster, if it is free or belongs to the given folder. It fails if it is another's.
func (s *Store) ClaimForCluster(ctx context.Context, name, folderID string) (Identity, error) {
	claim := strings.Join([]string{"cluster", name, NewClusterID(folderID), folderID}, " ")
	if _, err := s.writers.ExecContext(ctx, `UPDATE store SET folder = $1 WHERE folder IS NULL OR folder = $2`, blob(claim), blob(folderID)); err != nil {
		return Identity{}, err
	}
	owner, err := s.Owner(ctx)
	other, ids, found := clusterOf(owner)
	switch {
	case err != nil:
		return Identity{}, err
	case !found:
		return Identity{}, fmt.Errorf("the store belongs to the server whose data folder has the id %s; "+
			"to make a cluster of that server, stop it and give its folder in --cluster-from, or else use an empty database", owner)
	case other != name:
		return Identity{}, fmt.Errorf("the store belongs to the cluster %s; give that name, or use an empty database", other)
	}
	return Identity{ids[0], strings.Join(ids[1:], "")}, nil
}

// Homes lists the live networks, by name.
func (s *Store) Homes(ctx context.Context) ([]Home, error) {
	return s.homes(ctx, `stage = 'live'`)
}

// Leftovers lists the networks that have been retired, or drafts, for so long that nobody is working on them.
func (s *Store) Leftovers(ctx context.Context, age time.Duration) ([]Home, error) {
	return s.homes(ctx, `stage <> 'live' AND staged < now() - make_interval(secs => $1)`, age.Seconds())
}

func (s *Store) homes(ctx context.Context, condition string, args ...any) ([]Home, error) {
	fields := func(h *Home) []any {
		return []any{&h.ID, &h.Name, &h.Partitions, &h.FromFile, &h.Tenure, &h.Server, &h.Trouble, &h.Open, &h.Given}
	}
	return list(ctx, s.readers, fields, `
		SELECT id, name, partitions, from_file, tenure, server, trouble, open, EXISTS (SELECT FROM given WHERE network = name)
		FROM homes WHERE `+condition+` ORDER BY name`, args...)
}

// Draft notes a network before anything of it is made. It can be repeated.
func (s *Store) Draft(ctx context.Context, h Home) error {
	_, err := s.writers.ExecContext(ctx, `
		INSERT INTO homes (id, name, partitions, from_file) VALUES ($1, $2, $3, $4)
		ON CONFLICT (id) DO UPDATE SET stage = 'draft', staged = now(), partitions = $3, from_file = $4`,
		h.ID, blob(h.Name), h.Partitions, h.FromFile)
	return err
}

// Publish makes a draft live, or fails with ErrExists if another network has its name.
func (s *Store) Publish(ctx context.Context, id string) error {
	const uniqueViolation = "23505"
	err := s.writers.QueryRowContext(ctx, `UPDATE homes SET stage = 'live' WHERE id = $1 AND stage = 'draft' RETURNING id`, id).Scan(&id)
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == uniqueViolation {
		return ErrExists
	}
	return orNotFound(err)
}

// Retire frees a network's name, and deposes its home.
func (s *Store) Retire(ctx context.Context, id string) error {
	_, err := s.writers.ExecContext(ctx, `
		WITH dropped AS (DELETE FROM given WHERE network = (SELECT name FROM homes WHERE id = $1 AND stage = 'live'))
		UPDATE homes SET stage = 'retired', staged = now(), tenure = tenure + 1 WHERE id = $1`, id)
	return err
}

// Erase removes all that the store has of a retired network, but its audit trail. It can be repeated.
func (s *Store) Erase(ctx context.Context, id string) error {
	n, err := s.Network(ctx, id)
	if err == nil {
		err = n.Delete(ctx)
	}
	for _, table := range []string{"archive", "chunks", "homes"} {
		if err == nil {
			_, err = s.writers.ExecContext(ctx, `DELETE FROM `+table+` WHERE id = $1`, id)
		}
	}
	return err
}

// LastVersion returns the last that is stored of a network, with the cursor of its last derived event. Its Source is nil if it has the known number.
func (s *Store) LastVersion(ctx context.Context, id string, known int) (v Version, cursor int64, err error) {
	err = s.readers.QueryRowContext(ctx, `
		SELECT number, CASE WHEN number <> $2 THEN source END, last_derived FROM versions JOIN networks USING (network)
		WHERE key = $1 ORDER BY number DESC LIMIT 1`, key(id), known).Scan(&v.Number, &v.Source, &cursor)
	return v, cursor, orNotFound(err)
}
