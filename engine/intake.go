package engine

import (
	"container/heap"
	"fmt"
	"math"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
)

// beforeAll is earlier than any time.
const beforeAll int64 = math.MinInt64

// endOfTime is as far as the clock goes. It leaves room to add a duration.
const endOfTime = event.MaxDate + model.MaxDuration

// intake puts arriving events in order of time, within the allowed lateness.
type intake struct {
	network *model.Network
	maxHeld int

	// greatest is the greatest time of any event. An event before the watermark is
	// late, and every event up to it is ready or has been handled.
	greatest, watermark int64
	held                heldEvents
	// arrived and numbered count the events that came, and that were made ready, in the life of the state.
	arrived, numbered uint64
	ready             []step

	events, late int64
	// understudy is nil unless one follows the engine.
	understudy *understudy
}

func newIntake(network *model.Network, maxHeld int) intake {
	return intake{network: network, maxHeld: maxHeld, greatest: beforeAll, watermark: beforeAll}
}

func (in *intake) admit(batch []*epn.Event) (late []int, err error) {
	lateness := in.network.Time.Lateness
	for i, arrival := range batch {
		e := (*event.Event)(arrival)
		at, timed := e.Time()
		if !timed {
			at = in.giveTime(e)
		}
		in.events++
		in.arrived++
		// Usually an event is in order, and nothing waits.
		if at >= in.watermark && lateness == 0 && len(in.held) == 0 {
			in.greatest, in.watermark = max(in.greatest, at), at
			in.makeReady(e, at, in.arrived)
			continue
		}
		if at < in.watermark {
			in.late++
			late = append(late, i)
			if !in.network.Time.RejectLate {
				in.makeReady(e, in.watermark, in.arrived)
			}
			continue
		}
		in.greatest = max(in.greatest, at)
		if in.release(in.greatest - lateness); at == in.watermark {
			in.makeReady(e, at, in.arrived)
			continue
		}
		if in.understudy != nil {
			in.understudy.readings.hold(in.arrived)
		}
		if in.held.add(heldEvent{e.Clone(), at, in.arrived}); len(in.held) > in.maxHeld {
			return late, fmt.Errorf("more than %d events are waiting out the lateness; lower epn.time.lateness", in.maxHeld)
		}
	}
	return late, nil
}

func (in *intake) admitAt(now int64, batch []*epn.Event) {
	in.release(now)
	for _, arrival := range batch {
		e := (*event.Event)(arrival)
		if _, timed := e.Time(); !timed {
			e.Set(event.OccurrenceSlot, event.DateValue(in.watermark))
		}
		in.events++
		in.arrived++
		in.makeReady(e, in.watermark, in.arrived)
	}
}

func (in *intake) giveTime(e *event.Event) int64 {
	at := max(in.greatest, in.watermark)
	if at == beforeAll {
		at = 0
	}
	e.Set(event.OccurrenceSlot, event.DateValue(at))
	return at
}

// release moves the watermark on.
func (in *intake) release(to int64) {
	in.watermark = max(in.watermark, to)
	for len(in.held) > 0 && in.held[0].time <= in.watermark {
		first := in.held[0]
		heap.Pop(&in.held)
		in.makeReady(first.event, first.time, first.arrival)
	}
}

func (in *intake) makeReady(e *event.Event, now int64, arrival uint64) {
	e.Set(event.DetectionSlot, event.DateValue(now))
	in.numbered++
	position := id{Hi: arrival} // for a tracer alone, unless Lo is set
	if givenID(e) == "" {
		position = id{Hi: uint64(now), Lo: arrival}
		if in.network.ReadsEventID {
			nameInput(e, in.network, position)
		}
	}
	// The other fields of an input are always zero.
	s := extend(&in.ready)
	s.event, s.id, s.time, s.input = e, position, now, in.numbered
	if in.understudy != nil {
		in.understudy.readings.makeReady(arrival)
	}
}

type heldEvent struct {
	event   *event.Event
	time    int64
	arrival uint64
}

// heldEvents is a heap, by time and then by arrival.
type heldEvents []heldEvent

func (h *heldEvents) add(e heldEvent) {
	*h = append(*h, e)
	heap.Fix(h, len(*h)-1)
}

func (h heldEvents) Len() int      { return len(h) }
func (h heldEvents) Swap(i, j int) { h[i], h[j] = h[j], h[i] }

func (h heldEvents) Less(i, j int) bool {
	return h[i].time < h[j].time || h[i].time == h[j].time && h[i].arrival < h[j].arrival
}

func (h *heldEvents) Push(e any) { h.add(e.(heldEvent)) }

// Pop returns nothing, which spares an allocation: release has read the event already.
func (h *heldEvents) Pop() any {
	last := len(*h) - 1
	(*h)[last], *h = heldEvent{}, (*h)[:last]
	return nil
}
