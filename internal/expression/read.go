package expression

import (
	"fmt"

	"github.com/expr-lang/expr/file"

	"github.com/portent-cep/portent/internal/event"
)

// place is a slot of one of Env.Events.
type place struct{ index, slot int }

// given returns what the place holds, or Absent. It is small enough to be inlined,
// which the short cuts rely on; they leave everything unusual to the term's eval.
func (p place) given(env *Env) event.Value {
	if e := env.event(p.index); e != nil {
		return e.Given(p.slot)
	}
	return event.Value{}
}

// operand gets a constant's or an attribute's value without the call of a closure.
type operand struct {
	// place has the index -1 unless the term is an attribute.
	place
	constant event.Value
	eval     evalFunc
}

func (c *compiler) operand(t *term) *operand {
	o := &operand{place: place{index: -1}, eval: t.eval}
	if c.general {
		return o
	}
	if o.constant = t.constant; t.attribute != nil {
		o.place = *t.attribute
	}
	return o
}

// atHand returns Absent if eval must be called. It too is inlined.
func (o *operand) atHand(env *Env) event.Value {
	if e := env.event(o.index); e != nil {
		return e.Given(o.slot)
	}
	return o.constant
}

func (env *Env) event(index int) *event.Event {
	if uint(index) < uint(len(env.Events)) {
		return env.Events[index]
	}
	return nil
}

func (env *Env) group(index int) []*event.Event {
	if index < len(env.Groups) {
		return env.Groups[index]
	}
	return nil
}

func (c *compiler) attributeTerm(at file.Location, name EventName, slot int) *term {
	a, strict := &name.Type.Attributes[slot], c.scope.Strict
	noEvent := fmt.Errorf("there is no %s to read %s from", name.Name, a.Name)
	leftOut := fmt.Errorf("%s.%s is missing and has no defaultValue", name.Name, a.Name)
	fetch := func(e *event.Event, slot int) (event.Value, error) {
		if strict && e.Given(slot).IsAbsent() && !e.Type().Attributes[slot].HasDefault {
			return event.Value{}, leftOut
		}
		return e.Get(slot), nil
	}
	p := place{name.Index, slot}
	if name.Mixed {
		return &term{at: at, typ: anyType, eval: func(env *Env) (event.Value, error) {
			switch e := env.event(p.index); {
			case e == nil:
				return event.Value{}, noEvent
			case e.Type() == name.Type:
				return fetch(e, p.slot)
			default:
				if slot, ok := e.Type().Slot(a.Name); ok {
					return fetch(e, slot)
				}
				return event.NullValue(), nil
			}
		}}
	}
	return &term{at: at, typ: attributeType(a), attribute: &p, eval: func(env *Env) (event.Value, error) {
		e := env.event(p.index)
		if e == nil {
			return event.Value{}, noEvent
		}
		if v := e.Given(p.slot); !v.IsAbsent() {
			return v, nil
		}
		return fetch(e, p.slot)
	}}
}

//go:noinline
func variableTerm(at file.Location, v *Variable) *term {
	index, typ := v.Index, valueType{kind: v.Kind}
	if v.Kind == event.Absent || v.Kind == event.Array {
		typ = anyType
	}
	return &term{at: at, typ: typ, variable: v, eval: func(env *Env) (event.Value, error) {
		if index >= len(env.Variables) || env.Variables[index].IsAbsent() {
			return event.NullValue(), nil
		}
		return env.Variables[index], nil
	}}
}

// column is a slot, or wholeEvent, of each event in one of Env.Groups.
type column struct{ index, slot int }

const wholeEvent = -1

func (k column) of(e *event.Event) event.Value {
	if k.slot == wholeEvent {
		return event.RecordValue(e)
	}
	return e.Get(k.slot)
}

func (c *compiler) columnTerm(at file.Location, k column, typ valueType) *term {
	where := c.site(at)
	return &term{at: at, typ: typ, column: &k, eval: func(env *Env) (event.Value, error) {
		group := env.group(k.index)
		if err := env.spend(valueSize * len(group)); err != nil {
			return event.Value{}, where.fail(err)
		}
		elements := make([]event.Value, len(group))
		for i, e := range group {
			elements[i] = k.of(e)
		}
		return event.ArrayValue(elements), nil
	}}
}
