package reference

import (
	"slices"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/table"
)

// ChangeTable edits a plain list of the table's rows, and builds the table anew from that.
func (in *Interpreter) ChangeTable(change *table.Change) {
	i := slices.IndexFunc(in.tables, func(c *table.Contents) bool { return c.Name == change.Table })
	t, rows := in.tables[i].Table, slices.Clone(in.tables[i].Rows())
	remove := func(key event.Value) {
		rows = slices.DeleteFunc(rows, func(row table.Row) bool { return row[t.Key].String() == key.String() })
	}
	if change.Replace {
		rows = nil
	}
	for _, key := range change.Remove {
		remove(key)
	}
	for _, row := range change.Put {
		remove(row[t.Key])
		rows = append(rows, row)
	}
	in.tables[i] = t.Holding(rows)
}
