package codec

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/portent-cep/portent/internal/event"
)

var dateAttribute = &event.Attribute{Name: "d", Kind: event.Date}

func showDate(d *Decoder, text string) string {
	v, err := d.date(dateAttribute, text)
	if err != nil {
		return err.Error()
	}
	return strings.Trim(string(appendDate(nil, v.Int())), `"`)
}

func TestDates(t *testing.T) {
	d := NewDecoder(Settings{Types: testCatalog(), Zone: mustZone(t, "Europe/Berlin")})
	cases(t, `
		2026-03-01T12:00:00Z
			2026-03-01T12:00:00.000Z
		2026-03-01t12:00:00.5+05:30
			2026-03-01T06:30:00.500Z
		2026-03-01 12:00:00.123999 -0500
			2026-03-01T17:00:00.123Z
		2026-03-01 12:00:00 UTC
			2026-03-01T12:00:00.000Z
		2026-03-01 12:00:00
			2026-03-01T11:00:00.000Z
		2026/7/1 9:30
			2026-07-01T07:30:00.000Z
		2024-02-29
			2024-02-28T23:00:00.000Z
		01/03/2026-12:00:00.187
			2026-03-01T11:00:00.187Z
		-1
			1969-12-31T23:59:59.999Z
		2026-03-29 01:59:00
			2026-03-29T00:59:00.000Z
		2026-03-29 03:00:00
			2026-03-29T01:00:00.000Z
		2026-03-29 02:30:00
			2026-03-29T01:30:00.000Z
		2026-10-25 02:30:00
			2026-10-25T00:30:00.000Z
		2026-02-29
			is not a day and time that the calendar has
		01/03/2026 12:00
			could have its day or its month first; write it as 2026-03-01, or give a date format
		2026-03-01 12:00:00 PM
			is not a date; write 2026-03-01T12:00:00Z, 2026-03-01 12:00:00 or milliseconds since 1970
	`, func(input string) string { return showDate(d, input) })

	const rest = " in Europe/Berlin, so such times take the offset from before the clocks changed; write the offset to be exact"
	if w := d.Warnings; len(w) != 2 || w[0].Text != `d: "2026-03-29 02:30:00" does not occur`+rest || w[1].Text != `d: "2026-10-25 02:30:00" occurs twice`+rest {
		t.Errorf("warnings: %q", w)
	}
}

