package codec

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/portent-cep/portent/internal/event"
)

func testCatalog() *event.Catalog {
	c := &event.Catalog{}
	c.Add(event.NewType("A", []event.Attribute{
		{Name: "s", Kind: event.String},
		{Name: "i", Kind: event.Int},
		{Name: "x", Kind: event.Double},
		{Name: "b", Kind: event.Bool},
		{Name: "d", Kind: event.Date},
		{Name: "o", Kind: event.Object},
		{Name: "is", Kind: event.Int, Dimension: 1},
		{Name: "ss", Kind: event.String, Dimension: 1},
		{Name: "xss", Kind: event.Double, Dimension: 2},
	}))
	c.Add(event.NewType("Nested", []event.Attribute{
		{Name: "OccurrenceTime", Kind: event.Date, Path: []string{"meta", "at"}},
		{Name: "amount", Kind: event.Double, Path: []string{"pay", "sum"}, Required: true},
		{Name: "item", Kind: event.String, Path: []string{"items", "1", "id"}},
		{Name: "pin", Kind: event.Int, Sensitive: true},
	}))
	c.Add(event.NewType("Person", []event.Attribute{
		{Name: "name", Kind: event.String},
		{Name: "attributes", Kind: event.Object},
		{Name: "age", Kind: event.Int, Path: []string{"attributes", "age"}},
	}))
	return c
}

func newTestDecoder() *Decoder { return NewDecoder(Settings{Types: testCatalog()}) }

// outcome shows what an event was given, or the error.
func outcome(e event.Event, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	text := e.Type().Name
	for slot, a := range e.Type().Attributes {
		if v := e.Given(slot); !v.IsAbsent() {
			text += fmt.Sprintf(" %s=%s", a.Name, appendValue(nil, v))
			if !a.Holds(v) {
				text += " (of the wrong kind)"
			}
		}
	}
	return text
}

// cases reads pairs of lines: an input, and what it gives. Blank lines are skipped.
func cases(t *testing.T, table string, run func(input string) string) {
	t.Helper()
	lines := pairs(table)
	for i := 0; i < len(lines); i += 2 {
		if got := run(lines[i]); got != lines[i+1] {
			t.Errorf("%s\n got %s\nwant %s", lines[i], got, lines[i+1])
		}
	}
}

func pairs(table string) (lines []string) {
	for line := range strings.Lines(table) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

func mustZone(t *testing.T, name string) *time.Location {
	t.Helper()
	zone, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}
