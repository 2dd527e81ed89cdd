package engine

import (
	"github.com/portent-cep/portent/engine/internal/plan"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
)

// readings carries inputs, as an understudy's version reads them, along the way that
// they take through its lead's intake. The lead alone decides their times and their order.
type readings struct {
	unit *plan.Unit
	// batch has those of the call in hand, of which before had arrived before it.
	batch  []*event.Event
	before uint64
	// held goes by the position of arrival.
	held  map[uint64]*event.Event
	ready []reading
}

// reading has no event if the understudy's rules do not get the input.
type reading struct {
	event   *event.Event
	arrival uint64
}

// newReadings takes over those of the held events that it can. The others' text is gone.
func newReadings(network *model.Network, unit *plan.Unit, lead *intake) readings {
	r := readings{unit: unit, held: map[uint64]*event.Event{}}
	for _, held := range lead.held {
		if network.ReadsAlike(held.event.Type()) {
			r.held[held.arrival] = retype(held.event, network)
		}
	}
	return r
}

func (r *readings) expect(batch []*event.Event, arrived uint64) {
	r.batch, r.before, r.ready = batch, arrived, r.ready[:0]
}

// claim returns an input's reading, once.
func (r *readings) claim(arrival uint64) *event.Event {
	e, held := r.held[arrival]
	if held {
		delete(r.held, arrival)
	} else if i := arrival - r.before - 1; i < uint64(len(r.batch)) {
		e, r.batch[i] = r.batch[i], nil
	}
	if e == nil || len(r.unit.Takers(e.Type())) == 0 {
		return nil
	}
	return e
}

func (r *readings) hold(arrival uint64) {
	if e := r.claim(arrival); e != nil {
		r.held[arrival] = e.Clone()
	}
}

func (r *readings) makeReady(arrival uint64) {
	r.ready = append(r.ready, reading{r.claim(arrival), arrival})
}

// next returns the step that stands for the lead's next input, as the understudy's own intake makes it.
func (r *readings) next(theirs *step, own *intake) step {
	e, arrival := r.ready[0].event, r.ready[0].arrival
	if r.ready = r.ready[1:]; e == nil {
		return step{}
	}
	if _, timed := e.Time(); !timed {
		e.Set(event.OccurrenceSlot, theirs.event.Given(event.OccurrenceSlot))
	}
	own.ready, own.numbered = own.ready[:0], theirs.input-1
	own.makeReady(e, theirs.time, arrival)
	return own.ready[0]
}
