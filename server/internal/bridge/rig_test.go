package bridge

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/epn"
	at "github.com/portent-cep/portent/internal/adapter/adaptertest"
	"github.com/portent-cep/portent/server/internal/folder"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/store"
)

// rig is a server without its routes, in the working folder and on a bubble's clock.
type rig struct {
	*testing.T
	config   Config
	bridge   *Bridge
	registry *live.Registry
	stop     func()

	mu  sync.Mutex
	log strings.Builder
}

// inNewFolder runs a test in an empty working folder.
func inNewFolder(t *testing.T, test func(*rig)) {
	t.Chdir(t.TempDir())
	here(t, test)
}

func here(t *testing.T, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t}
		r.config = Config{Enabled: true, DataFolder: "data", Log: slog.New(slog.NewTextHandler(r, &slog.HandlerOptions{Level: slog.LevelDebug}))}
		r.start()
		defer func() { r.stop() }()
		test(r)
	})
}

func (r *rig) Write(line []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.Write(line)
}

func (r *rig) must(errs ...error) {
	r.Helper()
	if err := errors.Join(errs...); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) start() {
	var err error
	r.bridge, err = New(r.config)
	r.must(err)
	data, err := folder.Open("data")
	r.must(err)
	kept, err := store.OpenSQLite(r.Context(), "data/test.db")
	r.must(err)
	r.registry, err = live.Open(r.Context(), live.Config{
		Folder: data, Store: kept, Kinds: []epn.Kinds{agents.Builtin()}, Log: r.config.Log, Shards: 1, Consumers: r.bridge.Consumers,
	})
	r.must(err)
	ctx, cancel := context.WithCancel(r.Context())
	var running sync.WaitGroup
	running.Go(func() { r.bridge.Run(ctx, r.registry) })
	r.stop = func() {
		cancel()
		running.Wait()
		r.must(r.registry.Close(r.Context()), kept.Close(), data.Close())
	}
	synctest.Wait()
}

func (r *rig) restart() {
	r.stop()
	r.start()
}

// save returns when the adapters have come to rest.
func (r *rig) save(rules []byte, fromFile bool) {
	r.Helper()
	r.change(rules, fromFile)
	synctest.Wait()
}

func (r *rig) change(rules []byte, fromFile bool) {
	r.Helper()
	_, err := r.registry.Save(r.Context(), "n", live.Change{Source: rules, FromFile: fromFile})
	r.must(err)
}

func (r *rig) network() *live.Network {
	r.Helper()
	n, err := r.registry.Get("n")
	r.must(err)
	return n
}

// pass moves the bubble's clock on.
func (r *rig) pass(seconds float64) {
	time.Sleep(time.Duration(seconds * float64(time.Second)))
	synctest.Wait()
}

// orders is a line of tags for each id.
func orders(ids ...string) (lines string) {
	for _, id := range ids {
		lines += "Name=Order;amount=101;id=" + id + "\n"
	}
	return lines
}

func (r *rig) post(lines string) {
	r.Helper()
	_, err := r.network().Post(r.Context(), live.Batch{Body: []byte(lines)})
	r.must(err)
}

func (r *rig) append(path, text string) {
	r.Helper()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	r.must(err)
	_, err = file.WriteString(text)
	r.must(err, file.Close())
}

// idsTo is a consumer of the ids of orders, at a file or a URL.
func idsTo(name, place string, rest ...string) string {
	kind, property := "File", "filename="
	if strings.HasPrefix(place, "http") {
		kind, property = "Rest", "URL="
	}
	if rest == nil {
		rest = []string{"+Order"}
	}
	return at.Adapter(name, kind, append(rest, property+place, "formatter=csv", "csvAttributeNames=id")...)
}

// wantFile compares the lines of a file, with spaces between.
func (r *rig) wantFile(path, want string) {
	r.Helper()
	at.Same(r.T, strings.Join(strings.Fields(at.Read(r.T, path)), " "), want)
}

func (r *rig) wantStatus(want ...string) {
	r.Helper()
	var got []string
	for _, a := range r.bridge.Status(r.Context(), r.network()) {
		got = append(got, strings.TrimSpace(fmt.Sprintln(a.Role, a.Name, a.State, a.Waiting, a.Reason)))
	}
	at.Same(r.T, strings.Join(got, "\n"), strings.Join(want, "\n"))
}

func (r *rig) wantRefusals(want ...string) {
	r.Helper()
	r.must(r.network().Settle(r.Context()))
	refusals, err := r.network().Store().Refusals(r.Context(), 0, 100)
	r.must(err)
	var got []string
	for _, refusal := range refusals {
		got = append(got, fmt.Sprintf("%s|%s|%s|%.28s", refusal.Source, refusal.Kind, refusal.Reason, refusal.Record))
	}
	at.Same(r.T, strings.Join(got, "\n"), strings.Join(want, "\n"))
}
