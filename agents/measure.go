package agents

import (
	"errors"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
)

// measure is an expression that gives a number for one operand's event. Most are an
// attribute or a constant, which need no evaluation.
type measure struct {
	// program is nil if the constant is all there is to it.
	program  *expression.Program
	constant tally
	// slot is -1 unless the program is one attribute.
	slot int
}

// newMeasure takes a nil program to give otherwise.
func newMeasure(program *expression.Program, o agent.Operand, otherwise tally) measure {
	m := measure{program: program, constant: otherwise, slot: -1}
	if program == nil {
		return m
	}
	if read, plain := program.Plain(); plain {
		if slot, known := o.Type.Slot(read.Attribute); known {
			m.slot = slot
		}
	} else if len(program.Reads()) == 0 && !program.ReadsClock() {
		if constant, err := m.evaluate(&expression.Env{}); err == nil {
			m.program, m.constant = nil, constant
		}
	}
	return m
}

var errNoNumber = errors.New("the value is not a number")

// of measures an event, which is also env's first, as arithmetic would take it. Null and failures give an empty tally.
func (m *measure) of(e *event.Event, env *expression.Env) (tally, error) {
	if t, ok := m.atHand(e); ok {
		return t, nil
	}
	return m.evaluate(env)
}

// atHand is the quick part of of, which is inlined.
func (m *measure) atHand(e *event.Event) (_ tally, ok bool) {
	if x, ok := e.Given(m.slot).Number(); ok {
		return tally{x, 1}, true
	}
	return m.constant, m.program == nil
}

func (m *measure) evaluate(env *expression.Env) (tally, error) {
	v, err := m.program.Eval(env)
	if err != nil {
		return tally{}, err
	}
	return numberOf(v)
}

func numberOf(v event.Value) (tally, error) {
	switch {
	case v.Is(event.Null):
		return tally{}, nil
	case v.Is(event.Double):
		return tally{v.Double(), 1}, nil
	case v.Is(event.Int) || v.Is(event.Date):
		return tally{float64(v.Int()), 1}, nil
	case v.Kind() == event.String:
		if x, ok := event.ParseDouble(v.Str()); ok {
			return tally{x, 1}, nil
		}
	}
	return tally{}, errNoNumber
}
