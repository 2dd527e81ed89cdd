package agents

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/portent-cep/portent/internal/mem"
)

// page is a partition's state:
//
//	pageHead | a list for each operand | the agent's own part | rows, in order of arrival
//
// A row, named by its offset, is one event, however many operands it waits in:
//
//	operands (4 bytes) | size (4) | notes | attributes | size again, to walk backwards (1)
//
// A long row ends in its size (4) and a zero.
// A row that waits in no operand is dead, and is left behind when the page moves.
type page []byte

type pageHead struct {
	// end is where the next row goes; dead counts the bytes of dead rows before it.
	end, dead uint32
}

// list locates one operand's rows among the others.
type list struct{ count, first, last uint32 }

type rowHead struct{ operands, size uint32 }

const (
	pageHeadSize = 8
	listSize     = 12
	rowHeadSize  = 8
	// rowOverhead is that of a short row.
	rowOverhead = rowHeadSize + 1
	maxShortRow = math.MaxUint8
)

func rowSize(body []byte) uint32 {
	size := uint32(len(body)) + rowOverhead
	if size > maxShortRow {
		size += 4
	}
	return size
}

func (p page) head() *pageHead { return mem.At[pageHead](p, 0) }

func (p page) list(operand int) *list { return mem.At[list](p, uint32(pageHeadSize+operand*listSize)) }

func (p page) operands(row uint32) uint32 { return mem.At[rowHead](p, row).operands }

func (p page) after(row uint32) uint32 { return row + mem.At[rowHead](p, row).size }

func (p page) before(row uint32) uint32 {
	if size := p[row-1]; size != 0 {
		return row - uint32(size)
	}
	return row - *mem.At[uint32](p, row-5)
}

func (p page) body(row uint32) []byte {
	end := p.after(row) - 1
	if p[end] == 0 {
		end -= 4
	}
	return p[row+rowHeadSize : end]
}

func (p page) note(row uint32, i int) float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64(p.body(row)[8*i:]))
}

// next returns the operand's row after one that is not its last.
func (p page) next(row uint32, operand int) uint32 {
	for row = p.after(row); p.operands(row)>>operand&1 == 0; {
		row = p.after(row)
	}
	return row
}

// previous returns the operand's row before one that is not its first.
func (p page) previous(row uint32, operand int) uint32 {
	for row = p.before(row); p.operands(row)>>operand&1 == 0; {
		row = p.before(row)
	}
	return row
}

// newest yields an operand's last n rows, newest first.
func (p page) newest(operand int, n uint32, yield func(row uint32)) {
	for i, row := uint32(0), p.list(operand).last; i < n; i++ {
		if i > 0 {
			row = p.previous(row, operand)
		}
		yield(row)
	}
}

// append adds a row, for which there is room.
func (p page) append(operands uint32, body []byte) (row uint32) {
	head, size := p.head(), rowSize(body)
	row = head.end
	head.end += size
	*mem.At[rowHead](p, row), p[head.end-1] = rowHead{operands, size}, byte(size)
	if size > maxShortRow {
		*mem.At[uint32](p, head.end-5), p[head.end-1] = size, 0
	}
	copy(p[row+rowHeadSize:], body)
	for ; operands != 0; operands &= operands - 1 {
		list := p.list(bits.TrailingZeros32(operands))
		if list.count == 0 {
			list.first = row
		}
		list.count++
		list.last = row
	}
	return row
}

func (p page) unlist(row uint32, operand int) {
	operands := p.operands(row)
	if operands>>operand&1 == 0 {
		return
	}
	list := p.list(operand)
	switch list.count--; {
	case list.count == 0:
	case row == list.first:
		list.first = p.next(row, operand)
	case row == list.last:
		list.last = p.previous(row, operand)
	}
	operands &^= 1 << operand
	mem.At[rowHead](p, row).operands = operands
	if operands == 0 {
		p.head().dead += p.after(row) - row
	}
}
