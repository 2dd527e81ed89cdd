package plan

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
)

// index has the rules that wait for each value of one attribute. It keeps only hashes, so
// as to stay in the cache: a rule that is found in error still asks its own conditions.
type index struct {
	slot int
	// waiters are in the order of their hashes, and starts has where those with the same upper bits begin.
	waiters []waiter
	starts  []uint32
	shift   int
}

// waiter has a rule's bound at hand, which often spares a look at the rule.
type waiter struct {
	hash, position uint32
	bound          expression.Bound
}

// hashOf takes a String or an Int. For anything else the result means nothing.
func hashOf(v event.Value) uint32 {
	if v.IsString() {
		return uint32(xxh3.HashString(v.Str()))
	}
	return uint32(uint64(v.Int()) * 0x9e3779b97f4a7c15 >> 32)
}

func (x *index) add(g expression.Guard, position int) {
	for _, v := range g.Values {
		x.waiters = append(x.waiters, waiter{hashOf(v), uint32(position), g.Bound})
	}
}

// finish follows the last add.
func (x *index) finish() {
	slices.SortStableFunc(x.waiters, func(a, b waiter) int { return cmp.Compare(a.hash, b.hash) })
	width := bits.Len(uint(len(x.waiters))) + 1
	x.shift, x.starts = 32-width, make([]uint32, 1<<width+1)
	for _, w := range x.waiters {
		x.starts[w.hash>>x.shift+1]++
	}
	for i := 1; i < len(x.starts); i++ {
		x.starts[i] += x.starts[i-1]
	}
}

// appendFound appends the positions of the rules whose guards an event may meet.
func (x *index) appendFound(found []int, e *event.Event) []int {
	v := e.Get(x.slot)
	if v.Is(event.Null) {
		return found
	}
	hash := hashOf(v)
	bucket := x.waiters[x.starts[hash>>x.shift]:x.starts[hash>>x.shift+1]]
	for i := range bucket {
		if w := &bucket[i]; w.hash == hash && !w.bound.Excludes(e) {
			found = append(found, int(w.position))
		}
	}
	return found
}
