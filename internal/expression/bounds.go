package expression

import (
	"math"
	"slices"

	"github.com/portent-cep/portent/internal/event"
)

// bounded is a condition that begins with comparisons of one event's whole-number
// attributes with constants, as most filters do. One loop tests them all.
type bounded struct {
	event  int
	bounds []bound
	// rest is the remainder of the condition, or nil.
	rest testFunc
}

// bound holds for the values of a kind from low to low+span, going round past the greatest.
type bound struct {
	slot      int
	kind      event.Kind
	low, span uint64
}

// newBound returns nil unless the comparison of an attribute with a constant is such a range.
func newBound(r relation, p place, typ valueType, constant event.Value) *bounded {
	if !typ.is(event.Int, event.Date) {
		return nil
	}
	n, g := constant.Int(), bound{slot: p.slot, kind: typ.kind}
	between := func(low, high int64) *bounded {
		g.low, g.span = uint64(low), uint64(high-low)
		return &bounded{event: p.index, bounds: []bound{g}}
	}
	switch r &^= unordered; {
	case constant.Is(event.Null) && r == relations["!="]:
		return between(math.MinInt64, math.MaxInt64)
	case !constant.Is(event.Int) && !constant.Is(event.Date), n == math.MinInt64, n == math.MaxInt64:
		return nil
	}
	switch r {
	case equal:
		return between(n, n)
	case less:
		return between(math.MinInt64, n-1)
	case less | equal:
		return between(math.MinInt64, n)
	case greater:
		return between(n+1, math.MaxInt64)
	case greater | equal:
		return between(n, math.MaxInt64)
	}
	return between(n+1, n-1)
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
func (g *bounded) test(general testFunc) testFunc {
	index, bounds, rest := g.event, g.bounds, g.rest
	return func(env *Env) (bool, error) {
		e := env.event(index)
		if e == nil {
			return general(env)
		}
		for i := range bounds {
			switch g, v := &bounds[i], e.Given(bounds[i].slot); {
			case !v.Is(g.kind):
				return general(env)
			case uint64(v.Int())-g.low > g.span:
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
