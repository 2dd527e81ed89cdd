// Package mem stores the state of many keys in large blocks without pointers, so
// that the garbage collector has nothing to trace however many keys are open.
// Only a Heap is safe for concurrent use.
package mem

import (
	"math/bits"
	"unsafe"
)

// Ref names a block of an Arena: its size class above its index in that class.
// No block has a Ref below FirstRef, so zero means none and the others are free to
// stand for states that need no block.
type Ref uint32

const (
	indexBits = 26
	indexMask = 1<<indexBits - 1

	// FirstRef is the least Ref of a block.
	FirstRef Ref = 1 << indexBits
	// MaxBlocks is how many blocks of one size an Arena can hold.
	MaxBlocks = indexMask

	chunkSize = 64 << 10
)

// Arena hands out blocks of bytes. Its zero value is ready to use.
type Arena struct {
	Heap    *Heap
	classes [1 << (32 - indexBits)]class
}

// class holds the blocks of one size, 1<<shift of them in each chunk.
type class struct {
	size   uint32
	shift  uint32
	chunks [][]byte
	used   uint32
	free   []Ref
}

// classOf rounds a size up to 16, 32, 48, 64, 96, 128, 192 and so on, which wastes
// a sixth on average and lets a growing block double in two steps.
func classOf(size int) (number, rounded int) {
	if size <= 64 {
		number = max(1, (size+15)/16)
		return number, number * 16
	}
	power := bits.Len(uint(size - 1))
	if rounded = 3 << (power - 2); size <= rounded {
		return 2*power - 9, rounded
	}
	return 2*power - 8, 1 << power
}

// New returns a block of at least size bytes, up to 1 GiB, whose contents are arbitrary.
func (a *Arena) New(size int) Ref {
	number, rounded := classOf(size)
	c := &a.classes[number]
	if c.size == 0 {
		c.size, c.shift = uint32(rounded), uint32(max(0, bits.Len(uint(chunkSize/rounded))-1))
	}
	var ref Ref
	if last := len(c.free) - 1; last >= 0 {
		ref, c.free = c.free[last], c.free[:last]
	} else {
		ref = Ref(number<<indexBits) | Ref(c.used)
		c.used++
	}
	chunk := int(ref & indexMask >> c.shift)
	if chunk == len(c.chunks) {
		c.chunks = append(c.chunks, nil)
	}
	switch {
	case c.shift == 0:
		c.chunks[chunk] = make([]byte, rounded)
	case c.chunks[chunk] == nil:
		c.chunks[chunk] = a.Heap.chunk(rounded << c.shift)
	}
	return ref
}

// Bytes returns a block. It stays where it is until it is freed.
func (a *Arena) Bytes(ref Ref) []byte {
	c := &a.classes[ref>>indexBits]
	index, shift := uint32(ref&indexMask), c.shift&31
	start := index & (1<<shift - 1) * c.size
	return c.chunks[index>>shift][start : start+c.size : start+c.size]
}

// Prefetch starts to load a block into the cache. It ignores a Ref that names no block.
func (a *Arena) Prefetch(ref Ref) {
	if ref >= FirstRef {
		PrefetchSlice(a.Bytes(ref))
	}
}

// Free takes a block back. Freeing the zero Ref does nothing.
func (a *Arena) Free(ref Ref) {
	if ref == 0 {
		return
	}
	c := &a.classes[ref>>indexBits]
	c.free = append(c.free, ref)
	if c.shift == 0 {
		c.chunks[ref&indexMask] = nil
	}
}

// View returns the start of b as a T, which must hold no pointers. Blocks are
// aligned for any T.
func View[T any](b []byte) *T {
	var t T
	return (*T)(unsafe.Pointer(unsafe.SliceData(b[:unsafe.Sizeof(t)])))
}

// ViewSlice returns the start of b as n values of T, which must hold no pointers.
func ViewSlice[T any](b []byte, n int) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b[:n*SizeOf[T]()]))), n)
}

// SizeOf returns the bytes that a T takes in a block.
func SizeOf[T any]() int {
	var t T
	return int(unsafe.Sizeof(t))
}
