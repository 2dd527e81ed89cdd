package table

import (
	"errors"
	"fmt"
	"slices"

	"github.com/portent-cep/portent/internal/event"
)

// Change is one change of one table. It knows the columns that it was made for.
type Change struct {
	Table string
	// Replace drops every row first. Then the keys in Remove go, and then the rows of Put
	// come in. Those are Complete, and the keys are of the key's type.
	Replace bool
	Remove  []event.Value
	Put     []Row

	layout layout
}

// NewChange returns a change that does nothing yet.
func (t *Table) NewChange() *Change { return &Change{Table: t.Name, layout: t.layout()} }

// The reasons for which a change is refused, besides an unknown table.
var (
	ErrTooLarge     = fmt.Errorf("a table holds at most %d rows and %d MiB", MaxRows, MaxBytes>>20)
	ErrOtherColumns = errors.New("the table's columns have changed since these rows were read; send them again")
)

// Set is the contents of all of a network's tables. It never changes.
type Set struct{ contents []*Contents }

// NewSet returns tables that hold their inline rows.
func NewSet(tables []*Table) *Set {
	s := &Set{}
	for _, t := range tables {
		s.contents = append(s.contents, t.Inline)
	}
	return s
}

// All returns the contents of each table by its Index. The caller must not change the list.
func (s *Set) All() []*Contents {
	if s == nil {
		return nil
	}
	return s.contents
}

// Find returns the contents of the table of that name, or says which was probably meant.
func (s *Set) Find(name string) (*Contents, error) {
	var tables []*Table
	for _, c := range s.All() {
		tables = append(tables, c.Table)
	}
	t, err := Find(tables, name)
	if err != nil {
		return nil, err
	}
	return s.contents[t.Index], nil
}

// Apply returns the tables after a change, which has to fit whole.
func (s *Set) Apply(change *Change) (*Set, error) {
	c, err := s.Find(change.Table)
	if err != nil {
		return nil, err
	}
	if !c.fits(change) {
		return nil, ErrOtherColumns
	}
	if c = c.apply(change); c.rows > MaxRows || c.bytes > MaxBytes {
		return nil, ErrTooLarge
	}
	return s.with(c), nil
}

// Follow is Apply for a change that was made to another version of the network. It takes as much as fits.
func (s *Set) Follow(change *Change) *Set {
	c, err := s.Find(change.Table)
	if err != nil {
		return s
	}
	converted, _ := c.convert(change)
	return s.with(c.apply(converted))
}

func (s *Set) with(c *Contents) *Set {
	next := &Set{slices.Clone(s.contents)}
	next.contents[c.Index] = c
	return next
}

func (c *Contents) apply(change *Change) *Contents {
	if change.Replace {
		return c.Holding(change.Put)
	}
	return c.with(change.Put, change.Remove)
}

func (t *Table) fits(change *Change) bool {
	misfit := func(row Row) bool {
		for i, v := range row {
			column := &t.Columns[i]
			if !column.Holds(v) || isEmpty(v) && (i == t.Key || column.Required || !v.Is(event.Null)) {
				return true
			}
		}
		return false
	}
	return change.layout.equal(t.layout()) && !slices.ContainsFunc(change.Put, misfit) &&
		!slices.ContainsFunc(change.Remove, func(key event.Value) bool { return key.Kind() != t.KeyColumn().Kind })
}
