// Package saved lets one function both write and read a state, so that the two cannot drift apart.
package saved

import (
	"strings"

	"github.com/portent-cep/portent/internal/wire"
)

// Form passes fields to a Writer, or else fills them from a Reader.
type Form struct {
	Writer *wire.Writer
	Reader *wire.Reader
}

// Floats passes doubles.
func (f Form) Floats(fields ...*float64) {
	pass(f, fields, (*wire.Writer).Double, (*wire.Reader).Double)
}

// Ints passes integers.
func (f Form) Ints(fields ...*int64) { pass(f, fields, (*wire.Writer).Int, (*wire.Reader).Int) }

// Bools passes booleans.
func (f Form) Bools(fields ...*bool) { pass(f, fields, (*wire.Writer).Bool, (*wire.Reader).Bool) }

// Texts passes strings, which once read borrow nothing.
func (f Form) Texts(fields ...*string) {
	pass(f, fields, (*wire.Writer).Text, func(r *wire.Reader) string { return strings.Clone(r.Text()) })
}

// Require marks what is being read as damaged unless ok.
func (f Form) Require(ok bool) {
	if f.Reader != nil {
		f.Reader.Require(ok)
	}
}

// List passes a slice of at most limit items.
func List[T any](f Form, items *[]T, limit int, each func(*T)) {
	if f.Writer != nil {
		f.Writer.Count(len(*items))
	} else {
		*items = make([]T, f.Reader.Below(limit+1))
	}
	for i := range *items {
		each(&(*items)[i])
	}
}

func pass[T any](f Form, fields []*T, write func(*wire.Writer, T), read func(*wire.Reader) T) {
	for _, field := range fields {
		if f.Writer != nil {
			write(f.Writer, *field)
		} else {
			*field = read(f.Reader)
		}
	}
}
