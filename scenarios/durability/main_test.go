//go:build unix

package durability

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/portent-cep/portent/internal/testservice"
	"github.com/portent-cep/portent/scenarios/internal/payments"
	"github.com/portent-cep/portent/scenarios/internal/process"

	// Without these, go test would reuse a result after the program had changed.
	_ "github.com/portent-cep/portent/agents"
	_ "github.com/portent-cep/portent/server"
)

var binary string

func TestMain(m *testing.M) {
	flag.Parse()
	dir, err := os.MkdirTemp("", "durability-")
	if err == nil {
		defer os.RemoveAll(dir)
		binary, err = process.Build(dir)
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// site is where a server keeps its data.
type site struct{ data, postgres string }

func newSite(t *testing.T) site { return site{data: filepath.Join(t.TempDir(), "data")} }

// onBothStores runs a test on SQLite and on PostgreSQL. Each call of fresh gives an empty site.
func onBothStores(t *testing.T, test func(t *testing.T, fresh func() site)) {
	t.Run("SQLite", func(t *testing.T) { test(t, func() site { return newSite(t) }) })
	t.Run("PostgreSQL", func(t *testing.T) {
		test(t, func() site { return site{newSite(t).data, testservice.Postgres(t)} })
	})
}

func (s site) launch(t *testing.T, flags ...string) *process.Server {
	t.Helper()
	server, err := process.Launch(binary, s.data, append([]string{"--postgres", s.postgres}, flags...)...)
	must(t, err)
	t.Cleanup(func() { server.Kill() })
	return server
}

func (s site) start(t *testing.T, flags ...string) *process.Server {
	t.Helper()
	server := s.launch(t, flags...)
	if !server.Reaches(server.Ready) {
		t.Fatalf("the server did not start:\n%s", server.Log())
	}
	return server
}

// files finds those of every network.
func (s site) files(pattern string) []string {
	paths, _ := filepath.Glob(filepath.Join(s.data, "networks", "*", pattern))
	return paths
}

// restless makes a small load lead to many snapshots, and to pruning.
var restless = []string{"--snapshot-every", "64KiB", "--journal-size", "1MiB"}

const (
	batchSize  = 200
	eventClock = `{"clock": "event", "idle": 0}`
)

func saveFraud(t *testing.T, c process.Client, network, time string) {
	t.Helper()
	rules, err := process.FraudRules(time)
	must(t, err)
	must(t, c.Save(network, rules))
}

// sender posts a workload to one network, and repeats a batch until it is acknowledged.
type sender struct {
	network  string
	workload payments.Workload
	stream   *payments.Stream
	pending  []byte
	// done counts the acknowledged batches, and repeats those among them that had been applied before.
	done, repeats int
}

// newSender has few cards and a quick clock, so that every rule fires and windows close.
func newSender(network string, seed uint64) *sender {
	w := payments.Workload{Cards: 400, Seed: seed, Spacing: 300 * time.Millisecond}
	return &sender{network: network, workload: w, stream: w.Stream()}
}

func (s *sender) send(c process.Client) error {
	if s.pending == nil {
		s.pending = s.stream.Append(nil, batchSize)
	}
	receipt, err := c.Post(s.network, fmt.Sprint("batch ", s.done), s.pending)
	if err != nil {
		return err
	}
	if receipt.Accepted != batchSize {
		return &process.Refusal{Body: fmt.Sprint("only ", receipt.Accepted, " events were accepted")}
	}
	if s.pending, s.done = nil, s.done+1; receipt.Repeated {
		s.repeats++
	}
	return nil
}

func (s *sender) sendUpTo(t *testing.T, c process.Client, batches int) {
	t.Helper()
	for s.done < batches {
		must(t, s.send(c))
	}
}

// finish closes every window, and returns all that was derived.
func (s *sender) finish(t *testing.T, c process.Client) []string {
	t.Helper()
	must(t, c.MoveClock(s.network, s.workload.Time(s.done*batchSize).Add(time.Hour)))
	events, err := c.Derived(s.network)
	must(t, err)
	return events
}

// check finishes, and demands what a server that was left in peace derives from the same batches.
func (s *sender) check(t *testing.T, c process.Client, time string) []string {
	t.Helper()
	calm, again := newSite(t).start(t), newSender(s.network, s.workload.Seed)
	defer calm.Kill()
	saveFraud(t, calm.Client, s.network, time)
	again.sendUpTo(t, calm.Client, s.done)
	want := again.finish(t, calm.Client)
	sameEvents(t, "network "+s.network, s.finish(t, c), want)
	return want
}

func sameEvents(t *testing.T, what string, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("%s: at the cursor %d\n got %s\nwant %s", what, i+1, got[i], want[i])
		}
	}
	if len(got) != len(want) || len(want) == 0 {
		t.Fatalf("%s: got %d derived events, want %d", what, len(got), len(want))
	}
}

func logs(t *testing.T, server *process.Server, texts ...string) {
	t.Helper()
	if log := server.Log(); slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(log, text) }) {
		t.Fatalf("want %q in the log:\n%s", texts, log)
	}
}
