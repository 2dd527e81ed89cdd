package engine

import (
	"fmt"

	"github.com/portent-cep/portent/engine/internal/plan"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/window"
	"github.com/portent-cep/portent/internal/wire"
)

// Change returns an engine that goes on from e with another version of the network,
// and leaves e as it is. A rule of the same name and meaning keeps its open windows.
// Any other starts up now, empty. The clock, the held events, the tables and the counts carry over.
func (e *Engine) Change(network *epn.Network, options Options, emit Emit) (*Engine, error) {
	if e.stopped != nil {
		return nil, e.stopped
	}
	caughtUp, err := e.readStates(options.Backstage.States)
	if err != nil {
		return nil, err
	}
	next := e.successor(network, options)
	fresh, err := next.inherit(e, func(rule int, unchanged bool) ([]byte, bool) {
		state, found := caughtUp[versionOf(next.network.Rules[rule])]
		return state, found && !unchanged
	})
	if err == nil && e.remote != nil {
		err = next.remote.follow(e.remote, caughtUp)
	}
	if err != nil {
		return nil, err
	}
	if e.started {
		// The change takes a place of its own among the inputs of its instant.
		next.intake.numbered++
		next.start(&step{time: next.intake.watermark, input: next.intake.numbered}, fresh)
	}
	if err := next.catchUp(emit); err != nil {
		return nil, err
	}
	return next, nil
}

// successor returns an engine that has all of e's but its windows.
func (e *Engine) successor(network *epn.Network, options Options) *Engine {
	next := New(network, options)
	next.started = e.started
	next.useTables(e.tables)
	next.shedder.resume(e.shedder.lossesFor(next.network))
	next.intake.takeOver(&e.intake)
	if u := e.intake.understudy; u != nil {
		u.follow(next)
	}
	return next
}

// inherit loads each rule with the state that is given for it, or if it is unchanged with the earlier engine's. It returns the other rules.
func (e *Engine) inherit(earlier *Engine, given func(rule int, unchanged bool) ([]byte, bool)) (fresh []*plan.Rule, err error) {
	for i, s := range model.Successions(earlier.network.Rules, e.network.Rules)[:len(e.rules)] {
		state, found := given(i, s.Unchanged())
		if s.Before != nil {
			for _, r := range earlier.rules[s.Before.Index] {
				e.rules[i][0].counts.add(r.counted(), window.Census{})
			}
		}
		if s.Unchanged() && !found {
			var saved wire.Writer
			saveRule(earlier.rules[s.Before.Index], &saved)
			state, found = saved.Bytes, true
		}
		if !found {
			fresh = append(fresh, e.plan.Rules[i])
		} else if err := e.loadRule(e.rules[i], &wire.Reader{Bytes: state}); err != nil {
			return nil, fmt.Errorf("rule %s: %w", s.Name(), err)
		}
	}
	return fresh, nil
}

func (in *intake) takeOver(earlier *intake) {
	network, maxHeld := in.network, in.maxHeld
	*in = *earlier
	in.network, in.maxHeld, in.held, in.ready = network, maxHeld, nil, nil
	for _, held := range earlier.held {
		if held.event = retype(held.event, network); held.event != nil {
			in.held.add(held)
		}
	}
}

// retype copies to a network's type of the same name the attributes that it can hold.
// It returns nil if there is no such type, so that no rule could read the event.
func retype(e *event.Event, network *model.Network) *event.Event {
	t := network.Types.Lookup(e.Type().Name)
	if t == nil {
		return nil
	}
	retyped := event.Make(t, nil)
	for from, name := range e.Type().Names() {
		if slot, known := t.Slot(name); known && !e.Given(from).IsAbsent() {
			if v, err := t.Attributes[slot].Convert(e.Given(from), network.Time.Zone); err == nil {
				retyped.Set(slot, v)
			}
		}
	}
	return &retyped
}
