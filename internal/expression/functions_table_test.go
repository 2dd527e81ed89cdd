package expression

import (
	"testing"
	"time"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/table"
)

var (
	sensors = &table.Table{Name: "Sensors", Zone: time.UTC, Columns: []event.Attribute{
		{Name: "id", Kind: event.Int}, {Name: "lane", Kind: event.String}, {Name: "limit", Kind: event.Double},
		{Name: "since", Kind: event.Date}, {Name: "next", Kind: event.Int, Dimension: 1},
	}}
	cards = &table.Table{Name: "Cards", Index: 1, Zone: time.UTC, Columns: []event.Attribute{{Name: "card", Kind: event.String}}}
)

func newTables() []*table.Contents {
	sensor := func(id int64, lane string, limit event.Value) table.Row {
		return table.Row{event.IntValue(id), event.StringValue(lane), limit, event.DateValue(noon), integers(3, 4)}
	}
	return []*table.Contents{
		sensors.Holding([]table.Row{
			sensor(4078, "slow", event.DoubleValue(70)), sensor(7, "fast", event.DoubleValue(90)),
			sensor(42, "ramp", event.NullValue()), sensor(1<<53+1, "far", event.NullValue()),
		}),
		cards.Holding([]table.Row{{event.StringValue("7")}, {event.StringValue("hello")}}),
	}
}

func TestLookUpsInBothSyntaxesAndByEitherRoute(t *testing.T) {
	for text, want := range map[string]string{
		"InTable('Sensors', Src.i)":                        "true",
		"InTable('Sensors', '7')":                          "true",
		"InTable('Sensors', 7.0)":                          "true",
		"InTable('Sensors', 7.5)":                          "false",
		"InTable('Sensors', Src.s)":                        "false",
		"InTable('Sensors', Src.nx)":                       "false",
		"InTable('Sensors', Src.id)":                       "true",
		"InTable('Sensors', Src.id - 1)":                   "false",
		"InTable('Cards', Src.i) and true":                 "true",
		"not InTable('Cards', Src.t)":                      "false",
		"Lookup('Sensors', Src.num, 'lane')":               "'ramp'",
		"Lookup('Sensors', Src.j, 'lane')":                 "null",
		"Lookup('Sensors', Src.j, 'lane', 'none')":         "'none'",
		"Lookup('Sensors', Src.j, 'lane', Src.i)":          "'7'",
		"Lookup('Sensors', 42, 'limit', -1)":               "-1.0",
		"Lookup('Sensors', 7, 'limit', Src.j) + 1":         "91.0",
		"Lookup('Sensors', 7, 'since') > Src.d":            "true",
		"ArraySize(Lookup('Sensors', 7, 'next'))":          "2",
		"InTable('Cards', Lookup('Sensors', Src.i, 'id'))": "true",
	} {
		for _, syntax := range []Syntax{Proton, Expr} {
			general, _ := compileGeneral(text, newScope(syntax))
			for _, p := range []*Program{mustCompile(t, text, newScope(syntax)), general} {
				if got := outcome(p, newEnv()); got != want || !p.ReadsClock() {
					t.Errorf("%s in syntax %d: got %s, want %s; it may change: %t", text, syntax, got, want, p.ReadsClock())
				}
			}
		}
	}
}

func TestLookUpsAreCheckedAtLoad(t *testing.T) {
	for text, want := range map[string]string{
		"InTable('Sensor', 1)":              `error «'Sensor'» there is no table "Sensor"; did you mean "Sensors"?`,
		"InTable(Src.s, 1)":                 `error «Src.s» write the table's name here, in quotes`,
		"Lookup('Sensors', 1, 'lame')":      `error «'lame'» table Sensors has no column "lame"; did you mean "lane"?`,
		"Lookup('Sensors', 1, Src.s)":       `error «Src.s» write the column's name here, in quotes`,
		"Lookup('Sensors', 1, 'id', 'few')": `error «'few'» the default must fit the column id, which is declared Integer`,
		"Lookup('Sensors', 1, 'id', 2.5)":   `error «2.5» the default must fit the column id, which is declared Integer`,
	} {
		for _, syntax := range []Syntax{Proton, Expr} {
			if _, problems := Compile(text, newScope(syntax)); showProblems(text, problems) != want {
				t.Errorf("%s in syntax %d: got %s, want %s", text, syntax, showProblems(text, problems), want)
			}
		}
	}
}

func TestALookUpIsTypedAndAllocatesNothing(t *testing.T) {
	for text, want := range map[string]event.Kind{
		"InTable('Sensors', Src.i)": event.Bool, "InTable('Sensors', Src.s)": event.Bool, "InTable('Cards', Src.id)": event.Bool,
		"Lookup('Sensors', Src.num, 'lane', 'none')": event.String, "Lookup('Sensors', Src.x, 'limit', Src.j)": event.Double,
	} {
		for _, syntax := range []Syntax{Proton, Expr} {
			p, env := mustCompile(t, text, newScope(syntax)), newEnv()
			allocations := testing.AllocsPerRun(10, func() { _, _ = p.Eval(env) })
			if kind, _ := p.Type(); kind != want || allocations > 0 {
				t.Errorf("%s in syntax %d gives %s with %v allocations", text, syntax, kind, allocations)
			}
		}
	}
}
