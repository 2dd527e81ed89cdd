package codec

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/portent-cep/portent/internal/event"
)

// ErrNoEvent is a row that is neither an event nor a fault: it is all empty, or
// repeats the header.
var ErrNoEvent = errors.New("the row holds no event")

// NoColumn is the NameColumn of a Table whose rows do not name their type.
const NoColumn = -1

// Table describes the rows of one CSV input. It does not change once rows are read.
type Table struct {
	Delimiter string
	// Columns match attributes exactly or, failing that, by Fold.
	Columns []string
	// Header is the row that is skipped wherever it comes again; it may be nil.
	Header []string
	// Origin says where Columns came from, for messages: "the header".
	Origin string
	// Padding is how many empty fields a row may have after its columns.
	Padding int
	// NameColumn holds each event's type.
	NameColumn int
}

// Fold reduces a name to its letters and digits, in lower case. It keeps NUL, so that
// UTF-16 without its byte order mark does not pass for a header.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == 0 {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// Slots finds each column's attribute in typ, or a negative number.
func (t *Table) Slots(typ *event.Type) ([]int, error) {
	slots := make([]int, len(t.Columns))
	owners := map[int]string{}
	for i, column := range t.Columns {
		slots[i] = noSlot
		if i == t.NameColumn {
			continue
		}
		matches := t.matches(typ, column)
		if len(matches) > 1 {
			return nil, fmt.Errorf("the column %s could be %s or %s; spell it exactly",
				quote(column), typ.Attributes[matches[0]].Name, typ.Attributes[matches[1]].Name)
		}
		for _, slot := range matches {
			if other, taken := owners[slot]; taken {
				return nil, fmt.Errorf("the columns %s and %s both give %s", quote(other), quote(column), typ.Attributes[slot].Name)
			}
			slots[i], owners[slot] = slot, column
		}
	}
	return slots, nil
}

// matches lists the attributes that a column may mean. The network's own come before
// the built-in ones, and one that another column names exactly is out of the running.
func (t *Table) matches(typ *event.Type, column string) []int {
	if slot, ok := typ.Slot(column); ok && column != nameKey {
		return []int{slot}
	}
	folded := Fold(column)
	var own, builtIn []int
	for slot := range typ.Attributes {
		switch a := &typ.Attributes[slot]; {
		case folded == "" || a.Name == nameKey:
		case folded != Fold(a.Name) && folded != Fold(strings.Join(a.Path, "")):
		case slices.Contains(t.Columns, a.Name):
		case a.BuiltIn:
			builtIn = append(builtIn, slot)
		default:
			own = append(own, slot)
		}
	}
	if own != nil {
		return own
	}
	return builtIn
}

// rowLayout is a Table's Slots for one type.
type rowLayout struct {
	slots []int
	err   error
	// unknown has a counter for each column that has no slot and has held a value.
	unknown []*int64
}

func (d *Decoder) layout(t *Table, b *binding) *rowLayout {
	if d.table != t {
		d.table, d.layouts = t, make([]*rowLayout, len(d.bindings))
	}
	if d.layouts[b.Index] == nil {
		l := &rowLayout{unknown: make([]*int64, len(t.Columns))}
		l.slots, l.err = t.Slots(b.Type)
		d.layouts[b.Index] = l
	}
	return d.layouts[b.Index]
}

// CSV reads one row of t.
func (d *Decoder) CSV(t *Table, record []byte) (event.Event, error) {
	fields, err := d.split(t, record)
	if err != nil {
		return event.Event{}, err
	}
	d.doubtQuote(t, record)
	name := ""
	if t.NameColumn != NoColumn {
		name = fields[t.NameColumn]
	}
	b, err := d.typeNamed(name)
	if err != nil {
		return event.Event{}, err
	}
	l := d.layout(t, b)
	if l.err != nil {
		return event.Event{}, l.err
	}
	values := d.take(len(b.Attributes))
	d.counters = d.counters[:0]
	for i, slot := range l.slots {
		if slot != noSlot {
			if values[slot], err = d.field(&b.Attributes[slot], fields[i]); err != nil {
				return event.Event{}, err
			}
		} else if fields[i] != "" && i != t.NameColumn {
			d.counters = append(d.counters, l.unknownCounter(t, b, i))
		}
	}
	return d.accept(b, values)
}

func (l *rowLayout) unknownCounter(t *Table, b *binding, column int) *int64 {
	if l.unknown[column] == nil {
		name := t.Columns[column]
		if name == "" {
			name = fmt.Sprintf("(column %d)", column+1)
		}
		l.unknown[column] = b.unknownCounter(name)
	}
	return l.unknown[column]
}

// split returns at least a field for each column.
func (d *Decoder) split(t *Table, record []byte) (fields []string, err error) {
	if len(record) > MaxRecord {
		return nil, ErrTooLong
	}
	d.fields, d.text, err = splitRow(d.fields[:0], d.text, borrow(record), t.Delimiter)
	switch extra := len(d.fields) - len(t.Columns); {
	case err != nil:
		return nil, err
	case Filled(d.fields) == 0 || slices.Equal(d.fields, t.Header):
		return nil, ErrNoEvent
	case extra == 0 || extra == t.Padding && Filled(d.fields) <= len(t.Columns):
		return d.fields, nil
	case len(d.fields) == 1:
		return nil, fmt.Errorf("the row has no %q between fields, but %s has %d columns", t.Delimiter, t.Origin, len(t.Columns))
	}
	return nil, fmt.Errorf("the row has %d fields, but %s has %d", len(d.fields), t.Origin, len(t.Columns))
}

// Filled counts the fields up to the last that is not empty.
func Filled(fields []string) int {
	n := len(fields)
	for n > 0 && fields[n-1] == "" {
		n--
	}
	return n
}
