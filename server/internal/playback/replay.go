package playback

import (
	"context"

	"github.com/portent-cep/portent/server/internal/store"
)

// Source is a network's part of the store.
type Source interface {
	Timeline(ctx context.Context, after store.Place, q store.Query) ([]store.Derived, error)
	Latest(ctx context.Context, types []string) (int64, error)
}

// Query picks the events of a replay. Times are epoch milliseconds.
type Query struct {
	// Types is empty for all.
	Types []string
	// From and To bound the events' times, From <= time < To, and the position.
	From, To int64
	// Matches, if set, picks among those.
	Matches func(*store.Derived) bool
}

// Control changes what it has of a replay, which starts at its first event, at speed 1, and with every event.
type Control struct {
	// ID comes back in the frames that follow the change.
	ID int64
	// At moves the position. The next events are those of that time.
	At *int64
	// Speed is event time over wall time. 0 pauses.
	Speed *float64
	// Every, unless it is 0, is the length of a slice of event time. Of each slice, only the latest event
	// of each type and each value of the attributes By is played, when the slice ends.
	Every *int64
	By    *[]string
}

// Frame is one step of a replay.
type Frame struct {
	ID    int64
	Speed float64
	Every int64
	// At is the position: the events before it have been played, or wait for the end of their slice.
	At     int64
	Events []Event
	// Next is the time of the next event, if that has been read.
	Next *int64
	// Extent comes with the first frame and after each move, if any event is stored.
	Extent *Extent
	// End says that no stored event is left. A control makes the replay look again.
	End bool
}

// Extent has the times of the first and the last stored event of a query's types, within its bounds.
type Extent struct{ First, Last int64 }

// Play starts with the first control, and sends frames until ctx ends or something fails.
func (d *Deck) Play(ctx context.Context, source Source, q Query, controls <-chan Control, send func(*Frame) error) error {
	p := player{deck: d, source: source, query: q, speed: 1}
	p.seek(q.From)
	p.atStart = true
	for first := true; ; first = false {
		if err := p.listen(ctx, controls, first); err != nil {
			return err
		}
		if err := p.readAhead(ctx); err != nil {
			return err
		}
		if frame := p.advance(); frame != nil {
			if err := send(frame); err != nil {
				return err
			}
		}
	}
}
