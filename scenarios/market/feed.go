package market

import (
	"context"
	"strconv"
	"time"

	"github.com/portent-cep/portent/internal/client"
	"github.com/portent-cep/portent/internal/event"
)

// Sink takes a batch of ticks as JSON Lines, which are its own only during the call.
type Sink func(ctx context.Context, lines []byte) error

const (
	batchBytes = 512 << 10
	pulse      = 200 * time.Millisecond
	// demoHistory ends while the windows still hold both of the last two regimes.
	demoHistory = 32 * time.Minute
)

// AppendJSON adds a line.
func (t Tick) AppendJSON(text []byte) []byte {
	text = append(append(text, `{"Name":"Tick","symbol":"`...), t.Symbol...)
	text = strconv.AppendFloat(append(text, `","price":`...), t.Price, 'g', 7, 64)
	text = time.UnixMilli(t.Time).UTC().AppendFormat(append(text, `,"OccurrenceTime":"`...), event.DateLayout)
	return append(text, "\"}\n"...)
}

// RunTo gives a sink all ticks before a time, as fast as it takes them.
func (s *Simulation) RunTo(ctx context.Context, until time.Time, sink Sink) error {
	var lines []byte
	for ctx.Err() == nil {
		t, more := s.Next(until)
		if more {
			lines = t.AppendJSON(lines)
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

// RunLive gives a sink each tick when the wall clock reaches it, until ctx ends.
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

// Demo gives a new network on the event clock a past, calls ready, and then feeds it until ctx ends.
func Demo(ctx context.Context, network client.Network, ready func()) error {
	settings := Usual
	settings.Start = time.Now().Add(-demoHistory)
	simulation, post := New(settings), network.Producer("tick")
	if err := simulation.RunTo(ctx, time.Now(), post); err != nil {
		return err
	}
	ready()
	return simulation.RunLive(ctx, func(ctx context.Context, lines []byte) error {
		// The network may be stopped for a while.
		_ = post(ctx, lines)
		return nil
	})
}
