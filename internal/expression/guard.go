package expression

import (
	"cmp"
	"math"
	"slices"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/mem"
)

// Guard is what a condition demands of one attribute of Events[0], as in `merchant = 'a' and …`.
// Where the attribute has none of the Values, the condition is false and does not fail.
type Guard struct {
	Slot int
	// Values are all Strings or all Ints, like the attribute.
	Values []event.Value
	// Bound is a further demand, as in `… and amount > 100`, or zero. The same holds for an event that it excludes.
	Bound Bound
	// Unless lists slots in which a null voids these promises.
	Unless []int
}

// Guards lists those of a condition, so that the conditions of many rules can be indexed.
func (p *Program) Guards() []Guard { return p.guards }

// demands is what is known at load of when a test can hold, and of when it can fail.
type demands struct {
	guards []Guard
	// bound is the first that the test demands, or zero.
	bound Bound
	// A safe test fails only on a null in one of the slots in unless.
	safe   bool
	unless []int
}

// ownSlot returns the slot of a term that reads an attribute of Events[0] and cannot fail.
func (c *compiler) ownSlot(t *term) (slot int, ok bool) {
	if t.attribute == nil || t.attribute.index != 0 || c.scope.Strict || c.general {
		return 0, false
	}
	return t.attribute.slot, true
}

func (c *compiler) comparisonDemands(r relation, left, right *term) demands {
	if left.isConstant() {
		left, right, r = right, left, r.mirrored()
	}
	slot, ok := c.ownSlot(left)
	switch {
	case !ok || !right.isConstant():
		return demands{}
	case r == equal:
		return c.memberDemands(left, right.constant)
	case r.orders():
		numbers := left.typ.is(event.Int, event.Double, event.Date) && isNumeric(right.constant)
		d := demands{safe: numbers, unless: []int{slot}}
		if g := newBounded(r, left, right.constant); g != nil {
			d.bound = g.bounds[0]
		}
		return d
	}
	return demands{safe: true}
}

// memberDemands are those of a test that a term equals one of some constants.
func (c *compiler) memberDemands(t *term, constants ...event.Value) demands {
	slot, ok := c.ownSlot(t)
	if !ok {
		return demands{}
	}
	guard := Guard{Slot: slot}
	for _, v := range constants {
		switch {
		case t.typ.is(event.Int) && v.Is(event.Int):
			guard.Values = append(guard.Values, v)
		// Proton's lists hold small whole numbers as doubles.
		case t.typ.is(event.Int) && v.Is(event.Double) && math.Abs(v.Double()) < 1<<53 && v.Double() == math.Trunc(v.Double()):
			guard.Values = append(guard.Values, event.IntValue(int64(v.Double())))
		case t.typ.is(event.String) && (v.Kind() == event.String || v.Is(event.Int)):
			guard.Values = append(guard.Values, event.StringValue(v.String()))
		default:
			return demands{safe: true}
		}
	}
	return demands{guards: []Guard{guard}, safe: true}
}

// junctionDemands are those of `or` if decisive is true, else of `and`.
func (c *compiler) junctionDemands(decisive bool, left, right demands) demands {
	both := demands{safe: left.safe && right.safe, unless: slices.Concat(left.unless, right.unless)}
	if decisive {
		for _, g := range left.guards {
			if i := slices.IndexFunc(right.guards, func(h Guard) bool { return h.Slot == g.Slot }); i >= 0 {
				h := right.guards[i]
				both.guards = append(both.guards, Guard{Slot: g.Slot, Values: slices.Concat(g.Values, h.Values)})
			}
		}
		return both
	}
	// Only Proton's syntax forgives a failure on the left when the right is false.
	if c.syntax == Expr && !left.safe {
		right = demands{}
	}
	both.guards, both.bound = slices.Concat(left.guards, right.guards), cmp.Or(left.bound, right.bound)
	for i := range both.guards {
		both.guards[i].Bound = cmp.Or(both.guards[i].Bound, both.bound)
	}
	return both
}

// finalGuards are those of a whole condition.
func (c *compiler) finalGuards(d demands) []Guard {
	for i := 0; c.syntax == Expr && i < len(d.guards); i++ {
		d.guards[i].Unless = d.unless
	}
	return d.guards
}

// noted gives a new test its demands, and adds it to the Program's footprint.
func (c *compiler) noted(t *term, d demands) *term {
	if t.demands = d; t.test != nil {
		mem.WantClosure(&c.footprint, t.test)
	}
	if t.bounded != nil {
		mem.WantSlice(&c.footprint, t.bounded.bounds)
	}
	return t
}
