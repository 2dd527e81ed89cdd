package expression

import (
	"github.com/expr-lang/expr/file"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/mem"
)

func (c *compiler) comparison(at file.Location, r relation, left, right *term) *term {
	if c.syntax == Expr && r&different != 0 {
		r |= unordered
	}
	c.suggestQuotes(left, right)
	c.suggestQuotes(right, left)
	if r.orders() {
		c.checkOrder(at, left.typ, right.typ)
	}
	test := c.compareValues(at, r, left, right)
	if left.isConstant() {
		left, right, r = right, left, r.mirrored()
	}
	if !right.isConstant() || c.general {
		return testTerm(at, test)
	}
	if g := newBounded(r, left, right.constant); g != nil {
		return boundedTerm(testTerm(at, test), g)
	}
	if left.attribute != nil {
		test = c.compareAttribute(r, *left.attribute, left.typ, right.constant, test)
	}
	return testTerm(at, test)
}

// isExact reports whether v is a Double, or an Int that one can hold.
func isExact(v event.Value) bool {
	return v.Is(event.Double) || v.Is(event.Int) && uint64(v.Int()+1<<53) <= 1<<54
}

func (c *compiler) checkOrder(at file.Location, a, b valueType) {
	numeric := func(t valueType) bool { return t.is(event.Int, event.Double, event.Date) }
	switch {
	case a.is(event.String) && numeric(b), numeric(a) && b.is(event.String):
		c.warnf(at, "with text on one side this compares as text, in which 9 comes after 10; convert the text with ToDouble or Date")
	case a.is(event.Bool) && numeric(b), numeric(a) && b.is(event.Bool), a.dimension > 0 && numeric(b), numeric(a) && b.dimension > 0:
		c.warnAlwaysFails(at, errOrderKinds)
	}
}

// compareValues takes operands of any form.
func (c *compiler) compareValues(at file.Location, r relation, left, right *term) testFunc {
	first, second, orders, quick := c.operand(left), c.operand(right), r.orders(), !c.general
	relate := c.relate(c.site(at), r)
	return func(env *Env) (_ bool, err error) {
		a, b := first.atHand(env), second.atHand(env)
		if a.IsAbsent() {
			a, err = first.eval(env)
		}
		if b.IsAbsent() && err == nil {
			b, err = second.eval(env)
		}
		switch {
		case err != nil:
			return false, err
		case !quick:
		case a.Is(event.Double) && b.Is(event.Double):
			return r&order(a.Double(), b.Double()) != 0, nil
		case a.Is(event.Int) && b.Is(event.Int):
			return r&order(a.Int(), b.Int()) != 0, nil
		case isExact(a) && isExact(b):
			return r&order(float(a), float(b)) != 0, nil
		case !orders && a.Kind() == event.String && b.Kind() == event.String:
			return (a.Str() == b.Str()) == (r == equal), nil
		}
		return relate(a, b)
	}
}

//go:noinline
func (c *compiler) relate(where site, r relation) func(a, b event.Value) (bool, error) {
	how, nullsOrder := compare, true
	if c.syntax == Expr {
		how, nullsOrder = compareAsExpr, false
	}
	// Made once, since a stream may have a null in every event.
	withNull, withKinds := where.fail(errOrderNull), where.fail(errOrderKinds)
	return func(a, b event.Value) (bool, error) {
		found := how(a, b)
		switch {
		case !r.orders():
		case a.Is(event.Null) || b.Is(event.Null):
			if found == different || !nullsOrder {
				return false, withNull
			}
		case found == different || a.Kind() == event.Array && b.Kind() == event.Array:
			return false, withKinds
		}
		return r&found != 0, nil
	}
}

// compareAttribute reads the slot and compares it with a constant in one closure. It
// leaves a null, a default and a missing event to general.
func (c *compiler) compareAttribute(r relation, p place, typ valueType, constant event.Value, general testFunc) testFunc {
	switch {
	case typ.is(event.Bool) && constant.Is(event.Bool):
		n := constant.Int()
		return func(env *Env) (bool, error) {
			if v := p.given(env); v.Is(event.Bool) {
				return r&order(v.Int(), n) != 0, nil
			}
			return general(env)
		}
	case typ.is(event.String) && !constant.Is(event.Null) && !r.orders():
		text, wanted := constant.String(), r == equal
		mem.WantText(&c.footprint, text)
		return func(env *Env) (bool, error) {
			if v := p.given(env); v.Kind() == event.String {
				return (v.Str() == text) == wanted, nil
			}
			return general(env)
		}
	}
	return general
}
