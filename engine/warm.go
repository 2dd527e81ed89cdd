package engine

import "github.com/portent-cep/portent/internal/mem"

const (
	// stride is how many deliveries a lane handles between two calls of warm.
	stride = 4
	// lookahead leaves a stride for each step on the way to a key's state.
	lookahead = 4 * stride
)

// warm starts to fetch what the next deliveries will need: their keys' state, and their
// events, which another core may have routed.
func (l *lane) warm(coming []delivery) {
	if len(coming) < lookahead+stride {
		return
	}
	f := &l.memory.Fetcher
	for i := stride; i < 2*stride && len(l.outboxes) > 1; i++ {
		mem.WantSlice(f, coming[i].step.event.Slots())
	}
	switch foreseen := (*[stride]delivery)(coming[lookahead:]); {
	case l.sieves != nil:
		l.foreseeCrowd(foreseen)
	case l.unit.keyer == nil || !l.memory.Large():
		f.Fetch()
		return
	default:
		for i := range foreseen {
			l.hashes[i] = foreseen[i].hash
		}
		l.groups[0].store.Foresee(l.hashes[:])
	}
	l.memory.Warm()
}

// foreseeCrowd fetches rules as well as keys, since thousands of rules do not stay in the cache either.
func (l *lane) foreseeCrowd(foreseen *[stride]delivery) {
	for i := range foreseen {
		if d := &foreseen[i]; d.only != 0 {
			r := l.rules[d.only-1]
			if mem.Want(&l.memory.Fetcher, r); d.keyed {
				l.hashes[0] = d.hash
				r.group.store.Foresee(l.hashes[:1])
			}
		}
	}
}
