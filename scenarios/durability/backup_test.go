//go:build unix

package durability

import (
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/portent-cep/portent/internal/testservice"
	"github.com/portent-cep/portent/scenarios/internal/process"
)

func (s site) backup(to string, flags ...string) *exec.Cmd {
	return process.Command(binary, append([]string{"backup", "--data", s.data, "--postgres", s.postgres, to}, flags...)...)
}

func run(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	if said, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd.Args[0], err, said)
	}
}

// restoresUnderLoad takes a backup beside a busy server, and serves from it.
func restoresUnderLoad(t *testing.T, original, restored site, backUp func() (dump string), flags ...string) {
	server, till := working(t, original, flags...)
	till.sendUpTo(t, server.Client, 60)
	acknowledged, sent := till.done, make(chan error, 1)
	var enough atomic.Bool
	go func() {
		var err error
		for err == nil && !enough.Load() {
			err = till.send(server.Client)
		}
		sent <- err
	}()
	dump := backUp()
	enough.Store(true)
	must(t, <-sent)
	server.Kill()

	if restored.postgres != "" {
		run(t, exec.Command("pg_restore", "--no-owner", "--no-privileges", "--exit-on-error", "--dbname", restored.postgres, dump))
	}
	server = restored.start(t)
	again := newSender("fraud", 1)
	if again.sendUpTo(t, server.Client, till.done); again.repeats < acknowledged {
		t.Errorf("the backup knows %d batches, but %d were acknowledged before it", again.repeats, acknowledged)
	}
	again.check(t, server.Client, eventClock)
}

func TestABackupOfABusyServerRestores(t *testing.T) {
	onBothStores(t, func(t *testing.T, fresh func() site) {
		original, restored := fresh(), fresh()
		restoresUnderLoad(t, original, restored, func() string {
			run(t, original.backup(restored.data))
			return filepath.Join(restored.data, "store.dump")
		}, restless...)
	})
}

func TestABackupWithoutTheStoreFitsAnEarlierDump(t *testing.T) {
	original, restored := site{newSite(t).data, testservice.Postgres(t)}, site{newSite(t).data, testservice.Postgres(t)}
	restoresUnderLoad(t, original, restored, func() string {
		dump := filepath.Join(t.TempDir(), "store.dump")
		run(t, exec.Command("pg_dump", "--format=custom", "--file", dump, "--dbname", original.postgres))
		run(t, original.backup(restored.data, "--without-store"))
		return dump
	}, "--snapshot-every", "64KiB")
}

func TestABackupFromPostgreSQLSaysWhatItLacks(t *testing.T) {
	s := site{newSite(t).data, testservice.Postgres(t)}
	s.start(t).Kill()
	withoutTools := s.backup(newSite(t).data)
	withoutTools.Env = append(withoutTools.Env, "PATH="+t.TempDir())
	for want, cmd := range map[string]*exec.Cmd{
		"that database is not the store of the data folder " + s.data:                                                         site{s.data, testservice.Postgres(t)}.backup(newSite(t).data),
		"pg_dump is not on the PATH; install PostgreSQL's client, or dump the database yourself and then use --without-store": withoutTools,
	} {
		if said, err := cmd.CombinedOutput(); err == nil || string(said) != "portent: "+want+"\n" {
			t.Errorf("got %v and %q, want %q", err, said, want)
		}
	}
}
