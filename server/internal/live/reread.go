package live

import (
	"bytes"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/source"
)

// reread gives the understudy those events of a batch that the shadow's engine is about
// to take, as the next version reads them: it may want fields that the rules of the day skipped.
func (ch *chase) reread(e *entry, first *source.Body, taken []int32) (release func()) {
	if ch.understudy == nil {
		return func() {}
	}
	again := decode(e, ch.next)
	twins, batch := pair(first, again.body), make([]*event.Event, len(taken))
	for i, origin := range taken {
		if batch[i] = twins[origin]; batch[i] == nil {
			ch.unread[first.Events[origin].Type().Name] = ch.latest()
		}
	}
	ch.understudy.Reread(batch)
	if again.body == nil {
		return func() {}
	}
	return again.body.Release
}

// latest returns a time that no event of the batch in hand is handled after.
func (ch *chase) latest() int64 {
	if s := ch.shadow; s.rules.OnEventClock() {
		return ch.seenTo(&s.state)
	}
	return ch.shadow.At
}

// pair returns for each event of a body the one that another reading, which may be nil, made of the same record.
func pair(first, other *source.Body) []*event.Event {
	twins := make([]*event.Event, len(first.Events))
	if other == nil {
		return twins
	}
	records, _ := first.Records()
	otherRecords, _ := other.Records()
	next := 0
	for i, record := range records {
		for next < len(otherRecords) && otherRecords[next].Index < record.Index {
			next++
		}
		if next < len(otherRecords) && otherRecords[next].Index == record.Index && bytes.Equal(otherRecords[next].Text, record.Text) {
			twins[i] = &other.Events[next]
		}
	}
	return twins
}
