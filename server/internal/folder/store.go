package folder

import (
	"errors"

	"github.com/portent-cep/portent/server/internal/disk"
)

// StoreKind says where a folder's store is. Its text is the name of the empty file that records it.
type StoreKind string

// The kinds of store.
const (
	SQLite   StoreKind = "uses-sqlite"
	Postgres StoreKind = "uses-postgres"
)

var storeKinds = []StoreKind{SQLite, Postgres}

// StoreKind returns what NoteStore last recorded, or "".
func (f *Folder) StoreKind() StoreKind {
	for _, kind := range storeKinds {
		if f.has(string(kind)) {
			return kind
		}
	}
	return ""
}

// NoteStore durably records that the folder has a store, so that its loss is noticed.
func (f *Folder) NoteStore(kind StoreKind) error {
	if kind == "" || kind == f.StoreKind() {
		return nil
	}
	if err := disk.Write(f.files, f.join(string(kind))); err != nil {
		return err
	}
	var err error
	for _, other := range storeKinds {
		if other != kind {
			err = errors.Join(err, f.files.Remove(f.join(string(other))))
		}
	}
	return errors.Join(err, f.files.SyncDir(f.path))
}
