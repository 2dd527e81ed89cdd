package model_test

import (
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/portent-cep/portent/internal/model"
)

// The zones skip and repeat midnight, half an hour, and a whole day.
func TestEachWindowStartsWhenTheClocksFirstShowItsTime(t *testing.T) {
	const quarter = 15 * time.Minute
	for name, year := range map[string]int{"Europe/Berlin": 2040, "America/Havana": 2026, "Australia/Lord_Howe": 2026, "Pacific/Apia": 2011} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, startsAt := range []time.Duration{0, 2 * quarter, 10 * quarter, 95 * quarter} {
			for _, unit := range []model.Unit{model.Day, model.Week, model.Month} {
				c := &model.Calendar{Unit: unit, Zone: zone, StartsAt: startsAt.Milliseconds(), StartsOn: time.Sunday}
				first := time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)
				_, end := c.Around(first.UnixMilli())
				latest := period(c, first)
				for at := first; at.Before(first.AddDate(1, 0, 9)); at = at.Add(quarter) {
					starts := period(c, at) > latest
					if starts != (at.UnixMilli() == end) {
						t.Fatalf("%s, unit %d from %v: a window ends at %v, but at %v one starts: %t", name, unit, startsAt, time.UnixMilli(end).In(zone), at.In(zone), starts)
					}
					if !starts {
						continue
					}
					_, before := c.Around(at.UnixMilli() - 1)
					var start int64
					if start, end = c.Around(at.UnixMilli()); start != at.UnixMilli() || before != start {
						t.Fatalf("%s: at %v one window ends at %d and the next starts at %d", name, at, before, start)
					}
					latest = period(c, at)
				}
			}
		}
	}
}

// period numbers the day, week or month that the clocks show.
func period(c *model.Calendar, at time.Time) int64 {
	_, offset := at.In(c.Zone).Zone()
	shown := time.UnixMilli(at.UnixMilli() + int64(offset)*1000 - c.StartsAt).UTC()
	days := shown.Unix() / (24 * 60 * 60)
	const sinceSunday = 4 // 1970 began on a Thursday
	return [...]int64{model.Day: days, model.Week: (days + sinceSunday) / 7, model.Month: int64(shown.Year()*12 + int(shown.Month()))}[c.Unit]
}
