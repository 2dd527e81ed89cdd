package store

import (
	"context"
	"time"
)

// Token is a named right of access. The store never sees the secret.
type Token struct {
	Name, Role string
	Hash       []byte
	Created    time.Time
}

// AddToken stores a token and the act, together.
func (s *Store) AddToken(ctx context.Context, token Token, act Act) error {
	return s.changeOne(ctx, act, ErrExists,
		`INSERT INTO tokens (key, name, role, hash, created) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
		key(token.Name), blob(token.Name), blob(token.Role), blob(token.Hash), token.Created.UnixMilli())
}

// RevokeToken deletes a token and stores the act, together.
func (s *Store) RevokeToken(ctx context.Context, name string, act Act) error {
	return s.changeOne(ctx, act, ErrNotFound, `DELETE FROM tokens WHERE key = $1`, key(name))
}

// Tokens lists them by name.
func (s *Store) Tokens(ctx context.Context) ([]Token, error) {
	fields := func(t *Token) []any { return []any{&t.Name, &t.Role, &t.Hash, millis{&t.Created}} }
	return list(ctx, s.readers, fields, `SELECT name, role, hash, created FROM tokens ORDER BY name`)
}
