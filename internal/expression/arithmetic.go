package expression

import (
	"cmp"
	"errors"
	"math"

	"github.com/expr-lang/expr/file"

	"github.com/portent-cep/portent/internal/event"
)

// operator is one of + - * /, or in expr-lang's syntax %.
type operator byte

var errDivideByZero = errors.New("the divisor is zero")

func (op operator) onDoubles(x, y float64) float64 {
	switch op {
	case '+':
		return x + y
	case '-':
		return x - y
	case '*':
		return x * y
	}
	return x / y
}

// onIntegers returns the result modulo 2⁶⁴, and whether it is exact. It does not divide.
func (op operator) onIntegers(a, b int64) (n int64, exact bool) {
	switch op {
	case '+':
		n = a + b
		return n, (n > a) == (b > 0)
	case '-':
		n = a - b
		return n, (n < a) == (b > 0)
	}
	n = a * b
	if a == int64(int32(a)) && b == int64(int32(b)) {
		return n, true
	}
	return n, a == 0 || n/a == b && (a != -1 || b != math.MinInt64)
}

// apply fails on overflow unless wraps is set, as it is for expr-lang.
func (op operator) apply(a, b event.Value, wraps bool) (event.Value, error) {
	a, errA := toNumber(a)
	b, errB := toNumber(b)
	switch {
	case errA != nil || errB != nil:
		return event.Value{}, cmp.Or(errA, errB)
	case op == '%':
		return remainder(a.Int(), b.Int())
	case op == '/' || a.Is(event.Double) || b.Is(event.Double):
		return event.DoubleValue(op.onDoubles(float(a), float(b))), nil
	}
	n, exact := op.onIntegers(a.Int(), b.Int())
	if !exact && !wraps {
		return event.Value{}, errOverflow
	}
	return event.IntValue(n), nil
}

func remainder(a, b int64) (event.Value, error) {
	if b == 0 {
		return event.Value{}, errDivideByZero
	}
	return event.IntValue(a % b), nil
}

// numberType is the type of a result that is an integer if all the operands are.
func numberType(operands []*term) valueType {
	typ := valueType{kind: event.Int}
	for _, o := range operands {
		if o.typ.is(event.Double, event.Date, event.String) {
			return valueType{kind: event.Double}
		}
		if !o.typ.is(event.Int) {
			typ = anyType
		}
	}
	return typ
}

func (c *compiler) arithmetic(at file.Location, op operator, left, right *term) *term {
	typ := numberType([]*term{left, right})
	if op == '/' {
		typ = valueType{kind: event.Double}
	}
	first, second := c.operand(left), c.operand(right)
	where, wraps, quick := c.site(at), c.syntax == Expr, !c.general && op != '%'
	t := &term{at: at, typ: typ, eval: func(env *Env) (_ event.Value, err error) {
		a, b := first.atHand(env), second.atHand(env)
		if a.IsAbsent() {
			a, err = first.eval(env)
		}
		if b.IsAbsent() && err == nil {
			b, err = second.eval(env)
		}
		switch {
		case err != nil:
			return b, err
		case !quick:
		case a.Is(event.Int) && b.Is(event.Int) && op != '/':
			if n, exact := op.onIntegers(a.Int(), b.Int()); exact {
				return event.IntValue(n), nil
			}
		case isNumeric(a) && isNumeric(b):
			return event.DoubleValue(op.onDoubles(float(a), float(b))), nil
		}
		if a, err = op.apply(a, b, wraps); err != nil {
			return a, where.fail(err)
		}
		return a, nil
	}}
	if suits := c.suits(numberForm, left); !c.suits(numberForm, right) || !suits {
		return t
	}
	return c.fold(t, left, right)
}

// negate multiplies by -1, which unlike a subtraction from 0 gives 0.0 its sign.
func (c *compiler) negate(at file.Location, operand *term) *term {
	return c.arithmetic(at, '*', constantTerm(at, event.IntValue(-1)), operand)
}
