// Package mem stores the state of many keys in large blocks without pointers, so
// that the garbage collector has nothing to trace however many keys are open.
// Only a Heap is safe for concurrent use.
package mem

import (
	"math/bits"
	"unsafe"
)

// Ref names a block of an Arena: the number of its chunk above its offset there, in
// grains. No block has a Ref below FirstRef, so zero means none and the others are
// free to stand for states that need no block.
type Ref uint32

const (
	grain      = 16
	offsetBits = 12
	chunkSize  = grain << offsetBits
	maxChunks  = 1 << (32 - offsetBits)

	// FirstRef is the least Ref of a block.
	FirstRef Ref = 1 << offsetBits
)

// Arena hands out blocks of bytes, up to 64 GiB in all. Its zero value is ready to use.
type Arena struct {
	Heap *Heap
	// chunks[0] is empty, for the Refs that name no block.
	chunks []chunk
	// vacant lists the chunks whose one large block has been freed.
	vacant  []Ref
	classes [classCount]class
	// used is the size of the blocks that are not free.
	used int
}

// chunk holds blocks of one size.
type chunk struct {
	start       unsafe.Pointer
	size, class uint32
}

func (c *chunk) at(ref Ref) unsafe.Pointer { return unsafe.Add(c.start, ref%FirstRef*grain) }

// class is the blocks of one size that are free: some that were used, and the last few of a chunk.
type class struct {
	// free is the first of a list, in which each block begins with the Ref of the next.
	free Ref
	next Ref
	left int
}

const (
	// A block larger than maxSmall has a chunk to itself, which goes back to the garbage collector with it.
	maxSmall   = chunkSize / 4
	classCount = 37
)

// classOf rounds a size up to a multiple of 16, and past 128 to one of four steps
// in each doubling: 160, 192, 224, 256, 320 and so on. That wastes a tenth on average.
func classOf(size int) (number, rounded int) {
	if size <= 8*grain {
		number = max(1, (size+grain-1)/grain)
		return number, number * grain
	}
	shift := bits.Len(uint(size-1)) - 3
	steps := (size-1)>>shift + 1
	return 4*shift + steps - 16, steps << shift
}

// New returns a block of at least size bytes, up to 1 GiB, whose contents are arbitrary.
func (a *Arena) New(size int) Ref {
	number, rounded := classOf(size)
	if a.used += rounded; rounded > maxSmall {
		return a.addChunk(make([]byte, rounded), rounded, 0)
	}
	c := &a.classes[number]
	if ref := c.free; ref != 0 {
		c.free = *(*Ref)(a.chunks[ref>>offsetBits].at(ref))
		// The next may have been free for long.
		if next := c.free; next != 0 {
			from := uintptr(a.chunks[next>>offsetBits].at(next))
			prefetch(&stretch{from, from + min(uintptr(rounded), maxPrefetch) - 1}, 1)
		}
		return ref
	}
	if c.left == 0 {
		c.left = chunkSize / rounded
		c.next = a.addChunk(a.Heap.chunk(c.left*rounded), rounded, number)
	}
	ref := c.next
	c.next, c.left = ref+Ref(rounded/grain), c.left-1
	return ref
}

func (a *Arena) addChunk(memory []byte, size, class int) Ref {
	c := chunk{unsafe.Pointer(&memory[0]), uint32(size), uint32(class)}
	if last := len(a.vacant) - 1; last >= 0 {
		ref := a.vacant[last]
		a.chunks[ref>>offsetBits], a.vacant = c, a.vacant[:last]
		return ref
	}
	switch len(a.chunks) {
	case 0:
		a.chunks = make([]chunk, 1)
	case maxChunks:
		panic("the state of one shard has outgrown its arena")
	}
	a.chunks = append(a.chunks, c)
	return Ref(len(a.chunks)-1) << offsetBits
}

// Used returns the size of all the blocks that are in use.
func (a *Arena) Used() int { return a.used }

// Bytes returns a block. It stays where it is until it is freed, and is then empty or arbitrary.
func (a *Arena) Bytes(ref Ref) []byte {
	c := &a.chunks[ref>>offsetBits]
	return (*[1 << 30]byte)(c.at(ref))[:c.size:c.size]
}

// In returns the T at an offset of a block that is in use, and is known to have room for it.
func In[T any](a *Arena, ref Ref, offset uint32) *T {
	return (*T)(unsafe.Add(a.chunks[ref>>offsetBits].start, uint32(ref%FirstRef)*grain+offset))
}

// Want adds a block to what a Fetcher will load. It ignores a Ref that names no block.
func (a *Arena) Want(f *Fetcher, ref Ref) {
	if ref >= FirstRef {
		c := &a.chunks[ref>>offsetBits]
		f.want(c.at(ref), max(1, uintptr(c.size)))
	}
}

// WantStart is Want for as much of a block as Free touches.
func (a *Arena) WantStart(f *Fetcher, ref Ref) {
	if ref >= FirstRef {
		f.want(a.chunks[ref>>offsetBits].at(ref), 1)
	}
}

// nothing is where a vacant chunk points.
var nothing byte

// Free takes a block back. Freeing the zero Ref does nothing.
func (a *Arena) Free(ref Ref) {
	if ref == 0 {
		return
	}
	c := &a.chunks[ref>>offsetBits]
	if a.used -= int(c.size); c.size > maxSmall {
		*c, a.vacant = chunk{start: unsafe.Pointer(&nothing)}, append(a.vacant, ref)
		return
	}
	class := &a.classes[c.class]
	*(*Ref)(c.at(ref)), class.free = class.free, ref
}
