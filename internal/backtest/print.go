package backtest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/portent-cep/portent/internal/document"
)

// Print writes the counts by rule, when the differences came, and the examples, for people.
func (r *Result) Print(w io.Writer) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RULE\tBEFORE\tAFTER\tADDED\tREMOVED\tCHANGED\tUNCHANGED")
	for _, rule := range r.Rules {
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\t%d\n", plain(rule.Name), rule.Before, rule.After, rule.Added, rule.Removed, rule.Changed, rule.Unchanged)
	}
	_ = table.Flush()
	r.Timeline.print(w)
	for _, rule := range r.Rules {
		kind := ""
		for _, example := range rule.Examples {
			if example.Kind != kind {
				kind = example.Kind
				fmt.Fprintf(w, "\n%s, %s:\n", plain(rule.Name), rule.heading(kind))
			}
			example.print(w)
		}
	}
}

func (r *Rule) heading(kind string) string {
	switch kind {
	case "added":
		return fmt.Sprint(r.Added-r.Moved, " added")
	case "removed":
		return fmt.Sprint(r.Removed-r.Moved, " removed")
	case "moved":
		return fmt.Sprint(r.Moved, " moved (removed, and added at another time)")
	}
	return fmt.Sprint(r.Changed, " changed")
}

// PrintSummary writes the warnings, and a line of counts.
func (r *Result) PrintSummary(w io.Writer) {
	for _, warning := range r.Warnings {
		fmt.Fprintln(w, "warning:", plain(warning))
	}
	covered := "; no time of the range was replayed"
	if r.From != "" {
		covered = plain(", from " + r.From + " to " + r.To)
	}
	fmt.Fprintf(w, "%d added, %d removed, %d changed, %d unchanged%s\n", r.Added, r.Removed, r.Changed, r.Unchanged, covered)
}

func (t Timeline) print(w io.Writer) {
	bars := []rune("▁▂▃▄▅▆▇█")
	height := func(b Bucket) int64 { return b.Added + b.Removed + b.Changed }
	var most int64
	for _, b := range t.Buckets {
		most = max(most, height(b))
	}
	if most == 0 || len(t.Buckets) < 2 {
		return
	}
	line := slices.Repeat([]rune{'·'}, len(t.Buckets))
	for i, b := range t.Buckets {
		if height(b) > 0 {
			line[i] = bars[(height(b)*int64(len(bars))-1)/most]
		}
	}
	fmt.Fprintf(w, "\nDifferences in each %s from %s, up to %d:\n  %s\n", document.FormatDuration(t.Step), plain(t.Buckets[0].Time), most, string(line))
}

func (e Example) print(w io.Writer) {
	shown := e.After
	if shown == nil {
		shown = e.Before
	}
	fmt.Fprintf(w, "  %s %s\n", plain(e.Time), plain(brief(shown)))
	for _, d := range e.Differences {
		if d.Attribute != "DetectionTime" {
			fmt.Fprintf(w, "    %s\n", plain(fmt.Sprintf("%s was %s, is %s", d.Attribute, cmp.Or(string(d.Before), "absent"), cmp.Or(string(d.After), "absent"))))
		}
	}
}

// brief gives an event's type and the attributes that tell something, in their order.
func brief(event json.RawMessage) string {
	var words []string
	decoder := json.NewDecoder(bytes.NewReader(event))
	for _, err := decoder.Token(); err == nil && decoder.More(); {
		var value json.RawMessage
		name, _ := decoder.Token()
		switch err = decoder.Decode(&value); {
		case name == "Name":
			words = append(words, strings.Trim(string(value), `"`))
		case name == "EventId" || name == "OccurrenceTime" || name == "DetectionTime" || name == "Certainty" && string(value) == "1":
		default:
			words = append(words, fmt.Sprintf("%s=%s", name, value))
		}
	}
	return strings.Join(words, " ")
}

// plain keeps users' text from steering a terminal.
func plain(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return strconv.QuoteToGraphic(text)
	}
	return text
}
