package summary

import (
	"math"

	"github.com/portent-cep/portent/internal/mem"
)

// Layout says what the rows of a Window hold, and what is computed of them.
type Layout struct {
	// Timed rows have a time, and Tagged ones a number of the caller's.
	Timed, Tagged bool
	Columns       []Column
	Results       []Result
	// Rows is the most that a queue usually has, or 0.
	Rows int
}

// Follows is set in the tag of a row that is of the same event as the row before it.
const Follows = 1

// Column is one sample in each row.
type Column struct {
	// Accepts is nil for numbers. For bytes it checks those that are loaded.
	Accepts func(encoded []byte) bool
}

// Result is a formula over a column.
type Result struct {
	Formula
	Column int
}

type column struct {
	Column
	at int
}

// null is the first word of a sample that is not Given. No blob begins so, and no NaN is stored so.
const null = math.MaxUint64

type rollerAt struct {
	roller
	cell   uint32
	sample int
}

// NewWindow returns a Window with no queue open.
func NewWindow(layout Layout, memory *mem.Arena) *Window {
	w := &Window{memory: memory, timeAt: -1, tagAt: -1, ringAt: uint32(mem.SizeOf[head]()), usual: layout.Rows}
	if layout.Timed {
		w.timeAt = w.claim(1)
	}
	for _, c := range layout.Columns {
		if w.columns = append(w.columns, column{c, w.claim(1)}); c.Accepts != nil {
			w.claim(1)
		}
	}
	for _, r := range layout.Results {
		sample := w.columns[r.Column].at
		roller := w.newRoller(r.Formula, sample)
		w.rollers = append(w.rollers, rollerAt{roller, w.ringAt, sample})
		w.ringAt += uint32(roller.Size())
	}
	w.maxRows = MaxBytes / wordSize / (w.stride + 1)
	if layout.Tagged {
		w.tagAt = w.claim(1)
	}
	w.stride = max(w.stride, 1)
	return w
}

// claim adds words to each row, and returns the position of the first.
func (w *Window) claim(words int) int {
	w.stride += words
	return w.stride - words
}
