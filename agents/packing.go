package agents

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/portent-cep/portent/internal/event"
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
	for _, slot := range slots {
		v := e.Given(slot)
		kind, word, text := v.Kind(), uint64(v.Int()), ""
		if kind > event.Date {
			text = textOf(v)
			word = uint64(len(text))
		}
		if cap(row)-len(row) <= wordSize {
			row = slices.Grow(row, 1+wordSize)
		}
		width, room := (bits.Len64(word)+7)>>3, row[len(row):][:1+wordSize]
		room[0] = byte(kind)<<kindShift | byte(width)
		binary.LittleEndian.PutUint64(room[1:], word)
		if row = row[:len(row)+1+width]; text != "" {
			row = append(row, text...)
		}
	}
	return row
}

func textOf(v event.Value) string {
	if v.Kind() == event.String {
		return v.Str()
	}
	return wireForm(v)
}

func wireForm(v event.Value) string {
	var w wire.Writer
	w.Value(v)
	return string(w.Bytes)
}

// unpack reads the values at an offset, which is past the page's head, into some slots. They borrow from the page.
func (p page) unpack(offset uint32, slots []int, into []event.Value) {
	at := int(offset)
	for _, slot := range slots {
		kind, width := event.Kind(p[at]>>kindShift), int(p[at]&(1<<kindShift-1))
		at += 1 + width
		word := binary.LittleEndian.Uint64(p[at-wordSize:at]) >> uint(64-8*width)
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
}
