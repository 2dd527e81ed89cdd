package api

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/google/go-cmp/cmp"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/decision"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/server/internal/access"
	"github.com/portent-cep/portent/server/internal/adapt"
	"github.com/portent-cep/portent/server/internal/bridge"
	"github.com/portent-cep/portent/server/internal/folder"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/store"
	"github.com/portent-cep/portent/server/internal/web"
)

// server is the real parts on loopback. Each answer that it fetches is held against the OpenAPI document.
type server struct {
	*API
	t    testing.TB
	url  string
	data string
	log  *logBuffer
	stop func()
}

type setup struct {
	data, token string
	tune        func(*live.Config)
	mount       func(chi.Router)
	streams     func(*streams)
	http        func(*http.Server)
}

func newServer(t testing.TB, with setup) *server {
	t.Helper()
	if with.data == "" {
		with.data = t.TempDir()
	}
	s := &server{t: t, data: with.data, log: &logBuffer{}}
	log := slog.New(slog.NewTextHandler(s.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	files := must(folder.Open(with.data))
	db := must(store.OpenSQLite(t.Context(), files.StorePath()))
	keeper := must(access.NewKeeper(t.Context(), db, with.token, true, log))
	config := live.Config{Folder: files, Store: db, Kinds: []epn.Kinds{agents.Builtin(), decision.Kinds()}, Log: log, Shards: 2}
	if with.tune != nil {
		with.tune(&config)
	}
	networks := must(live.Open(t.Context(), config))
	s.API = New(Config{
		Kit: web.NewKit(keeper, log), Networks: networks, Store: db, Kinds: config.Kinds, Mount: with.mount, Loop: adapt.New(networks, log),
		Adapters: func(context.Context, *live.Network) []bridge.Adapter { return nil },
		Metrics:  http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { writeText(w, "up 1\n") }),
		Observe:  func(string, string, int, time.Duration) {},
	})
	if with.streams != nil {
		with.streams(s.streams)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var polling sync.WaitGroup
	polling.Go(func() { keeper.Run(ctx) })
	listener := httptest.NewUnstartedServer(s)
	if with.http != nil {
		with.http(listener.Config)
	}
	listener.Start()
	s.url, s.stop = listener.URL, sync.OnceFunc(func() {
		listener.Close()
		s.CloseStreams()
		check(networks.Close(ctx))
		cancel()
		polling.Wait()
		check(db.Close())
		check(files.Close())
	})
	t.Cleanup(s.stop)
	return s
}

// withOrders starts a server that runs testdata/orders.json.
func withOrders(t testing.TB, with setup) *server {
	t.Helper()
	s := newServer(t, with)
	s.do("PUT "+orders, ordersRules(), "Authorization: Bearer "+with.token).is(http.StatusCreated)
	return s
}

const orders = "/api/v1/networks/orders"

// ordersRules takes pairs of old and new text. Large is an Order over 100; Unpaid is one with no Payment within ten seconds.
func ordersRules(edits ...string) string {
	text := string(must(os.ReadFile(filepath.Join("testdata", "orders.json"))))
	for i := 0; i < len(edits); i += 2 {
		if !strings.Contains(text, edits[i]) {
			panic("the rules lack " + edits[i])
		}
		text = strings.Replace(text, edits[i], edits[i+1], 1)
	}
	return text
}

func order(id string, amount, second int) string {
	return fmt.Sprintf(`{"Name":"Order","id":%q,"amount":%d,"OccurrenceTime":%d}`, id, amount, second*1000)
}

type answer struct {
	t      testing.TB
	call   string
	status int
	header http.Header
	body   string
}

// do takes "METHOD /path", a body, and headers as "Name: value".
func (s *server) do(call, body string, headers ...string) answer {
	s.t.Helper()
	return s.send(s.request(call, strings.NewReader(body), headers...))
}

func (s *server) request(call string, body io.Reader, headers ...string) *http.Request {
	method, path, _ := strings.Cut(call, " ")
	r := must(http.NewRequestWithContext(s.t.Context(), method, s.url+path, body))
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if r.Header.Add(name, value); name == "Host" {
			r.Host = value
		}
	}
	return r
}

func (s *server) send(r *http.Request) answer {
	s.t.Helper()
	response := must(http.DefaultClient.Do(r))
	defer response.Body.Close()
	a := answer{s.t, r.Method + " " + r.URL.RequestURI(), response.StatusCode, response.Header, string(must(io.ReadAll(response.Body)))}
	s.validate(r, a)
	return a
}

// derived lists the events of orders as "Type id".
func (s *server) derived(query string) (events []string) {
	s.t.Helper()
	var page struct{ Events []struct{ Name, ID string } }
	s.do("GET "+orders+"/derived"+query, "").is(http.StatusOK).into(&page)
	for _, e := range page.Events {
		events = append(events, e.Name+" "+e.ID)
	}
	return events
}

func (s *server) post(events ...string) answer {
	s.t.Helper()
	return s.do("POST "+orders+"/events", strings.Join(events, "\n"), "Content-Type: application/x-ndjson")
}

func (a answer) is(status int) answer {
	a.t.Helper()
	if a.status != status {
		a.t.Fatalf("%s: status %d, want %d: %s", a.call, a.status, status, a.body)
	}
	return a
}

func (a answer) into(value any) {
	a.t.Helper()
	if err := json.Unmarshal([]byte(a.body), value); err != nil {
		a.t.Fatalf("%s: %v: %s", a.call, err, a.body)
	}
}

// has compares the members that want names. Where an object in want leaves some out, so may it at any depth.
func (a answer) has(want string) answer {
	a.t.Helper()
	var wanted, got any
	check(json.Unmarshal([]byte(want), &wanted))
	a.into(&got)
	if diff := cmp.Diff(wanted, only(got, wanted)); diff != "" {
		a.t.Errorf("%s: -want +got:\n%s\nin %s", a.call, diff, a.body)
	}
	return a
}

func only(got, wanted any) any {
	switch got := got.(type) {
	case map[string]any:
		if wanted, ok := wanted.(map[string]any); ok {
			kept := map[string]any{}
			for name, value := range wanted {
				kept[name] = only(got[name], value)
			}
			return kept
		}
	case []any:
		if wanted, ok := wanted.([]any); ok && len(wanted) == len(got) {
			for i := range got {
				got[i] = only(got[i], wanted[i])
			}
		}
	}
	return got
}

func (a answer) fails(status int, code, detail string) answer {
	a.t.Helper()
	equal(a.t, a.is(status).header.Get("Content-Type"), "application/problem+json")
	return a.has(string(must(json.Marshal(map[string]any{"status": status, "title": http.StatusText(status), "code": code, "detail": detail}))))
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// eventually waits for a condition that nothing announces.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	again, limit := time.Tick(5*time.Millisecond), time.After(time.Minute)
	for !holds() {
		select {
		case <-again:
		case <-limit:
			t.Fatal("it never happened that", what)
		}
	}
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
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
