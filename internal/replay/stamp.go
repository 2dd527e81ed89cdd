package replay

import "github.com/portent-cep/portent/internal/event"

// stamper gives an event without a time that of the event before it.
type stamper struct {
	next     stage
	report   *report
	previous int64
	warned   bool
}

func (s *stamper) take(events span) error {
	for i := range events.events {
		e := &events.events[i]
		if t, ok := e.Time(); ok {
			s.previous = t
			continue
		}
		if !s.warned && !s.report.untimed {
			s.warned = true
			s.report.warn(events.place(i), "this event has no OccurrenceTime; each such event gets the time of the one before it, here %s",
				event.FormatDate(s.previous))
		}
		e.Set(event.OccurrenceSlot, event.DateValue(s.previous))
	}
	return s.next.take(events)
}

func (s *stamper) end() error { return s.next.end() }
