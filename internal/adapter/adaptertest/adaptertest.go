// Package adaptertest makes networks with adapters, and receivers for them, for tests.
package adaptertest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Adapter returns the JSON of one. Each of the rest is a property, "name=value", or
// an item of its list, "+Type" or "+Type condition".
func Adapter(name, kind string, rest ...string) string {
	type object = map[string]string
	properties, events := []object{}, []object{}
	for _, item := range rest {
		if listed, ok := strings.CutPrefix(item, "+"); ok {
			name, condition, _ := strings.Cut(listed, " ")
			events = append(events, object{"name": name, "condition": condition})
		} else {
			name, value, _ := strings.Cut(item, "=")
			properties = append(properties, object{"name": name, "value": value})
		}
	}
	text, _ := json.Marshal(map[string]any{"name": name, "type": kind, "properties": properties, "events": events})
	return string(text)
}

// Orders is a network that derives Large from an Order of over 100, and Unpaid from
// one that has no Payment within ten seconds. Each list is Adapters with commas between.
func Orders(producers, consumers string) []byte {
	return fmt.Appendf(nil, `{"epn": {"name": "orders", "time": {"clock": "event", "idle": 1000},
"events": [
  {"name": "Order", "attributes": [{"name": "id", "type": "String"}, {"name": "amount", "type": "Double"}]},
  {"name": "Payment", "attributes": [{"name": "id", "type": "String"}]},
  {"name": "Large", "attributes": [{"name": "id", "type": "String"}, {"name": "amount", "type": "Double"}]},
  {"name": "Unpaid", "attributes": [{"name": "id", "type": "String"}]},
  {"name": "RoomContextUpdate", "attributes": [{"name": "entityId", "type": "String"}, {"name": "entityType", "type": "String"},
    {"name": "heat", "type": "Double"}, {"name": "note", "type": "String"}, {"name": "doors", "type": "Integer", "dimension": 1}]}],
"epas": [
  {"name": "OverAHundred", "epaType": "Basic", "context": "EachOrder",
   "inputEvents": [{"name": "Order", "filterExpression": "Order.amount > 100"}],
   "derivedEvents": [{"name": "Large", "expressions": {"id": "Order.id", "amount": "Order.amount"}}]},
  {"name": "NoPayment", "epaType": "Absence", "context": "EachOrder", "evaluationPolicy": "Deferred",
   "inputEvents": [{"name": "Payment"}], "derivedEvents": [{"name": "Unpaid", "expressions": {"id": "context.Id"}}]}],
"contexts": {
  "temporal": [{"name": "TenSeconds", "type": "TemporalInterval", "initiators": [{"initiatorType": "Event", "name": "Order"}],
    "terminators": [{"terminatorType": "RelativeTime", "relativeTime": 10000}]}],
  "segmentation": [{"name": "Id", "participantEvents": [{"name": "Order", "expression": "Order.id"}, {"name": "Payment", "expression": "Payment.id"}]}],
  "composite": [{"name": "EachOrder", "temporalContexts": [{"name": "TenSeconds"}], "segmentationContexts": [{"name": "Id"}]}]},
"producers": [%s], "consumers": [%s]}}`, producers, consumers)
}

// Request is one that a Receiver got.
type Request struct {
	Method, URI, Body string
	Header            http.Header
	// Status is that of the answer.
	Status int
}

// Receiver is a server on loopback that keeps its requests.
type Receiver struct {
	URL, Host string

	mu       sync.Mutex
	answer   func(Request) (status int, body string)
	requests []Request
}

// NewReceiver answers 200 until told otherwise. It keeps no connection open, so
// that a client in a synctest bubble comes to rest; make it outside the bubble.
func NewReceiver(t *testing.T) *Receiver {
	r := &Receiver{}
	r.Answer(http.StatusOK)
	server := httptest.NewUnstartedServer(r)
	server.Config.SetKeepAlivesEnabled(false)
	server.Start()
	t.Cleanup(server.Close)
	r.URL, r.Host = server.URL, server.Listener.Addr().String()
	return r
}

func (r *Receiver) ServeHTTP(w http.ResponseWriter, in *http.Request) {
	sent, _ := io.ReadAll(in.Body)
	request := Request{Method: in.Method, URI: in.RequestURI, Body: string(sent), Header: in.Header}
	r.mu.Lock()
	defer r.mu.Unlock()
	var body string
	request.Status, body = r.answer(request)
	r.requests = append(r.requests, request)
	if request.Status/100 == 3 {
		w.Header().Set("Location", body)
	}
	w.WriteHeader(request.Status)
	_, _ = io.WriteString(w, body)
}

// Answer gives every request one status.
func (r *Receiver) Answer(status int) {
	r.AnswerWith(func(Request) (int, string) { return status, "" })
}

// AnswerWith sets what is called for one request at a time. A redirect's body is its Location too.
func (r *Receiver) AnswerWith(answer func(Request) (status int, body string)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = answer
}

// Requests lists all so far.
func (r *Receiver) Requests() []Request {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.requests)
}

// Taken joins the bodies that got a 2xx, with a line break after each.
func (r *Receiver) Taken() (bodies string) {
	for _, request := range r.Requests() {
		if request.Status/100 == 2 {
			bodies += request.Body + "\n"
		}
	}
	return bodies
}

// Sample makes a new folder the working one, and copies there the rules of one of
// Proton's samples, as rules.json, and its data, into a subfolder. The samples are
// not ours to distribute, so they lie beside the checkout, which is at repository.
func Sample(t *testing.T, repository, name, subfolder string) (rules []byte) {
	t.Helper()
	from := filepath.Join(repository, "..", "shared", "real", name)
	rules, err := os.ReadFile(filepath.Join(from, "rules.json"))
	if err != nil {
		t.Skip("Proton's samples are absent:", err)
	}
	to := t.TempDir()
	if err := os.CopyFS(filepath.Join(to, subfolder), os.DirFS(from)); err != nil {
		t.Fatal(err)
	}
	t.Chdir(to)
	Write(t, "rules.json", string(rules))
	return rules
}

// Write replaces a file's text.
func Write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// Read returns a file's text.
func Read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// Same fails the test unless two texts are equal.
func Same(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%.2000s\nwant:\n%.2000s", got, want)
	}
}
