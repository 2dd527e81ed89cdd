package store

import "context"

// Document returns a small named text of some sort, such as a definition that Proton's routes keep.
func (s *Store) Document(ctx context.Context, sort, name string) ([]byte, error) {
	var body []byte
	err := s.readers.QueryRowContext(ctx, `SELECT body FROM documents WHERE sort = $1 AND key = $2`,
		key(sort), key(name)).Scan(&body)
	return body, orNotFound(err)
}

// Documents lists the names of a sort, in order.
func (s *Store) Documents(ctx context.Context, sort string) ([]string, error) {
	return list(ctx, s.readers, func(name *string) []any { return []any{name} },
		`SELECT name FROM documents WHERE sort = $1 ORDER BY name`, key(sort))
}

const putDocument = `
	INSERT INTO documents (sort, key, name, body) VALUES ($1, $2, $3, $4)
	ON CONFLICT (sort, key) DO UPDATE SET body = excluded.body`

// KeepDocument is PutDocument for what the server notes for itself, which is no act.
func (s *Store) KeepDocument(ctx context.Context, sort, name string, body []byte) error {
	return s.write(ctx, func(tx *transaction) error {
		_, err := tx.exec(ctx, putDocument, key(sort), key(name), blob(name), blob(body))
		return err
	})
}

// PutDocument creates or replaces one, and stores the act with it.
func (s *Store) PutDocument(ctx context.Context, sort, name string, body []byte, act Act) error {
	return s.changeOne(ctx, act, nil, putDocument, key(sort), key(name), blob(name), blob(body))
}

// DeleteDocument deletes one, and stores the act with it.
func (s *Store) DeleteDocument(ctx context.Context, sort, name string, act Act) error {
	return s.changeOne(ctx, act, ErrNotFound, `DELETE FROM documents WHERE sort = $1 AND key = $2`, key(sort), key(name))
}
