package server

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gorilla/websocket"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/testservice"
)

const (
	ordersPath = "/api/v1/networks/orders"
	largeOrder = `{"Name":"Order","id":"a","amount":200,"OccurrenceTime":1000}`
)

// runningServer is Run in the background.
type runningServer struct {
	t       *testing.T
	address string
	client  *http.Client
	scheme  string
	// signal begins a clean stop, and stop also waits for it.
	signal, stop func()
}

func ordersConfig(t *testing.T) Config {
	t.Helper()
	rules, err := os.ReadFile("internal/api/testdata/orders.json")
	if err != nil {
		t.Fatal(err)
	}
	return Config{
		Listen: "127.0.0.1:0", Data: t.TempDir(), Kinds: []epn.Kinds{agents.Builtin()},
		Rules: map[string][]byte{"orders": rules}, Log: slog.New(slog.DiscardHandler),
	}
}

func runServer(t *testing.T, config Config) *runningServer {
	t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	ready, ended := make(chan net.Addr, 1), make(chan error, 1)
	config.OnReady = func(address net.Addr) { ready <- address }
	go func() { ended <- Run(ctx, config) }()
	s := &runningServer{t: t, client: http.DefaultClient, scheme: "http", signal: cancel}
	select {
	case address := <-ready:
		s.address = address.String()
	case err := <-ended:
		t.Fatal(err)
	}
	s.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(s.stop)
	return s
}

func (s *runningServer) request(call string, body io.Reader) *http.Request {
	method, path, _ := strings.Cut(call, " ")
	r, err := http.NewRequest(method, s.scheme+"://"+s.address+path, body)
	if err != nil {
		s.t.Fatal(err)
	}
	return r
}

// expect demands that the status and the body together have some text.
func (s *runningServer) expect(r *http.Request, want string) {
	s.t.Helper()
	response, err := s.client.Do(r)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if got := response.Status + " " + string(body); err != nil || !strings.Contains(got, want) {
		s.t.Errorf("%s %s: got %s, %v; want %s", r.Method, r.URL.Path, got, err, want)
	}
}

func (s *runningServer) call(call, body, want string) {
	s.t.Helper()
	s.expect(s.request(call, strings.NewReader(body)), want)
}

func TestARestartKeepsWindowsAndEdits(t *testing.T) {
	for _, database := range []string{"SQLite", "PostgreSQL"} {
		t.Run(database, func(t *testing.T) {
			config := ordersConfig(t)
			if database == "PostgreSQL" {
				config.Postgres = testservice.Postgres(t)
			}
			s := runServer(t, config)
			s.call("POST "+ordersPath+"/events", largeOrder, `"accepted":1`)
			s.call("PUT "+ordersPath, strings.Replace(string(config.Rules["orders"]), "> 100", "> 500", 1), `"version":2`)
			s.stop()

			s = runServer(t, config)
			s.call("GET "+ordersPath+"/status", "", `"entry":3,"snapshot":3`)
			s.call("GET "+ordersPath, "", "> 500")
			s.stop()

			config.Rules["orders"] = bytes.Replace(config.Rules["orders"], []byte("> 100"), []byte("> 900"), 1)
			s = runServer(t, config)
			s.call("POST "+ordersPath+"/clock", `{"until": 11000}`, `"version":3`)
			s.call("GET "+ordersPath+"/derived?after=1", "", `{"events":[{"Name":"Unpaid"`)
		})
	}
}

