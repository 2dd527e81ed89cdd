package expression

import (
	"strconv"
	"time"
)

const (
	dayMillis = 24 * 60 * 60 * 1000
	// dateShape is the form of a date literal, with 0 for any digit.
	dateShape = "00/00/0000-00:00:00"
)

// hasShape reports whether text starts with shape, in which 0 stands for any digit.
func hasShape(text, shape string) bool {
	if len(text) < len(shape) {
		return false
	}
	for i := range len(shape) {
		if text[i] != shape[i] && (shape[i] != '0' || !isDigit(text[i])) {
			return false
		}
	}
	return true
}

// parseDateLiteral carries a field that is too large over into the next, as Proton does.
func parseDateLiteral(text string, zone *time.Location) (ms int64, ok bool) {
	if len(text) != len(dateShape) || !hasShape(text, dateShape) {
		return 0, false
	}
	field := func(from, to int) int {
		n, _ := strconv.Atoi(text[from:to])
		return n
	}
	wall := time.Date(field(6, 10), time.Month(field(3, 5)), field(0, 2), field(11, 13), field(14, 16), field(17, 19), 0, time.UTC)
	return instant(wall.UnixMilli(), zone), true
}

// wallClock returns what a clock in zone shows at an instant, as if that were UTC.
func wallClock(ms int64, zone *time.Location) int64 {
	if zone == time.UTC {
		return ms
	}
	_, offset := time.UnixMilli(ms).In(zone).Zone()
	return ms + int64(offset)*1000
}

// instant is the inverse of wallClock. A time that comes twice is its first occurrence,
// and one that the clocks skip moves on by the length of the gap. time.Date promises neither.
func instant(wall int64, zone *time.Location) int64 {
	withOffsetAt := func(ms int64) int64 { return wall - (wallClock(ms, zone) - ms) }
	before, after := withOffsetAt(wall-dayMillis), withOffsetAt(wall+dayMillis)
	if wallClock(before, zone) != wall && wallClock(after, zone) == wall {
		return after
	}
	return before
}

// midnight returns the start of the day of a wall clock's time.
func midnight(wall int64) int64 { return wall - (wall%dayMillis+dayMillis)%dayMillis }
