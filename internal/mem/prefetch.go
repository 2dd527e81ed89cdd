package mem

import "unsafe"

const maxPrefetch = 6 * cacheLine

// Prefetch starts to load an item into the cache, and does not wait for it.
func Prefetch[T any](item *T) { prefetch(unsafe.Pointer(item), unsafe.Sizeof(*item)) }

// PrefetchSlice is Prefetch for the first few hundred bytes of a slice.
func PrefetchSlice[T any](items []T) {
	var item T
	prefetch(unsafe.Pointer(unsafe.SliceData(items)), min(uintptr(len(items))*unsafe.Sizeof(item), maxPrefetch))
}
