package desk

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/testservice"
	"github.com/portent-cep/portent/server/internal/folder"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/store"
)

// rig runs the shipped fraud rules on the event clock, with the real journal and store.
type rig struct {
	*Desk
	t              testing.TB
	data, postgres string
	rebuild        bool

	db       *store.Store
	networks *live.Registry
	all      *Desks
	settings *model.Cases
	// stopDesks interrupts whatever they are doing, and stop the network too, without a snapshot.
	stopDesks, stop func()
	sent            int
}

func onBoth(t *testing.T, test func(*testing.T, *rig)) {
	t.Run("sqlite", func(t *testing.T) { test(t, newRig(t, "")) })
	t.Run("postgres", func(t *testing.T) { test(t, newRig(t, testservice.Postgres(t))) })
}

func newRig(t testing.TB, postgres string) *rig {
	r := &rig{t: t, data: t.TempDir(), postgres: postgres}
	r.start()
	t.Cleanup(func() { r.stop() })
	return r
}

// complaints fails a test that logs an error.
type complaints struct{ t testing.TB }

func (c complaints) Write(line []byte) (int, error) {
	c.t.Errorf("%s", line)
	return len(line), nil
}

func (r *rig) start() {
	ctx, log := context.Background(), slog.New(slog.NewTextHandler(complaints{r.t}, &slog.HandlerOptions{Level: slog.LevelError}))
	files := must(folder.Open(r.data))
	if r.postgres != "" {
		r.db = must(store.OpenPostgres(ctx, r.postgres))
	} else {
		r.db = must(store.OpenSQLite(ctx, files.StorePath()))
	}
	r.networks = must(live.Open(ctx, live.Config{
		Folder: files, Store: r.db, Kinds: []epn.Kinds{agents.Builtin()}, Log: slog.New(slog.DiscardHandler), Shards: 1, RebuildStore: r.rebuild,
	}))
	r.all = New(r.networks, log)
	r.stop = sync.OnceFunc(func() {
		r.stopDesks()
		now, cancel := context.WithCancel(ctx)
		cancel()
		_ = r.networks.Close(now)
		check(r.db.Close())
		check(files.Close())
	})
	if len(r.networks.List()) == 0 {
		r.save()
	}
	r.find()
	r.startDesks()
}

func (r *rig) startDesks() {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { r.all.Run(ctx) })
	r.stopDesks = func() {
		cancel()
		running.Wait()
	}
}

func (r *rig) find() {
	var err error
	r.Desk, r.settings, err = r.all.Of(must(r.networks.Get("fraud")))
	check(err)
}

func (r *rig) restart() {
	r.stop()
	r.start()
}

// loseStore starts again with an empty store.
func (r *rig) loseStore() {
	r.stop()
	if r.rebuild = true; r.postgres != "" {
		r.postgres = testservice.Postgres(r.t)
	}
	for _, path := range must(filepath.Glob(filepath.Join(r.data, "store.db*"))) {
		check(os.Remove(path))
	}
	r.start()
}

// save takes pairs of old and new text. Its rule Label turns each verdict into a derived event.
func (r *rig) save(edits ...string) {
	text := string(must(os.ReadFile("../../../rules/fraud.json")))
	edits = append(edits,
		`"events": [`, `"time": {"clock": "event", "idle": 0}, "events": [{"name": "Label", "attributes": [{"name": "text", "type": "String"}]},`,
		`"epas": [`, `"epas": [{"name": "Label", "epaType": "Basic", "inputEvents": [{"name": "Verdict", "alias": "v"}], "derivedEvents": [{"name": "Label",
			"expressions": {"text": "Concat(v.case_id, ' ', v.card_pan, ' ', v.outcome, ' ', v.analyst, ' ', v.amount_eur, ' ', v.patterns, v.transaction_ids)"}}]},`)
	for i := 0; i < len(edits); i += 2 {
		if !strings.Contains(text, edits[i]) {
			panic("the rules lack " + edits[i])
		}
		text = strings.Replace(text, edits[i], edits[i+1], 1)
	}
	must(r.networks.Save(context.Background(), "fraud", live.Change{Source: []byte(text), Author: "test"}))
	r.find()
}

const (
	cardA, cardB, cardC = "4929000000001111", "4929000000002222", "4929000000003333"
	rising, far         = "IncreasingAmounts", "TransactionsInFarAwayPlaces"
)

var start = time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)

// payments makes one for each amount, a millisecond after the last. Their ids count from t1.
func (r *rig) payments(card string, country int, amounts ...float64) (lines string) {
	for _, amount := range amounts {
		r.sent++
		lines += fmt.Sprintf(`{"Name":"Transaction","OccurrenceTime":%d,"transaction_id":"t%d","card_pan":%q,"amount_eur":%v,`+
			`"acquirer_country":%d,"terminal_id":"till %[5]d","is_cnp":0,"cvv_validation":16}`+"\n", start.UnixMilli()+int64(r.sent), r.sent, card, amount, country)
	}
	return lines
}

func (r *rig) post(lines string) {
	r.t.Helper()
	if receipt := must(r.network.Post(context.Background(), live.Batch{Body: []byte(lines), Source: "till"})); receipt.Refused > 0 {
		r.t.Fatal(receipt.Problems[0])
	}
}

func (r *rig) pay(card string, country int, amounts ...float64) {
	r.t.Helper()
	r.post(r.payments(card, country, amounts...))
}

func (r *rig) settle() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	check(r.Settle(ctx))
}

func (r *rig) file(number int64) File {
	r.settle()
	return must(r.File(context.Background(), r.settings, number))
}

// queue has a line for each case.
func (r *rig) queue(q store.CaseQuery) (lines []string) {
	r.settle()
	for _, c := range must(r.List(context.Background(), q)).Cases {
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprintln(c.ID, c.Label, c.State, c.Owner, c.Alerts, c.Amount)), " "))
	}
	return lines
}

// evidence has a star after each id that contributed.
func (r *rig) evidence(number int64) string {
	return strings.Join(mapped(r.file(number).Evidence, func(e Exhibit) string { return e.ID + strings.Repeat("*", min(len(e.Patterns), 1)) }), " ")
}

func (r *rig) try(number int64, actor, act string, version int64) error {
	return r.Do(context.Background(), r.settings, number, actor, Act{act, version, "because"})
}

func (r *rig) do(number int64, actor, act string) {
	check(r.try(number, actor, act, r.file(number).Version))
}

// labels waits until no verdict does, and returns what the rules made of them.
func (r *rig) labels() (texts []string) {
	ctx := context.Background()
	again, limit := time.Tick(5*time.Millisecond), time.After(time.Minute)
	for len(r.waiting()) > 0 {
		select {
		case <-again:
		case <-limit:
			r.t.Fatal("a verdict was never sent")
		}
	}
	for _, e := range must(r.network.Derived(ctx, store.Query{Types: []string{"Label"}, Limit: 1000})).Events {
		texts = append(texts, readRecord(e.JSON).text("text"))
	}
	return texts
}

func (r *rig) waiting() (verdicts []store.Verdict) {
	check(r.store.Read(context.Background(), func(s store.DeskReader) (err error) {
		verdicts, err = s.Verdicts(context.Background(), 0)
		return err
	}))
	return verdicts
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.IgnoreUnexported(Load{})); diff != "" {
		t.Errorf("-want +got:\n%.4000s", diff)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
