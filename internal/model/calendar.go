package model

import "time"

const (
	hour = 60 * 60 * 1000
	day  = 24 * hour
)

// Calendar divides time into the days, weeks or months of a zone.
type Calendar struct {
	Unit Unit
	Zone *time.Location
	// StartsAt is the time of day at which each window starts, in milliseconds, and StartsOn the first day of a week.
	StartsAt int64
	StartsOn time.Weekday
}

// Unit is the length of a calendar's windows.
type Unit uint8

// The units.
const (
	Day Unit = iota
	Week
	Month
)

// Around returns the window that holds a time. A window starts when the zone's clocks first
// show its starting time or a later one, so there is one for each day, whatever the clocks do.
func (c *Calendar) Around(t int64) (start, end int64) {
	date := c.firstDate(time.UnixMilli(t).In(c.Zone))
	for start = c.startOn(date); start > t; start = c.startOn(date) {
		date = c.add(date, -1)
	}
	for {
		date = c.add(date, 1)
		if end = c.startOn(date); end > t {
			return start, end
		}
		start = end
	}
}

// firstDate returns the first day of a local time's unit. Dates are midnights of UTC.
func (c *Calendar) firstDate(local time.Time) time.Time {
	year, month, date := local.Date()
	switch c.Unit {
	case Week:
		date -= int(local.Weekday()-c.StartsOn+7) % 7
	case Month:
		date = 1
	}
	return time.Date(year, month, date, 0, 0, 0, 0, time.UTC)
}

func (c *Calendar) add(date time.Time, units int) time.Time {
	switch c.Unit {
	case Week:
		return date.AddDate(0, 0, 7*units)
	case Month:
		return date.AddDate(0, units, 0)
	}
	return date.AddDate(0, 0, units)
}

// startOn goes through the zone's offsets by hand, since time.Date does not say which
// moment it picks for a time that is skipped or repeated.
func (c *Calendar) startOn(date time.Time) int64 {
	wall := date.UnixMilli() + c.StartsAt
	for from := wall - day; ; {
		local := time.UnixMilli(from).In(c.Zone)
		_, offset := local.Zone()
		_, change := local.ZoneBounds()
		// ZoneBounds gives no change ahead if there is none, and on the last day of some leap years.
		if at := max(from, wall-int64(offset)*1000); change.IsZero() || !change.After(local) || at < change.UnixMilli() {
			return at
		}
		from = change.UnixMilli()
	}
}

// longest allows for clocks that go back.
func (c *Calendar) longest() int64 {
	return [...]int64{Day: 1, Week: 7, Month: 31}[c.Unit]*day + 2*hour
}