func TestAStopFinishesRequestsAndThenStreams(t *testing.T) {
	s := runServer(t, ordersConfig(t))
	stream, _, err := websocket.DefaultDialer.Dial("ws://"+s.address+ordersPath+"/stream", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Close()
	unused, err := net.Dial("tcp", s.address)
	if err != nil {
		t.Fatal(err)
	}
	defer unused.Close()

	// The server asks for the body, is told to stop, hangs up on the unused connection, and only then gets the body.
	r := s.request("POST "+ordersPath+"/events", io.MultiReader(onRead(s.signal), onRead(func() { _, _ = io.ReadAll(unused) }), strings.NewReader(largeOrder)))
	r.ContentLength, r.Header["Expect"] = int64(len(largeOrder)), []string{"100-continue"}
	s.expect(r, `200 OK {"accepted":1`)
	if _, message, err := stream.ReadMessage(); !bytes.HasPrefix(message, []byte(`{"Name":"Large"`)) {
		t.Errorf("got %s, %v", message, err)
	}
	if _, _, err := stream.ReadMessage(); err == nil || err.Error() != "websocket: close 1001 (going away): the server is stopping" {
		t.Errorf("got %v", err)
	}
}

// onRead is an empty reader that does something.
type onRead func()

func (f onRead) Read([]byte) (int, error) {
	f()
	return 0, io.EOF
}

// logHook hears each record before the server goes on.
type logHook struct {
	slog.Handler
	hear func(slog.Record)
}

func (h logHook) WithAttrs([]slog.Attr) slog.Handler { return h }

func (h logHook) Handle(_ context.Context, r slog.Record) error {
	h.hear(r)
	return nil
}

func TestHealthIsAnsweredDuringRecovery(t *testing.T) {
	config, early, asked := ordersConfig(t), &runningServer{t: t, client: http.DefaultClient, scheme: "http"}, false
	config.Log = slog.New(logHook{slog.NewTextHandler(io.Discard, nil), func(r slog.Record) {
		switch r.Message {
		case "listening":
			for attr := range r.Attrs {
				if attr.Key == "address" {
					early.address = attr.Value.String()
				}
			}
		case "network is ready":
			early.call("GET /healthz", "", "200 OK")
			early.call("GET /readyz", "", "503")
			asked = true
		}
	}})
	if runServer(t, config).call("GET /readyz", "", "200 OK"); !asked {
		t.Error("the recovery was not seen")
	}
}

// useTLS returns a server that is there only for its certificate, which is good for 127.0.0.1, and a client that trusts it.
func useTLS(t *testing.T, config *Config) *httptest.Server {
	t.Helper()
	lender := httptest.NewUnstartedServer(nil)
	lender.EnableHTTP2 = true
	lender.StartTLS()
	t.Cleanup(lender.Close)
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	file := filepath.Join(t.TempDir(), "both.pem")
	text := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	if err := errors.Join(err, os.WriteFile(file, text, 0o600)); err != nil {
		t.Fatal(err)
	}
	config.TLSCert, config.TLSKey = file, file
	return lender
}

func TestTLS(t *testing.T) {
	config := ordersConfig(t)
	lender := useTLS(t, &config)
	s := runServer(t, config)
	s.call("GET /healthz", "", "400 Bad Request")

	s.client, s.scheme = lender.Client(), "https"
	defer s.client.CloseIdleConnections()
	s.call("POST "+ordersPath+"/events", largeOrder, `"accepted":1`)
	dialer := websocket.Dialer{TLSClientConfig: &tls.Config{RootCAs: s.client.Transport.(*http.Transport).TLSClientConfig.RootCAs}}
	stream, _, err := dialer.Dial("wss://"+s.address+ordersPath+"/stream?after=0", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Close()
	if _, message, err := stream.ReadMessage(); !bytes.HasSuffix(message, []byte(`"Cursor":1}`)) {
		t.Errorf("got %s, %v", message, err)
	}
}

func TestASecondServerIsRefusedTheFolderAndThePort(t *testing.T) {
	config := ordersConfig(t)
	s := runServer(t, config)
	if err := Run(t.Context(), config); err == nil || !strings.Contains(err.Error(), "another server is using the data folder") {
		t.Errorf("got %v", err)
	}
	config.Data, config.Listen = t.TempDir(), s.address
	if err := Run(t.Context(), config); !errors.As(err, new(*net.OpError)) || errors.Is(err, ErrConfig) {
		t.Errorf("got %v", err)
	}
}

func TestTokensAreAdministeredBesideARunningServer(t *testing.T) {
	config := ordersConfig(t)
	config.Token = "root"
	s, tokens := runServer(t, config), Tokens{Data: config.Data}
	text, err := tokens.Create(t.Context(), "ann", "viewer")
	if err != nil {
		t.Fatal(err)
	}
	stream, _, err := websocket.DefaultDialer.Dial("ws://"+s.address+ordersPath+"/stream", http.Header{"Authorization": {"Bearer " + text}})
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Close()
	if err := tokens.Revoke(t.Context(), "ann"); err != nil {
		t.Fatal(err)
	}
	if _, _, err := stream.ReadMessage(); !websocket.IsCloseError(err, websocket.ClosePolicyViolation) {
		t.Errorf("got %v", err)
	}
	audit := s.request("GET /api/v1/audit", nil)
	audit.Header.Set("Authorization", "Bearer root")
	s.expect(audit, `"actor":"command-line","action":"revoke token","detail":"ann"`)

	s.stop()
	if stored, err := os.ReadFile(filepath.Join(config.Data, "store.db")); err != nil || bytes.Contains(stored, []byte(text)) {
		t.Errorf("the store should be readable and lack the token's text: %v", err)
	}
}
