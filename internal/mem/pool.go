package mem

import "iter"

const poolChunk = 1 << 8

// Pool hands out items at fixed addresses and takes them all back at once. Its zero
// value is ready to use.
type Pool[T any] struct {
	chunks []*[poolChunk]T
	used   int
}

// New returns an item, which the caller overwrites.
func (p *Pool[T]) New() *T {
	if p.used/poolChunk == len(p.chunks) {
		p.chunks = append(p.chunks, new([poolChunk]T))
	}
	p.used++
	return p.at(p.used - 1)
}

func (p *Pool[T]) at(i int) *T { return &p.chunks[i/poolChunk][i%poolChunk] }

// Reset takes back every item, and lets go of the memory that they did not need.
func (p *Pool[T]) Reset() {
	needed := min(len(p.chunks), 2*p.used/poolChunk+4)
	clear(p.chunks[needed:])
	p.chunks, p.used = p.chunks[:needed], 0
}

// All yields the items in use.
func (p *Pool[T]) All() iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for i := 0; i < p.used && yield(p.at(i)); {
			i++
		}
	}
}

// Padded returns n items that share no cache line with anything else, for a slice
// that one core writes often.
func Padded[T any](n int) []T {
	margin := cacheLine/SizeOf[T]() + 1
	return make([]T, n+2*margin)[margin : margin+n : margin+n]
}
