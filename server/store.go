package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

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

func storeKind(postgres string) folder.StoreKind {
	if postgres != "" {
		return folder.Postgres
	}
	return folder.SQLite
}

// openOwnStore refuses a new store to a folder that has had one, since without its tokens a server may let anyone in.
func openOwnStore(ctx context.Context, data *folder.Folder, postgres string, rebuild bool) (*store.Store, error) {
	networks, _, err := data.Networks()
	if err != nil {
		return nil, err
	}
	kind := data.StoreKind()
	if rebuild || kind == "" && len(networks) == 0 {
		return openStore(ctx, data, postgres)
	}
	refuse := func(cause string) error {
		return fmt.Errorf("the data folder %s %s. To make a new store from the journals, without the tokens, "+
			"run \"portent serve\" once with --rebuild-store", filepath.Dir(data.StorePath()), cause)
	}
	_, err = os.Stat(data.StorePath())
	switch {
	case kind == folder.Postgres && postgres == "":
		return nil, refuse("has its store in PostgreSQL; give --postgres")
	case kind == folder.SQLite && postgres != "":
		return nil, refuse("has its store in SQLite; leave out --postgres")
	case postgres == "" && errors.Is(err, fs.ErrNotExist):
		return nil, refuse("has had a store, but store.db is gone; restore it")
	}
	s, err := openStore(ctx, data, postgres)
	if err != nil {
		return nil, err
	}
	owner, err := s.Owner(ctx)
	if err == nil && owner == "" {
		err = refuse("has had a store, but this one is new; give the right one, or restore it")
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// adoptStore follows a recovery, so that a rebuild that fails leaves the folder with the store that it had.
func (s *service) adoptStore(ctx context.Context) error {
	if s.RebuildStore {
		s.Log.Warn("started with --rebuild-store; a new store has no tokens, so make them again, and leave the flag out from now on")
	}
	stored, err := s.store.NetworkIDs(ctx)
	if err != nil {
		return err
	}
	networks, _, err := s.folder.Networks()
	if err != nil {
		return err
	}
	for _, id := range stored {
		if !slices.ContainsFunc(networks, func(n *folder.Network) bool { return n.ID == id }) {
			s.Log.Warn("the store has a network that the data folder lacks, so it does not run", "folder", filepath.Join(s.Data, "networks", id))
		}
	}
	return s.folder.NoteStore(storeKind(s.Postgres))
}
