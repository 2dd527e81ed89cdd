package codec

import (
	"math"
	"testing"

	"github.com/portent-cep/portent/internal/event"
)

func TestEncoder(t *testing.T) {
	types := &event.Catalog{}
	typ := event.NewType(`Al"ert`, []event.Attribute{
		{Name: "Cost", Kind: event.Double},
		{Name: "who", Kind: event.String},
		{Name: "when", Kind: event.Date, Dimension: 1},
		{Name: "level", Kind: event.Int, Default: event.IntValue(3)},
	})
	types.Add(typ)
	e := event.Make(typ, nil)
	for name, v := range map[string]event.Value{
		"EventId":        event.StringValue("id"),
		"OccurrenceTime": event.DateValue(1772366400007),
		"who":            event.StringValue("a\"b\n\x00é\xff"),
		"when":           event.ArrayValue([]event.Value{event.DateValue(-1), event.NullValue(), event.DoubleValue(math.NaN())}),
		"Annotation":     event.StringValue("given"),
	} {
		slot, _ := typ.Slot(name)
		e.Set(slot, v)
	}
	want := `{"Name":"Al\"ert","EventId":"id","OccurrenceTime":"2026-03-01T12:00:00.007Z","DetectionTime":null,"Certainty":1,` +
		`"who":"a\"b\n\u0000é�","when":["1969-12-31T23:59:59.999Z",null,"NaN"],"level":3,"Cost":0,"Annotation":"given"}`
	encoder := NewEncoder(types)
	line := encoder.Append(nil, &e)
	if string(line) != want || string(Marshal(&e)) != want {
		t.Errorf("got  %s\nwant %s", line, want)
	}
	if n := testing.AllocsPerRun(10, func() { line = encoder.Append(line[:0], &e) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestDoublesAreWrittenShortAndExact(t *testing.T) {
	for want, x := range map[string]float64{
		"0": 0, "-12": -12, "0.1": 0.1, "0.30000000000000004": math.Nextafter(0.3, 1), "1e-07": 1e-7, "1e+21": 1e21,
		`"Infinity"`: math.Inf(1), `"-Infinity"`: math.Inf(-1),
	} {
		if got := string(appendDouble(nil, x)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
