package agents

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/wire"
)

// In a row a value is a byte with its kind and a width, and then a word cut to that
// width: the value itself, or the length of the bytes that follow. Unlike a varint
// it is written and read without a loop. This form is never saved.
const (
	kindShift = 4
	wordSize  = 8
)

func appendPacked(row []byte, e *event.Event, slots []int) []byte {
	// There is always room for the whole word of each value that is yet to come.
	reserve := len(slots) * (1 + wordSize)
	at, row := len(row), withRoom(row, reserve)
	for _, slot := range slots {
		v := e.Given(slot)
		if kind := v.Kind(); kind <= event.Date {
			at = putWord(row, at, kind, uint64(v.Int()))
		} else {
			row, at = putText(row, at, v, reserve)
		}
	}
	return row[:at]
}

func withRoom(row []byte, room int) []byte {
	row = slices.Grow(row, room)
	return row[:cap(row)]
}

func putWord(row []byte, at int, kind event.Kind, word uint64) (end int) {
	width, room := (bits.Len64(word)+7)>>3, mem.At[[1 + wordSize]byte](row, uint32(at))
	room[0] = byte(kind)<<kindShift | byte(width)
	binary.LittleEndian.PutUint64(room[1:], word)
	return at + 1 + width
}

func putText(row []byte, at int, v event.Value, reserve int) (_ []byte, end int) {
	var text string
	if v.Kind() == event.String {
		text = v.Str()
	} else {
		text = wireForm(v)
	}
	at = putWord(row, at, v.Kind(), uint64(len(text)))
	if len(row)-at < len(text)+reserve {
		row = withRoom(row[:at], len(text)+reserve)
	}
	return row, at + copy(row[at:], text)
}

func wireForm(v event.Value) string {
	var w wire.Writer
	w.Value(v)
	return string(w.Bytes)
}

// unpack reads the values at an offset, which is past the page's head, into some slots. They borrow from the page.
// It returns the offset after them.
func (p page) unpack(offset uint32, slots []int, into []event.Value) int {
	at := int(offset)
	for _, slot := range slots {
		kind, width := event.Kind(p[at]>>kindShift), int(p[at]&(1<<kindShift-1))
		at += 1 + width
		word := binary.LittleEndian.Uint64(mem.At[[wordSize]byte](p, uint32(at-wordSize))[:]) >> uint(64-8*width)
		switch {
		case kind == event.Absent:
			into[slot] = event.Value{}
		case kind <= event.Date:
			into[slot] = event.ScalarValue(kind, word)
		case kind == event.String:
			into[slot], at = event.BorrowedString(p[at:at+int(word)]), at+int(word)
		default:
			r := wire.Reader{Bytes: p[at : at+int(word)]}
			into[slot], at = r.Value(), at+int(word)
		}
	}
	return at
}
