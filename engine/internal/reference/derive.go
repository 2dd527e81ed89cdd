package reference

import (
	"slices"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/model"
)

// match is what each name in an expression stands for.
type match struct {
	outcome   int
	events    map[string]*event.Event
	groups    map[string][]*event.Event
	variables map[string]event.Value
	atMost    map[string]func(x float64) float64
}

func newMatch() match {
	return match{
		events:    map[string]*event.Event{},
		groups:    map[string][]*event.Event{},
		variables: map[string]event.Value{},
		atMost:    map[string]func(float64) float64{},
	}
}

// env lays the match out as programs compiled with names expect it.
func (m match) env(names expression.Names, now int64) *expression.Env {
	env := &expression.Env{Now: now}
	var atMost []func(float64) float64
	for _, n := range names.Events {
		put(&env.Events, n.Index, m.events[n.Name])
	}
	for _, n := range names.Groups {
		put(&env.Groups, n.Index, m.groups[n.Name])
	}
	for _, n := range names.Variables {
		put(&env.Variables, n.Index, m.variables[n.Name])
		put(&atMost, n.Index, m.atMost[n.Name])
	}
	env.AtMost = func(variable int, x float64) float64 { return atMost[variable](x) }
	return env
}

// envOf is m.env as of now, with the tables.
func (in *Interpreter) envOf(m match, names expression.Names) *expression.Env {
	env := m.env(names, in.clock)
	env.Tables = in.tables
	return env
}

func put[T any](list *[]T, index int, value T) {
	for len(*list) <= index {
		*list = append(*list, *new(T))
	}
	(*list)[index] = value
}

func (r *rule) derive(w *window, p *partition, matches []match) {
	start, _ := r.bounds(w)
	for i, derivation := range r.Derivations {
		for _, m := range matches {
			this := derivedFor{i, w.series.key, p.key, r.in.clock}
			if m.outcome != derivation.Outcome || r.suppressed(this) {
				continue
			}
			if !r.in.spend(100 + len(p.entered)) {
				return
			}
			env := r.in.envOf(m, r.Logic.Names())
			for _, v := range r.ContextVariables {
				value := event.IntValue(r.in.clock - start)
				if v.Start {
					value = event.DateValue(start)
				} else if v.Segmentation != nil {
					value = event.StringValue(slices.Concat(w.series.key, p.key).text(v.Segmentation))
				}
				put(&env.Variables, v.Index, value)
			}
			if e, ok := r.in.build(derivation, env); ok {
				if r.count.Derived++; r.Suppress > 0 {
					r.history = append(r.history, this)
				}
				if !e.Type().Internal {
					r.in.Derived = append(r.in.Derived, (*epn.Event)(e))
				}
				r.in.queue = append(r.in.queue, e)
			}
		}
	}
}

func (in *Interpreter) build(derivation model.Derivation, env *expression.Env) (*event.Event, bool) {
	if !holds(derivation.Condition, env) {
		return nil, false
	}
	e := event.Make(derivation.Type, nil)
	for _, a := range derivation.Assignments {
		v, err := a.Value.Eval(env)
		if err == nil {
			v, err = derivation.Type.Attributes[a.Slot].Convert(v, in.network.Time.Zone)
		}
		if err != nil {
			return nil, false
		}
		e.Set(a.Slot, v.Clone())
	}
	if _, ok := e.Time(); !ok {
		e.Set(event.OccurrenceSlot, event.DateValue(in.clock))
	}
	e.Set(event.DetectionSlot, event.DateValue(in.clock))
	return &e, true
}

func (in *Interpreter) env(events ...*event.Event) *expression.Env {
	return &expression.Env{Now: in.clock, Events: events, Tables: in.tables}
}

// holds is true for an absent condition and false for one that fails.
func holds(condition *expression.Program, env *expression.Env) bool {
	if condition == nil {
		return true
	}
	ok, err := condition.Test(env)
	return ok && err == nil
}

// number gives a double, or null if the program fails or gives no number.
func (in *Interpreter) number(program *expression.Program, e *event.Event) event.Value {
	v, err := program.Eval(in.env(e))
	if err != nil {
		return event.NullValue()
	}
	switch v.Kind() {
	case event.Double:
		return v
	case event.Int, event.Date:
		return event.DoubleValue(float64(v.Int()))
	case event.String:
		if x, ok := event.ParseDouble(v.Str()); ok {
			return event.DoubleValue(x)
		}
	}
	return event.NullValue()
}
