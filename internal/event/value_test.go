package event

import (
	"math"
	"testing"
	"time"
)

func TestDoublesAreWrittenAsInJava(t *testing.T) {
	for x, want := range map[float64]string{
		2: "2.0", 0.001: "0.001", 0.00099: "9.9E-4", 9999999: "9999999.0", 1e7: "1.0E7", -1.25e21: "-1.25E21", math.Inf(-1): "-Infinity",
	} {
		if got := DoubleValue(x).String(); got != want {
			t.Errorf("%v is written %s, want %s", x, got, want)
		}
	}
}

func TestAssignmentConvertsToTheDeclaredType(t *testing.T) {
	amounts := ArrayValue([]Value{DoubleValue(2), DoubleValue(2.5), StringValue("7")})
	for _, c := range []struct {
		kind      Kind
		dimension int
		from      Value
		want      string
	}{
		{Int, 0, DoubleValue(-3.9), "-3"},
		{Int, 0, StringValue("9007199254740993"), "9007199254740993"},
		{Int, 0, DoubleValue(math.NaN()), "cannot make a, declared Integer, from this Double"},
		{Double, 0, StringValue("0x10"), "cannot make a, declared Double, from this String"},
		{Double, 0, NullValue(), "null"},
		{Bool, 0, StringValue("TRUE"), "true"},
		{Date, 0, StringValue("01/01/1970-00:00:01"), "1000"},
		{Date, 0, StringValue("1 March"), "cannot make a, declared Date, from this String; write 2026-03-01T12:00:00Z, 01/03/2026-12:00:00 or milliseconds since 1970"},
		{Date, 0, IntValue(MaxDate + 1), "cannot make a, declared Date, from this Integer"},
		{Int, 1, amounts, "[2, 2.5, 7]"},
		{Double, 1, IntValue(1), "[1.0]"},
	} {
		a := Attribute{Name: "a", Kind: c.kind, Dimension: c.dimension}
		v, err := a.Convert(c.from, time.UTC)
		got := v.String()
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s as %s gives %s, want %s", c.from, c.kind, got, c.want)
		}
	}
}

func TestAKeptValueBorrowsNothing(t *testing.T) {
	var keeper Keeper
	buffer := []byte("text")
	elements := []Value{BorrowedString(buffer), BorrowedString(nil)}
	kept := keeper.Keep(ArrayValue([]Value{ArrayValue(elements)}))
	clear(buffer)
	clear(elements)
	if got := kept.String(); got != "[[text, ]]" {
		t.Errorf("got %q", got)
	}
}
