package live

import "sync"

// signal wakes all who wait for the next change of something. Its zero value is ready to use.
type signal struct {
	mu   sync.Mutex
	wake chan struct{}
}

// next is closed by the next raise. Call it before looking at what it stands for.
func (s *signal) next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.wake == nil {
		s.wake = make(chan struct{})
	}
	return s.wake
}

func (s *signal) raise() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.wake != nil {
		close(s.wake)
		s.wake = nil
	}
}

// nudge wakes the one goroutine that listens on a channel with room for one, now or when it next listens.
func nudge(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
