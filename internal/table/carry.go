package table

import (
	"fmt"
	"slices"

	"github.com/portent-cep/portent/internal/event"
)

// Loss is what a table loses when another version of its network takes over.
type Loss struct {
	Table string
	// Reset is set if the table is gone, or holds its inline rows again.
	Reset bool
	// What is a phrase for people.
	What string
}

// For carries the tables over, by name, to another version of their network. A table
// keeps its rows, converted to the new columns, unless its inline rows have changed.
func (s *Set) For(tables []*Table) (*Set, []Loss) {
	next := NewSet(tables)
	var losses []Loss
	for _, old := range s.All() {
		fresh, err := next.Find(old.Name)
		switch {
		case err != nil:
			losses = append(losses, Loss{old.Name, true, "is removed, with its " + countRows(old.rows)})
		case fresh.Table == old.Table:
			next.contents[fresh.Index] = old
		case !fresh.listsSameRows(old.Table):
			what := fmt.Sprintf("has its %s replaced by the %d that the rules now list", countRows(old.rows), fresh.rows)
			losses = append(losses, Loss{old.Name, true, what})
		case fresh.sameColumns(old.Table):
			next.contents[fresh.Index] = &Contents{Table: fresh.Table, buckets: old.buckets, rows: old.rows, bytes: old.bytes}
		default:
			c, emptied := fresh.take(old)
			if next.contents[c.Index] = c; c.rows < old.rows || emptied > 0 {
				what := fmt.Sprintf("loses %s, and %d of its other values, that its new columns cannot hold", countRows(old.rows-c.rows), emptied)
				losses = append(losses, Loss{old.Name, false, what})
			}
		}
	}
	return next, losses
}

func countRows(n int) string {
	if n == 1 {
		return "1 row"
	}
	return fmt.Sprint(n, " rows")
}

func (t *Table) sameColumns(other *Table) bool {
	return t.Key == other.Key && slices.EqualFunc(t.Columns, other.Columns, func(a, b event.Attribute) bool {
		return a.Name == b.Name && a.Kind == b.Kind && a.Dimension == b.Dimension && a.Required == b.Required && same(filler(&a), filler(&b))
	})
}

// listsSameRows reports whether an earlier version's inline rows, in these columns, are
// this one's. A cell that has its column's default in both is no difference.
func (t *Table) listsSameRows(earlier *Table) bool {
	converted, _ := t.take(earlier.Inline)
	sources := t.sources(earlier.layout())
	return slices.EqualFunc(converted.Rows(), t.Inline.Rows(), func(was, is Row) bool {
		for i, from := range sources {
			defaulted := from >= 0 && same(was[i], filler(&earlier.Columns[from])) && same(is[i], filler(&t.Columns[i]))
			if !defaulted && !same(was[i], is[i]) {
				return false
			}
		}
		return true
	})
}

func same(a, b event.Value) bool {
	return a.Is(event.Null) == b.Is(event.Null) && a.String() == b.String()
}

// take returns the contents of another version of the table in this one's columns, and how many values were lost.
func (t *Table) take(old *Contents) (*Contents, int) {
	converted, emptied := t.convert(old.asChange())
	return t.Holding(converted.Put), emptied
}

func (c *Contents) asChange() *Change {
	change := c.NewChange()
	change.Replace, change.Put = true, c.Rows()
	return change
}

// convert fits a change to the table's columns. It leaves out the rows that then lack
// a value that they need, and counts the values that it empties in the others.
func (t *Table) convert(change *Change) (converted *Change, emptied int) {
	sources := t.sources(change.layout)
	converted = t.NewChange()
	converted.Replace = change.Replace
	for _, key := range change.Remove {
		if key = exactly(key, t.KeyColumn().Kind, t.Zone); !key.IsAbsent() && sources[t.Key] == change.layout.key {
			converted.Remove = append(converted.Remove, key)
		}
	}
	for _, old := range change.Put {
		row, lost := make(Row, len(t.Columns)), 0
		for i, from := range sources {
			if from >= 0 && !old[from].Is(event.Null) {
				if row[i] = t.convertValue(old[from], &t.Columns[i]); row[i].IsAbsent() {
					lost++
				}
			}
		}
		if t.Complete(row) == nil {
			converted.Put, emptied = append(converted.Put, row), emptied+lost
		}
	}
	return converted, emptied
}

// sources has, for each column, its position in another layout or -1. A new key that
// takes the place of one that is gone has been renamed.
func (t *Table) sources(from layout) []int {
	sources := make([]int, len(t.Columns))
	for i := range t.Columns {
		sources[i] = slices.Index(from.columns, t.Columns[i].Name)
	}
	if sources[t.Key] < 0 && !slices.Contains(sources, from.key) {
		sources[t.Key] = from.key
	}
	return sources
}

func (t *Table) convertValue(v event.Value, to *event.Attribute) event.Value {
	if to.Dimension > 0 {
		list, _ := to.Convert(v, t.Zone) // which cannot fail for an array
		return list
	}
	if v.Kind() == to.Kind {
		return v
	}
	return exactly(v, to.Kind, t.Zone)
}
