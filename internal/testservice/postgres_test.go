package testservice

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// ending notes how a test was ended.
type ending struct {
	testing.TB
	how string
}

func (e *ending) Fatalf(format string, args ...any) { e.end("fail: "+format, args) }
func (e *ending) Skipf(format string, args ...any)  { e.end("skip: "+format, args) }

func (e *ending) end(format string, args []any) {
	e.how = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func TestWithoutPostgres(t *testing.T) {
	const advice = `PORTENT_TEST_POSTGRES is not set; run: eval "$(.ci/services start)"`
	for _, c := range []struct{ ci, url, want string }{
		{"", "", "skip: " + advice},
		{"true", "", "fail: " + advice},
		{"", "password=secret", "fail: PORTENT_TEST_POSTGRES is not a postgres:// URL"},
	} {
		t.Setenv("CI", c.ci)
		t.Setenv("PORTENT_TEST_POSTGRES", c.url)
		test := &ending{TB: t}
		var done sync.WaitGroup
		done.Go(func() { Postgres(test) })
		done.Wait()
		if test.how != c.want {
			t.Errorf("got %q, want %q", test.how, c.want)
		}
	}
}

func TestPostgresIsFreshAndDropped(t *testing.T) {
	var used string
	for range 2 {
		t.Run("use", func(t *testing.T) {
			used = Postgres(t)
			administer(t, used, "CREATE TABLE only_once ()")
		})
	}
	address(t, "PORTENT_TEST_POSTGRES")
	const noSuchDatabase = "3D000"
	_, err := pgx.Connect(t.Context(), used)
	if failure, ok := errors.AsType[*pgconn.PgError](err); !ok || failure.Code != noSuchDatabase {
		t.Errorf("connecting after the test gave %v", err)
	}
}
