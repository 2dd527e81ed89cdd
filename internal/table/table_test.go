package table

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/wire"
)

var (
	integer = event.IntValue
	double  = event.DoubleValue
	text    = event.StringValue
)

// declare makes a table T whose key is the first of columns such as "id Integer".
func declare(columns string, inline ...Row) *Table {
	t := &Table{Name: "T", Zone: time.UTC}
	for column := range strings.SplitSeq(columns, ", ") {
		name, typ, _ := strings.Cut(column, " ")
		kinds := map[string]event.Kind{"Integer": event.Int, "Double": event.Double, "String": event.String, "Date": event.Date, "Boolean": event.Bool}
		t.Columns = append(t.Columns, event.Attribute{Name: name, Kind: kinds[typ]})
	}
	t.Inline = t.Holding(inline)
	return t
}

func put(t *testing.T, declared *Table, rows ...Row) *Set {
	t.Helper()
	change := declared.NewChange()
	change.Put = rows
	s, err := NewSet([]*Table{declared}).Apply(change)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestRandomChangesAgreeWithAMapAndLeaveEarlierContentsAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	declared := declare("id Integer, v String")
	s, model := NewSet([]*Table{declared}), map[int64]string{}
	const keys = 3000
	check := func(c *Contents, model map[int64]string) {
		size := 0
		for id := range int64(keys) {
			want, has := model[id]
			if row := c.Row(integer(id)); has != (row != nil) || has && row[1].Str() != want {
				t.Fatalf("key %d has %v, want %q", id, row, want)
			} else if has {
				size += 2*valueBytes + len(want)
			}
		}
		if c.Len() != len(model) || len(c.Rows()) != len(model) || c.Bytes() != size {
			t.Fatalf("%d rows of %d bytes, want %d of %d", c.Len(), c.Bytes(), len(model), size)
		}
	}
	for round := range 200 {
		change, before, earlier := declared.NewChange(), s, maps.Clone(model)
		if change.Replace = round%70 == 69; change.Replace {
			clear(model)
		}
		for range random.IntN(40) {
			id := random.Int64N(keys)
			change.Remove = append(change.Remove, integer(id))
			delete(model, id)
		}
		for i := range random.IntN(120) {
			id := random.Int64N(keys)
			model[id] = fmt.Sprint(round, i)
			change.Put = append(change.Put, Row{integer(id), text(model[id])})
		}
		read, err := ReadChange(change.Bytes())
		if err == nil {
			s, err = s.Apply(read)
		}
		if err != nil {
			t.Fatal(err)
		}
		check(s.All()[0], model)
		check(before.All()[0], earlier)
	}
}

func TestAKeyIsConvertedOnlyWhereNothingIsLost(t *testing.T) {
	for _, c := range []struct {
		kind       string
		key        event.Value
		hits, miss []event.Value
	}{
		{"Integer", integer(7), []event.Value{text("7"), text(" +07.00 "), double(7)}, []event.Value{double(7.5), text("7.5"), text("7x"), text(""), event.NullValue(), event.ArrayValue(Row{integer(7)})}},
		{"Integer", integer(1<<53 + 1), []event.Value{text("9007199254740993"), text("9007199254740993.0")}, []event.Value{double(1 << 53), integer(1 << 53)}},
		{"Integer", integer(math.MinInt64), []event.Value{text("-9223372036854775808")}, []event.Value{text("9223372036854775808"), text("-9223372036854775809"), double(math.NaN())}},
		{"Integer", integer(0), []event.Value{double(math.Copysign(0, -1))}, []event.Value{text("18446744073709551616"), text("-"), event.NullValue()}},
		{"Double", double(0), []event.Value{double(math.Copysign(0, -1)), integer(0), text("0e3")}, []event.Value{double(math.NaN())}},
		{"Double", double(1 << 53), []event.Value{integer(1 << 53)}, []event.Value{integer(1<<53 + 1)}},
		{"String", text("7"), []event.Value{integer(7)}, []event.Value{text("07"), text("7 ")}},
		{"String", text("null"), nil, []event.Value{event.NullValue(), text("")}},
		{"Date", event.DateValue(1000), []event.Value{integer(1000), text("1970-01-01T00:00:01Z")}, []event.Value{double(1000.5), text("soon")}},
		{"Boolean", event.BoolValue(true), []event.Value{integer(1), text("TRUE")}, []event.Value{integer(2), event.BoolValue(false)}},
	} {
		contents := declare("k "+c.kind, Row{c.key}).Inline
		for i, v := range slices.Concat(Row{c.key}, c.hits, c.miss) {
			if found := contents.Row(v) != nil; found != (i <= len(c.hits)) {
				t.Errorf("the %s %q finds the %s key %v: %t", v.Kind(), v, c.kind, c.key, found)
			}
		}
	}
}

