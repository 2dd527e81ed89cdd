package codec

import (
	"strings"
	"time"
)

// reading is a date part way through a Pattern.
type reading struct {
	cursor
	civil
	dayOfYear int
	// afternoon moves the hour on, unless that came from a 24-hour field.
	afternoon, fullHour bool
}

func (p *Pattern) parse(text string) (civil, bool) {
	r := reading{cursor: cursor{rest: text}, civil: civil{year: 1970, month: 1, day: 1}}
	for i := 0; i < len(p.parts) && !r.failed; i++ {
		if part := &p.parts[i]; part.numeric() {
			r.readNumber(part, i > 0 && p.parts[i-1].numeric())
		} else {
			r.readText(part)
		}
	}
	if r.afternoon && !r.fullHour {
		r.hour += 12
	}
	if r.dayOfYear > 0 && r.month == 1 && r.day == 1 {
		for r.day = r.dayOfYear; r.month < 12 && r.day > daysIn(r.year, r.month); r.month++ {
			r.day -= daysIn(r.year, r.month)
		}
	} else if r.dayOfYear > 0 {
		r.failed = true
	}
	return r.civil, !r.failed && r.rest == "" && r.valid()
}

// readNumber holds a field in a run such as yyyyMM to its width, so that a count of
// milliseconds is seldom taken for one.
func (r *reading) readNumber(p *part, endsRun bool) {
	_, digits := addDigits(0, r.rest, 0)
	width := digits - p.spare
	if p.abuts {
		width = p.count
	}
	if width < 1 || width > 9 || endsRun && width < p.count {
		r.failed = true
		return
	}
	n := r.number(width, width)
	within := func(least, most int) int {
		r.failed = r.failed || n < least || n > most
		return n
	}
	switch p.letter {
	case 'y':
		r.setYear(n, width, p.count)
	case 'M', 'L':
		r.month = within(1, 12)
	case 'd':
		r.day = n
	case 'D':
		r.dayOfYear = within(1, 366)
	case 'u':
		within(1, 7)
	case 'H':
		r.hour, r.fullHour = n, true
	case 'k':
		r.hour, r.fullHour = within(1, 24)%24, true
	case 'K':
		r.hour = within(0, 11)
	case 'h':
		r.hour = within(1, 12) % 12
	case 'm':
		r.minute = n
	case 's':
		r.second = n
	case 'S':
		r.milli = n
	}
}

// setYear puts two digits in 1969 to 2068. Java counts from today, which a replay cannot.
func (r *reading) setYear(n, width, letters int) {
	switch {
	case width == 2 && letters <= 2:
		r.year = 1969 + (n+31)%100
	case width == 4:
		r.year = n
	default:
		r.failed = true
	}
}

func (r *reading) readText(p *part) {
	ok := true
	switch p.letter {
	case 0:
		r.rest, ok = strings.CutPrefix(r.rest, p.literal)
	case 'M', 'L':
		r.month = 1 + r.name(12, func(i int) string { return time.Month(i + 1).String() })
	case 'E':
		r.name(7, func(i int) string { return time.Weekday(i).String() })
	case 'a':
		r.afternoon = r.word("PM")
		ok = r.afternoon || r.word("AM")
	case 'z', 'Z':
		// Java has no Z for these two, and text with one is RFC 3339, whose decimals are a fraction.
		ok = !strings.HasPrefix(r.rest, "Z")
		r.offset, r.zoned = r.zone(), true
	case 'X':
		r.offset, r.zoned = r.zoneOffset(), true
	}
	r.failed = r.failed || !ok
}

// name reads one of n names, in full or its first three letters.
func (r *reading) name(n int, nameOf func(int) string) int {
	for i := range n {
		if name := nameOf(i); r.word(name) || r.word(name[:3]) {
			return i
		}
	}
	r.failed = true
	return 0
}

// zoneNames leaves out those that several zones share, such as CST, IST and BST.
var zoneNames = []struct {
	name  string
	hours int
}{
	{"WET", 0}, {"WEST", 1}, {"CET", 1}, {"CEST", 2}, {"EET", 2}, {"EEST", 3}, {"JST", 9},
	{"EST", -5}, {"EDT", -4}, {"MST", -7}, {"MDT", -6}, {"PST", -8}, {"PDT", -7},
}

func (r *reading) zone() int {
	for _, z := range zoneNames {
		if r.word(z.name) {
			return z.hours * 60
		}
	}
	return r.zoneOffset()
}
