package epn

import (
	"fmt"
	"maps"
	"slices"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/table"
)

// Tables are the rows of a network's tables at one moment. They never change, and are
// safe for concurrent use: a change returns new Tables, for Engine.SetTables.
type Tables table.Set

// Tables returns the network's tables, with the rows that it lists.
func (n *Network) Tables() *Tables { return (*Tables)(table.NewSet(n.model().Tables)) }

// Replace returns the tables with other rows in one of them. A row has its values by
// column, as NewEvent takes attributes. The last row for a key counts.
func (t *Tables) Replace(name string, rows []map[string]any) (*Tables, error) {
	return t.change(name, true, rows, nil)
}

// Update returns the tables with the rows of some keys removed from one of them, and then
// some rows put there. Its cost hardly depends on how many other rows there are.
func (t *Tables) Update(name string, put []map[string]any, remove []any) (*Tables, error) {
	return t.change(name, false, put, remove)
}

func (t *Tables) change(name string, replace bool, put []map[string]any, remove []any) (*Tables, error) {
	contents, err := (*table.Set)(t).Find(name)
	if err != nil {
		return nil, err
	}
	change, decoder := contents.NewChange(), contents.NewDecoder(false)
	change.Replace = replace
	for i, given := range remove {
		key, err := fromGo(decoder, contents.KeyColumn(), given)
		if err == nil {
			key, err = contents.AsKey(key)
		}
		if err != nil {
			return nil, fmt.Errorf("key %d: %w", i+1, err)
		}
		change.Remove = append(change.Remove, key)
	}
	for i, values := range put {
		row, err := newRow(contents.Table, decoder, values)
		if err != nil {
			return nil, fmt.Errorf("row %d: %w", i+1, err)
		}
		change.Put = append(change.Put, row)
	}
	next, err := (*table.Set)(t).Apply(change)
	return (*Tables)(next), err
}

func newRow(t *table.Table, decoder *codec.Decoder, values map[string]any) (table.Row, error) {
	row := make(table.Row, len(t.Columns))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		i, err := t.Column(name)
		if err == nil && values[name] != "" {
			row[i], err = fromGo(decoder, &t.Columns[i], values[name])
		}
		if err != nil {
			return nil, err
		}
	}
	return row, t.Complete(row)
}
