package expression

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/table"
)

var (
	src = event.NewType("Src", []event.Attribute{
		{Name: "i", Kind: event.Int}, {Name: "j", Kind: event.Int}, {Name: "id", Kind: event.Int},
		{Name: "x", Kind: event.Double}, {Name: "y", Kind: event.Double}, {Name: "nan", Kind: event.Double},
		{Name: "amount", Kind: event.Double}, {Name: "größe", Kind: event.Int},
		{Name: "s", Kind: event.String}, {Name: "t", Kind: event.String}, {Name: "num", Kind: event.String},
		{Name: "yes", Kind: event.Bool}, {Name: "no", Kind: event.Bool},
		{Name: "d", Kind: event.Date}, {Name: "e", Kind: event.Date},
		{Name: "ns", Kind: event.String}, {Name: "nx", Kind: event.Double}, {Name: "nb", Kind: event.Bool}, {Name: "nd", Kind: event.Date},
		{Name: "ia", Kind: event.Int, Dimension: 1}, {Name: "grid", Kind: event.Int, Dimension: 2},
		{Name: "o", Kind: event.Object},
		{Name: "unset", Kind: event.String}, {Name: "preset", Kind: event.Int, Default: event.IntValue(5)},
	})
	reading = event.NewType("Reading", []event.Attribute{{Name: "speed", Kind: event.Double}, {Name: "lane", Kind: event.String}})

	noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC).UnixMilli()
)

func newScope(syntax Syntax) *Scope {
	return &Scope{Syntax: syntax, Zone: time.UTC, Tables: []*table.Table{sensors, cards}, Names: Names{
		Events: []EventName{{Name: "Src", Type: src}, {Name: "Gone", Type: src, Index: 1}},
		Groups: []GroupName{
			{Name: "Reading", Types: []*event.Type{reading}},
			{Name: "trend.participants", Types: []*event.Type{reading}, Whole: true},
		},
		Variables: []Variable{
			{Name: "Count", Kind: event.Double, Uncertain: true},
			{Name: "trend.count", Kind: event.Int, Index: 1},
		},
	}}
}

func newEvent(t *event.Type, values map[string]event.Value) *event.Event {
	e := event.Make(t, nil)
	for name, v := range values {
		slot, _ := t.Slot(name)
		e.Set(slot, v)
	}
	return &e
}

func integers(ns ...int64) event.Value {
	var elements []event.Value
	for _, n := range ns {
		elements = append(elements, event.IntValue(n))
	}
	return event.ArrayValue(elements)
}

func newEnv() *Env {
	var readings []*event.Event
	for _, speed := range []float64{80, 55, 30} {
		readings = append(readings, newEvent(reading, map[string]event.Value{"speed": event.DoubleValue(speed), "lane": event.StringValue("fast")}))
	}
	return &Env{
		Now: noon, Tables: newTables(),
		Events: []*event.Event{newEvent(src, map[string]event.Value{
			"i": event.IntValue(7), "j": event.IntValue(2), "id": event.IntValue(1<<53 + 1), "größe": event.IntValue(42),
			"x": event.DoubleValue(2.5), "y": event.DoubleValue(-3.75), "nan": event.DoubleValue(math.NaN()), "amount": event.DoubleValue(250),
			"s": event.StringValue("Hello World"), "t": event.StringValue("hello"), "num": event.StringValue("42"),
			"yes": event.BoolValue(true), "no": event.BoolValue(false),
			"d": event.DateValue(noon - 90*60*1000), "e": event.DateValue(noon),
			"ns": event.NullValue(), "nx": event.NullValue(), "nb": event.NullValue(), "nd": event.NullValue(),
			"ia": integers(3, 1, 4, 1), "grid": event.ArrayValue([]event.Value{integers(1, 2), integers(3), integers(1, 2)}),
			"o": event.ObjectValue(`{"id":9007199254740993,"b":{"c":[1.5]},"a":null}`),
		}), nil},
		Groups:    [][]*event.Event{readings},
		Variables: []event.Value{event.DoubleValue(3), event.IntValue(3)},
		AtMost:    func(_ int, x float64) float64 { return x / 8 },
	}
}

// show writes a value so that its kind can be told, as the manual does.
func show(v event.Value) string {
	switch v.Kind() {
	case event.String:
		return "'" + v.Str() + "'"
	case event.Date:
		return time.UnixMilli(v.Int()).UTC().Format("02/01/2006-15:04:05.999")
	case event.Object:
		sorted, _ := json.Marshal(converter{}.toGo(v))
		return string(sorted)
	case event.Array:
		var shown []string
		for _, element := range v.Elements() {
			shown = append(shown, show(element))
		}
		return "[" + strings.Join(shown, ", ") + "]"
	}
	return v.String()
}

func outcome(p *Program, env *Env) string {
	v, err := p.Eval(env)
	if err != nil {
		return "fails: " + err.Error()
	}
	return show(v)
}

func mustCompile(t testing.TB, text string, scope *Scope) *Program {
	t.Helper()
	p, problems := Compile(text, scope)
	if p == nil {
		t.Fatalf("%s: %s", clip(text), showProblems(text, problems))
	}
	return p
}

// compileGeneral takes no short cut: for expr-lang's syntax, everything runs on the VM.
func compileGeneral(text string, scope *Scope) (*Program, []Problem) {
	c := newCompiler(text, scope)
	c.general = true
	return c.compile()
}

// showProblems writes each problem after the text that it points at.
func showProblems(text string, problems []Problem) string {
	var lines []string
	for _, p := range problems {
		level := "error"
		if p.Warning {
			level = "warning"
		}
		lines = append(lines, fmt.Sprintf("%s «%s» %s", level, text[p.From:p.To], p.Message))
	}
	return strings.Join(lines, "\n")
}

func zone(t *testing.T, name string) *time.Location {
	t.Helper()
	location, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return location
}
