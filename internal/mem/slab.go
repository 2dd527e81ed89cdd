package mem

// Handle names an item of a Slab. The zero Handle names none.
type Handle uint32

const slabChunk = 1 << 10

// Slab stores items of one type at fixed addresses. Its zero value is ready to use.
type Slab[T any] struct {
	// Heap may be set only if T holds no pointers.
	Heap *Heap
	// Slices, because checking a pointer to an array for nil would read a far cache line.
	chunks [][]T
	used   Handle
	free   []Handle
}

// New returns an item, which the caller overwrites.
func (s *Slab[T]) New() (Handle, *T) {
	if last := len(s.free) - 1; last >= 0 {
		h := s.free[last]
		// The next may have been free for long.
		if s.free = s.free[:last]; last > 0 {
			Prefetch(s.At(s.free[last-1]))
		}
		return h, s.At(h)
	}
	s.used++
	if int(s.used/slabChunk) == len(s.chunks) {
		s.chunks = append(s.chunks, s.newChunk())
	}
	return s.used, s.At(s.used)
}

func (s *Slab[T]) newChunk() []T {
	if s.Heap == nil {
		return make([]T, slabChunk)
	}
	return SliceAt[T](s.Heap.chunk(slabChunk*SizeOf[T]()), 0, slabChunk)
}

// Len counts the items in use.
func (s *Slab[T]) Len() int { return int(s.used) - len(s.free) }

// At returns an item.
func (s *Slab[T]) At(h Handle) *T { return &s.chunks[h/slabChunk][h%slabChunk] }

// Free takes an item back. If T holds pointers, the caller clears it first.
func (s *Slab[T]) Free(h Handle) { s.free = append(s.free, h) }
