package expression

import (
	"slices"
	"time"

	"github.com/expr-lang/expr/file"

	"github.com/portent-cep/portent/internal/event"
)

// callee is a function at one place in an expression, with what was prepared for it there.
type callee struct {
	f     *function
	run   func(call) (event.Value, error)
	where site
	zone  *time.Location
	// pattern is set if the function takes one, and it is a constant.
	pattern *pattern
}

// call is what a function sees while it runs. It must not keep args.
type call struct {
	*callee
	env  *Env
	args []event.Value
}

func (in call) integer(i int) int64       { return in.args[i].Int() }
func (in call) double(i int) float64      { return in.args[i].Double() }
func (in call) text(i int) string         { return in.args[i].Str() }
func (in call) array(i int) []event.Value { return in.args[i].Elements() }
func (in call) isNull(i int) bool         { return in.args[i].Is(event.Null) }
func (in call) time(i int) time.Time      { return time.UnixMilli(in.integer(i)).In(in.zone) }

func boolean(b bool) (event.Value, error)               { return event.BoolValue(b), nil }
func integer[T ~int | ~int64](n T) (event.Value, error) { return event.IntValue(int64(n)), nil }
func double(x float64) (event.Value, error)             { return event.DoubleValue(x), nil }
func text(s string) (event.Value, error)                { return event.StringValue(s), nil }
func array(a []event.Value) (event.Value, error)        { return event.ArrayValue(a), nil }
func null() (event.Value, error)                        { return event.NullValue(), nil }
func fail(err error) (event.Value, error)               { return event.Value{}, err }

func (c *compiler) call(at file.Location, f *function, args []*term) *term {
	t, _ := c.prepareCall(at, f, args)
	return t
}

func (c *compiler) prepareCall(at file.Location, f *function, args []*term) (*term, *callee) {
	k := &callee{f: f, run: f.run, where: c.site(at), zone: c.zone}
	t := &term{at: at, typ: results[f.result], eval: c.calling(k, args)}
	if f.result == "number" {
		t.typ = numberType(args)
	}
	sound := true
	for i, arg := range args {
		if p := f.param(i); !p.nullable || !arg.typ.is(event.Null) {
			sound = c.suits(p.form, arg) && sound
		}
	}
	if f.special != nil {
		f.special(c, k, t, args)
	}
	c.clock = c.clock || f.clock
	if sound && !f.clock && !c.failed() {
		t = c.fold(t, args...)
	}
	return t, k
}

// suits reports whether arg may convert to a form, and warns if it never will.
func (c *compiler) suits(to *form, arg *term) bool {
	if arg.typ == anyType || slices.Contains(to.from, arg.typ.outer()) {
		return true
	}
	c.warnAlwaysFails(arg.at, mismatch{arg.typ.outer(), to.noun})
	return false
}

// calling returns the evaluation of a call with those arguments.
//
//go:noinline
func (c *compiler) calling(k *callee, args []*term) evalFunc {
	operands := make([]*operand, len(args))
	for i, arg := range args {
		operands[i] = c.operand(arg)
	}
	return func(env *Env) (v event.Value, err error) {
		base := len(env.stack)
		for _, o := range operands {
			if v = o.atHand(env); v.IsAbsent() {
				if v, err = o.eval(env); err != nil {
					break
				}
			}
			env.stack = append(env.stack, v)
		}
		if err == nil {
			v, err = k.invoke(env, env.stack[base:])
		}
		env.stack = env.stack[:base]
		return v, err
	}
}

// invoke converts args in place, and runs the function.
func (k *callee) invoke(env *Env, args []event.Value) (event.Value, error) {
	if k.f.copies {
		if err := env.spend(weight(args)); err != nil {
			return fail(k.where.fail(err))
		}
	}
	for i, v := range args {
		p := k.f.param(i)
		if v.Kind() == p.form.ready || p.nullable && v.Is(event.Null) {
			continue
		}
		converted, err := p.form.convert(v, k.zone)
		if err == nil && v.Kind() == event.Array && converted.Kind() == event.String {
			err = env.spend(len(converted.Str()))
		}
		if err != nil {
			return fail(k.where.fail(err))
		}
		args[i] = converted
	}
	v, err := k.run(call{k, env, args})
	if err != nil {
		return fail(k.where.fail(err))
	}
	return v, nil
}
