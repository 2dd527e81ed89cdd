package expression

import (
	"cmp"
	"math"
	"time"

	"github.com/portent-cep/portent/internal/event"
)

var dateFunctions = []*function{
	{
		signature: "GetYear(d date) integer", doc: "The year.",
		example: "GetYear(15/08/2021-06:30:45)", gives: "2021", run: field(time.Time.Year),
	},
	{
		signature: "GetMonth(d date) integer", doc: "The month, **from 0** for January.",
		example: "GetMonth(15/08/2021-06:30:45)", gives: "7", run: field(func(t time.Time) int { return int(t.Month()) - 1 }),
	},
	{
		signature: "GetDay(d date) integer", doc: "The day of the month, from 1.",
		example: "GetDay(15/08/2021-06:30:45)", gives: "15", run: field(time.Time.Day),
	},
	{
		signature: "GetHours(d date) integer", doc: "The hour, from 0 to 23.",
		example: "GetHours(15/08/2021-06:30:45)", gives: "6", run: field(time.Time.Hour),
	},
	{
		signature: "GetMinutes(d date) integer", doc: "The minute.",
		example: "GetMinutes(15/08/2021-06:30:45)", gives: "30", run: field(time.Time.Minute),
	},
	{
		signature: "GetSeconds(d date) integer", doc: "The second.",
		example: "GetSeconds(15/08/2021-06:30:45)", gives: "45", run: field(time.Time.Second),
	},
	{
		signature: "DayOfWeek(d date) integer", doc: "From 1 for Sunday to 7 for Saturday.",
		example: "DayOfWeek(15/08/2021-06:30:45)", gives: "1", run: field(func(t time.Time) int { return int(t.Weekday()) + 1 }),
	},
	{
		signature: "IsWeekend(d date) boolean", doc: "Whether it is Saturday or Sunday.",
		example: "IsWeekend(15/08/2021-06:30:45)", gives: "true",
		run: func(in call) (event.Value, error) { return boolean(isWeekend(in.time(0).Weekday())) },
	},
	{
		signature: "GetDate(d date) date", doc: "The start of that day.",
		example: "GetDate(15/08/2021-06:30:45)", gives: "15/08/2021-00:00:00",
		run: func(in call) (event.Value, error) { return in.timeOfDay(0) },
	},
	{
		signature: "CreateDate(d date, hour integer, minute integer, second integer) date",
		doc:       "The day of `d` at that time. A field that is too large carries over.",
		example:   "CreateDate(15/08/2021-06:30:45, 25, 0, 0)", gives: "16/08/2021-01:00:00",
		run: func(in call) (event.Value, error) {
			for _, v := range in.args[1:] {
				if v.Int() < -1<<40 || v.Int() > 1<<40 {
					return fail(errDateRange)
				}
			}
			return in.timeOfDay(in.integer(1)*3600 + in.integer(2)*60 + in.integer(3))
		},
	},
	{
		signature: "GetDateFromTimestamp(ms date) date", doc: "The date that many milliseconds after 1970 began.",
		example: "GetDateFromTimestamp(86400000)", gives: "02/01/1970-00:00:00", run: dateArgument,
	},
	{
		signature: "TimeDiff(a date, b date) double", doc: "The milliseconds between the two, never negative.",
		example: "TimeDiff(15/08/2021-06:30:00, 15/08/2021-06:30:45)", gives: "45000.0",
		run: func(in call) (event.Value, error) { return double(float64(apart(in.integer(0), in.integer(1)))) },
	},
	{
		signature: "DayDiff(a date, b date) integer", doc: "The full 24 hours between the two, **plus 1**.",
		example: "DayDiff(15/08/2021-23:00:00, 16/08/2021-22:00:00)", gives: "1",
		run: func(in call) (event.Value, error) { return integer(apart(in.integer(0), in.integer(1))/dayMillis + 1) },
	},
	{
		signature: "MonthDiff(a date, b date) integer", doc: "How far apart their months are in the calendar.",
		example: "MonthDiff(31/12/2020-00:00:00, 01/01/2021-00:00:00)", gives: "1",
		run: func(in call) (event.Value, error) {
			months := func(t time.Time) int64 { return int64(t.Year())*12 + int64(t.Month()) }
			return integer(apart(months(in.time(0)), months(in.time(1))))
		},
	},
	{
		signature: "YearDiff(a date, b date) integer", doc: "How far apart their years are in the calendar.",
		example: "YearDiff(31/12/2020-00:00:00, 01/01/2021-00:00:00)", gives: "1",
		run: func(in call) (event.Value, error) { return integer(apart(in.time(0).Year(), in.time(1).Year())) },
	},
	{
		signature: "CompareDates(a date, b date) integer", doc: "-1 if `a` is earlier, 1 if it is later, 0 at the same millisecond.",
		example: "CompareDates(15/08/2021-06:30:00, 15/08/2021-06:30:45)", gives: "-1",
		run: func(in call) (event.Value, error) { return integer(cmp.Compare(in.integer(0), in.integer(1))) },
	},
	{
		signature: "CompareDay(d date, day integer) integer", doc: "0 if that is the day of the month, else -1.",
		example: "CompareDay(15/08/2021-06:30:45, 15)", gives: "0",
		run: func(in call) (event.Value, error) {
			if int64(in.time(0).Day()) == in.integer(1) {
				return integer(0)
			}
			return integer(-1)
		},
	},
	{
		signature: "WorkingDays(a date, b date) double",
		doc:       "Steps from `a` a day at a time as far as `b`, and counts the Mondays to Fridays, `a` included. Knows no holidays.",
		example:   "WorkingDays(13/08/2021-09:00:00, 16/08/2021-09:00:00)", gives: "2.0", run: workingDays,
	},
	{
		signature: "CurrentDate() date", doc: "The time on the engine's clock.",
		example: "CurrentDate()", gives: "01/03/2026-12:00:00", clock: true,
		run: func(in call) (event.Value, error) { return dateResult(in.env.Now) },
	},
	{
		signature: "CurrentYear() integer", doc: "The year on the engine's clock.",
		example: "CurrentYear()", gives: "2026", clock: true,
		run: func(in call) (event.Value, error) { return integer(time.UnixMilli(in.env.Now).In(in.zone).Year()) },
	},
	{
		signature: "YearsSince(d date) double", doc: "The time from `d` to the engine's clock in years of 365 days, to two decimals.",
		example: "YearsSince(01/09/2024-00:00:00)", gives: "1.5", clock: true,
		run: func(in call) (event.Value, error) {
			years := (float64(in.env.Now) - float64(in.integer(0))) / (365 * dayMillis)
			return double(math.Floor(float64(years*100)+0.5) / 100)
		},
	},
}

func field(of func(time.Time) int) func(call) (event.Value, error) {
	return func(in call) (event.Value, error) { return integer(of(in.time(0))) }
}

func apart[T int | int64](a, b T) T { return max(a-b, b-a) }

func isWeekend(day time.Weekday) bool { return day == time.Saturday || day == time.Sunday }

// timeOfDay returns when the clocks show that many seconds on the day of the first argument.
func (in call) timeOfDay(seconds int64) (event.Value, error) {
	return dateResult(instant(midnight(wallClock(in.integer(0), in.zone))+seconds*1000, in.zone))
}

func workingDays(in call) (event.Value, error) {
	if in.integer(1) < in.integer(0) {
		return double(0)
	}
	days := (wallClock(in.integer(1), in.zone)-wallClock(in.integer(0), in.zone))/dayMillis + 1
	working, first := days/7*5, in.time(0).Weekday()
	for day := range time.Weekday(days % 7) {
		if !isWeekend((first + day) % 7) {
			working++
		}
	}
	return double(float64(working))
}
