package store

import (
	"context"
	"embed"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
)

//go:embed migrations
var migrations embed.FS

// migrate brings the schema up to date from a folder of migrations. It writes nothing to one that is.
func (s *Store) migrate(ctx context.Context, dialect goose.Dialect, folder string) error {
	files, err := fs.Sub(migrations, "migrations/"+folder)
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, s.writers, files, goose.WithTableName("portent_migrations"),
		goose.WithDisableGlobalRegistry(true), goose.WithLogger(goose.NopLogger()))
	if err != nil {
		return err
	}
	// Each migration is a transaction. So when two processes race, one fails, and finds that the schema has moved on.
	var failure error
	for tried := int64(-1); ; {
		current, newest, err := provider.GetVersions(ctx)
		switch {
		case err != nil:
			return err
		case current > newest:
			return fmt.Errorf("its schema has version %d, but this Portent knows only up to %d; use a newer Portent",
				current, newest)
		case current == newest:
			return nil
		case current == tried:
			return fmt.Errorf("migrate its schema from version %d: %w", current, failure)
		}
		tried = current
		_, failure = provider.Up(ctx)
	}
}
