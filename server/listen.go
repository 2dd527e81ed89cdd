package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/portent-cep/portent/server/internal/api"
)

const (
	headerTimeout = 10 * time.Second
	// readTimeout leaves a request half its time after the body has come, and writeTimeout its answer 30 seconds after that.
	readTimeout    = api.RequestTimeout / 2
	writeTimeout   = api.RequestTimeout + 30*time.Second
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 64 << 10
)

// endpoint is where and how a server is to listen.
type endpoint struct {
	address *net.TCPAddr
	tls     *tls.Config
}

func newEndpoint(c Config) (e endpoint, err error) {
	if _, _, err = net.SplitHostPort(c.Listen); err == nil {
		e.address, err = net.ResolveTCPAddr("tcp", c.Listen)
	}
	if err != nil {
		return e, fmt.Errorf("cannot listen on %q, which should be like 127.0.0.1:8080: %w", c.Listen, err)
	}
	switch {
	case c.TLSCert == "" && c.TLSKey == "":
		return e, nil
	case c.TLSCert == "" || c.TLSKey == "":
		return e, errors.New("TLS needs both a certificate and a key")
	}
	certificate, err := tls.LoadX509KeyPair(c.TLSCert, c.TLSKey)
	if err != nil {
		return e, fmt.Errorf("cannot load the TLS certificate and key: %w", err)
	}
	e.tls = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	return e, nil
}

// front is an HTTP server whose handler can be replaced.
type front struct {
	server  *http.Server
	address net.Addr
	handler atomic.Pointer[http.Handler]
	// failed gets the error with which the server stops accepting.
	failed chan error
	// unused has the connections that have sent no request. A shutdown would wait five seconds for each.
	unused sync.Map
}

func (e endpoint) listen(handler http.Handler, log *slog.Logger) (*front, error) {
	listener, err := net.ListenTCP("tcp", e.address)
	if err != nil {
		return nil, err
	}
	f := &front{address: listener.Addr(), failed: make(chan error, 1)}
	f.handle(handler)
	f.server = &http.Server{
		Handler: f, TLSConfig: e.tls, ConnState: f.track, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: headerTimeout, ReadTimeout: readTimeout, WriteTimeout: writeTimeout, IdleTimeout: idleTimeout,
		MaxHeaderBytes: maxHeaderBytes,
	}
	f.server.RegisterOnShutdown(f.closeUnused)
	scheme, serve := "http", f.server.Serve
	if e.tls != nil {
		scheme, serve = "https", func(l net.Listener) error { return f.server.ServeTLS(l, "", "") }
	}
	log.Info("listening", "address", f.address.String(), "url", scheme+"://"+f.address.String())
	if e.tls == nil && !e.address.IP.IsLoopback() {
		log.Warn("without TLS, tokens and events cross the network in the clear")
	}
	go func() { f.failed <- serve(listener) }()
	return f, nil
}

func (f *front) handle(handler http.Handler) { f.handler.Store(&handler) }

func (f *front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	(*f.handler.Load()).ServeHTTP(w, r)
}

func (f *front) track(conn net.Conn, state http.ConnState) {
	if state == http.StateNew {
		f.unused.Store(conn, nil)
	} else {
		f.unused.Delete(conn)
	}
}

func (f *front) closeUnused() {
	for conn := range f.unused.Range {
		_ = conn.(net.Conn).Close()
	}
}

// finish stops accepting, and gives the requests in hand some time before it cuts them off.
func (f *front) finish(patience time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if f.server.Shutdown(ctx) != nil {
		f.close()
	}
}

func (f *front) close() { _ = f.server.Close() }
