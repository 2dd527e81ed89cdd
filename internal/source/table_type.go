package source

import (
	"errors"
	"fmt"
	"slices"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/event"
)

// findType settles how each row gets its type: from a column, the user, the producer,
// or the lack of any other choice.
func (p *tablePlan) findType() error {
	t, s := &p.table, &p.settings
	implied, err := p.impliedType()
	if t.NameColumn == codec.NoColumn {
		p.findNameColumn(implied)
	}
	if t.NameColumn != codec.NoColumn {
		return nil
	}
	if s.Unnamed = implied; err != nil {
		return err
	}
	slots, err := t.Slots(implied)
	if err == nil && slices.Max(slots) < 0 {
		err = fmt.Errorf("no column of %s is an attribute of %s", t.Origin, implied.Name)
	}
	return err
}

func (p *tablePlan) impliedType() (*event.Type, error) {
	if p.EventType != "" {
		return codec.TypeNamed(&p.network.Types, p.EventType)
	}
	if name := p.own.get("csvEventType"); name != "" && !p.own.isMulti() {
		t, err := codec.TypeNamed(&p.network.Types, name)
		if err != nil {
			return nil, fmt.Errorf("producer %q: %w", p.own.Name, err)
		}
		return t, nil
	}
	if types := p.inputTypes(); len(types) == 1 {
		return types[0], nil
	}
	return nil, errors.New("it has no Name column; add one, or give the event type")
}

// findNameColumn must not take a column of customers' names for one of types.
func (p *tablePlan) findNameColumn(implied *event.Type) {
	t, first := &p.table, p.top.first
	column := slices.Index(t.Columns, "Name")
	if index, ok := p.own.nameIndex(); column < 0 && ok {
		column = slices.IndexFunc(t.Columns, func(c string) bool { return codec.Fold(c) == codec.Fold(p.own.columns()[index]) })
	}
	if column < 0 {
		column = slices.IndexFunc(t.Columns, isNameColumn)
	}
	if column < 0 {
		return
	}
	holdsType := first != nil && column < len(first.fields) && p.network.Types.Lookup(first.fields[column]) != nil
	if implied != nil && !holdsType {
		hasOwn := slices.ContainsFunc(implied.Attributes, func(a event.Attribute) bool { return !a.BuiltIn && isNameColumn(a.Name) })
		if hasOwn || p.EventType != "" && t.Columns[column] != "Name" {
			return
		}
		if first != nil && column < len(first.fields) && first.fields[column] != "" && p.top.header != nil {
			p.warnings = append(p.warnings, fmt.Sprintf(
				"the column %q gives each row's event type; if it holds something else, rename it, and every row is read as %s", t.Columns[column], implied.Name))
		}
	}
	t.NameColumn = column
}
