package summary

import (
	"encoding/binary"

	"github.com/portent-cep/portent/internal/mem"
)

const (
	wordSize = 8
	// MaxBytes bounds the values of one window or cell.
	MaxBytes = 512 << 20
)

// blob holds bytes: a few after their length, or more in a block of their own. Its zero value is empty.
type blob [2 * wordSize]byte

// spilled, in place of the length, says that a Ref and a length follow at 4 and at 8.
const spilled = len(blob{})

func (b *blob) set(memory *mem.Arena, data []byte) {
	if len(data) < spilled {
		b[0] = byte(copy(b[1:], data))
		return
	}
	ref := memory.New(len(data))
	copy(memory.Bytes(ref), data)
	b[0] = byte(spilled)
	binary.LittleEndian.PutUint32(b[4:], uint32(ref))
	binary.LittleEndian.PutUint32(b[8:], uint32(len(data)))
}

func (b *blob) block() mem.Ref {
	if int(b[0]) != spilled {
		return 0
	}
	return mem.Ref(binary.LittleEndian.Uint32(b[4:]))
}

func (b *blob) bytes(memory *mem.Arena) []byte {
	if ref := b.block(); ref != 0 {
		return memory.Bytes(ref)[:binary.LittleEndian.Uint32(b[8:])]
	}
	return b[1 : 1+b[0]]
}

func (b *blob) free(memory *mem.Arena) { memory.Free(b.block()) }

// items views a whole block, or none, as a list.
func items[T any](memory *mem.Arena, ref mem.Ref) []T {
	if ref == 0 {
		return nil
	}
	block := memory.Bytes(ref)
	return mem.SliceAt[T](block, 0, uint32(len(block)/mem.SizeOf[T]()))
}
