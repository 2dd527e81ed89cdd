package offload

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"github.com/portent-cep/portent/internal/pairwise"
)

const (
	maxConnections = 256
	// maxWindows bounds those in memory. With two, one can arrive while another is computed.
	maxWindows = 2

	// patience is how long a client may take over its turn, and idleness how long between windows.
	patience = 30 * time.Second
	idleness = 10 * time.Minute
	// pulse is how often a member that asks for the cut gets a fresh one, and so learns that its client has gone.
	pulse = 100 * time.Millisecond
)

// Server serves one device.
type Server struct {
	Member      pairwise.Member
	Description string
	Fast        bool
	Log         *slog.Logger
}

// Serve answers clients until the context ends, which is no error, or the device is broken. It closes the listener.
func (s *Server) Serve(parent context.Context, listener net.Listener) error {
	ctx, stop := context.WithCancelCause(parent)
	listener = netutil.LimitListener(listener, maxConnections)
	context.AfterFunc(ctx, func() { listener.Close() })
	var clients sync.WaitGroup
	room := make(chan struct{}, maxWindows)
	for {
		socket, err := listener.Accept()
		if err != nil {
			stop(err)
			break
		}
		clients.Go(func() {
			defer socket.Close()
			defer context.AfterFunc(ctx, func() { socket.Close() })()
			c := newConn(socket)
			err := s.converse(c, room)
			if err == nil || ctx.Err() != nil {
				return
			}
			s.Log.Warn("dropped a client", "client", socket.RemoteAddr().String(), "error", err)
			_ = c.SetDeadline(time.Now().Add(time.Second))
			if _ = c.send(kindRefusal, []byte(err.Error())); errors.Is(err, ErrBroken) {
				stop(err)
			}
		})
	}
	clients.Wait()
	if parent.Err() == nil {
		return context.Cause(ctx)
	}
	return nil
}

func (s *Server) converse(c *conn, room chan struct{}) error {
	_ = c.SetDeadline(time.Now().Add(patience))
	_, payload, err := c.receive(kindHello)
	if errors.Is(err, io.EOF) {
		return nil // a probe of the port
	}
	if err == nil {
		_, err = checkGreeting(payload, "portent")
	}
	if err == nil {
		err = c.send(kindHello, Identity{s.Member.Name(), s.Description, s.Fast}.encode())
	}
	for err == nil {
		_ = c.SetDeadline(time.Now().Add(idleness))
		if _, payload, err = c.receive(kindWindow); errors.Is(err, io.EOF) || errors.Is(err, os.ErrDeadlineExceeded) {
			return nil
		}
		if err == nil {
			err = s.compute(c, payload, room)
		}
	}
	return err
}

func (s *Server) compute(c *conn, payload []byte, room chan struct{}) error {
	var m windowMessage
	if err := unpack(payload, &m); err != nil {
		return err
	}
	cut, err := m.Cut.decode()
	if err != nil {
		return err
	}
	room <- struct{}{}
	defer func() { <-room }()
	_ = c.SetDeadline(time.Now().Add(patience))
	w, err := c.receiveWindow(m)
	if err != nil {
		return err
	}

	began := time.Now()
	sink := &relay{conn: c, cut: cut, heard: began}
	if w.Pairs() > 0 {
		err = s.Member.Screen(w, sink)
	}
	s.Log.Debug("window", "measure", w.Measure.String(), "series", w.Series, "pairs", sink.sent, "took", time.Since(began), "error", err)
	_ = c.SetDeadline(time.Now().Add(patience))
	switch {
	case errors.Is(err, ErrBroken):
		return err
	case sink.err != nil:
		return sink.err
	case err != nil:
		return c.send(kindRefusal, []byte(err.Error()))
	}
	return c.send(kindEnd, pack(sink.sent))
}

// relay is the Sink that stands for a client's.
type relay struct {
	mu    sync.Mutex
	conn  *conn
	cut   pairwise.Cut
	heard time.Time
	sent  uint64
	err   error
}

func (r *relay) Cut() pairwise.Cut {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.heard) >= pulse {
		r.exchange(nil, 0)
	}
	return r.cut
}

func (r *relay) Offer(batch []pairwise.Pair, tolerance float64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for part := range slices.Chunk(batch, maxBatch) {
		if part = slices.DeleteFunc(part, func(p pairwise.Pair) bool { return !r.cut.Keeps(p.Value, tolerance) }); len(part) > 0 {
			r.exchange(part, tolerance)
		}
	}
}

func (r *relay) exchange(batch []pairwise.Pair, tolerance float64) {
	if r.err != nil {
		return
	}
	if r.cut, r.err = r.conn.tradePairs(batch, tolerance); r.err != nil {
		r.cut = nothing
	}
	r.heard, r.sent = time.Now(), r.sent+uint64(len(batch))
}

func (c *conn) tradePairs(batch []pairwise.Pair, tolerance float64) (pairwise.Cut, error) {
	_ = c.SetDeadline(time.Now().Add(patience))
	if err := c.sendPairs(batch, tolerance); err != nil {
		return nothing, err
	}
	var m cutMessage
	_, payload, err := c.receive(kindCut)
	if err == nil {
		err = unpack(payload, &m)
	}
	if err != nil {
		return nothing, err
	}
	return m.decode()
}
