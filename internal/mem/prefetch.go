package mem

import "unsafe"

const maxPrefetch = 6 * cacheLine

// Fetcher gathers memory to load into the cache, since one call of assembly for all of it is cheaper than one for each part.
type Fetcher struct{ wanted []stretch }

// stretch is only a hint, so it does no harm if the memory has been freed.
type stretch struct{ first, last uintptr }

func (f *Fetcher) want(from unsafe.Pointer, size uintptr) {
	f.wanted = append(f.wanted, stretch{uintptr(from), uintptr(from) + min(size, maxPrefetch) - 1})
}

// Want adds an item, or its first few hundred bytes.
func Want[T any](f *Fetcher, item *T) { f.want(unsafe.Pointer(item), unsafe.Sizeof(*item)) }

// WantSlice is Want for the items of a slice.
func WantSlice[T any](f *Fetcher, items []T) {
	if len(items) > 0 {
		f.want(unsafe.Pointer(&items[0]), uintptr(len(items))*unsafe.Sizeof(items[0]))
	}
}

// Fetch starts to load all that is wanted, and does not wait for it.
func (f *Fetcher) Fetch() {
	if len(f.wanted) > 0 {
		prefetch(&f.wanted[0], len(f.wanted))
		f.wanted = f.wanted[:0]
	}
}

// Prefetch starts to load one item at once.
func Prefetch[T any](item *T) {
	from := uintptr(unsafe.Pointer(item))
	prefetch(&stretch{from, from + unsafe.Sizeof(*item) - 1}, 1)
}
