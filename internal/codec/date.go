package codec

import (
	"errors"
	"fmt"
	"time"

	"github.com/portent-cep/portent/internal/event"
)

const (
	msPerMinute = 60 * 1000
	msPerDay    = 24 * 60 * msPerMinute
)

var (
	errDateRange    = errors.New("is not a date in the years 0 to 9999, if taken as milliseconds since 1970")
	errDateFraction = errors.New("is not a date: a number must be whole milliseconds since 1970")
	errNoSuchDate   = errors.New("is not a day and time that the calendar has")
	errDayOrMonth   = errors.New("could have its day or its month first; write it as 2026-03-01, or give a date format")
	errNotDate      = errors.New("is not a date; write 2026-03-01T12:00:00Z, 2026-03-01 12:00:00 or milliseconds since 1970")
)

// protonPatterns are what Proton reads and writes unless it is told otherwise.
var protonPatterns = [...]*Pattern{mustCompile("dd/MM/yyyy-HH:mm:ss"), mustCompile("dd/MM/yyyy-HH:mm:ss.SSS")}

// civil is a date and time as written.
type civil struct {
	year, month, day, hour, minute, second, milli int
	// offset, in minutes east of Greenwich, counts only if zoned.
	offset int
	zoned  bool
}

func (d *Decoder) date(a *event.Attribute, text string) (event.Value, error) {
	if p := d.settings.Pattern; p != nil {
		if c, ok := p.parse(text); ok {
			return d.instant(a, text, c)
		}
	}
	if c, ok := parseISO(text); ok {
		if !c.valid() {
			return event.Value{}, errNoSuchDate
		}
		return d.instant(a, text, c)
	}
	if _, ok := parseDecimal(text); ok {
		return epochDate(text)
	}
	// With a pattern of its own, a file that has the month first must not be half read.
	if d.settings.Pattern == nil {
		for _, p := range protonPatterns {
			if c, ok := p.parse(text); ok {
				return d.instant(a, text, c)
			}
		}
	}
	return event.Value{}, d.whyNotDate(text)
}

func (d *Decoder) whyNotDate(text string) error {
	if p := d.settings.Pattern; p != nil {
		return fmt.Errorf("is not a date in the format %s, in RFC 3339 or in milliseconds since 1970", p)
	}
	c := cursor{rest: text}
	c.number(1, 2)
	if mark := c.oneOf("/.-"); mark != 0 {
		if c.number(1, 2); c.oneOf("/.-") == mark && !c.failed {
			return errDayOrMonth
		}
	}
	return errNotDate
}

func epochDate(text string) (event.Value, error) {
	ms, err := parseInt(text)
	switch {
	case errors.Is(err, errFraction):
		return event.Value{}, errDateFraction
	case err != nil && !errors.Is(err, errBigInt):
		return event.Value{}, errNotDate
	case err != nil || ms < event.MinDate || ms > event.MaxDate:
		return event.Value{}, errDateRange
	}
	return event.DateValue(ms), nil
}

// millis takes a date without an offset to be in UTC.
func (c *civil) millis() int64 {
	return daysSince1970(c.year, c.month, c.day)*msPerDay + int64(((c.hour*60+c.minute-c.offset)*60+c.second)*1000+c.milli)
}

// instant places a valid date in time.
func (d *Decoder) instant(a *event.Attribute, text string, c civil) (event.Value, error) {
	ms := c.millis()
	if zone := d.settings.Zone; !c.zoned && zone != time.UTC {
		var doubt string
		if ms, doubt = inZone(ms, zone); doubt != "" && !d.warned(doubt) {
			d.Warnings = append(d.Warnings, Warning{doubt, fmt.Sprintf(
				"%s: %s %s in %s, so such times take the offset from before the clocks changed; write the offset to be exact",
				a.Name, show(a, quote(text)), doubt, zone)})
		}
	}
	if ms < event.MinDate || ms > event.MaxDate {
		return event.Value{}, errNoSuchDate
	}
	return event.DateValue(ms), nil
}

