package engine

import (
	"slices"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
)

// echo says which inputs the caller wants back.
type echo struct {
	types []*event.Type
	emit  Emit
}

func newEcho(network *model.Network, options Options) echo {
	e := echo{emit: options.OnEcho}
	for _, name := range options.Echo {
		if t := network.Types.Lookup(name); t != nil && e.emit != nil {
			e.types = append(e.types, t)
		}
	}
	return e
}

// output hands over a round's derived events, with the echoed inputs between them.
func (e *Engine) output(derived []*step, emit Emit) error {
	for steps := merge(e.echoes(), public(derived)); len(steps) > 0; {
		to, isInput := emit, steps[0].depth == 0
		if isInput {
			to = e.echo.emit
		}
		n := slices.IndexFunc(steps, func(s *step) bool { return s.depth == 0 != isInput })
		if n < 0 {
			n = len(steps)
		}
		events := make([]*epn.Event, n)
		for i, s := range steps[:n] {
			events[i] = (*epn.Event)(s.event)
		}
		if err := to(events); err != nil {
			return err
		}
		steps = steps[n:]
	}
	return nil
}

// public leaves out the events of internal types.
func public(derived []*step) []*step {
	internal := func(s *step) bool { return s.event.Type().Internal }
	if !slices.ContainsFunc(derived, internal) {
		return derived
	}
	return slices.DeleteFunc(slices.Clone(derived), internal)
}

// echoes returns the round's inputs that are to be echoed, with copies for their events.
func (e *Engine) echoes() (echoes []*step) {
	if len(e.echo.types) == 0 {
		return nil
	}
	for _, s := range e.inputs {
		if !slices.Contains(e.echo.types, s.event.Type()) {
			continue
		}
		if s.event = s.event.Clone(); givenID(s.event) == "" {
			nameInput(s.event, e.network, s.id)
		}
		echoes = append(echoes, s)
	}
	return echoes
}
