package engine

import (
	"fmt"
	"slices"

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
	next := New(network, options)
	next.started = e.started
	next.SetTables(e.Tables())
	next.intake.takeOver(&e.intake)
	var fresh []*plan.Rule
	for _, planned := range next.plan.Rules {
		kept, err := next.inherit(next.rules[planned.Index], e)
		if err != nil {
			return nil, fmt.Errorf("rule %s: %w", planned.Name, err)
		}
		if !kept {
			fresh = append(fresh, planned)
		}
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

// inherit gives a rule the counts of its namesake in an earlier engine, and its state if that still fits.
func (e *Engine) inherit(copies []*rule, earlier *Engine) (kept bool, err error) {
	i := slices.IndexFunc(earlier.plan.Rules, func(r *plan.Rule) bool { return r.Name == copies[0].Name })
	if i < 0 {
		return false, nil
	}
	for _, r := range earlier.rules[i] {
		copies[0].counts.add(r.counts, window.Census{})
	}
	if earlier.plan.Rules[i].Meaning != copies[0].Meaning {
		return false, nil
	}
	var state wire.Writer
	saveRule(earlier.rules[i], &state)
	return true, e.loadRule(copies, &wire.Reader{Bytes: state.Bytes})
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
