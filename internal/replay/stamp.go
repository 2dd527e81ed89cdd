package replay

import (
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/source"
)

// stamper gives an event without a time that of the event before it.
type stamper struct {
	next     stage
	report   *report
	previous int64
	warned   bool
}

func (s *stamper) take(events span) error {
	switch {
	case len(events.events) == 0:
	case events.times.All:
		s.previous = events.times.Last
	case events.times.Never:
		// That a format has no times is not worth a warning.
		for i := range events.events {
			events.events[i].Set(event.OccurrenceSlot, event.DateValue(s.previous))
		}
		events.times = source.Times{All: true, Greatest: s.previous, Last: s.previous}
	default:
		s.stamp(events)
	}
	return s.next.take(events)
}

func (s *stamper) stamp(events span) {
	for i := range events.events {
		e := &events.events[i]
		if t, ok := e.Time(); ok {
			s.previous = t
			continue
		}
		if !s.warned {
			s.warned = true
			s.report.warn(events.place(i), "this event has no OccurrenceTime; each such event gets the time of the one before it, here %s",
				event.FormatDate(s.previous))
		}
		e.Set(event.OccurrenceSlot, event.DateValue(s.previous))
	}
}

func (s *stamper) end() error { return s.next.end() }
