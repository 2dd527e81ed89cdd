package agents

import (
	"math"
	"strings"
	"testing"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/mem"
)

func TestRowsOfEveryKindAndLengthComeBackAfterTheirPageHasMoved(t *testing.T) {
	values := []event.Value{
		{}, event.NullValue(), event.BoolValue(true), event.IntValue(0), event.IntValue(-1), event.IntValue(math.MaxInt64),
		event.DoubleValue(math.NaN()), event.DateValue(1 << 40), event.ObjectValue(`{"a":1}`),
		event.ArrayValue([]event.Value{event.StringValue("x"), event.ArrayValue(nil)}), event.StringValue(strings.Repeat("z", 70_000)),
	}
	for length := range 300 {
		values = append(values, event.StringValue(strings.Repeat("y", length)))
	}
	typ := event.NewType("T", []event.Attribute{{Name: "v", Kind: event.Object}})
	slot, _ := typ.Slot("v")
	kept := newShapes([]agent.Operand{{Type: typ}})
	kept[0].keep("T", []expression.Read{{Name: "T", Attribute: "v"}})
	l := newLedger(agent.Host{Memory: &mem.Arena{}, Limits: agent.Limits{Waiting: 1000}}, kept, 0, 0)

	var state mem.Ref
	for _, v := range values {
		e := event.Make(typ, nil)
		e.Set(slot, v)
		// A dead row between each two makes the page pack its rows when it moves.
		dead, _ := l.add(&state, &e, 1, nil)
		l.page(state).unlist(dead, 0)
		l.add(&state, &e, 1, nil)
	}
	p, next := l.page(state), len(values)
	p.newest(0, p.list(0).count, func(row uint32) {
		next--
		if got, want := l.event(p, row).Given(slot), values[next]; got.Kind() != want.Kind() || got.String() != want.String() {
			t.Errorf("value %d, a %s, came back as the %s %.40s", next, want.Kind(), got.Kind(), got)
		}
	})
	if next != 0 {
		t.Errorf("%d rows are missing", next)
	}
}
