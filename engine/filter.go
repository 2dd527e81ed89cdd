package engine

import (
	"math/bits"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
)

// gate is the operands of one type: the set of those without a filter, and the others.
type gate struct {
	open    uint32
	filters []filter
}

type filter struct {
	*expression.Program
	operand uint32
}

func (r *rule) prepareGates() {
	for i, o := range r.Operands {
		r.gates = append(r.gates, make([]gate, max(0, o.Type.Index+1-len(r.gates)))...)
		if g := &r.gates[o.Type.Index]; o.Filter == nil {
			g.open |= 1 << i
		} else {
			g.filters = append(g.filters, filter{o.Filter, 1 << i})
		}
	}
	if g := r.gates[r.Operands[0].Type.Index]; len(r.Spec.Inputs) == 1 && g.filters == nil && !r.observed() {
		r.always = g.open
	}
}

// admits reports whether the event in hand enters any operand. It applies the filters once for each event.
func (r *rule) admits(e *event.Event) bool {
	if !r.filtered {
		r.filter(e)
	}
	return r.passed != 0
}

func (r *rule) filter(e *event.Event) {
	r.env.Events[0] = e
	g := &r.gates[e.Type().Index]
	passed := g.open
	for _, f := range g.filters {
		if ok, err := f.Test(&r.env); err != nil {
			r.Fail("filter of "+r.Operands[bits.TrailingZeros32(f.operand)].Name, err)
		} else if ok {
			passed |= f.operand
		}
	}
	if r.filtered, r.passed = true, passed; r.observed() {
		r.watch.Filtered(passed)
	}
}
