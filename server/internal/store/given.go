package store

import "context"

// Given is a file that a server of a cluster was started with, on its way to the home of its network.
type Given struct {
	// Table is empty for the rules.
	Table string
	Body  []byte
	stamp int64
}

// Give replaces any files of the same names that still wait for a network, which need not exist yet.
func (s *Store) Give(ctx context.Context, network string, files []Given) error {
	return s.write(ctx, func(tx *transaction) (err error) {
		for _, file := range files {
			if _, err = tx.exec(ctx, `
				INSERT INTO given (network, item, body) VALUES ($1, $2, $3)
				ON CONFLICT (network, item) DO UPDATE SET body = $3, stamp = excluded.stamp`,
				blob(network), blob(file.Table), blob(file.Body)); err == nil && file.Table == "" {
				_, err = tx.exec(ctx, `UPDATE homes SET from_file = true WHERE name = $1 AND stage = 'live'`, blob(network))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// Given lists the files that wait for a network, the rules first.
func (s *Store) Given(ctx context.Context, network string) ([]Given, error) {
	return list(ctx, s.readers, func(g *Given) []any { return []any{&g.Table, &g.Body, &g.stamp} },
		`SELECT item, body, stamp FROM given WHERE network = $1 ORDER BY item`, blob(network))
}

// Taken deletes a file, unless it has been replaced since it was listed.
func (s *Store) Taken(ctx context.Context, file Given) error {
	_, err := s.writers.ExecContext(ctx, `DELETE FROM given WHERE stamp = $1`, file.stamp)
	return err
}
