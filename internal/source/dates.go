package source

import (
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
)

// Date reads one date as an input's would be read. Its error calls the value name.
func (o Options) Date(name, text string, network *model.Network) (_ time.Time, err error) {
	settings := codec.Settings{Types: &network.Types, Zone: network.Time.Zone}
	if o.DateFormat != "" {
		if settings.Pattern, err = codec.CompileInputPattern(o.DateFormat); err != nil {
			return time.Time{}, err
		}
	}
	quoted, _ := json.Marshal(text)
	v, err := codec.NewDecoder(settings).Value(&event.Attribute{Name: name, Kind: event.Date}, quoted)
	if err != nil {
		return time.Time{}, err
	}
	return time.UnixMilli(v.Int()), nil
}

// doubtFirstDates warns of the dates of the first event that has a time, if they are
// unlikely as milliseconds. It reports whether the batch has such an event.
func (b *Batch) doubtFirstDates(inTable bool) bool {
	for i := range b.Events {
		e := &b.Events[i]
		if _, timed := e.Time(); !timed {
			continue
		}
		for slot := range e.Type().Attributes {
			if a, v := &e.Type().Attributes[slot], e.Given(slot); v.Is(event.Date) {
				b.doubtDate(b.Lines[i], a, v.Int(), inTable)
			}
		}
		return true
	}
	return false
}

func (b *Batch) doubtDate(line int, a *event.Attribute, ms int64, inTable bool) {
	switch remedy := otherReading(ms, inTable); {
	case remedy == "":
	case a.Sensitive:
		b.Warnings = append(b.Warnings, fmt.Sprintf("line %d: %s is read as milliseconds; %s", line, a.Name, remedy))
	default:
		b.Warnings = append(b.Warnings, fmt.Sprintf("line %d: %s %d is read as milliseconds, so it is in %d; %s",
			line, a.Name, ms, time.UnixMilli(ms).UTC().Year(), remedy))
	}
}

// packedDates has, by their length, the ways to write a date as one number.
var packedDates = map[int]struct{ pattern, layout string }{
	8: {"yyyyMMdd", "20060102"}, 10: {"yyyyMMddHH", "2006010215"},
	12: {"yyyyMMddHHmm", "200601021504"}, 14: {"yyyyMMddHHmmss", "20060102150405"},
}

// otherReading says what a number probably is if not milliseconds, and what to do then.
// Small numbers are doubted only in a table, since tests in JSON are full of them.
func otherReading(n int64, inTable bool) string {
	const serial2000, serial2050 = 36526, 54789
	digits := strconv.FormatInt(n, 10)
	if packed, ok := packedDates[len(digits)]; ok {
		if t, err := time.Parse(packed.layout, digits); err == nil && 1900 <= t.Year() && t.Year() < 2100 {
			return "if its digits spell a date, give " + packed.pattern + " as the date format"
		}
	}
	switch {
	case 1e9 <= n && n < 4e9:
		return "if it counts seconds, multiply it by 1000"
	case inTable && serial2000 <= n && n < serial2050:
		return "if it is a spreadsheet's count of days, export the column as dates such as 2026-03-01 12:00:00"
	}
	return ""
}