const patternCases = `
dd/MM/yyyy HH:mm | 1/3/2026 9:05
	2026-03-01T09:05:00.000Z
yyyyMM | 204007
	2040-07-01T00:00:00.000Z
yyyyMM | 2224699200000
	2040-06-30T20:00:00.000Z
yyyyMM | 204013
	1970-01-01T00:03:24.013Z
yyyyMM | 20001
	1970-01-01T00:00:20.001Z
yyyy-MM-dd'T'HH:mm:ss.S'000'z | 2020-09-13T12:26:40.7000UTC
	2020-09-13T12:26:40.007Z
yyyy-MM-dd'T'HH:mm:ss.S'000'z | 2020-09-13T12:26:40.7000Z
	2020-09-13T12:26:40.700Z
EEE MMM dd HH:mm:ss zzz yyyy | Sun Mar 01 12:00:00 CET 2026
	2026-03-01T11:00:00.000Z
d MMMM yy, h 'o''clock' a | 1 march 68, 12 o'clock AM
	2068-03-01T00:00:00.000Z
MM/dd/yy K:mm a Z | 03/01/69 0:30 pm -0100
	1969-03-01T13:30:00.000Z
yyyyDDD kkXXX | 2024366 24+01:00
	2024-12-30T23:00:00.000Z
yyyyMMddHHmmssSSS | 20260301120000007
	2026-03-01T12:00:00.007Z
dd/MM/yyyy | 2026-03-01T12:00:00Z
	2026-03-01T12:00:00.000Z
dd/MM/yyyy | 31/02/2026
	is not a date in the format "dd/MM/yyyy", in RFC 3339 or in milliseconds since 1970
dd/MM/yyyy | 01/03/26
	is not a date in the format "dd/MM/yyyy", in RFC 3339 or in milliseconds since 1970
MM/dd/yyyy-HH:mm:ss | 13/03/2026-12:00:00
	is not a date in the format "MM/dd/yyyy-HH:mm:ss", in RFC 3339 or in milliseconds since 1970
dd/mm/yyyy HH:mm | -
	the date format "dd/mm/yyyy HH:mm" has m, the minute, and no month; write M for the month
yyyy-mm-dd | -
	the date format "yyyy-mm-dd" has m, the minute, and no month; write M for the month
yyyy-MM-dd HH:MM | -
	the date format "yyyy-MM-dd HH:MM" has M, the month, after the hour; write m for minutes
yyyyMMddHHMMss | -
	the date format "yyyyMMddHHMMss" has M, the month, after the hour; write m for minutes
DD/MM/yyyy | -
	the date format "DD/MM/yyyy" has D, the day of the year, with a month; write d for the day of the month
yyyy-MM-dd hh:mm:ss | -
	the date format "yyyy-MM-dd hh:mm:ss" has an hour of a 12-hour clock without a for AM or PM; write H for hours from 0 to 23
yyyy-MM-dd HH:mm:SS | -
	the date format "yyyy-MM-dd HH:mm:SS" has S, the millisecond, and no second; write s for seconds
dd/MM/dd | -
	the date format "dd/MM/dd" has the day twice
HH:mm MM/dd/yyyy | 12:30 03/01/2026
	2026-03-01T12:30:00.000Z
YYYY-MM-dd | -
	the date format "YYYY-MM-dd" has Y, the year of the week; write y for the year
yyyy-MM-ddTHH | -
	the date format "yyyy-MM-ddTHH" has the letter T, which is not supported; put plain text in single quotes
yyyy'T | -
	the date format "yyyy'T" has a quote that is not closed
%d/%m | -
	the date format "%d/%m" is not a Java pattern, such as yyyy-MM-dd HH:mm:ss
2006-01-02 | -
	the date format "2006-01-02" has no field, such as yyyy
`

func TestPatterns(t *testing.T) {
	cases(t, patternCases, func(input string) string {
		source, text, _ := strings.Cut(input, " | ")
		pattern, err := CompileInputPattern(source)
		if err != nil {
			return err.Error()
		}
		return showDate(NewDecoder(Settings{Types: testCatalog(), Pattern: pattern}), text)
	})
}

func TestDatesAgreeWithPackageTime(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	d := NewDecoder(Settings{Types: testCatalog(), Pattern: mustCompile("EEEE d MMM yyyy h:mm:ss.SSS a XXX")})
	for range 10_000 {
		ms := event.MinDate + msPerDay + random.Int64N(event.MaxDate-event.MinDate-2*msPerDay)
		at := time.UnixMilli(ms).In(time.FixedZone("", (random.IntN(97)-48)*15*60))
		want := at.UTC().Format("2006-01-02T15:04:05.000Z")
		for _, layout := range []string{time.RFC3339Nano, "Monday 2 Jan 2006 3:04:05.000 PM Z07:00"} {
			if got := showDate(d, at.Format(layout)); got != want {
				t.Fatalf("%s gives %s, want %s", at.Format(layout), got, want)
			}
		}
	}
}

func FuzzPattern(f *testing.F) {
	for _, line := range pairs(patternCases) {
		source, text, _ := strings.Cut(line, " | ")
		f.Add(source, text)
	}
	f.Fuzz(func(t *testing.T, source, text string) {
		if want, err := time.Parse(time.RFC3339, text); err == nil {
			if v, err := newTestDecoder().date(dateAttribute, text); err == nil && v.Int() != want.UnixMilli() {
				t.Fatalf("%q gives %d, want %d", text, v.Int(), want.UnixMilli())
			}
		}
		pattern, err := CompilePattern(source)
		if err != nil {
			return
		}
		// Package time carries a field that is out of range into the next.
		if c, ok := pattern.parse(text); ok {
			at := time.Date(c.year, time.Month(c.month), c.day, c.hour, c.minute, c.second, c.milli*1e6, time.UTC)
			if int(at.Month()) != c.month || at.Day() != c.day || at.Hour() != c.hour || at.Minute() != c.minute || at.Second() != c.second {
				t.Fatalf("%q reads %q as %+v", source, text, c)
			}
		}
	})
}
