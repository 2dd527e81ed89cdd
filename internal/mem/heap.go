package mem

import (
	"sync"
	"unsafe"
)

// Heap hands out chunks to the arenas and slabs of one engine, and never takes one
// back. Once it has grown it carves them from regions in huge pages: keys are met at
// random, so with small pages nearly every look-up would also miss the TLB.
//
// It is safe for concurrent use. A nil Heap uses the Go heap alone.
type Heap struct {
	mu     sync.Mutex
	given  int
	region []byte
}

const (
	smallHeap  = 4 << 20
	regionSize = 4 << 20
	cacheLine  = 64
)

// chunk returns zeroed memory, of up to chunkSize bytes, that starts on a cache line.
func (h *Heap) chunk(size int) []byte {
	if h == nil {
		return make([]byte, size)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.given += size; h.given <= smallHeap {
		return make([]byte, size)
	}
	if len(h.region) < size {
		h.region = Large[byte](regionSize)
	}
	chunk := h.region[:size:size]
	h.region = h.region[min(len(h.region), (size+cacheLine-1)&^(cacheLine-1)):]
	return chunk
}

// Large is make for items that are read at random. It asks for huge pages if they would fill one.
func Large[T any](n int) []T {
	const hugePage = 2 << 20
	items := make([]T, n)
	if size := n * SizeOf[T](); size >= hugePage {
		preferHugePages(unsafe.Slice((*byte)(unsafe.Pointer(&items[0])), size))
	}
	return items
}
