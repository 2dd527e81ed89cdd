package explain

import (
	"fmt"
	"slices"

	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/trace"
	"github.com/portent-cep/portent/internal/window"
)

func (n *narrator) afterClose() string {
	if gap := n.cause.Time - *n.lastClosed; gap > 0 {
		return fmt.Sprintf("arrived %s after the window closed", showDuration(gap))
	}
	return "arrived just as the window closed"
}

// noun says what a window is, and whose if the question leaves that open.
func (n *narrator) noun(w *trace.Window) string {
	noun := "window"
	if k := n.rule.Keyed; w.Interval != "" {
		noun = "period of " + w.Interval
	} else if k != nil && k.Shape == model.Session {
		noun = "session"
	}
	unasked := slices.DeleteFunc(w.Key.Clone(), func(part trace.Part) bool {
		_, asked := n.focus.key.Text(part.Name)
		return asked
	})
	if len(unasked) > 0 {
		noun += " for " + showKey(n.key(unasked))
	}
	return noun
}

func (n *narrator) concerns(w *trace.Window) bool { return n.inRange && w.Key.Agrees(n.focus.key) }

func (n *narrator) Opened(w *trace.Window) {
	if !n.concerns(w) || n.windowless() {
		return
	}
	n.in = nil
	now, text := n.cause.Time, "opened a "+n.noun(w)
	switch {
	case !n.mine:
		text = "a " + n.noun(w) + " opened"
	case w.Interval == "" && !n.closing && n.lastClosed != nil && (n.lastOpened == nil || *n.lastOpened < *n.lastClosed):
		text = n.afterClose() + ", and opened a new " + n.noun(w)
	}
	switch k := n.rule.Keyed; {
	case k != nil && k.Shape == model.Session:
		text += fmt.Sprintf(", which ends after %s without an event", showDuration(k.Gap))
	case w.Start < now:
		text += fmt.Sprintf(", from %s until %s", n.showTime(w.Start, now), n.showTime(w.Until, now))
	case w.Until != window.Never:
		text += ", until " + n.showTime(w.Until, now)
	}
	if n.note(opened, "%s", text); w.Interval == "" {
		n.lastOpened = &now
	}
}

func (n *narrator) Closed(w *trace.Window, how window.Ending) {
	if !n.concerns(w) {
		return
	}
	n.in, n.closing = nil, true
	now, k := n.cause.Time, n.rule.Keyed
	which := fmt.Sprintf("the %s that opened at %s", n.noun(w), n.showTime(w.Start, now))
	switch {
	case how == window.Expired:
		n.note(evicted, "the rule forgot the key and all that it held, after %s without an event (expireAfter)", showDuration(k.Idle))
	case how == window.Displaced:
		n.note(evicted, "the rule forgot the key and all that it held, to make room: it keeps %s (maxKeys)", count(k.MaxKeys, "key"))
	case how == window.Filled:
		n.note(closed, "filled the window, which closes after %s", count(k.Count, "event"))
	case how == window.Discarded && n.rule.Deferred:
		n.note(discarded, "%s was discarded, so it was not evaluated", which)
	case how == window.Discarded:
		n.note(discarded, "%s was discarded", which)
	case k != nil && k.Shape == model.Rolling:
		n.note(closed, "the window emptied: its last event is now %s old", showDuration(k.Duration))
	case n.mine:
		n.note(closed, "closed %s", which)
	default:
		n.note(closed, "%s closed", which)
	}
	if w.Interval == "" && (how == window.Terminated || how == window.Discarded) {
		n.lastClosed = &now
	}
}

func (n *narrator) Ignored() { n.ignoring = true }
