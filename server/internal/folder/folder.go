// Package folder lays out a server's data folder.
//
// # Format 1
//
//	portent.json              {"format": 1, "id": ID}, where an ID is 32 random hex digits
//	server.lock               locked by the running server
//	backup.lock               locked by a backup, to hold off pruning
//	uses-sqlite               empty; there once the folder has had a store, or else uses-postgres is
//	store.db                  the SQLite store, beside its -wal and -shm files
//	store.dump                in a backup, pg_dump's archive of a store in PostgreSQL
//	networks/ID/name          the network's name and a newline; renamed to "retired" when it is deleted
//	networks/ID/journal/      see package journal
//	networks/ID/cut-TIME      bytes that were cut off the journal, at these epoch milliseconds; never read
//	networks/ID/snapshots/    the state after an entry, named by its position in 20 digits and ".snapshot"
//
// A network or a snapshot whose name ends in ".tmp" is half made or half removed. A backup
// has "unfinished-backup" in place of portent.json until it is complete.
//
// In a snapshot, numbers have their lowest byte first and checksums are CRC-32C:
//
//	8  "PORTSNAP"
//	4  format number
//	4  checksum of the above; these 16 bytes are the same in every format
//	8  position
//	8  length of the head
//	   head, then body
//	4  checksum of all the above
package folder

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"sync"

	"github.com/portent-cep/portent/server/internal/disk"
)

const (
	formatFile     = "portent.json"
	unfinishedFile = "unfinished-backup"
	serverLock     = "server.lock"
	backupLock     = "backup.lock"
	storeFile      = "store.db"
	dumpFile       = "store.dump"
	networksDir    = "networks"
)

// ErrInUse marks a folder that another server has locked.
var ErrInUse = errors.New("another server is using the data folder")

// Folder is a data folder that this process has locked.
type Folder struct {
	// ID is random, and ties the folder to its store.
	ID string

	files    disk.FS
	path     string
	lock     io.Closer // nil after Peek
	creating sync.Mutex
}

// Open creates the folder if need be, checks its format and locks it.
func Open(path string) (*Folder, error) { return open(disk.OS{}, path) }

func open(files disk.FS, path string) (*Folder, error) {
	f, err := peek(files, path)
	if err != nil {
		return nil, err
	}
	f.lock, err = files.Lock(f.join(serverLock), disk.TryExclusive)
	if errors.Is(err, disk.ErrLocked) {
		return nil, fmt.Errorf("%w %s; stop it, or choose another folder", ErrInUse, path)
	}
	if err != nil {
		return nil, err
	}
	if err := f.tidy(); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Peek is Open without the lock, for commands that run beside a server.
func Peek(path string) (*Folder, error) { return peek(disk.OS{}, path) }

func peek(files disk.FS, path string) (*Folder, error) {
	f := &Folder{files: files, path: path}
	err := f.readFormat()
	if errors.Is(err, fs.ErrNotExist) {
		err = f.establish()
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

// PeekExisting is Peek for commands to which a new, empty folder is a mistyped path.
func PeekExisting(path string) (*Folder, error) {
	f := &Folder{files: disk.OS{}, path: path}
	err := f.readFormat()
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s is not a data folder: it has no %s", path, formatFile)
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

// tidy removes what interrupted work left, and makes durable what a killed process did not get to.
func (f *Folder) tidy() error {
	// A restored folder lacks this file. If a backup by another user made it, pruning could not open it.
	if lock, err := f.files.Lock(f.join(backupLock), disk.TryShared); err == nil {
		_ = lock.Close()
	}
	dir := f.join(networksDir)
	if err := f.files.SyncDir(f.path); err != nil {
		return err
	}
	if err := disk.MakeDir(f.files, dir); err != nil {
		return err
	}
	if err := f.files.SyncDir(dir); err != nil {
		return err
	}
	if err := disk.Sweep(f.files, dir, isID); err != nil {
		return err
	}
	live, retired, err := f.Networks()
	for _, n := range live {
		err = errors.Join(err, n.tidy())
	}
	for _, n := range retired {
		err = errors.Join(err, f.files.SyncDir(n.Path()))
	}
	return err
}

// StorePath returns where the SQLite store lies.
func (f *Folder) StorePath() string { return f.join(storeFile) }

// Close releases the lock.
func (f *Folder) Close() error {
	if f.lock == nil {
		return nil
	}
	return f.lock.Close()
}

func (f *Folder) join(name string) string { return filepath.Join(f.path, name) }
