package store

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/portent-cep/portent/internal/testservice"
)

// database is an empty one of either kind.
type database struct {
	postgres bool
	address  string
}

func newDatabase(t testing.TB, kind string) database {
	if kind == "postgres" {
		return database{postgres: true, address: testservice.Postgres(t)}
	}
	return database{address: filepath.Join(t.TempDir(), "store.db")}
}

var kinds = []string{"sqlite", "postgres"}

// onBoth runs a test on each kind of database.
func onBoth(t *testing.T, test func(*testing.T, database)) {
	for _, kind := range kinds {
		t.Run(kind, func(t *testing.T) { test(t, newDatabase(t, kind)) })
	}
}

// bulky skips a test of many rows in a short run: the race detector slows SQLite tenfold.
func bulky(t *testing.T) {
	if testing.Short() {
		t.Skip("it writes a great deal")
	}
}

func (d database) tryOpen(t testing.TB) (*Store, error) {
	open := OpenSQLite
	if d.postgres {
		open = OpenPostgres
	}
	s, err := open(t.Context(), d.address)
	if err == nil {
		t.Cleanup(func() { check(t, s.Close()) })
	}
	return s, err
}

func (d database) open(t testing.TB) *Store {
	t.Helper()
	s, err := d.tryOpen(t)
	check(t, err)
	return s
}

func network(t testing.TB, s *Store, id string) *Network {
	t.Helper()
	n, err := s.Network(t.Context(), id)
	check(t, err)
	return n
}

// tryCommit stores results as those of the next entry, and gives the derived events their cursors.
func tryCommit(t testing.TB, n *Network, results *Results) error {
	from, err := n.Progress(t.Context())
	if err != nil {
		return err
	}
	to := Progress{Entry: from.Entry + 1, Cursor: from.Cursor}
	for i := range results.Derived {
		to.Cursor++
		results.Derived[i].Cursor = to.Cursor
	}
	return n.Commit(t.Context(), from, to, results)
}

func commit(t testing.TB, n *Network, results *Results) {
	t.Helper()
	check(t, tryCommit(t, n, results))
}

// alerts makes events of a size that are received at one time.
func alerts(count, size int, received int64) *Results {
	events := make([]Derived, count)
	body := []byte(`{"Name":"Alert","note":"` + strings.Repeat("x", size-26) + `"}`)
	for i := range events {
		events[i] = Derived{Type: "Alert", Occurred: received, Received: received, JSON: body}
	}
	return &Results{Derived: events}
}

// everything makes so many results of each kind, received a millisecond apart.
func everything(count int) *Results {
	r := alerts(count, 40, 0)
	for i := range count {
		r.Derived[i].Received = int64(i)
		name := fmt.Sprint("name ", i)
		r.Refusals = append(r.Refusals, Refusal{Received: at(i), Source: "till", Line: i, Kind: "late", Reason: name})
		r.Receipts = append(r.Receipts, Receipt{Key: name, Received: at(i), Answer: []byte(name)})
		r.Versions = append(r.Versions, Version{Number: i + 1, Saved: at(i), Author: "ada", Source: []byte(name)})
		r.Audit = append(r.Audit, Act{Time: at(i), Actor: "ada", Action: "save", Network: "fraud", Detail: name})
		r.Messages = append(r.Messages, Message{Consumer: "hook", Payload: []byte(name)})
	}
	return r
}

func at(ms int) time.Time { return time.UnixMilli(int64(ms)) }

func execute(t testing.TB, s *Store, statement string) {
	t.Helper()
	_, err := s.writers.ExecContext(t.Context(), statement)
	check(t, err)
}

func rowsIn(t testing.TB, s *Store, table string) (count int) {
	t.Helper()
	check(t, s.readers.QueryRowContext(t.Context(), `SELECT count(*) FROM `+table).Scan(&count))
	return count
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// must is for calls whose failure is not what a test is about.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	sameBytes := cmp.Comparer(func(a, b []byte) bool { return string(a) == string(b) })
	noItems := cmp.FilterValues(func(a, _ any) bool { _, bytes := a.([]byte); return !bytes }, cmpopts.EquateEmpty())
	if diff := cmp.Diff(want, got, sameBytes, noItems); diff != "" {
		t.Fatalf("-want +got:\n%.3000s", diff)
	}
}

func fails(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || err.Error() != want {
		t.Fatalf("got the error\n%v\nwant\n%s", err, want)
	}
}
