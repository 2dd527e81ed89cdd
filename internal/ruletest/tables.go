package ruletest

import (
	"errors"
	"strings"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/table"
)

var errTableLine = errors.New(`write "table NAME put column=value …", "table NAME remove KEY …" or "table NAME clear"`)

func (c *compiler) changeTable(s *scanner) error {
	name, err := s.name()
	if err != nil || name == "" {
		return errTableLine
	}
	t, err := table.Find(c.network.Tables, name)
	if err != nil {
		return err
	}
	change := t.NewChange()
	switch verb := s.word(); {
	case verb == "clear":
		change.Replace, err = true, s.end()
	case verb == "put" && !s.done():
		err = c.readRow(s, t, change)
	case verb == "remove" && !s.done():
		err = c.readKeys(s, t, change)
	default:
		err = errTableLine
	}
	if err != nil {
		return err
	}
	return c.add(step{change: change})
}

func (c *compiler) readRow(s *scanner, t *table.Table, change *table.Change) error {
	pairs, err := s.pairs()
	if err != nil {
		return err
	}
	row := make(table.Row, len(t.Columns))
	for _, p := range pairs {
		i, err := t.Column(p.name)
		if err != nil {
			return err
		}
		if p.rough {
			return errRough
		}
		if row[i], err = c.value(&t.Columns[i], p.value, 0); err != nil {
			return err
		}
	}
	change.Put = []table.Row{row}
	return t.Complete(row)
}

func (c *compiler) readKeys(s *scanner, t *table.Table, change *table.Change) error {
	for !s.done() {
		// The key may be named, as it is for put.
		s.rest = strings.TrimPrefix(s.rest, t.KeyColumn().Name+"=")
		written, err := s.literal(0)
		if err != nil {
			return err
		}
		key, err := c.value(t.KeyColumn(), written, 0)
		if err != nil {
			return err
		}
		if key.Is(event.Null) {
			return errors.New("a key cannot be null")
		}
		change.Remove = append(change.Remove, key)
	}
	return nil
}
