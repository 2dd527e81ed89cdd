package wire

import (
	"errors"
	"math"
	"testing"

	"github.com/portent-cep/portent/internal/event"
)

var samples = []event.Value{
	{}, event.NullValue(), event.BoolValue(true), event.IntValue(math.MinInt64), event.IntValue(1<<53 + 1),
	event.DoubleValue(math.Inf(-1)), event.DoubleValue(0.1), event.DateValue(-1), event.StringValue(""), event.StringValue("é\x00"),
	event.ObjectValue(`{"a":1}`), event.ArrayValue(nil), event.ArrayValue([]event.Value{event.ArrayValue([]event.Value{event.NullValue()})}),
}

func TestValuesComeBackAsTheyWere(t *testing.T) {
	for _, want := range samples {
		var w Writer
		w.Value(want)
		r := Reader{Bytes: w.Bytes}
		if got := r.Value(); r.Err != nil || len(r.Bytes) > 0 || got.Kind() != want.Kind() || got.String() != want.String() {
			t.Errorf("the %s %s came back as the %s %s (%v)", want.Kind(), want, got.Kind(), got, r.Err)
		}
	}
}

func TestAValueCutShortIsDamage(t *testing.T) {
	for _, v := range samples {
		var w Writer
		w.Value(v)
		for end := range w.Bytes {
			r := Reader{Bytes: w.Bytes[:end]}
			if r.Value(); !errors.Is(r.Err, ErrDamaged) {
				t.Errorf("%d of the %d bytes of %s gave %v", end, len(w.Bytes), v, r.Err)
			}
		}
	}
}
