package folder

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/portent-cep/portent/server/internal/disk"
	"github.com/portent-cep/portent/server/internal/disk/disktest"
	"github.com/portent-cep/portent/server/internal/journal"
)

// server stands in for one that prunes all it may. Its store is a position.
type server struct {
	network *Network
	journal *journal.Journal
	stored  atomic.Uint64
}

func serve(t *testing.T, f *Folder) *server {
	s := &server{network: mustCreate(t, f, "a")}
	var err error
	s.journal, _, err = journal.Open(s.network.JournalPath(), journal.Options{Files: f.files, SegmentSize: 300})
	must(t, err)
	t.Cleanup(func() { s.journal.Close() })
	must(t, s.work(3))
	return s
}

// work does rounds of two entries and a snapshot, with the store one entry behind.
func (s *server) work(rounds int) (err error) {
	for range rounds {
		_, last := s.journal.Bounds()
		err = errors.Join(err, s.journal.Append([]journal.Entry{entry(last + 1), entry(last + 2)}))
		s.stored.Store(last + 1)
		err = errors.Join(err,
			s.network.WriteSnapshot(last+2, nil, nil),
			s.network.Prune(s.journal, Retention{Bytes: 1}, last+1, time.Time{}))
	}
	return err
}

func (s *server) copyStore(path string) error {
	return disk.Write(s.network.folder.files, path, strings.NewReader(fmt.Sprint(s.stored.Load())))
}

// restore opens a backup, and checks that its parts fit and that it reaches a position.
func restore(t *testing.T, files disk.FS, path string, acknowledged uint64) *Folder {
	t.Helper()
	f := mustOpen(t, files, path)
	text, err := disk.ReadFile(files, f.StorePath())
	must(t, err)
	stored, err := strconv.ParseUint(string(text), 10, 64)
	must(t, err)
	live, _, err := f.Networks()
	must(t, err)
	for _, n := range live {
		if n.Name == "a" {
			wantRecovery(t, n, stored)
			j, _, err := journal.Open(n.JournalPath(), journal.Options{Files: files, AtLeast: acknowledged})
			must(t, err)
			must(t, j.Close())
		}
	}
	return f
}

// duringBackup takes a backup for each of its steps, and lets the server act just before that step.
func duringBackup(t *testing.T, act func(*server), check func(restored *Folder)) {
	for at, more := 1, true; more; at++ {
		files := disktest.New(uint64(at))
		s := serve(t, mustOpen(t, files, "data"))
		_, acknowledged := s.journal.Bounds()
		peeked, err := peek(files, "data")
		must(t, err)
		steps := 0
		files.Before = func(string, string) error {
			if steps++; steps == at {
				act(s)
			}
			return nil
		}
		must(t, peeked.Backup("copy", s.copyStore))
		more = steps >= at
		check(restore(t, files.Crash(), "copy", acknowledged))
	}
}

func TestBackupWhileTheServerPrunes(t *testing.T) {
	duringBackup(t, func(s *server) { must(t, s.work(4)) }, func(restored *Folder) {
		if got := listing(t, restored); got != "a |" {
			t.Fatalf("got the networks %q", got)
		}
	})
}

func TestBackupWhileNetworksComeAndGo(t *testing.T) {
	seen := map[string]bool{}
	duringBackup(t, func(s *server) {
		must(t, errors.Join(s.network.Retire(), s.network.Remove()))
		mustCreate(t, s.network.folder, "b")
	}, func(restored *Folder) { seen[listing(t, restored)] = true })
	if want := map[string]bool{"b |": true, "b | a": true, "| a": true, "a |": true}; !maps.Equal(seen, want) {
		t.Errorf("got the backups %v, want %v", seen, want)
	}
}

func TestBackupOfARunningServerOnDisk(t *testing.T) {
	root := t.TempDir()
	f := mustOpen(t, disk.OS{}, filepath.Join(root, "data"))
	s := serve(t, f)
	var stop atomic.Bool
	done := make(chan error, 1)
	go func() {
		var err error
		for err == nil && !stop.Load() {
			err = s.work(1)
		}
		done <- err
	}()
	func() {
		defer func() { stop.Store(true); must(t, <-done) }()
		for i := range 3 {
			peeked, err := Peek(f.path)
			must(t, err)
			_, acknowledged := s.journal.Bounds()
			to := filepath.Join(root, "copies", fmt.Sprint(i))
			must(t, peeked.Backup(to, s.copyStore))
			if restored := restore(t, disk.OS{}, to, acknowledged); restored.ID != f.ID || listing(t, restored) != "a |" {
				t.Errorf("the backup has the ID %s and the networks %q", restored.ID, listing(t, restored))
			}
		}
	}()
	must(t, s.work(1))
	if got := positions(t, s.network); len(got) != 3 {
		t.Errorf("pruning did not resume: the snapshots are %v", got)
	}
}

func TestInterruptedBackupIsNeverTakenForGood(t *testing.T) {
	atEveryStep(t, func(files *disktest.FS) func() error {
		f := mustOpen(t, files, "data")
		s := serve(t, f)
		return func() error { return f.Backup("copy", s.copyStore) }
	}, func(after *disktest.FS, err error, once bool) {
		names, _ := after.List("copy")
		if _, opened := peek(after, "copy"); err != nil && opened != nil {
			wantError(t, opened, nil, "copy is a backup that was not finished; use another")
		} else if err == nil || len(names) > 0 {
			if got := listing(t, restore(t, after, "copy", 7)); got != "a |" || err != nil && once {
				t.Fatalf("got the networks %q after the error %v", got, err)
			}
		}
	})
}

func TestBackupWithoutAStoreKeepsAges(t *testing.T) {
	files := disktest.New(1)
	n, _ := history(t, files, 400)
	must(t, disk.MakeDir(files, "copy/lost+found"))
	must(t, n.folder.Backup("copy", nil))
	restored := &Network{ID: n.ID, folder: mustOpen(t, files, "copy")}
	wantRecovery(t, restored, 22)
	if got, want := fmt.Sprint(restored.Snapshots()), fmt.Sprint(n.Snapshots()); got != want {
		t.Errorf("got the snapshots %s, want %s", got, want)
	}
}

func TestBackupRefusals(t *testing.T) {
	files := disktest.New(1)
	f := mustOpen(t, files, "data")
	s := serve(t, f)
	put(t, files, "mine/notes", "x")
	before := files.Contents()
	for _, to := range []string{"mine", "data"} {
		wantError(t, f.Backup(to, nil), nil, to+" is not empty; a backup needs a new or empty folder")
	}
	wantError(t, f.Backup("", nil), nil, "the backup's path is empty")
	if !maps.Equal(files.Contents(), before) {
		t.Error("a refused backup changed files")
	}
	wantError(t, f.Backup("copy1", func(string) error { return errors.New("no store") }), nil,
		"the backup in copy1 is unfinished, and should be deleted: no store")

	put(t, files, s.network.snapshotPath(3), "bad")
	must(t, f.Backup("copy2", nil))
	put(t, files, s.network.snapshotPath(5), "bad")
	wantError(t, f.Backup("copy3", nil), nil, `the backup in copy3 is unfinished, and should be deleted: network "a": `+
		"its journal starts with entry 4, and the snapshots that lead there are missing or damaged")

	must(t, files.Remove(filepath.Join(s.network.JournalPath(), "00000000000000000006.journal")))
	if err := f.Backup("copy4", nil); !errors.Is(err, journal.ErrDamaged) {
		t.Errorf("with a segment missing, got %v", err)
	}
}
