// Package testservice gives tests their share of the servers that .ci/services starts.
package testservice

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// Postgres returns the URL of a fresh, empty database that is dropped after the test.
// Without PORTENT_TEST_POSTGRES it skips the test, or fails it if CI is set.
func Postgres(t testing.TB) string {
	t.Helper()
	const variable = "PORTENT_TEST_POSTGRES"
	server := address(t, variable)
	database, err := url.Parse(server)
	if err != nil || !strings.HasPrefix(database.Scheme, "postgres") {
		t.Fatalf("%s is not a postgres:// URL", variable)
	}
	name := "portent_test_" + strings.ToLower(rand.Text())
	administer(t, server, "CREATE DATABASE "+name+" TEMPLATE template0")
	// A process that the test killed may have left connections.
	t.Cleanup(func() { administer(t, server, "DROP DATABASE "+name+" WITH (FORCE)") })

	options := database.Query()
	options.Del("dbname")
	database.Path, database.RawQuery = "/"+name, strings.ReplaceAll(options.Encode(), "+", "%20")
	return database.String()
}

// address reads a service's variable. In CI, a skip would hide that the tests never ran.
func address(t testing.TB, variable string) string {
	t.Helper()
	value := os.Getenv(variable)
	if value == "" {
		const advice = `%s is not set; run: eval "$(.ci/services start)"`
		if os.Getenv("CI") != "" {
			t.Fatalf(advice, variable)
		}
		t.Skipf(advice, variable)
	}
	return value
}

func administer(t testing.TB, server, statement string) {
	t.Helper()
	// The test's context has ended by the time of its cleanup.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 2*time.Minute)
	defer cancel()
	conn, err := pgx.Connect(ctx, server)
	if err != nil {
		t.Fatalf("connect to the tests' PostgreSQL: %v", err)
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, statement); err != nil {
		t.Fatalf("%s: %v", statement, err)
	}
}
