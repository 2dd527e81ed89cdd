package server

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/portent-cep/portent/internal/testservice"
)

func refusesToStart(t *testing.T, config Config, cause string) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	config.OnReady = func(net.Addr) { cancel() }
	want := "the data folder " + config.Data + " " + cause +
		`. To make a new store from the journals, without the tokens, run "portent serve" once with --rebuild-store`
	if got := fmt.Sprint(Run(ctx, config)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func remove(t *testing.T, path ...string) {
	t.Helper()
	if err := os.RemoveAll(filepath.Join(path...)); err != nil {
		t.Fatal(err)
	}
}

const storeIsGone = "has had a store, but store.db is gone; restore it"

func TestALostStoreIsRebuiltOnlyOnRequest(t *testing.T) {
	config := ordersConfig(t)
	s := runServer(t, config)
	s.call("POST "+ordersPath+"/events", largeOrder, `"accepted":1`)
	s.stop()
	remove(t, config.Data, "store.db")
	refusesToStart(t, config, storeIsGone)
	if _, err := (Tokens{Data: config.Data}).Create(t.Context(), "ann", "admin"); !strings.Contains(fmt.Sprint(err), storeIsGone) {
		t.Errorf("got %v", err)
	}
	if err := os.WriteFile(filepath.Join(config.Data, "store.db"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	refusesToStart(t, config, "has had a store, but this one is new; give the right one, or restore it")

	for _, config.RebuildStore = range []bool{true, false} {
		s = runServer(t, config)
		s.call("GET "+ordersPath+"/derived", "", `{"events":[{"Name":"Large"`)
		s.stop()
	}
}

func TestAStoreOfNothingButTokensIsMissedInABackupToo(t *testing.T) {
	config, original := ordersConfig(t), t.TempDir()
	if _, err := (Tokens{Data: original}).Create(t.Context(), "ann", "admin"); err != nil {
		t.Fatal(err)
	}
	if err := (Backup{Data: original, WithoutStore: true}).To(t.Context(), config.Data); err != nil {
		t.Fatal(err)
	}
	refusesToStart(t, config, storeIsGone)
}

func TestAFolderKeepsToItsKindOfStore(t *testing.T) {
	lite := ordersConfig(t)
	postgres := lite
	postgres.Postgres = testservice.Postgres(t)
	runServer(t, lite).stop()
	refusesToStart(t, postgres, "has its store in SQLite; leave out --postgres")
	postgres.RebuildStore = true
	runServer(t, postgres).stop()
	refusesToStart(t, lite, "has its store in PostgreSQL; give --postgres")
}

func TestANetworkThatOnlyTheStoreHasIsReported(t *testing.T) {
	config := ordersConfig(t)
	var log strings.Builder
	config.Log = slog.New(slog.NewTextHandler(&log, nil))
	const warning = "the store has a network that the data folder lacks, so it does not run"
	runServer(t, config).stop()
	runServer(t, config).stop()
	remove(t, config.Data, "networks")
	runServer(t, config).stop()
	if strings.Count(log.String(), warning) != 1 {
		t.Errorf("want one warning in:\n%s", &log)
	}
}
