// Package table holds the look-up tables and lists that a network's expressions read.
//
// Contents never change: a change makes new ones, which share with the old all that it
// did not touch. So any number of engines and readers may hold them without a lock.
package table

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/spelling"
)

// Limits on one table.
const (
	MaxRows = 2_000_000
	// MaxBytes counts 16 bytes for each value, and the length of each text.
	MaxBytes = 256 << 20
)

// Table is an entry of epn.tables.
type Table struct {
	Name string
	// Index is the table's position among its network's.
	Index   int
	Columns []event.Attribute
	// Key is the position of the key among the Columns.
	Key int
	// Zone is that of dates without an offset.
	Zone *time.Location
	// Inline holds the rows that the network itself lists.
	Inline *Contents
}

// Row has a value, which may be null, for each column. It must not be changed once a table has it.
type Row = []event.Value

// Find returns the table of that name, or says which was probably meant.
func Find(tables []*Table, name string) (*Table, error) {
	names := make([]string, len(tables))
	for i, t := range tables {
		if names[i] = t.Name; t.Name == name {
			return t, nil
		}
	}
	if len(tables) == 0 {
		return nil, fmt.Errorf(`there is no table %.80q; declare it in the network's "tables"`, name)
	}
	return nil, fmt.Errorf("there is no table %.80q%s", name, spelling.Hint(name, names))
}

// Names lists the columns.
func (t *Table) Names() []string {
	names := make([]string, len(t.Columns))
	for i := range t.Columns {
		names[i] = t.Columns[i].Name
	}
	return names
}

// Column returns the position of a column, or says which was probably meant.
func (t *Table) Column(name string) (int, error) {
	if i := t.position(name); i >= 0 {
		return i, nil
	}
	return 0, fmt.Errorf("table %s has no column %.80q%s", t.Name, name, spelling.Hint(name, t.Names()))
}

func (t *Table) position(name string) int {
	for i := range t.Columns {
		if t.Columns[i].Name == name {
			return i
		}
	}
	return -1
}

// KeyColumn describes the key.
func (t *Table) KeyColumn() *event.Attribute { return &t.Columns[t.Key] }

// Complete fills the cells of a row that are Absent, null or empty text with their
// column's default or with null. It refuses a row that lacks its key or a required value.
func (t *Table) Complete(row Row) (err error) {
	if row[t.Key], err = t.AsKey(row[t.Key]); err != nil {
		return err
	}
	for i := range t.Columns {
		switch column := &t.Columns[i]; {
		case !isEmpty(row[i]):
		case column.Required:
			return fmt.Errorf("%s is required, and has no value", column.Name)
		default:
			row[i] = filler(column)
		}
	}
	return nil
}

// AsKey checks a value of the key's type, and returns it as a row would hold it.
func (t *Table) AsKey(v event.Value) (event.Value, error) {
	switch {
	case isEmpty(v):
		return v, fmt.Errorf("the key %s has no value", t.KeyColumn().Name)
	case !v.Is(event.Double):
		return v, nil
	case math.IsNaN(v.Double()):
		return v, fmt.Errorf("the key %s is NaN, which equals nothing", t.KeyColumn().Name)
	}
	return doubleKey(v.Double()), nil
}

// NewDecoder returns one for the table's values.
func (t *Table) NewDecoder(decimalComma bool) *codec.Decoder {
	return codec.NewDecoder(codec.Settings{Types: &event.Catalog{}, Zone: t.Zone, DecimalComma: decimalComma})
}

// isEmpty counts empty text, because a CSV file cannot tell that from no value.
func isEmpty(v event.Value) bool {
	return v.IsAbsent() || v.Is(event.Null) || v.Kind() == event.String && v.Str() == ""
}

func filler(column *event.Attribute) event.Value {
	if isEmpty(column.Default) {
		return event.NullValue()
	}
	return column.Default
}

// layout is what saved rows need of their table, to be understood under another version of it.
type layout struct {
	columns []string
	key     int
}

func (t *Table) layout() layout { return layout{t.Names(), t.Key} }

func (l layout) equal(other layout) bool {
	return l.key == other.key && slices.Equal(l.columns, other.columns)
}
