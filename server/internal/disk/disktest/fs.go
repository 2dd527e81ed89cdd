// Package disktest is a file system in memory, on which any step can fail and the power can be cut.
package disktest

import (
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/portent-cep/portent/server/internal/disk"
)

// FS implements disk.FS. Its paths are relative to one root.
type FS struct {
	// Before, if set, is called ahead of each step, and may use the file system. An error fails
	// the step, though a write may still have written a part, and a sync may have synced.
	Before func(step, path string) error
	// Now is the time given to files that are written.
	Now time.Time

	mu     sync.Mutex
	random *rand.Rand
	root   *node
}

// node is a file or a folder, as it is and as it was at its last sync.
type node struct {
	data, syncedData   []byte
	names, syncedNames map[string]*node // nil in a file
	changes            [][]link         // since that sync; each is atomic
	modified           time.Time
	holders            int // of its lock, or -1 for one who has it alone
}

// link gives a name to a node, or takes it away if that is nil.
type link struct {
	name string
	node *node
}

// New returns an empty file system, whose chance events follow from a seed.
func New(seed uint64) *FS { return &FS{random: rand.New(rand.NewPCG(seed, 0)), root: newFolder()} }

func newFolder() *node { return &node{names: map[string]*node{}, syncedNames: map[string]*node{}} }

func (n *node) change(links ...link) {
	apply(n.names, links)
	n.changes = append(n.changes, links)
}

func apply(names map[string]*node, links []link) {
	for _, l := range links {
		if names[l.name] = l.node; l.node == nil {
			delete(names, l.name)
		}
	}
}

// step runs an action under the lock, unless Before fails it.
func (m *FS) step(name, path string, action func() error) error {
	return m.partialStep(name, path, action, func() {})
}

func (m *FS) partialStep(name, path string, action func() error, onFailure func()) (err error) {
	if m.Before != nil {
		err = m.Before(name, path)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if err != nil {
		onFailure()
	} else if err = action(); err == nil {
		return nil
	}
	return &fs.PathError{Op: name, Path: path, Err: err}
}

// on is a step on a node that must exist.
func (m *FS) on(name, path string, action func(*node) error) error {
	return m.step(name, path, func() error {
		n := m.find(path)
		if n == nil {
			return fs.ErrNotExist
		}
		return action(n)
	})
}

func (m *FS) find(path string) *node {
	n := m.root
	for name := range strings.SplitSeq(filepath.Clean(path), string(filepath.Separator)) {
		if n != nil && name != "." {
			n = n.names[name]
		}
	}
	return n
}

func (m *FS) add(path string, n *node) error {
	parent := m.find(filepath.Dir(path))
	if parent == nil {
		return fs.ErrNotExist
	}
	if m.find(path) != nil {
		return fs.ErrExist
	}
	parent.change(link{filepath.Base(path), n})
	return nil
}

// Open implements disk.FS.
func (m *FS) Open(path string, flag int) (disk.File, error) {
	f := &file{fs: m, path: path}
	return f, m.step("open", path, func() error {
		switch f.node = m.find(path); {
		case f.node == nil && flag&os.O_CREATE == 0:
			return fs.ErrNotExist
		case f.node == nil:
			f.node = &node{modified: m.Now}
			return m.add(path, f.node)
		case flag&os.O_TRUNC != 0:
			f.node.data = nil
		}
		return nil
	})
}

// Stat implements disk.FS.
func (m *FS) Stat(path string) (found fs.FileInfo, err error) {
	err = m.on("stat", path, func(n *node) error { found = n.describe(); return nil })
	return found, err
}

// List implements disk.FS.
func (m *FS) List(dir string) (names []string, err error) {
	err = m.on("list", dir, func(n *node) error { names = slices.Sorted(maps.Keys(n.names)); return nil })
	return names, err
}

// Mkdir implements disk.FS.
func (m *FS) Mkdir(path string) error {
	return m.step("mkdir", path, func() error { return m.add(path, newFolder()) })
}

// Rename implements disk.FS, within one folder.
func (m *FS) Rename(from, to string) error {
	return m.on("rename", from, func(n *node) error {
		if filepath.Dir(from) != filepath.Dir(to) {
			return fs.ErrInvalid
		}
		m.find(filepath.Dir(from)).change(link{filepath.Base(from), nil}, link{filepath.Base(to), n})
		return nil
	})
}

// Remove implements disk.FS.
func (m *FS) Remove(path string) error {
	return m.step("remove", path, func() error {
		if m.find(path) != nil {
			m.find(filepath.Dir(path)).remove(filepath.Base(path))
		}
		return nil
	})
}

func (n *node) remove(name string) {
	child := n.names[name]
	for _, inner := range slices.Sorted(maps.Keys(child.names)) {
		child.remove(inner)
	}
	n.change(link{name, nil})
}

// SyncDir implements disk.FS.
func (m *FS) SyncDir(path string) error {
	return m.on("syncdir", path, func(n *node) error {
		n.syncedNames, n.changes = maps.Clone(n.names), nil
		return nil
	})
}

// SetTime implements disk.FS.
func (m *FS) SetTime(path string, modified time.Time) error {
	return m.on("settime", path, func(n *node) error { n.modified = modified; return nil })
}

// Lock implements disk.FS, except that it never waits.
func (m *FS) Lock(path string, mode disk.LockMode) (io.Closer, error) {
	if _, err := m.Open(path, os.O_CREATE); err != nil {
		return nil, err
	}
	l := &lock{fs: m}
	return l, m.on("lock", path, func(n *node) error {
		switch l.node = n; {
		case mode == disk.TryShared && n.holders >= 0:
			n.holders++
		case n.holders == 0:
			n.holders = -1
		default:
			return disk.ErrLocked
		}
		return nil
	})
}

type lock struct {
	fs   *FS
	node *node
}

func (l *lock) Close() error {
	l.fs.mu.Lock()
	defer l.fs.mu.Unlock()
	l.node.holders = max(l.node.holders-1, 0)
	return nil
}
