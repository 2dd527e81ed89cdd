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

// WantNear is Want for n items from the given one on, which need not all exist.
func WantNear[T any](f *Fetcher, item *T, n uintptr) {
	f.want(unsafe.Pointer(item), n*unsafe.Sizeof(*item))
}

// WantSlice is Want for the items of a slice.
func WantSlice[T any](f *Fetcher, items []T) {
	if len(items) > 0 {
		f.want(unsafe.Pointer(&items[0]), uintptr(len(items))*unsafe.Sizeof(items[0]))
	}
}

// WantText is Want for the bytes of a string.
func WantText(f *Fetcher, text string) {
	WantSlice(f, unsafe.Slice(unsafe.StringData(text), len(text)))
}

// WantClosure is Want for the first few variables that a function value has captured.
func WantClosure[In, Out any](f *Fetcher, closure func(In) (Out, error)) {
	f.want(*(*unsafe.Pointer)(unsafe.Pointer(&closure)), cacheLine)
}

// Footprinted is something that is used so seldom that it falls out of the cache.
type Footprinted interface {
	// Footprint adds what the usual use reads, as far as that stays where it is.
	Footprint(f *Fetcher)
}

// Include adds all that another Fetcher wants.
func (f *Fetcher) Include(other *Fetcher) { f.wanted = append(f.wanted, other.wanted...) }

// WantList adds another Fetcher's own list.
func (f *Fetcher) WantList(other *Fetcher) { WantSlice(f, other.wanted) }

// Fetch starts to load all that is wanted, and does not wait for it.
func (f *Fetcher) Fetch() {
	f.FetchAgain()
	f.wanted = f.wanted[:0]
}

// FetchAgain is Fetch for a list that is kept.
func (f *Fetcher) FetchAgain() {
	if len(f.wanted) > 0 {
		prefetch(&f.wanted[0], len(f.wanted))
	}
}

// Prefetch starts to load one item at once.
func Prefetch[T any](item *T) {
	from := uintptr(unsafe.Pointer(item))
	prefetch(&stretch{from, from + unsafe.Sizeof(*item) - 1}, 1)
}
