package playback

import (
	"context"
	"time"

	"github.com/portent-cep/portent/server/internal/store"
)

const (
	// beat is the time between two frames of a replay that keeps up.
	beat = 100 * time.Millisecond
	// maxLag is the most that a replay makes up for after it has been held back, so that it does not rush.
	maxLag   = time.Second
	pageSize = 1024
)

// player is one replay. Its events go from the source to ahead, from there to the slice if there is one, and into a frame.
type player struct {
	deck   *Deck
	source Source
	query  Query

	id    int64
	speed float64
	every int64
	by    []string

	// at is the position. By the wall time counted, it should be owed further.
	at      int64
	owed    float64
	counted time.Time
	// atStart holds until the position has been moved, or put at the first event.
	atStart bool

	// ahead has the matches after taken, up to read.
	taken, read store.Place
	ahead       []keyed
	drained     bool
	slice       slice

	// frame is the next. It is sent even without events once there is news, or a beat after the last.
	frame       Frame
	news, moved bool
	sent        time.Time
}

type keyed struct {
	store.Derived
	key string
}

func (p *player) mustRead() bool { return len(p.ahead) == 0 && !p.drained }

// listen waits until there is something to do, and applies the controls that have come.
func (p *player) listen(ctx context.Context, controls <-chan Control, first bool) error {
	var due <-chan time.Time
	if !first && p.speed > 0 && !p.drained {
		due = time.After(time.Until(p.sent.Add(beat)))
	}
	if first || !p.mustRead() {
		select {
		case c := <-controls:
			p.apply(c)
		case <-due:
		case <-ctx.Done():
		}
	}
	// Of several moves that wait, only the last costs a read.
	for range len(controls) {
		p.apply(<-controls)
	}
	return ctx.Err()
}

func (p *player) apply(c Control) {
	p.count()
	p.id, p.news, p.drained = c.ID, true, false
	if c.Speed != nil && *c.Speed != p.speed {
		p.speed, p.owed = *c.Speed, 0
	}
	if c.At != nil {
		p.seek(*c.At)
	}
	if c.Every != nil || c.By != nil {
		// What is ahead is read again, for its new keys.
		p.frame.Events, p.ahead, p.read = p.slice.empty(p.frame.Events), nil, p.taken
	}
	if c.Every != nil {
		p.every = *c.Every
	}
	if c.By != nil {
		p.by = *c.By
	}
}

func (p *player) seek(time int64) {
	p.at, p.owed, p.atStart, p.moved = min(max(time, p.query.From), p.query.To), 0, false, true
	p.taken, p.read = store.Place{Time: p.at}, store.Place{Time: p.at}
	p.ahead, p.slice, p.frame = nil, slice{}, Frame{}
}

// count turns the wall time that has passed into event time that is owed.
func (p *player) count() {
	now := time.Now()
	if !p.counted.IsZero() && !p.drained {
		p.owed = min(p.owed+p.speed*millis(now.Sub(p.counted)), p.speed*millis(maxLag))
	}
	p.counted = now
}

func millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// readAhead reads one page if nothing is ahead. None of it may match.
func (p *player) readAhead(ctx context.Context) error {
	if !p.mustRead() {
		return nil
	}
	return p.deck.ration(ctx, func() error {
		if p.moved {
			if err := p.measure(ctx); err != nil {
				return err
			}
		}
		page, err := p.page(ctx, p.read, pageSize)
		for _, e := range page {
			if p.read = e.Place(); p.query.Matches != nil && !p.query.Matches(&e) {
				continue
			}
			item := keyed{Derived: e}
			if p.every > 0 {
				item.key = keyOf(&e, p.by)
			}
			p.ahead = append(p.ahead, item)
		}
		p.drained = len(page) == 0
		return err
	})
}

func (p *player) page(ctx context.Context, after store.Place, limit int) ([]store.Derived, error) {
	return p.source.Timeline(ctx, after, store.Query{Types: p.query.Types, To: &p.query.To, Limit: limit})
}

// measure finds the extent, and starts the clock of a replay that has been moved.
func (p *player) measure(ctx context.Context) error {
	first, err := p.page(ctx, store.Place{Time: p.query.From}, 1)
	if p.moved, p.counted = false, time.Now(); err != nil || len(first) == 0 {
		return err
	}
	last, err := p.source.Latest(ctx, p.query.Types)
	if p.frame.Extent = (&Extent{first[0].Occurred, min(last, p.query.To-1)}); p.atStart {
		p.at, p.atStart = first[0].Occurred, false
	}
	return err
}

// advance moves the position as far as is owed and has been read, and returns a frame if one is to be sent.
func (p *player) advance() *Frame {
	p.count()
	goal := p.at + int64(p.owed)
	for p.speed > 0 && len(p.ahead) > 0 && p.ahead[0].Occurred < goal {
		p.take(&p.ahead[0])
		p.ahead = p.ahead[1:]
	}
	switch {
	case p.drained && p.taken.Cursor > 0 && p.speed > 0:
		goal = p.taken.Time + 1
	case p.drained:
		goal = p.at
	case len(p.ahead) == 0:
		goal = min(goal, p.read.Time)
	}
	if goal > p.at {
		p.at, p.owed = goal, max(p.owed-float64(goal-p.at), 0)
	}
	if p.drained || p.slice.isOver(p.at) {
		p.frame.Events = p.slice.empty(p.frame.Events)
	}
	// A paused replay gets here only while it looks for its next event.
	if found := p.speed == 0 && !p.mustRead(); !p.news && !found && !p.drained && len(p.frame.Events) == 0 && time.Since(p.sent) < beat {
		return nil
	}
	frame := p.frame
	frame.ID, frame.Speed, frame.Every, frame.At, frame.End = p.id, p.speed, p.every, p.at, p.drained
	if len(p.ahead) > 0 {
		frame.Next = new(p.ahead[0].Occurred)
	}
	p.frame, p.news, p.sent = Frame{}, false, time.Now()
	return &frame
}

func (p *player) take(e *keyed) {
	if p.taken = e.Place(); p.every == 0 {
		p.frame.Events = append(p.frame.Events, Event{Derived: e.Derived})
		return
	}
	if p.slice.isOver(e.Occurred) {
		p.frame.Events = p.slice.empty(p.frame.Events)
	}
	p.slice.add(e.Derived, e.key, p.every)
}
