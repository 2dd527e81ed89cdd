package expression

import (
	"slices"

	"github.com/expr-lang/expr/file"

	"github.com/portent-cep/portent/internal/event"
)

type (
	evalFunc = func(*Env) (event.Value, error)
	testFunc = func(*Env) (bool, error)
)

// The functions that make the most used closures are marked noinline. The compiler gives an inlined
// function a copy of its closure, and inlines nothing into that copy.

// valueType is what is known at load of a value that is not null. The kind Object
// means any, and for an array the kind is that of its elements.
type valueType struct {
	kind      event.Kind
	dimension int
}

var anyType = valueType{kind: event.Object}

func (t valueType) is(kinds ...event.Kind) bool {
	return t.dimension == 0 && slices.Contains(kinds, t.kind)
}

// outer returns the kind of the value itself.
func (t valueType) outer() event.Kind {
	if t.dimension > 0 {
		return event.Array
	}
	return t.kind
}

// either is the type of a value that is of one of two types.
func either(a, b valueType) valueType {
	switch {
	case a == b || b.is(event.Null):
		return a
	case a.is(event.Null):
		return b
	case a.dimension == b.dimension:
		return valueType{event.Object, a.dimension}
	}
	return anyType
}

func typeOf(v event.Value) valueType {
	if v.Kind() != event.Array {
		return valueType{kind: v.Kind()}
	}
	element := valueType{kind: event.Null}
	for _, e := range v.Elements() {
		element = either(element, typeOf(e))
	}
	return valueType{element.kind, element.dimension + 1}
}

// term is a compiled part of an expression. The fields after eval are optional: they
// tell what the term is, so that the term above it can take a short cut.
type term struct {
	at   file.Location
	typ  valueType
	eval evalFunc

	// test is set if the term always gives a boolean or fails.
	test testFunc
	// bounded is set for a test that begins with bounds, and unbounded is then the test without that short cut.
	bounded   *bounded
	unbounded testFunc
	// constant is Absent unless the value is known at load.
	constant event.Value
	// attribute is set for an attribute of one event, if its slot is known at load.
	attribute *place
	// column is set for an array over a group.
	column *column
	// variable is set for a variable.
	variable *Variable
	// pieces are the terms that a concatenation joins.
	pieces []*term
	// demands is set for a comparison, a test of membership and a junction.
	demands demands
}

func (t *term) isConstant() bool { return !t.constant.IsAbsent() }

func constantTerm(at file.Location, v event.Value) *term {
	return &term{at: at, typ: typeOf(v), constant: v, eval: func(*Env) (event.Value, error) { return v, nil }}
}

//go:noinline
func testTerm(at file.Location, test testFunc) *term {
	return &term{at: at, typ: valueType{kind: event.Bool}, test: test, eval: func(env *Env) (event.Value, error) {
		holds, err := test(env)
		return event.BoolValue(holds), err
	}}
}

// faulty stands for a part with an error, so that the rest can still be checked. It never runs.
func faulty(at file.Location) *term { return &term{at: at, typ: anyType} }

// fold works t out at load if all its operands are constants.
func (c *compiler) fold(t *term, operands ...*term) *term {
	if slices.ContainsFunc(operands, func(o *term) bool { return !o.isConstant() }) {
		return t
	}
	v, err := t.eval(&c.folding)
	if err != nil {
		c.warnAlwaysFails(t.at, err)
		return t
	}
	return constantTerm(t.at, v)
}
