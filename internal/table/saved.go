package table

import (
	"errors"
	"fmt"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/wire"
)

// A change is, in the encodings of package wire:
//
//	the table's name | its columns' names | the key's position | Replace | the removed keys | the rows
//
// A set is a count, and for each table the change that would replace its rows with these, in the order of their keys.

// Bytes returns the change as ReadChange reads it.
func (c *Change) Bytes() []byte {
	var w wire.Writer
	c.save(&w)
	return w.Bytes
}

func (c *Change) save(w *wire.Writer) {
	w.Text(c.Table)
	w.Count(len(c.layout.columns))
	for _, name := range c.layout.columns {
		w.Text(name)
	}
	w.Count(c.layout.key)
	w.Bool(c.Replace)
	w.Count(len(c.Remove))
	for _, key := range c.Remove {
		w.Value(key)
	}
	w.Count(len(c.Put))
	for _, row := range c.Put {
		for _, v := range row {
			w.Value(v)
		}
	}
}

// ReadChange reads what Bytes wrote. The change borrows nothing.
func ReadChange(saved []byte) (*Change, error) {
	r := &wire.Reader{Bytes: saved}
	c := readChange(r)
	if !r.Require(len(r.Bytes) == 0) {
		return nil, r.Err
	}
	return c, nil
}

func readChange(r *wire.Reader) *Change {
	c := &Change{Table: string(r.Block())}
	for range r.Count() {
		c.layout.columns = append(c.layout.columns, string(r.Block()))
	}
	c.layout.key = int(r.Uint())
	r.Require(0 <= c.layout.key && c.layout.key < len(c.layout.columns))
	c.Replace = r.Bool()
	c.Remove = readValues(r, r.Count())
	for n := r.Count(); n > 0 && r.Err == nil; n-- {
		c.Put = append(c.Put, readValues(r, len(c.layout.columns)))
	}
	return c
}

func readValues(r *wire.Reader, n int) []event.Value {
	values := make([]event.Value, n)
	for i := range values {
		values[i] = r.Value().Clone()
	}
	return values
}

// Save writes the rows of every table, and nothing at all if there is no table.
func (s *Set) Save(w *wire.Writer) {
	if len(s.All()) == 0 {
		return
	}
	w.Count(len(s.contents))
	for _, c := range s.contents {
		c.asChange().save(w)
	}
}

// Load reads what Save wrote, for the same tables, as the last thing in r.
func Load(r *wire.Reader, tables []*Table) (*Set, error) {
	s, n := NewSet(tables), 0
	if len(r.Bytes) > 0 {
		n = r.Count()
	}
	for range n {
		change := readChange(r)
		if r.Err != nil {
			break
		}
		c, err := s.Find(change.Table)
		if err != nil {
			return nil, fmt.Errorf("the snapshot has a table %s, and the network has not", change.Table)
		}
		if !c.fits(change) {
			return nil, fmt.Errorf("the columns of table %s have changed since the snapshot", change.Table)
		}
		s = s.with(c.Holding(change.Put))
	}
	if r.Err == nil && n != len(tables) {
		return nil, errors.New("the network has a table that the snapshot has not")
	}
	return s, r.Err
}
