package api

import (
	"net/http"
	"sync"
	"time"

	"github.com/portent-cep/portent/server/internal/web"
)

const maxStreams = 1000

// streams counts the websockets, which the HTTP server forgets when it hands them over.
type streams struct {
	// A client is cut off when one write takes writeTimeout, or no pong has come for pongTimeout.
	writeTimeout, pingEvery, pongTimeout time.Duration
	// farewell bounds the last events of a stream that is ending, and then the wait for the client's close frame.
	farewell time.Duration

	mu      sync.Mutex
	open    int
	running sync.WaitGroup
	closing chan struct{}
}

func newStreams() *streams {
	return &streams{
		writeTimeout: 10 * time.Second, pingEvery: 20 * time.Second, pongTimeout: time.Minute, farewell: time.Second,
		closing: make(chan struct{}),
	}
}

func (s *streams) join() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case <-s.closing:
		return web.Errorf(http.StatusServiceUnavailable, "closing", "the server is stopping")
	default:
	}
	if s.open == maxStreams {
		return web.Errorf(http.StatusServiceUnavailable, "too-many-streams", "a server keeps at most %d streams", maxStreams)
	}
	s.open++
	s.running.Add(1)
	return nil
}

func (s *streams) leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open--
	s.running.Done()
}

func (s *streams) close() {
	s.mu.Lock()
	close(s.closing)
	s.mu.Unlock()
	s.running.Wait()
}
