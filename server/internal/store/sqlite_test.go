package store

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"golang.org/x/sync/errgroup"
)

func TestOddPathsAndPrivateFiles(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such names or modes")
	}
	t.Chdir(t.TempDir())
	for _, name := range []string{"a b?mode=ro#c", "100%25 %", "file:é&x=1", ":memory:"} {
		s := database{address: name}.open(t)
		commit(t, network(t, s, "a"), everything(1))
		check(t, s.CopySQLite(t.Context(), name+" copy"))
		for _, suffix := range []string{"", "-wal", "-shm", " copy"} {
			file := must(os.Stat(name + suffix))
			if file.Mode() != 0o600 || file.Size() == 0 {
				t.Errorf("%s has the mode %v and %d bytes", file.Name(), file.Mode(), file.Size())
			}
		}
	}
}

func TestNotADatabase(t *testing.T) {
	d := newDatabase(t, "sqlite")
	const text = "These are somebody's notes, and must stay as they are.\n"
	check(t, os.WriteFile(d.address, []byte(text), 0o600))
	fails(t, errorOf(d.tryOpen(t)), "open the store "+d.address+": file is not a database (26)")
	equal(t, string(must(os.ReadFile(d.address))), text)
}

func TestSQLiteSettings(t *testing.T) {
	s := newDatabase(t, "sqlite").open(t)
	for pragma, want := range map[string]string{"journal_mode": "wal", "synchronous": "2", "page_size": "16384", "busy_timeout": "10000"} {
		var got string
		check(t, s.writers.QueryRowContext(t.Context(), "PRAGMA "+pragma).Scan(&got))
		equal(t, got, want)
	}
}

func TestCopyIsConsistent(t *testing.T) {
	s := newDatabase(t, "sqlite").open(t)
	n := network(t, s, "a")
	var work errgroup.Group
	work.Go(func() (err error) {
		for i := 0; i < 30 && err == nil; i++ {
			err = tryCommit(t, n, everything(10))
		}
		return err
	})
	var copied database
	follow(t, &work, func() {
		copied = newDatabase(t, "sqlite")
		check(t, s.CopySQLite(t.Context(), copied.address))
		c := copied.open(t)
		progress := must(network(t, c, "a").Progress(t.Context()))
		equal(t, []int{rowsIn(t, c, "derived"), rowsIn(t, c, "audit")}, []int{int(progress.Cursor), int(progress.Cursor)})
		check(t, c.Close())
	})
	equal(t, errors.Is(s.CopySQLite(t.Context(), copied.address), fs.ErrExist), true)
	equal(t, rowsIn(t, copied.open(t), "derived"), 300)
	equal(t, errors.Is(s.CopySQLite(t.Context(), filepath.Join(t.TempDir(), "no", "folder")), fs.ErrNotExist), true)
}

func TestPrunedSpaceIsUsedAgain(t *testing.T) {
	bulky(t)
	s := newDatabase(t, "sqlite").open(t)
	n := network(t, s, "a")
	var pages [20]int
	for round := range pages {
		commit(t, n, alerts(500, 600, int64(round)))
		check(t, n.Prune(t.Context(), at(round-1)))
		check(t, s.readers.QueryRowContext(t.Context(), `PRAGMA page_count`).Scan(&pages[round]))
	}
	if pages[19] > pages[3]+5 {
		t.Errorf("the file keeps growing: %v pages", pages)
	}
}

func TestLogIsEmptiedAfterALongRead(t *testing.T) {
	bulky(t)
	d := newDatabase(t, "sqlite")
	s := d.open(t)
	n := network(t, s, "a")
	const limit = 1 << 20
	engine := s.engine.(*sqliteEngine)
	engine.logLimit, engine.logPatience = limit, 0
	logSize := func() int64 { return must(os.Stat(d.address + "-wal")).Size() }
	write := func(rounds int) {
		for range rounds {
			commit(t, n, alerts(500, 600, 0))
		}
	}
	check(t, s.read(t.Context(), func(reader querier) error {
		must(n.counters(t.Context(), reader))
		write(8)
		return nil
	}))
	if logSize() < 2*limit {
		t.Fatalf("the reader did not hold up the log, which has %d bytes", logSize())
	}
	write(4)
	for range 8 {
		if write(1); logSize() > limit {
			t.Fatalf("the log has %d bytes", logSize())
		}
	}
	equal(t, len(must(n.Derived(t.Context(), Query{Through: math.MaxInt64})).Events), 20*500)
}
