package api

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/playback"
	"github.com/portent-cep/portent/server/internal/web"
)

// waitingControls is how many a client may be ahead of its replay before its messages are left unread.
const waitingControls = 16

// replay takes its query as a message and not in the URL, because its text may be a sensitive value.
func (a *API) replay(w http.ResponseWriter, c *call, n *live.Network) error {
	leave, err := a.deck.Join()
	if err != nil {
		return web.Errorf(http.StatusServiceUnavailable, "too-many-replays", "a server plays at most %d replays at once", playback.MaxReplays)
	}
	defer leave()
	if err := n.Settle(c.Context()); err != nil {
		return err
	}
	r := replayCall{deck: a.deck, query: make(chan playback.Query, 1), controls: make(chan playback.Control, waitingControls)}
	return a.converse(w, c, n, nil, conversation{speak: r.speak, hear: r.hear})
}

// replayCall passes what its client says on to its player.
type replayCall struct {
	deck     *playback.Deck
	query    chan playback.Query
	controls chan playback.Control
	begun    bool
}

// hear answers a faulty message itself. That changes nothing, so the client may try again.
func (r *replayCall) hear(ctx context.Context, s *session, text []byte) error {
	var q playback.Query
	var control playback.Control
	m, err := readReplayMessage(text)
	if err == nil {
		control, err = m.control(s.network)
	}
	if err == nil && r.begun && m.hasQuery() {
		err = errQueryChanged
	} else if err == nil && !r.begun {
		q, err = m.query(ctx, s.network)
	}
	if err != nil {
		answer, _ := json.Marshal(map[string]any{"id": m.ID, "error": cmp.Or(web.ProblemOf(err), web.Internal()).Detail})
		return s.write(answer)
	}
	if !r.begun {
		r.begun = true
		r.query <- q
	}
	select {
	case r.controls <- control:
	case <-ctx.Done():
	}
	return nil
}

func (r *replayCall) speak(ctx context.Context, s *session) error {
	select {
	case q := <-r.query:
		var unsent error
		err := r.deck.Play(ctx, s.network.Store(), q, r.controls, func(f *playback.Frame) error {
			s.message = appendFrame(s.message[:0], f)
			unsent = s.write(s.message)
			return unsent
		})
		if unsent != nil {
			return unsent
		}
		return unread(err)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// frameHead is all of a frame but its events, which are JSON already.
type frameHead struct {
	ID      int64   `json:"id"`
	At      moment  `json:"at"`
	Speed   float64 `json:"speed"`
	Every   int64   `json:"every"`
	Next    *moment `json:"next,omitempty"`
	First   *moment `json:"first,omitempty"`
	Last    *moment `json:"last,omitempty"`
	End     bool    `json:"end,omitempty"`
	Omitted []int   `json:"omitted,omitempty"`
}

func appendFrame(text []byte, f *playback.Frame) []byte {
	head := frameHead{ID: f.ID, At: *momentAt(f.At), Speed: f.Speed, Every: f.Every, End: f.End}
	if f.Next != nil {
		head.Next = momentAt(*f.Next)
	}
	if f.Extent != nil {
		head.First, head.Last = momentAt(f.Extent.First), momentAt(f.Extent.Last)
	}
	if slices.ContainsFunc(f.Events, func(e playback.Event) bool { return e.Omitted > 0 }) {
		for _, e := range f.Events {
			head.Omitted = append(head.Omitted, e.Omitted)
		}
	}
	written, _ := json.Marshal(head)
	text = append(append(text, written[:len(written)-1]...), `,"events":[`...)
	for i, e := range f.Events {
		if i > 0 {
			text = append(text, ',')
		}
		text = withCursor(text, e.Derived)
	}
	return append(text, "]}"...)
}

func momentAt(millis int64) *moment { return new(moment(time.UnixMilli(millis))) }
