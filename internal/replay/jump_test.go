package replay

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/portent-cep/portent/internal/event"
)

const (
	now     = 1772366400000 // 2026-03-01T12:00:00Z
	far     = 4070908800000 // 2099-01-01T00:00:00Z
	untimed = -1 << 63
)

func eventsAt(times []int64) (events []event.Event) {
	t := event.NewType("A", nil)
	for _, at := range times {
		e := event.Make(t, nil)
		if at != untimed {
			e.Set(event.OccurrenceSlot, event.DateValue(at))
		}
		events = append(events, e)
	}
	return events
}

func many(n int, at int64) []int64 { return slices.Repeat([]int64{at}, n) }

func lineRange(first, last int) (lines []int) {
	for line := first; line <= last; line++ {
		lines = append(lines, line)
	}
	return lines
}

func TestJumpGuard(t *testing.T) {
	for _, c := range []struct {
		name     string
		times    []int64
		lateness int64
		aside    []int
		warnings int64
	}{
		{name: "one wrong date", times: []int64{now, far, now + 1}, aside: []int{2}},
		{name: "several in a row", times: []int64{now, far, far + 1, far + 2, now + 1}, aside: []int{2, 3, 4}},
		{name: "a wrong producer among right ones", times: []int64{now, far, now + 1, far + 1, now + 2}, aside: []int{2, 4}},
		{name: "two wrong clocks", times: []int64{now, far, now + 2*year, now + 1}, aside: []int{2, 3}},
		{name: "no time is no witness", times: []int64{untimed, now, far, untimed, now + 1}, aside: []int{3}},
		{name: "a year is no jump", times: []int64{now, now + year, now + 1}},
		{name: "a year and a millisecond is", times: []int64{now, now + year + 1, now}, aside: []int{2}},
		{name: "nor is a step within the lateness", times: []int64{now, now + 2*year, now + 1}, lateness: 2 * year},
		{name: "a long silence", times: []int64{now, now + 2*year, now + 2*year + 1}, warnings: 1},
		{name: "a jump at the end", times: []int64{now, far}, warnings: 1},
		{name: "an ancient event is no witness", times: []int64{now, now + 2*year, 0}, warnings: 1},
		{name: "the first event sets the clock", times: []int64{far, now, now + 1}},
		{
			name:  "the last witness still counts",
			times: slices.Concat(many(10, now), many(witnesses, far), many(1, now)),
			aside: lineRange(11, 10+witnesses),
		},
		{
			name:     "one more is too late",
			times:    slices.Concat(many(10, now), many(witnesses+1, far), many(1, now)),
			warnings: 1,
		},
		{
			name:     "stray zeros do not outvote the stream",
			times:    slices.Concat(many(1, 0), many(50, now), many(1, 0), many(200, now)),
			warnings: 1,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			want := slices.DeleteFunc(lineRange(1, len(c.times)), func(line int) bool { return slices.Contains(c.aside, line) })
			for _, size := range []int{1, 2, 7, 1000} {
				var got recorder
				report := newReport(Streams{Messages: new(strings.Builder)})
				guard := newJumpGuard(&got, report, c.lateness)
				feed(t, guard, eventsAt(c.times), size)
				if err := guard.end(); err != nil || !got.ended {
					t.Fatalf("end: %v, passed on: %t", err, got.ended)
				}
				if diff := cmp.Diff(want, got.lines); diff != "" {
					t.Fatalf("in spans of %d, the lines passed on:\n%s", size, diff)
				}
				for i, e := range got.events {
					if at, ok := e.Time(); ok && at != c.times[want[i]-1] {
						t.Errorf("in spans of %d, line %d has time %d", size, want[i], at)
					}
				}
				if report.Refused != int64(len(c.aside)) || report.jumps != c.warnings {
					t.Errorf("in spans of %d: %d refused, %d warnings", size, report.Refused, report.jumps)
				}
			}
		})
	}
}

func TestJumpGuardHoldsNothingOnceItKnows(t *testing.T) {
	var got recorder
	guard := newJumpGuard(&got, newReport(Streams{Messages: new(strings.Builder)}), 0)
	feed(t, guard, eventsAt(append(many(10, now), far, now+1)), 1)
	if want := append(lineRange(1, 10), 12); !slices.Equal(got.lines, want) {
		t.Errorf("before the end it passed on %v, want %v", got.lines, want)
	}
}

func TestJumpGuardReturnsAnErrorOverAHeldEvent(t *testing.T) {
	var got recorder
	guard := newJumpGuard(&got, newReport(Streams{Messages: new(strings.Builder)}), 0)
	feed(t, guard, eventsAt([]int64{now, far}), 2)
	got.err = errors.New("full")
	if err := guard.end(); !errors.Is(err, got.err) || got.ended {
		t.Errorf("end: %v, passed on: %t", err, got.ended)
	}
}
