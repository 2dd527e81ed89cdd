// Package folder lays out a server's data folder.
package folder

import (
	"time"

	"github.com/portent-cep/portent/server/internal/journal"
)

// Folder is a data folder that this process has locked.
type Folder struct {
	// ID is random, and ties the folder to its store.
	ID string
}

// Open creates the folder if need be, checks its format and locks it.
func Open(path string) (*Folder, error) { panic("todo") }

// Peek is Open without the lock, for commands that run beside a server.
func Peek(path string) (*Folder, error) { panic("todo") }

// StorePath returns where the SQLite store lies.
func (f *Folder) StorePath() string { panic("todo") }

// Networks lists the networks, and apart from them those whose removal was cut short.
func (f *Folder) Networks() (live, retired []*Network, err error) { panic("todo") }

// Create makes a network's folder, with the first entry of its journal, whole or not at all.
func (f *Folder) Create(name string, first journal.Entry) (*Network, error) { panic("todo") }

// Close releases the lock.
func (f *Folder) Close() error { panic("todo") }

// Network is one network's part of the folder. Its name is never part of a path.
type Network struct {
	// ID is random, so that a network that is deleted and made again is another.
	ID, Name string
}

// Path returns the network's folder, for messages.
func (n *Network) Path() string { panic("todo") }

// JournalPath returns the folder for journal.Open.
func (n *Network) JournalPath() string { panic("todo") }

// Retire takes the network out of the live ones in one step. Remove then deletes its files.
func (n *Network) Retire() error { panic("todo") }

// Remove deletes the files of a retired network.
func (n *Network) Remove() error { panic("todo") }

// Snapshot describes the saved state after one entry of the journal.
type Snapshot struct {
	Position uint64
	Size     int64
	Written  time.Time
}

// Snapshots lists them, oldest first.
func (n *Network) Snapshots() ([]Snapshot, error) { panic("todo") }

// WriteSnapshot saves a state, whole or not at all, with a format number and a checksum.
func (n *Network) WriteSnapshot(position uint64, head, body []byte) error { panic("todo") }

// ReadSnapshot returns what WriteSnapshot saved. The error wraps ErrDamaged if an older snapshot may serve instead.
func (n *Network) ReadSnapshot(position uint64) (head, body []byte, err error) { panic("todo") }

// ErrDamaged marks a snapshot that fails its checksum.
var ErrDamaged error

// Retention bounds a network's journal and snapshots. A zero field is no bound.
type Retention struct {
	Age   time.Duration
	Bytes int64
}

// Prune deletes the oldest segments and snapshots that are past the retention. It
// always leaves the two newest snapshots that are not past the stored position, with the whole journal
// after the older, and leaves the oldest kept snapshot with the whole journal after it.
func (n *Network) Prune(j *journal.Journal, keep Retention, stored uint64, now time.Time) error {
	panic("todo")
}
