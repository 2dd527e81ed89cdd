//go:build unix

package server

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPgDumpGetsThePasswordOnlyInItsEnvironment(t *testing.T) {
	dir := t.TempDir()
	const script = "#!/bin/sh\necho \"$3 with $PGPASSWORD\" >&2\nexit 1\n"
	if err := os.WriteFile(filepath.Join(dir, "pg_dump"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	t.Setenv("PGPASSWORD", "inherited")
	for postgres, want := range map[string]string{
		"postgres://ann:p%40ss@db/portent?sslmode=disable":      "--dbname=postgres://ann@db/portent?sslmode=disable with p@ss",
		"postgresql://db/portent?password=p%40ss&options=a%20b": "--dbname=postgresql://db/portent?options=a%20b with p@ss",
		"postgres://ann@db/portent":                             "--dbname=postgres://ann@db/portent with inherited",
		"host=db password=secret":                               "a backup needs --postgres in the form postgres://USER:PASSWORD@HOST:PORT/DATABASE",
	} {
		dump, err := dumpCommand(t.Context(), postgres)
		if err == nil {
			err = runInto(dump, filepath.Join(t.TempDir(), "dump"))
		}
		if err == nil || strings.TrimPrefix(err.Error(), "pg_dump: exit status 1: ") != want {
			t.Errorf("%s: got %v, want %s", postgres, err, want)
		}
	}
}