func TestRowsCarryOverToAnotherVersion(t *testing.T) {
	listed := Row{text("1"), text("10")}
	s := put(t, declare("id String, v String", listed), Row{text("2"), text("2.5")}, Row{text("x"), text("30")})
	for _, c := range []struct {
		next       *Table
		rows, loss string
	}{
		{declare("id String, v String", listed), "[[1 10] [2 2.5] [x 30]]", ""},
		{declare("id String, v String", Row{text("1"), text("11")}), "[[1 11]]", "has its 3 rows replaced by the 1 that the rules now list"},
		{declare("id String, new Date, v Double", Row{text("1"), event.NullValue(), double(10)}), "[[1 null 10.0] [2 null 2.5] [x null 30.0]]", ""},
		{declare("id Integer, v Integer", Row{integer(1), integer(10)}), "[[1 10] [2 null]]", "loses 1 row, and 1 of its other values, that its new columns cannot hold"},
		{declare("renamed String", Row{text("1")}), "[[1] [2] [x]]", ""},
		{declare("v Double, id String", Row{double(10), text("1")}), "[[2.5 2] [10.0 1] [30.0 x]]", ""},
	} {
		next, losses := s.For([]*Table{c.next})
		var loss string
		for _, l := range losses {
			loss += l.What
		}
		if rows := fmt.Sprint(next.All()[0].Rows()); rows != c.rows || loss != c.loss {
			t.Errorf("%v: got %s and %q, want %s and %q", c.next.Names(), rows, loss, c.rows, c.loss)
		}
	}
}

func TestAnotherDefaultIsNoChangeOfTheListedRows(t *testing.T) {
	withDefault := func(n int64) *Table {
		declared := declare("id Integer, v Integer", Row{integer(1), integer(n)})
		declared.Columns[1].Default = integer(n)
		return declared
	}
	next, losses := put(t, withDefault(3), Row{integer(2), integer(9)}).For([]*Table{withDefault(4)})
	if got := fmt.Sprint(next.All()[0].Rows(), losses); got != "[[1 3] [2 9]] []" {
		t.Errorf("got %s", got)
	}
}

func TestAChangeForOtherColumnsIsRefusedOrFollowed(t *testing.T) {
	change := declare("id String, v String").NewChange()
	change.Put, change.Remove = []Row{{text("2"), text("b")}, {text("x"), text("c")}}, Row{text("1")}
	s := NewSet([]*Table{declare("id Integer, v String", Row{integer(1), text("a")})})
	if _, err := s.Apply(change); !errors.Is(err, ErrOtherColumns) {
		t.Errorf("got %v", err)
	}
	if got := fmt.Sprint(s.Follow(change).All()[0].Rows()); got != "[[2 b]]" {
		t.Errorf("got %s", got)
	}
}

func TestATableMayNotGrowPastItsLimit(t *testing.T) {
	declared, large := declare("id Integer, v String"), text(strings.Repeat("x", 1<<20))
	change := declared.NewChange()
	for id := range int64(MaxBytes >> 20) {
		change.Put = append(change.Put, Row{integer(id), large})
	}
	if _, err := put(t, declared, change.Put[1:]...).Apply(change); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func FuzzLoad(f *testing.F) {
	declared := declare("id Integer, v String", Row{integer(1), text("a")}, Row{integer(2), event.NullValue()})
	var w wire.Writer
	NewSet([]*Table{declared}).Save(&w)
	for i := range w.Bytes {
		f.Add(w.Bytes[:i+1])
		f.Add(slices.Concat(w.Bytes[:i], []byte{w.Bytes[i] ^ 3}, w.Bytes[i+1:]))
	}
	f.Fuzz(func(t *testing.T, saved []byte) {
		s, err := Load(&wire.Reader{Bytes: saved}, []*Table{declared})
		if whole := bytes.Equal(saved, w.Bytes); whole && (err != nil || fmt.Sprint(s.All()[0].Rows()) != "[[1 a] [2 null]]") {
			t.Errorf("got %v", err)
		}
	})
}

// BenchmarkTable shows that neither a look-up nor a change of one row goes by the size of the table.
func BenchmarkTable(b *testing.B) {
	for _, size := range []int64{1000, 1_000_000} {
		var rows []Row
		for id := range size {
			rows = append(rows, Row{integer(id), text("v")})
		}
		contents := declare("id Integer, v String", rows...).Inline
		b.Run(fmt.Sprint("find/", size), func(b *testing.B) {
			for i := int64(0); b.Loop(); i++ {
				contents.Row(integer(i % size))
			}
		})
		b.Run(fmt.Sprint("put/", size), func(b *testing.B) {
			for b.Loop() {
				contents.with(rows[:1], nil)
			}
		})
	}
}
