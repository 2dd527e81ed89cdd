package folder

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/portent-cep/portent/server/internal/disk"
	"github.com/portent-cep/portent/server/internal/journal"
)

const (
	nameFile     = "name"
	retiredFile  = "retired"
	journalDir   = "journal"
	snapshotsDir = "snapshots"
)

// ErrExists marks a name that a live network has.
var ErrExists = errors.New("the network already exists")

// Network is one network's part of the folder. Its name is never part of a path.
type Network struct {
	// ID is random, so that a network that is deleted and made again is another.
	ID, Name string

	folder *Folder
}

// Networks lists the networks, and apart from them those whose removal was cut short. Both are in order of name.
func (f *Folder) Networks() (live, retired []*Network, err error) {
	ids, err := f.files.List(f.join(networksDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	for _, id := range ids {
		if !isID(id) {
			continue
		}
		n, list := &Network{ID: id, folder: f}, &live
		err := n.readName(nameFile)
		if errors.Is(err, fs.ErrNotExist) {
			list, err = &retired, n.readName(retiredFile)
		}
		switch {
		case err == nil:
			*list = append(*list, n)
		case !errors.Is(err, fs.ErrNotExist):
			return nil, nil, err
		case f.has(filepath.Join(networksDir, id)): // or else it was removed just now
			return nil, nil, fmt.Errorf("%s is missing; it should hold the network's name", n.join(nameFile))
		}
	}
	byName := func(a, b *Network) int { return cmp.Compare(a.Name, b.Name) }
	slices.SortStableFunc(live, byName)
	slices.SortStableFunc(retired, byName)
	return live, retired, nil
}

// Create makes a network's folder, with the first entry of its journal, whole or not at all.
func (f *Folder) Create(name string, first journal.Entry) (*Network, error) {
	f.creating.Lock()
	defer f.creating.Unlock()
	live, _, err := f.Networks()
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(live, func(n *Network) bool { return n.Name == name }) {
		return nil, fmt.Errorf("%w: %q", ErrExists, name)
	}

	n := &Network{ID: newID(), Name: name, folder: f}
	draft := &Network{ID: n.ID + disk.Temporary, Name: name, folder: f}
	if err = draft.fill(first); err == nil {
		err = f.move(draft.Path(), n.Path())
	}
	if err != nil {
		// Until the sync, a crash could bring back the network's name without its files.
		if f.files.SyncDir(f.join(networksDir)) == nil {
			_ = f.files.Remove(draft.Path()) // The next Open gets it otherwise.
		}
		return nil, err
	}
	return n, nil
}

func (n *Network) fill(first journal.Entry) error {
	if err := n.lay(nameFile); err != nil {
		return err
	}
	j, _, err := journal.Open(n.JournalPath(), journal.Options{Files: n.folder.files})
	if err != nil {
		return err
	}
	return errors.Join(j.Append([]journal.Entry{first}), j.Close())
}

// lay makes the network's folders, and a file with its name.
func (n *Network) lay(file string) error {
	if err := disk.MakeDir(n.folder.files, n.join(snapshotsDir)); err != nil {
		return err
	}
	return disk.Replace(n.folder.files, n.join(file), strings.NewReader(n.Name+"\n"))
}

func (n *Network) readName(file string) error {
	text, err := disk.ReadFile(n.folder.files, n.join(file))
	n.Name = strings.TrimSuffix(string(text), "\n")
	return err
}

func (n *Network) tidy() error {
	// Some ways of copying a folder leave out the empty ones within it.
	if err := disk.MakeDir(n.folder.files, n.join(snapshotsDir)); err != nil {
		return err
	}
	return disk.Sweep(n.folder.files, n.join(snapshotsDir), snapshotFiles.Has)
}

// Path returns the network's folder, for messages.
func (n *Network) Path() string { return filepath.Join(n.folder.path, networksDir, n.ID) }

// JournalPath returns the folder for journal.Open.
func (n *Network) JournalPath() string { return n.join(journalDir) }

func (n *Network) join(name string) string { return filepath.Join(n.Path(), name) }

// Retire takes the network out of the live ones in one step. Remove then deletes its files.
// Both can be repeated.
func (n *Network) Retire() error {
	if err := n.folder.move(n.join(nameFile), n.join(retiredFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Remove deletes the files of a retired network.
func (n *Network) Remove() error {
	if live, err := n.isLive(); err != nil {
		return err
	} else if live {
		return fmt.Errorf("the network %q is not retired", n.Name)
	}
	rubbish := n.Path() + disk.Temporary
	if err := n.folder.move(n.Path(), rubbish); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return n.folder.files.Remove(rubbish)
}

func (n *Network) isLive() (bool, error) {
	_, err := n.folder.files.Stat(n.join(nameFile))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// move durably renames within a folder. After an error the old name is back, if the disk allows.
func (f *Folder) move(from, to string) error {
	if err := f.files.Rename(from, to); err != nil {
		return err
	}
	err := f.files.SyncDir(filepath.Dir(to))
	if err != nil && f.files.Rename(to, from) == nil {
		_ = f.files.SyncDir(filepath.Dir(to))
	}
	return err
}

// CutPath returns where to keep the bytes that are cut off the journal at some time.
func (n *Network) CutPath(at time.Time) string { return n.join(fmt.Sprint("cut-", at.UnixMilli())) }
