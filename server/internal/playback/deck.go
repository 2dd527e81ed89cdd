// Package playback plays stored derived events to one client, in the order of their times, at a speed and a granularity
// that the client can change midway.
//
// A replay shares nothing with the live path but the processor and the store's readers, and a [Deck] rations both.
// It holds one page of events and one slice, and no queue: a slow client slows its own replay.
package playback

import (
	"context"
	"errors"
	"time"
)

const (
	// MaxReplays is how many a deck plays at once.
	MaxReplays = 64
	// Together they read for one part in timeShare of the time. What they leave unused is saved for up to savedFor.
	timeShare = 20
	savedFor  = time.Second
	// longestRest keeps one read of a store that hangs from holding every replay up for minutes.
	longestRest = 5 * time.Second
)

// ErrFull is the error for a replay past MaxReplays.
var ErrFull = errors.New("too many replays")

// Deck is what a server's replays share. It is safe for concurrent use.
type Deck struct {
	seats chan struct{}
	// turn holds, while nobody reads, the time from which the next may. Its waiters are served in order.
	turn chan time.Time
}

// NewDeck returns one that plays nothing yet.
func NewDeck() *Deck {
	d := &Deck{seats: make(chan struct{}, MaxReplays), turn: make(chan time.Time, 1)}
	d.turn <- time.Time{}
	return d
}

// Join makes room for a replay, until leave is called.
func (d *Deck) Join() (leave func(), _ error) {
	select {
	case d.seats <- struct{}{}:
		return func() { <-d.seats }, nil
	default:
		return nil, ErrFull
	}
}

// ration runs work when its turn has come. On a busy machine work takes longer, and so the rests between grow too.
func (d *Deck) ration(ctx context.Context, work func() error) error {
	var free time.Time
	select {
	case free = <-d.turn:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { d.turn <- free }()
	select {
	case <-time.After(time.Until(free)):
	case <-ctx.Done():
		return ctx.Err()
	}
	began := time.Now()
	if oldest := began.Add(-savedFor); free.Before(oldest) {
		free = oldest
	}
	err := work()
	free = free.Add(time.Since(began) + min((timeShare-1)*time.Since(began), longestRest))
	return err
}
