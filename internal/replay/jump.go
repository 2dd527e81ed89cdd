package replay

import (
	"slices"

	"github.com/portent-cep/portent/internal/event"
)

const (
	day  = 24 * 60 * 60 * 1000
	year = 366 * day
	// witnesses is how many later events may speak against a jump.
	witnesses = 100
	// strayOdds is how far the events of one time must outnumber those of an earlier
	// one for the earlier to be the strays, as when a file begins with a time of 0.
	strayOdds = 10
)

// jumpGuard keeps a producer's wrong clock from closing every window and making all
// that follows late. A replay has no wall clock to tell a wrong date from a long
// silence, so the events after the jump decide: if they go on where the stream left
// off, the date was wrong.
type jumpGuard struct {
	next   stage
	report *report
	// A step forward of more than maxStep is a jump. An event more than maxLag behind
	// the stream is no sign that it has come back.
	maxStep, maxLag int64

	// latest is the stream's time, and passed counts the events that have made it.
	latest int64
	passed int
	// held is empty, or a jump and the events since, one in each span.
	held []span
}

func newJumpGuard(next stage, report *report, lateness int64) *jumpGuard {
	return &jumpGuard{next: next, report: report, maxStep: max(year, lateness), maxLag: max(day, lateness)}
}

func (g *jumpGuard) take(rest span) error {
	if len(rest.events) > 0 && g.followAll(rest) {
		return g.next.take(rest)
	}
	for len(rest.events) > 0 {
		var head span
		var err error
		if n := g.follow(rest.events); n > 0 {
			head, rest = rest.cut(n)
			err = g.next.take(head)
		} else {
			head, rest = rest.cut(1)
			g.held = append(g.held, span{head.input, []event.Event{*head.events[0].Clone()}, slices.Clone(head.lines), head.times})
			err = g.settle(witnesses)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *jumpGuard) end() error {
	if err := g.settle(0); err != nil {
		return err
	}
	return g.next.end()
}

// followAll is follow for a span whose times show at a glance that none need wait.
func (g *jumpGuard) followAll(s span) bool {
	switch t := s.times; {
	case len(g.held) > 0:
	case t.Never:
		return true
	case t.All && g.passed > 0 && !g.jumps(t.Greatest):
		g.latest, g.passed = max(g.latest, t.Greatest), g.passed+len(s.events)
		return true
	}
	return false
}

// follow moves the stream's time over the leading events that need not wait, and counts them.
func (g *jumpGuard) follow(events []event.Event) int {
	if len(g.held) > 0 {
		return 0
	}
	for i := range events {
		if t, ok := events[i].Time(); ok {
			if g.jumps(t) {
				return i
			}
			g.moveTo(t)
		}
	}
	return len(events)
}

func (g *jumpGuard) jumps(t int64) bool { return g.passed > 0 && t-g.latest > g.maxStep }

func (g *jumpGuard) moveTo(t int64) {
	if t > g.latest || g.passed == 0 {
		g.latest = t
	}
	g.passed++
}

// settle decides on the held events, oldest first. It stops at a jump that is
// still in doubt and that fewer than enough events have followed.
func (g *jumpGuard) settle(enough int) error {
	for ; len(g.held) > 0; g.held = g.held[1:] {
		first, since := g.held[0], g.held[1:]
		t, timed := first.events[0].Time()
		if timed && g.jumps(t) {
			back := g.cameBack(t, since)
			// The witnesses still to come may all side with the jump.
			if back > 0 && (g.passed+back)*strayOdds >= max(len(since), enough)-back {
				g.report.refuse(first.place(0), "set aside: its time, %s, is over a year ahead of the events before and after it (%s); if it is right, use --sort",
					event.FormatDate(t), event.FormatDate(g.latest))
				continue
			}
			if len(since) < enough {
				return nil
			}
			g.report.warnFew(&g.report.jumps, first.place(0), "time jumps by over a year, from %s to %s", event.FormatDate(g.latest), event.FormatDate(t))
		}
		if timed {
			g.moveTo(t)
		}
		if err := g.next.take(first); err != nil {
			return err
		}
	}
	return nil
}

// cameBack counts the events since a jump that belong to the time before it.
func (g *jumpGuard) cameBack(jump int64, since []span) (n int) {
	for _, s := range since {
		if t, ok := s.events[0].Time(); ok && jump-t > g.maxStep && g.latest-t <= g.maxLag {
			n++
		}
	}
	return n
}