// inZone finds when a zone's clocks show what UTC's show at ms.
func inZone(ms int64, zone *time.Location) (instant int64, doubt string) {
	offsetAt := func(ms int64) int64 {
		_, seconds := time.UnixMilli(ms).In(zone).Zone()
		return int64(seconds) * 1000
	}
	before, after := offsetAt(ms-msPerDay), offsetAt(ms+msPerDay)
	if before == after {
		return ms - before, ""
	}
	switch fitsBefore, fitsAfter := offsetAt(ms-before) == before, offsetAt(ms-after) == after; {
	case fitsBefore && fitsAfter:
		return ms - before, "occurs twice"
	case fitsAfter:
		return ms - after, ""
	case fitsBefore:
		return ms - before, ""
	}
	return ms - before, "does not occur"
}

// parseISO reads RFC 3339 and its everyday relatives: a space for the T, slashes, no
// offset, no seconds, no time. It drops what is finer than a millisecond.
func parseISO(text string) (t civil, ok bool) {
	if t, n := usualISO(text); n > 0 && n == len(text) {
		return t, true
	}
	c := cursor{rest: text}
	t.year = c.number(4, 4)
	mark := c.oneOf("-/")
	if mark == 0 {
		return t, false
	}
	t.month = c.number(1, 2)
	c.expect(mark)
	t.day = c.number(1, 2)
	if c.oneOf("Tt ") != 0 {
		c.timeOfDay(&t)
	}
	return t, !c.failed && c.rest == ""
}

// usualISO reads a start such as 2026-03-01T12:00:00Z, with or without milliseconds, and returns its length or 0.
func usualISO(s string) (t civil, length int) {
	if len(s) < 20 || s[4] != '-' || s[7] != '-' || s[10] != 'T' || s[13] != ':' || s[16] != ':' {
		return t, 0
	}
	var highest byte
	two := func(i int) int {
		tens, units := s[i]-'0', s[i+1]-'0'
		highest = max(highest, tens, units)
		return 10*int(tens) + int(units)
	}
	t = civil{year: 100*two(0) + two(2), month: two(5), day: two(8), hour: two(11), minute: two(14), second: two(17), zoned: true}
	if length = 20; s[19] == '.' && len(s) >= 24 {
		t.milli, length = 10*two(20)+two(21)%10, 24
	}
	if highest > 9 || s[length-1] != 'Z' {
		return t, 0
	}
	return t, length
}

func (c *cursor) timeOfDay(t *civil) {
	t.hour = c.number(1, 2)
	c.expect(':')
	t.minute = c.number(2, 2)
	if c.oneOf(":") != 0 {
		if t.second = c.number(2, 2); c.oneOf(".,") != 0 {
			t.milli = c.fraction()
		}
	}
	if c.rest != "" {
		c.oneOf(" ")
		t.offset, t.zoned = c.zoneOffset(), true
	}
}

func (c *civil) valid() bool {
	return c.year <= 9999 && 1 <= c.month && c.month <= 12 && 1 <= c.day && c.day <= daysIn(c.year, c.month) &&
		c.hour < 24 && c.minute < 60 && c.second < 60 && c.milli < 1000
}

func daysIn(year, month int) int {
	if month == 2 && year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		return 29
	}
	return [...]int{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}[month-1]
}

// daysSince1970 counts years from March, so that a leap day ends its year, and from
// 400 years before the year 0, so that no division has a negative term.
func daysSince1970(year, month, day int) int64 {
	const daysIn400Years, daysBefore1970 = 146097, 719468
	y, m := year+400, month-3
	if m < 0 {
		y, m = y-1, m+12
	}
	return int64(365*y + y/4 - y/100 + y/400 + (153*m+2)/5 + day - 1 - daysIn400Years - daysBefore1970)
}
