// Package disk is the few file operations that the journal and the data folder need,
// behind an interface, so that tests can make any of them fail or cut the power.
//
// A file's bytes are durable after its Sync, and a name that was made, changed or
// removed after SyncDir on its folder. Whatever is made is private to the user.
package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime"
	"time"

	"github.com/gofrs/flock"
)

// FS is a file system.
type FS interface {
	// Open takes the flags of os.OpenFile.
	Open(path string, flag int) (File, error)
	Stat(path string) (fs.FileInfo, error)
	// List returns the names in a folder, sorted.
	List(dir string) ([]string, error)
	Mkdir(path string) error
	Rename(from, to string) error
	// Remove deletes a file, or a folder with all in it. A missing one is no error.
	Remove(path string) error
	SyncDir(path string) error
	SetTime(path string, modified time.Time) error
	// Lock locks a file, which it makes if need be, until Close or the end of the process.
	Lock(path string, mode LockMode) (io.Closer, error)
}

// File is an open file.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Stat() (fs.FileInfo, error)
	Truncate(size int64) error
	Sync() error
}

// LockMode says whether a lock is shared, and whether to wait for it.
type LockMode int

// The modes that do not wait fail with ErrLocked.
const (
	TryExclusive LockMode = iota
	TryShared
	AwaitExclusive
)

// ErrLocked is the error for a lock that another holds.
var ErrLocked = errors.New("locked")

// Fresh is the flags that open a file for writing, new or emptied.
const Fresh = os.O_RDWR | os.O_CREATE | os.O_TRUNC

// OS is the real file system.
type OS struct{}

// Open implements FS.
func (OS) Open(path string, flag int) (File, error) {
	f, err := os.OpenFile(path, flag, 0o600)
	if err != nil {
		return nil, err
	}
	return f, nil
}

// Stat implements FS.
func (OS) Stat(path string) (fs.FileInfo, error) { return os.Stat(path) }

// List implements FS.
func (OS) List(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

// Mkdir implements FS.
func (OS) Mkdir(path string) error { return os.Mkdir(path, 0o700) }

// Rename implements FS.
func (OS) Rename(from, to string) error { return os.Rename(from, to) }

// Remove implements FS.
func (OS) Remove(path string) error { return os.RemoveAll(path) }

// SyncDir implements FS.
func (OS) SyncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil // It cannot sync a folder that is open for reading.
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// SetTime implements FS.
func (OS) SetTime(path string, modified time.Time) error {
	return os.Chtimes(path, time.Time{}, modified)
}

// Lock implements FS.
func (OS) Lock(path string, mode LockMode) (io.Closer, error) {
	lock := flock.New(path, flock.SetPermissions(0o600))
	var err error
	got := true
	switch mode {
	case TryExclusive:
		got, err = lock.TryLock()
	case TryShared:
		got, err = lock.TryRLock()
	case AwaitExclusive:
		err = lock.Lock()
	}
	if err != nil {
		return nil, err
	}
	if !got {
		return nil, ErrLocked
	}
	return lock, nil
}
