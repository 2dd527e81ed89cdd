package live

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"math"
	"reflect"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/server/internal/folder"
	"github.com/portent-cep/portent/server/internal/store"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if reflect.DeepEqual(got, want) {
		return
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.IgnoreUnexported(Problem{})); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
}

// rig is a registry on real files and SQLite, in a bubble's time. Its calls go to the network "main".
type rig struct {
	*Registry
	t      *testing.T
	dir    string
	config Config
	log    logBuffer
	// seen is the cursor up to which expect has looked.
	seen int64
}

// bubble runs a test on a rig that has not been opened.
func bubble(t *testing.T, test func(t *testing.T, r *rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, dir: t.TempDir()}
		r.config = Config{Kinds: []epn.Kinds{agents.Builtin()}, Log: slog.New(slog.NewTextHandler(&r.log, nil)), Shards: 2}
		defer r.crash()
		test(t, r)
	})
}

// start opens the rig and saves the rules of "main".
func (r *rig) start(clock string, rules ...string) {
	r.t.Helper()
	r.open()
	r.save(clock, rules...)
}

func (r *rig) open() {
	r.t.Helper()
	must(r.t, r.tryOpen())
}

func (r *rig) tryOpen() (err error) {
	r.config.Folder, err = folder.Open(r.dir)
	must(r.t, err)
	r.config.Store, err = store.OpenSQLite(r.t.Context(), r.config.Folder.StorePath())
	must(r.t, err)
	if r.Registry, err = Open(r.t.Context(), r.config); err != nil {
		r.release()
	}
	return err
}

// stop is a clean one.
func (r *rig) stop() {
	r.t.Helper()
	must(r.t, r.Close(r.t.Context()))
	r.release()
}

// crash leaves the files as they are: with no last snapshot, and without what the store has not yet taken.
func (r *rig) crash() {
	if r.Registry == nil {
		return
	}
	for _, n := range r.List() {
		n.abandon()
	}
	r.stop()
}

func (r *rig) release() {
	r.Registry = nil
	must(r.t, errors.Join(r.config.Store.Close(), r.config.Folder.Close()))
}

func (r *rig) main() *Network {
	r.t.Helper()
	n, err := r.Get("main")
	must(r.t, err)
	return n
}

func (r *rig) save(clock string, rules ...string) Saved {
	r.t.Helper()
	saved, err := r.Save(r.t.Context(), "main", Change{Source: sketch(clock, rules...), Author: "ann"})
	must(r.t, err)
	return saved
}

// try posts a batch, and gives up after a minute.
func (r *rig) try(key string, events ...string) (Receipt, error) {
	ctx, cancel := context.WithTimeout(r.t.Context(), time.Minute)
	defer cancel()
	return r.main().Post(ctx, Batch{Body: lines(events...), Source: "till", Key: key})
}

func (r *rig) post(events ...string) Receipt {
	r.t.Helper()
	receipt, err := r.try("", events...)
	must(r.t, err)
	return receipt
}

func (r *rig) settle() {
	r.t.Helper()
	must(r.t, r.main().Settle(r.t.Context()))
}

// snapshot makes one as the background would.
func (r *rig) snapshot() {
	r.t.Helper()
	n := r.main()
	must(r.t, n.checkpoint(n.Status().Position))
}

// pass lets time pass, and all come to rest.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// expect checks what has been derived since it was last called.
func (r *rig) expect(want ...string) {
	r.t.Helper()
	page, err := r.main().Derived(r.t.Context(), store.Query{After: r.seen, Limit: math.MaxInt})
	must(r.t, err)
	var got []string
	for _, e := range page.Events {
		got = append(got, describe(r.t, e.JSON))
	}
	r.seen = page.Next
	equal(r.t, "derived events", got, want)
}

// stored returns all the derived events, from the store alone.
func (r *rig) stored() (events []store.Derived) {
	r.t.Helper()
	r.settle()
	for q := (store.Query{Through: math.MaxInt64, Limit: math.MaxInt32}); ; {
		page, err := r.main().Store().Derived(r.t.Context(), q)
		if must(r.t, err); len(page.Events) == 0 {
			return events
		}
		events, q.After = append(events, page.Events...), page.Next
	}
}

func (r *rig) refusals() []store.Refusal {
	r.t.Helper()
	r.settle()
	refusals, err := r.main().Store().Refusals(r.t.Context(), 0, math.MaxInt32)
	must(r.t, err)
	return refusals
}

// audit writes each act as "actor action: detail".
func (r *rig) audit() (trail []string) {
	r.t.Helper()
	r.settle()
	acts, err := r.Store().Audit(r.t.Context(), "main", 0, math.MaxInt32)
	must(r.t, err)
	for _, act := range acts {
		trail = append(trail, act.Actor+" "+act.Action+": "+act.Detail)
	}
	return trail
}

// stallStore makes every commit fail, until resume.
func (r *rig) stallStore() (resume func()) {
	r.execute(`CREATE TRIGGER stall BEFORE UPDATE ON networks BEGIN SELECT RAISE(ABORT, 'stalled'); END`)
	return func() { r.execute(`DROP TRIGGER stall`) }
}

func (r *rig) execute(statement string) {
	r.t.Helper()
	synctest.Wait()
	db, err := sql.Open("sqlite", r.config.Folder.StorePath())
	must(r.t, err)
	_, err = db.Exec(statement)
	must(r.t, errors.Join(err, db.Close()))
}

type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(line)
}

// logged demands that a text is in the log so many times.
func (r *rig) logged(times int, text string) {
	r.t.Helper()
	r.log.mu.Lock()
	defer r.log.mu.Unlock()
	if all := r.log.text.String(); strings.Count(all, text) != times {
		r.t.Fatalf("want %q %d times in the log:\n%s", text, times, all)
	}
}
