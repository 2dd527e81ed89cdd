package folder

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/portent-cep/portent/server/internal/disk"
	"github.com/portent-cep/portent/server/internal/disk/disktest"
	"github.com/portent-cep/portent/server/internal/journal"
)

// wantRecovery checks that a server whose store is at a position could start, and could from every snapshot.
func wantRecovery(t *testing.T, n *Network, stored uint64) {
	t.Helper()
	snapshots := positions(t, n)
	j, _, err := journal.Open(n.JournalPath(), journal.Options{Files: n.folder.files, AtLeast: slices.Max(append(snapshots, stored, 1))})
	must(t, err)
	defer j.Close()
	first, last := j.Bounds()
	if first > 1 && (len(snapshots) == 0 || snapshots[0] > stored || snapshots[0]+1 < first) {
		t.Fatalf("the journal starts at %d, the store is at %d, and the snapshots are %v", first, stored, snapshots)
	}
	for _, position := range snapshots {
		_, _, err := n.ReadSnapshot(position)
		must(t, err)
	}
	for e, err := range j.Read(first, last) {
		must(t, err)
		if string(e.Head) != fmt.Sprint(e.Position) {
			t.Fatalf("entry %d is %q", e.Position, e.Head)
		}
	}
}

// atEveryStep runs an action once for each of its steps with that step failing, and once
// with all from there on failing. It then checks what some power cuts would leave.
func atEveryStep(t *testing.T, prepare func(*disktest.FS) (action func() error), check func(after *disktest.FS, err error, once bool)) {
	for _, count := range []int{1, math.MaxInt} {
		for skip, more := 0, true; more; skip++ {
			files := disktest.New(uint64(skip))
			action := prepare(files)
			failed := files.Fail(skip, count, syscall.ENOSPC)
			err := action()
			if more = failed(); err != nil && (!more || !errors.Is(err, syscall.ENOSPC)) {
				t.Fatalf("%d faults after %d steps: %v", count, skip, err)
			}
			for range 6 {
				check(files.Crash(), err, count == 1)
			}
		}
	}
}

// reopen opens the folder, and checks that it holds nothing half made.
func reopen(t *testing.T, files *disktest.FS, stored uint64) *Folder {
	t.Helper()
	f := mustOpen(t, files, "data")
	live, _, err := f.Networks()
	must(t, err)
	for _, n := range live {
		wantRecovery(t, n, stored)
	}
	for path := range files.Contents() {
		if strings.Contains(path, disk.Temporary) {
			t.Fatalf("%s was left", path)
		}
	}
	return f
}

func TestFaultInFirstOpen(t *testing.T) {
	var f *Folder
	atEveryStep(t, func(files *disktest.FS) func() error {
		return func() (err error) { f, err = open(files, "data"); return err }
	}, func(after *disktest.FS, err error, _ bool) {
		if id := reopen(t, after, 0).ID; err == nil && id != f.ID {
			t.Fatalf("the ID went from %s to %s", f.ID, id)
		}
	})
}

func TestFaultInCreate(t *testing.T) {
	atEveryStep(t, func(files *disktest.FS) func() error {
		f := mustOpen(t, files, "data")
		return func() error { _, err := f.Create("a", entry(1)); return err }
	}, func(after *disktest.FS, err error, once bool) {
		got := listing(t, reopen(t, after, 1))
		if err == nil && got != "a |" || err != nil && once && got != "|" {
			t.Fatalf("got the networks %q after the error %v", got, err)
		}
	})
}

func TestFaultInRetireAndRemove(t *testing.T) {
	var retired bool
	atEveryStep(t, func(files *disktest.FS) func() error {
		n := mustCreate(t, mustOpen(t, files, "data"), "a")
		return func() error {
			err := n.Retire()
			if retired = err == nil; retired {
				err = n.Remove()
			}
			return err
		}
	}, func(after *disktest.FS, err error, once bool) {
		got := listing(t, reopen(t, after, 1))
		if retired && got == "a |" || !retired && once && got != "a |" || err == nil && got != "|" {
			t.Fatalf("got the networks %q after the error %v", got, err)
		}
	})
}

func TestFaultInWriteSnapshot(t *testing.T) {
	var n *Network
	atEveryStep(t, func(files *disktest.FS) func() error {
		n = mustCreate(t, mustOpen(t, files, "data"), "a")
		return func() error { return n.WriteSnapshot(1, []byte("head"), make([]byte, 100)) }
	}, func(after *disktest.FS, err error, _ bool) {
		if got := positions(t, &Network{ID: n.ID, folder: reopen(t, after, 1)}); err == nil && len(got) != 1 {
			t.Fatalf("got the snapshots %v", got)
		}
	})
}

func TestFaultInPrune(t *testing.T) {
	var n *Network
	atEveryStep(t, func(files *disktest.FS) func() error {
		var j *journal.Journal
		n, j = history(t, files, 400)
		return func() error { return n.Prune(j, Retention{Age: 1}, 22, files.Now) }
	}, func(after *disktest.FS, _ error, _ bool) {
		if got := fmt.Sprint(positions(t, &Network{ID: n.ID, folder: reopen(t, after, 22)})); !strings.HasSuffix(got, "15 20]") {
			t.Fatalf("got the snapshots %s", got)
		}
	})
}
