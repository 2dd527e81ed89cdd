package store

import (
	"net/url"
	"path/filepath"
	"strings"
	"testing"
)

func TestErrorsHoldNoPassword(t *testing.T) {
	d := newDatabase(t, "postgres")
	server := must(url.Parse(d.address))
	// Each names the tests' own server wherever a host may be looked for.
	for _, address := range []string{
		"postgres://ada:sesame%zz@HOST/db",
		"postgres://ada:open@HOST/sesame@HOST/db",
		"postgres://HOST/sesame@HOST/db",
		"postgres://ada:sesame@HOST/db?sslmode=wrong",
		"postgres//ada:sesame@HOST/db",
		"password='sesame",
	} {
		fails(t, errorOf(OpenPostgres(t.Context(), strings.ReplaceAll(address, "HOST", server.Host))),
			"the PostgreSQL URL is not valid, or names a file that cannot be read; write it as "+
				"postgres://USER:PASSWORD@HOST:PORT/DATABASE, with any @ / ? or % in the password as %40 %2F %3F or %25")
	}
	server.User = url.UserPassword("ada", "sesame@/?%")
	err := errorOf(OpenPostgres(t.Context(), server.String()))
	if err == nil || strings.Contains(err.Error(), "sesame") || !strings.Contains(err.Error(), `"ada"`) {
		t.Errorf("a wrong user gave %v", err)
	}
}

func TestCommitsAreDurableWhateverTheDefault(t *testing.T) {
	d := newDatabase(t, "postgres")
	execute(t, d.open(t), `ALTER DATABASE `+must(url.Parse(d.address)).Path[1:]+` SET synchronous_commit = off`)
	var setting string
	check(t, d.open(t).writers.QueryRowContext(t.Context(), `SHOW synchronous_commit`).Scan(&setting))
	equal(t, setting, "on")
}

func TestLostConnectionsAreReplaced(t *testing.T) {
	d := newDatabase(t, "postgres")
	n, results := network(t, d.open(t), "a"), everything(100)
	execute(t, d.open(t), `SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity
		WHERE datname = current_database() AND pid <> pg_backend_pid()`)
	// The reader and the writer may each fail once.
	err := tryCommit(t, n, results)
	for i := 0; i < 2 && err != nil; i++ {
		err = tryCommit(t, n, results)
	}
	check(t, err)
	holds(t, n, results)
}

func TestPostgresIsNotCopied(t *testing.T) {
	s := newDatabase(t, "postgres").open(t)
	fails(t, s.CopySQLite(t.Context(), filepath.Join(t.TempDir(), "copy")), "the store is in PostgreSQL; copy it with pg_dump")
}
