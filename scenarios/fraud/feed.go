package fraud

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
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

// patience is how long a producer keeps trying a server that has answered before.
const patience = time.Minute

// Producer posts to a network as any producer would. It sends a batch again, under the
// same idempotency key, while the server is restarting or busy.
func Producer(network client.Network) Sink {
	answered := false
	return func(ctx context.Context, batch []Payment) error {
		text, key := Lines(batch), rand.Text()
		for began := time.Now(); ; {
			var receipt struct {
				Problems []struct{ Kind, Reason string }
			}
			err := network.Call(ctx, http.MethodPost, "/events", text, &receipt, "Content-Type", "application/x-ndjson", "Idempotency-Key", key)
			for _, problem := range receipt.Problems {
				if problem.Kind != "late" {
					return fmt.Errorf("the network %s did not take a payment: %s", network.Name, problem.Reason)
				}
			}
			if answered = answered || err == nil; !answered || !client.Passing(err) || time.Since(began) > patience {
				return err
			}
			select {
			case <-time.After(pulse):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
}
