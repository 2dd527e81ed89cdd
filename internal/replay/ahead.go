package replay

import (
	"io"
	"sync"
)

const (
	// aheadBytes is how much may be waiting, besides as much that the caller has in hand.
	aheadBytes = 1 << 20
	aheadRead  = 128 << 10
)

// readAhead drains a source that cannot wait, on a goroutine of its own, so that a pause of the engine loses nothing.
type readAhead struct {
	// inHand is the caller's, which has read so much of it.
	inHand []byte
	read   int

	mu      sync.Mutex
	changed sync.Cond
	waiting []byte
	err     error
}

func newReadAhead(source io.Reader) *readAhead {
	a := &readAhead{}
	a.changed.L = &a.mu
	go func() {
		for chunk, more := make([]byte, aheadRead), true; more; {
			n, err := source.Read(chunk)
			more = a.add(chunk[:n], err)
		}
	}()
	return a
}

// add waits until there is room for more, and reports whether more is wanted.
func (a *readAhead) add(text []byte, err error) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.waiting = append(a.waiting, text...); a.err == nil {
		a.err = err
	}
	a.changed.Broadcast()
	for len(a.waiting) >= aheadBytes && a.err == nil {
		a.changed.Wait()
	}
	return a.err == nil
}

func (a *readAhead) Read(p []byte) (int, error) {
	if a.read == len(a.inHand) {
		a.mu.Lock()
		defer a.mu.Unlock()
		for len(a.waiting) == 0 && a.err == nil {
			a.changed.Wait()
		}
		if len(a.waiting) == 0 {
			return 0, a.err
		}
		a.inHand, a.waiting, a.read = a.waiting, a.inHand[:0], 0
		a.changed.Broadcast()
	}
	n := copy(p, a.inHand[a.read:])
	a.read += n
	return n, nil
}

// stop ends the goroutine, once the read that is under way has returned.
func (a *readAhead) stop() { a.add(nil, io.ErrClosedPipe) }
