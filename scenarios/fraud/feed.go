package fraud

import (
	"context"
	"time"

	"github.com/portent-cep/portent/internal/client"
)

// Sink takes a batch of payments, which is its own only during the call.
type Sink func(ctx context.Context, batch []Payment) error

const (
	maxBatch = 2000
	pulse    = 200 * time.Millisecond
)

// RunTo gives a sink all payments before a time, as fast as it takes them.
func (s *Simulation) RunTo(ctx context.Context, until time.Time, sink Sink) error {
	var batch []Payment
	for more := true; more && ctx.Err() == nil; batch = batch[:0] {
		for more && len(batch) < maxBatch {
			var p Payment
			if p, more = s.Next(until); more {
				batch = append(batch, p)
			}
		}
		if len(batch) == 0 {
			break
		}
		if err := sink(ctx, batch); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// RunLive gives a sink each payment when the wall clock reaches it, until ctx ends.
func (s *Simulation) RunLive(ctx context.Context, sink Sink) error {
	ticker := time.NewTicker(pulse)
	defer ticker.Stop()
	for {
		if err := s.RunTo(ctx, time.Now(), sink); err != nil {
			return err
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}

// Lines returns payments as JSON Lines.
func Lines(batch []Payment) (text []byte) {
	for i := range batch {
		text = batch[i].AppendJSON(text)
	}
	return text
}

// Producer posts to a network.
func Producer(network client.Network) Sink {
	post := network.Producer("payment")
	return func(ctx context.Context, batch []Payment) error { return post(ctx, Lines(batch)) }
}
