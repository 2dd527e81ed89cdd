package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// CopySQLite writes a consistent copy of a SQLite store to a new file, while others use it.
// The file is synced; its folder is the caller's to sync.
func (s *Store) CopySQLite(ctx context.Context, path string) error {
	engine, ok := s.engine.(*sqliteEngine)
	if !ok {
		return errors.New("the store is in PostgreSQL; copy it with pg_dump")
	}
	// An absolute path is never taken for a URI.
	target, err := filepath.Abs(path)
	if err == nil {
		err = createPrivate(target)
	}
	if err == nil {
		if err = engine.copyInto(ctx, target); err != nil {
			_ = os.Remove(target)
		}
	}
	if err != nil {
		return fmt.Errorf("copy the store: %w", err)
	}
	return nil
}

// copyInto has a connection of its own, since the readers may write no file and the writer must stay free.
func (e *sqliteEngine) copyInto(ctx context.Context, path string) error {
	db, err := sqlitePool(e.path, 1)
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := db.ExecContext(ctx, `VACUUM INTO $1`, path); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
