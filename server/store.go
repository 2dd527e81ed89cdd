package server

import (
	"context"

	"github.com/portent-cep/portent/server/internal/folder"
	"github.com/portent-cep/portent/server/internal/store"
)

// openStore needs no folder if there is a PostgreSQL URL.
func openStore(ctx context.Context, data *folder.Folder, postgres string) (*store.Store, error) {
	if postgres != "" {
		return store.OpenPostgres(ctx, postgres)
	}
	return store.OpenSQLite(ctx, data.StorePath())
}
