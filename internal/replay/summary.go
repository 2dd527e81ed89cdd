package replay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/internal/source"
	"github.com/portent-cep/portent/internal/spelling"
)

const (
	// listedAttributes bounds a list in the summary, and nameLength each name in it.
	listedAttributes = 40
	nameLength       = 80
)

// Summary is what a run did.
type Summary struct {
	// Read counts every record of the inputs, Refused and Late some among them.
	Read, Refused, Late, Derived int64
	// FurthestLate is the lateness, in milliseconds, with which no event would have been late.
	FurthestLate int64
	Packets      source.Packets
	// Datagrams is nil unless the run listened for them.
	Datagrams *Datagrams
	// Unreadable counts the inputs that were not read to their end.
	Unreadable int64
	// Undelivered counts events once for each consumer that missed them.
	Undelivered, BrokenConsumers int64
	PassedLimit                  bool
	Rules                        []engine.RuleStats
	// Defaulted and Unknown count events by "Type.attribute".
	Defaulted, Unknown map[string]int64
	// Elapsed is measured only on a terminal.
	Elapsed time.Duration
	// Err is what stopped the run early.
	Err error
}

// Failed reports whether some input was not handled in full.
func (s *Summary) Failed() bool {
	return s.Refused > 0 || s.Unreadable > 0 || s.Undelivered > 0 || s.BrokenConsumers > 0 || s.PassedLimit || s.Err != nil
}

// String gives a line of counts, then an indented line for each thing worth a look.
func (s *Summary) String() string {
	lines := append([]string{s.counts()}, s.losses()...)
	if s.Unreadable > 0 {
		lines = append(lines, plural(s.Unreadable, "input")+" could not be read to the end")
	}
	if s.Undelivered > 0 {
		lines = append(lines, "consumers missed "+plural(s.Undelivered, "event"))
	}
	if s.Late > 0 {
		lines = append(lines, fmt.Sprintf("no event would be late with --sort, or with an epn.time.lateness of %d", s.FurthestLate))
	}
	for _, rule := range s.Rules {
		if troubles := troubles(rule); troubles != "" {
			lines = append(lines, fmt.Sprintf("rule %q: %s", rule.Name, troubles))
		}
	}
	if len(s.Defaulted) > 0 {
		lines = append(lines, "defaulted: "+listAttributes(s.Defaulted, nil))
	}
	if len(s.Unknown) > 0 {
		lines = append(lines, "unknown: "+listAttributes(s.Unknown, s.Defaulted))
	}
	return strings.Join(lines, "\n  ") + "\n"
}

func (s *Summary) counts() string {
	var open int64
	for _, rule := range s.Rules {
		open += int64(rule.Windows)
	}
	line := fmt.Sprintf("%s read, %d refused, %d late, %d derived, %s left open",
		plural(s.Read, "event"), s.Refused, s.Late, s.Derived, plural(open, "window"))
	if s.Elapsed > 0 {
		line += fmt.Sprintf(" (%.2f s)", s.Elapsed.Seconds())
	}
	return line
}

func troubles(rule engine.RuleStats) string {
	var parts []string
	if failed := rule.Failures - rule.NoKey; failed > 0 {
		parts = append(parts, plural(failed, "expression")+" failed")
	}
	if rule.NoKey > 0 {
		parts = append(parts, plural(rule.NoKey, "event")+" skipped for want of a key")
	}
	if rule.Suppressed > 0 {
		parts = append(parts, plural(rule.Suppressed, "repeat")+" suppressed")
	}
	if rule.Evicted > 0 {
		parts = append(parts, plural(rule.Evicted, "key")+" forgotten")
	}
	if rule.OverLimit > 0 {
		parts = append(parts, "passed a limit "+plural(rule.OverLimit, "time"))
	}
	return strings.Join(parts, ", ")
}

// listAttributes puts the commonest first. A name that resembles one of missing is
// probably a misspelling of it, and gets a hint.
func listAttributes(counts, missing map[string]int64) string {
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
	var items []string
	for _, name := range names[:min(len(names), listedAttributes)] {
		items = append(items, fmt.Sprintf("%s (%d%s)", showName(name), counts[name], hint(name, missing)))
	}
	if more := len(names) - len(items); more > 0 {
		items = append(items, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(items, ", ")
}

func hint(name string, missing map[string]int64) string {
	typeName, attribute, _ := strings.Cut(name, ".")
	var candidates []string
	for other := range missing {
		if candidate, ok := strings.CutPrefix(other, typeName+"."); ok {
			candidates = append(candidates, candidate)
		}
	}
	slices.Sort(candidates)
	return spelling.Hint(attribute, candidates)
}

// showName quotes all but plain names, because unknown ones are the input's own text.
func showName(name string) string {
	odd := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '.' }
	if len(name) > nameLength || strings.ContainsFunc(name, odd) {
		return fmt.Sprintf("%.*q", nameLength, name)
	}
	return name
}

func plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
