package expression

import (
	"cmp"

	"github.com/expr-lang/expr/file"

	"github.com/portent-cep/portent/internal/event"
)

const aBoolean = "true or false"

// condition returns t as a test, in which anything but a boolean fails.
func (c *compiler) condition(t *term) testFunc {
	if t.test != nil {
		return t.test
	}
	eval, where := t.eval, c.site(t.at)
	return func(env *Env) (bool, error) {
		v, err := eval(env)
		if err != nil {
			return false, err
		}
		if !v.Is(event.Bool) {
			return false, where.fail(mismatch{v.Kind(), aBoolean})
		}
		return v.Bool(), nil
	}
}

// logicOperand is condition, with a warning for what can never be a boolean.
func (c *compiler) logicOperand(t *term) testFunc {
	if !t.typ.is(event.Bool, event.Object) {
		c.warnAlwaysFails(t.at, mismatch{t.typ.outer(), aBoolean})
	}
	return c.condition(t)
}

func (c *compiler) not(at file.Location, operand *term) *term {
	test := c.logicOperand(operand)
	return testTerm(at, func(env *Env) (bool, error) {
		holds, err := test(env)
		return !holds && err == nil, err
	})
}

// junction compiles `or` if decisive is true, else `and`. In Proton's syntax an operand
// with the decisive value settles the result even if the other one fails.
func (c *compiler) junction(at file.Location, decisive bool, left, right *term) *term {
	if c.syntax == Expr && right.test == nil {
		// expr-lang hands on the right side as it is, null included.
		then, otherwise := right, constantTerm(at, event.BoolValue(decisive))
		if decisive {
			then, otherwise = otherwise, then
		}
		return c.conditional(at, left, then, otherwise)
	}
	first, second := c.logicOperand(left), c.logicOperand(right)
	join := func(first, second testFunc) testFunc { return joined(first, second, decisive, c.syntax == Proton) }
	if decisive || left.bounded == nil {
		return testTerm(at, join(first, second))
	}
	return boundedTerm(testTerm(at, join(left.unbounded, second)), left.bounded.and(right.bounded, second, join))
}

//go:noinline
func joined(first, second testFunc, decisive, forgiving bool) testFunc {
	return func(env *Env) (bool, error) {
		holds, err := first(env)
		switch {
		case err == nil && holds == decisive:
			return decisive, nil
		case err == nil:
			return second(env)
		case forgiving:
			if holds, err := second(env); err == nil && holds == decisive {
				return decisive, nil
			}
		}
		return false, err
	}
}

func (c *compiler) xor(at file.Location, left, right *term) *term {
	first, second := c.logicOperand(left), c.logicOperand(right)
	return testTerm(at, func(env *Env) (bool, error) {
		a, errA := first(env)
		b, errB := second(env)
		err := cmp.Or(errA, errB)
		return a != b && err == nil, err
	})
}

func (c *compiler) conditional(at file.Location, condition, then, otherwise *term) *term {
	test, yes, no := c.logicOperand(condition), then.eval, otherwise.eval
	return &term{at: at, typ: either(then.typ, otherwise.typ), eval: func(env *Env) (event.Value, error) {
		switch holds, err := test(env); {
		case err != nil:
			return event.Value{}, err
		case holds:
			return yes(env)
		}
		return no(env)
	}}
}
