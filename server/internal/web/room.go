package web

import (
	"context"
	"sync"
	"time"
)

// patience is how long an upload may hold room that another request is waiting for.
const patience = 2 * time.Second

// room bounds the bytes of bodies in memory. A body takes all that it may need at once, so
// no two can wait for each other; one that is slow to arrive loses its place to one that waits.
type room struct {
	mu   sync.Mutex
	free int64
	// uploads has the places whose bodies are still arriving.
	uploads map[*place]struct{}
	// freed is closed when room is next given back. It is nil while nobody waits.
	freed chan struct{}
}

type place struct {
	room  *room
	size  int64
	since time.Time
	// interrupt makes the body's reader fail.
	interrupt func()
	evicted   bool
}

func newRoom(size int64) *room { return &room{free: size, uploads: map[*place]struct{}{}} }

// take waits for room. It returns nil if ctx ends first.
func (r *room) take(ctx context.Context, size int64, interrupt func()) *place {
	for {
		r.mu.Lock()
		if size <= r.free {
			p := &place{room: r, size: size, since: time.Now(), interrupt: interrupt}
			r.free, r.uploads[p] = r.free-size, struct{}{}
			r.mu.Unlock()
			return p
		}
		r.evict(size - r.free)
		if r.freed == nil {
			r.freed = make(chan struct{})
		}
		freed := r.freed
		r.mu.Unlock()
		select {
		case <-freed:
		case <-time.After(patience / 4):
		case <-ctx.Done():
			return nil
		}
	}
}

// evict interrupts the oldest of the slow uploads, until those that are leaving make up what is lacking.
func (r *room) evict(lacking int64) {
	for {
		var oldest *place
		var leaving int64
		for p := range r.uploads {
			if p.evicted {
				leaving += p.size
			} else if oldest == nil || p.since.Before(oldest.since) {
				oldest = p
			}
		}
		if leaving >= lacking || oldest == nil || time.Since(oldest.since) < patience {
			return
		}
		oldest.evicted = true
		oldest.interrupt()
	}
}

// arrived ends the upload and keeps only so many bytes. It keeps none, and is false, if the upload was interrupted.
func (p *place) arrived(size int64) bool {
	p.room.mu.Lock()
	defer p.room.mu.Unlock()
	if delete(p.room.uploads, p); p.evicted {
		size = 0
	}
	if size < p.size {
		p.room.free, p.size = p.room.free+p.size-size, size
		if p.room.freed != nil {
			close(p.room.freed)
			p.room.freed = nil
		}
	}
	return !p.evicted
}

func (p *place) leave() { p.arrived(0) }
