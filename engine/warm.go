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
	if len(coming) < lookahead+3*stride {
		return
	}
	f := &l.memory.Fetcher
	for i := stride; i < 2*stride && len(l.outboxes) > 1; i++ {
		mem.WantSlice(f, coming[i].step.event.Slots())
	}
	switch foreseen := (*[stride]delivery)(coming[lookahead:]); {
	case l.sieves != nil:
		l.foreseeCrowd(coming[lookahead:])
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

// Fewer rules than coldFrom stay in the cache by themselves.
const coldFrom = 100

// foreseeCrowd takes two steps more than other lanes do, to a rule's footprint and from there to the rule.
func (l *lane) foreseeCrowd(coming []delivery) {
	for i := range stride {
		if d := &coming[i+2*stride]; d.only != 0 && l.footprints != nil {
			l.memory.Fetcher.WantList(&l.footprints[d.only-1])
		}
		if d := &coming[i+stride]; d.only != 0 && l.footprints != nil {
			l.footprints[d.only-1].FetchAgain()
		}
		if d := &coming[i]; d.only != 0 && d.keyed && l.memory.Large() {
			l.hashes[0] = d.hash
			l.rules[d.only-1].group.store.Foresee(l.hashes[:1])
		}
	}
}

func (l *lane) listFootprints() {
	if len(l.rules) >= coldFrom {
		l.footprints = make([]mem.Fetcher, len(l.rules))
		for i, r := range l.rules {
			r.footprint(&l.footprints[i])
		}
	}
}

func (r *rule) footprint(f *mem.Fetcher) {
	mem.Want(f, r)
	mem.WantSlice(f, r.env.Events)
	mem.WantSlice(f, r.env.Variables)
	for _, t := range r.Spec.Inputs {
		if t.Index < len(r.gates) {
			mem.Want(f, &r.gates[t.Index])
			mem.WantSlice(f, r.gates[t.Index].filters)
		}
	}
	for _, o := range r.Operands {
		o.Filter.Footprint(f)
	}
	if agent, ok := r.agent.(mem.Footprinted); ok {
		agent.Footprint(f)
	}
	if r.group != nil {
		mem.Want(f, r.group)
		r.tracker.Footprint(f)
	}
}
