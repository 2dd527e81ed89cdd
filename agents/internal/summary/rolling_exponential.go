package summary

import (
	"math"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/mem"
)

// rollingExponential never subtracts, and so keeps nothing of a value that has left. The rows
// are in two stacks. The newer is summed up as it grows. Each row of the older notes, in two words at
// link, the stretch from the next row to that stack's end. When the older runs out, it takes all rows.
type rollingExponential struct {
	exponential
	in   source
	link int
}

type stacks struct {
	older, newer stretch
	// divide is the number of the first row after the older stack, unless that is empty.
	divide, _ uint32
}

func (*rollingExponential) Size() int { return mem.SizeOf[stacks]() }

func (e *rollingExponential) join(cell []byte, row []uint64, serial uint32) {
	e.extend(&mem.At[stacks](cell, 0).newer, e.in.number(row), e.in.Time(int(serial-e.in.head.serial)))
}

func (e *rollingExponential) leave(cell []byte, row []uint64, _ uint32) {
	s := mem.At[stacks](cell, 0)
	if s.older.weight == 0 {
		e.divide(cell, e.in.Joined())
	}
	s.older.mean, s.older.weight = math.Float64frombits(row[e.link]), math.Float64frombits(row[e.link+1])
}

// older counts the rows of the older stack. A snapshot has it, since the rounding depends on it.
func (e *rollingExponential) older(cell []byte) int {
	if s := mem.At[stacks](cell, 0); s.older.weight != 0 {
		return int(s.divide - e.in.head.serial)
	}
	return 0
}

// divide builds both stacks afresh, the older of so many rows.
func (e *rollingExponential) divide(cell []byte, rows int) {
	s := mem.At[stacks](cell, 0)
	*s = stacks{divide: e.in.head.serial + uint32(rows)}
	// Without times the older stack's values lie at 0, -1 and so on, and the newer one's from 1.
	var position int64
	for i := rows - 1; i >= 0; i-- {
		row := e.in.row(i)
		if row[e.in.sample] == null {
			continue
		}
		if e.timed {
			position = e.in.Time(i)
		}
		row[e.link], row[e.link+1] = math.Float64bits(s.older.mean), math.Float64bits(s.older.weight)
		s.older = e.then(stretch{e.in.number(row), 1, position}, s.older)
		position--
	}
	for i := rows; i < e.in.Joined(); i++ {
		if row := e.in.row(i); row[e.in.sample] != null {
			e.extend(&s.newer, e.in.number(row), e.in.Time(i))
		}
	}
}

func (e *rollingExponential) Result(cell []byte) event.Value {
	s := mem.At[stacks](cell, 0)
	return e.then(s.older, s.newer).result()
}
