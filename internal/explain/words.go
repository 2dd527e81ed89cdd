package explain

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
)

const (
	maxValueRunes = 80
	maxElements   = 8
)

// showValue writes text in quotes, with what a terminal would act on escaped, and a number as people write it.
func showValue(v event.Value) string {
	switch v.Kind() {
	case event.String:
		return strconv.Quote(clip(v.Str()))
	case event.Object:
		return printable(clip(v.Str()))
	case event.Date:
		return event.FormatDate(v.Int())
	case event.Double:
		if size := math.Abs(v.Double()); size == 0 || 1e-6 <= size && size < 1e15 {
			return strconv.FormatFloat(v.Double(), 'f', -1, 64)
		}
	case event.Array:
		var shown []string
		for _, element := range v.Elements()[:min(len(v.Elements()), maxElements)] {
			shown = append(shown, showValue(element))
		}
		if more := len(v.Elements()) - len(shown); more > 0 {
			shown = append(shown, fmt.Sprintf("and %d more", more))
		}
		return "[" + strings.Join(shown, ", ") + "]"
	}
	return v.String()
}

func clip(text string) string {
	if short := fmt.Sprintf("%.*s", maxValueRunes, text); len(short) < len(text) {
		return short + "…"
	}
	return text
}

// printable escapes all that is not plain text on one line.
func printable(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return b.String()
}

var amountAndUnit = regexp.MustCompile(`\d+|[a-z]+`)

// showDuration writes "1 h 30 min".
func showDuration(ms int64) string {
	words := amountAndUnit.FindAllString(document.FormatDuration(ms), -1)
	for i := range words {
		if words[i] == "m" {
			words[i] = "min"
		}
	}
	return strings.Join(words, " ")
}

const (
	dayLayout   = time.DateOnly
	clockLayout = "15:04:05.999"
)

func (o *Options) local(ms int64) time.Time { return time.UnixMilli(ms).In(o.Network.Time.Zone) }

func (o *Options) showMoment(ms int64) string {
	return o.local(ms).Format(dayLayout + " " + clockLayout)
}

// showTime leaves the date out if it is that of now.
func (o *Options) showTime(ms, now int64) string {
	return strings.TrimPrefix(o.showMoment(ms), o.local(now).Format(dayLayout+" "))
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func times(n int) string {
	if n == 1 {
		return "once"
	}
	return count(n, "time")
}

// listed writes "a, b and c".
func listed(items []string, conjunction string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " " + conjunction + " " + items[last]
	}
	return strings.Join(items, "")
}

func showKey(key []KeyPart) string {
	var parts []string
	for _, part := range key {
		parts = append(parts, part.Name+" "+cmp.Or(printable(clip(part.Value)), `""`))
	}
	return strings.Join(parts, ", ")
}
