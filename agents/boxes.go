package agents

import "github.com/portent-cep/portent/internal/mem"

// boxes keeps states that hold pointers, each behind a small block of the host's memory.
type boxes[T any] struct {
	memory *mem.Arena
	items  mem.Slab[T]
}

// open returns a state, which it makes if there is none.
func (b *boxes[T]) open(state *mem.Ref) *T {
	if *state == 0 {
		handle, _ := b.items.New()
		*state = b.memory.New(mem.SizeOf[mem.Handle]())
		*b.handle(*state) = handle
	}
	return b.at(*state)
}

func (b *boxes[T]) at(state mem.Ref) *T { return b.items.At(*b.handle(state)) }

func (b *boxes[T]) handle(state mem.Ref) *mem.Handle {
	return mem.At[mem.Handle](b.memory.Bytes(state), 0)
}

// Drop frees a state.
func (b *boxes[T]) Drop(state mem.Ref) {
	*b.at(state) = *new(T)
	b.items.Free(*b.handle(state))
	b.memory.Free(state)
}
