package market

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/portent-cep/portent/internal/event"
)

// Sink takes a batch of events as JSON Lines, which are its own only during the call.
type Sink func(ctx context.Context, lines []byte) error

const (
	batchBytes = 512 << 10
	pulse      = 200 * time.Millisecond
)

// appendJSON adds a line. All its text is plain ASCII, which Go and JSON quote alike.
func (e record) appendJSON(text []byte) []byte {
	name := "Tick"
	if e.minor {
		name = "MinorTick"
	}
	if m := e.message; m != nil {
		text = fmt.Appendf(text, `{"Name":"Message","symbol":%q,"author":%q,"followers":%d,"text":%q`, e.symbol, m.author, m.followers, m.text)
	} else {
		text = append(append(append(append(text, `{"Name":"`...), name...), `","symbol":"`...), e.symbol...)
		text = strconv.AppendFloat(append(text, `","price":`...), e.price, 'g', 7, 64)
	}
	text = time.UnixMilli(e.time).UTC().AppendFormat(append(text, `,"OccurrenceTime":"`...), event.DateLayout)
	return append(text, "\"}\n"...)
}

// RunTo gives a sink all events before a time, as fast as it takes them.
func (s *Simulation) RunTo(ctx context.Context, until time.Time, sink Sink) error {
	var lines []byte
	for ctx.Err() == nil {
		e, more := s.next(until)
		if more {
			lines = e.appendJSON(lines)
		}
		if len(lines) >= batchBytes || !more && len(lines) > 0 {
			if err := sink(ctx, lines); err != nil {
				return err
			}
			lines = lines[:0]
		}
		if !more {
			break
		}
	}
	return ctx.Err()
}

// RunLive gives a sink each event when the wall clock reaches it, until ctx ends.
func (s *Simulation) RunLive(ctx context.Context, sink Sink) error {
	for beat := time.Tick(pulse); ; {
		if err := s.RunTo(ctx, time.Now(), sink); err != nil {
			return err
		}
		select {
		case <-beat:
		case <-ctx.Done():
		}
	}
}
