package expression

import (
	"math"
	"slices"

	"github.com/portent-cep/portent/internal/event"
)

// bounded is a condition that begins with comparisons of numbers with constants, as most filters
// and assertions do. The numbers are all one event's attributes, or all variables. One loop tests them all.
type bounded struct {
	// event is an index into Env.Events, or variables.
	event  int
	bounds []Bound
	// rest is the remainder of the condition, or nil.
	rest testFunc
}

const variables = -1

// Bound holds for the values of a kind whose ranks lie from low to low+span, going round past the greatest.
type Bound struct {
	slot      int32
	kind      event.Kind
	low, span uint64
}

// rank orders doubles as whole numbers are ordered. The two zeros are neighbours, and NaN lies beyond the infinities.
func rank(kind event.Kind, bits int64) int64 {
	if kind == event.Double {
		return bits ^ bits>>63&math.MaxInt64
	}
	return bits
}

func (g *Bound) outside(v event.Value) bool { return uint64(rank(g.kind, v.Int()))-g.low > g.span }

// Excludes reports whether an event has a value beyond the bound. The zero Bound excludes none.
func (g *Bound) Excludes(e *event.Event) bool {
	v := e.Given(int(g.slot))
	return v.Is(g.kind) && g.outside(v)
}

// newBounded returns nil unless the comparison of a term with a constant is such a range.
func newBounded(r relation, t *term, constant event.Value) *bounded {
	var at place
	switch {
	case t.attribute != nil:
		at = *t.attribute
	case t.variable != nil:
		at = place{variables, t.variable.Index}
	default:
		return nil
	}
	low, high, ok := rangeOf(r&^unordered, t.typ, constant)
	if !ok {
		return nil
	}
	return &bounded{event: at.index, bounds: []Bound{{int32(at.slot), t.typ.kind, uint64(low), uint64(high - low)}}}
}

func rangeOf(r relation, typ valueType, constant event.Value) (low, high int64, ok bool) {
	// The values that equal the constant lie from first to last.
	least, first, last, most := int64(math.MinInt64), constant.Int(), constant.Int(), int64(math.MaxInt64)
	switch {
	case !typ.is(event.Int, event.Date, event.Double):
		return 0, 0, false
	case constant.Is(event.Null):
		return least, most, r == relations["!="]
	case typ.is(event.Double):
		if !isNumeric(constant) || r == relations["!="] || compareNumbers(constant, event.DoubleValue(float(constant))) != equal {
			return 0, 0, false
		}
		of := func(x float64) int64 { return rank(event.Double, event.DoubleValue(x).Int()) }
		if least, first, last, most = of(math.Inf(-1)), of(float(constant)), of(float(constant)), of(math.Inf(1)); float(constant) == 0 {
			first, last = -1, 0
		}
	case !constant.Is(event.Int) && !constant.Is(event.Date):
		return 0, 0, false
	}
	ok = least < first && last < most
	switch r {
	case equal:
		return first, last, ok
	case less:
		return least, first - 1, ok
	case less | equal:
		return least, last, ok
	case greater:
		return last + 1, most, ok
	case greater | equal:
		return first, most, ok
	}
	return last + 1, first - 1, ok
}

// and returns g and then another condition, which join makes one with what g already has after its bounds.
func (g *bounded) and(other *bounded, test testFunc, join func(first, second testFunc) testFunc) *bounded {
	switch {
	case g.rest != nil:
		return &bounded{g.event, g.bounds, join(g.rest, test)}
	case other != nil && other.event == g.event:
		return &bounded{g.event, slices.Concat(g.bounds, other.bounds), other.rest}
	}
	return &bounded{g.event, g.bounds, test}
}

// test leaves a null, a default and a missing event to general, which is the whole condition.
//
//go:noinline
func (g *bounded) test(general testFunc) testFunc {
	index, bounds, rest := g.event, g.bounds, g.rest
	return func(env *Env) (bool, error) {
		var values []event.Value
		if e := env.event(index); e != nil {
			values = e.Slots()
		} else if index == variables {
			values = env.Variables
		}
		for i := range bounds {
			g := &bounds[i]
			if uint(g.slot) >= uint(len(values)) {
				return general(env)
			}
			if v := values[uint(g.slot)]; !v.Is(g.kind) {
				return general(env)
			} else if g.outside(v) {
				return false, nil
			}
		}
		if rest == nil {
			return true, nil
		}
		return rest(env)
	}
}

// boundedTerm is a condition with its bounds, if it has any.
func boundedTerm(t *term, g *bounded) *term {
	if g == nil {
		return t
	}
	general := t.test
	t = testTerm(t.at, g.test(general))
	t.bounded, t.unbounded = g, general
	return t
}
