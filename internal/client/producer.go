package client

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"time"
)

const (
	// Patience is how long a producer keeps trying a server that has answered before.
	Patience = time.Minute
	pause    = 200 * time.Millisecond
)

// Producer returns a function that posts JSON Lines as any producer would. It sends a batch again, under
// the same idempotency key, while the server is restarting or busy. An error calls an event by the noun.
func (n Network) Producer(noun string) func(ctx context.Context, lines []byte) error {
	answered := false
	return func(ctx context.Context, lines []byte) error {
		key := rand.Text()
		for began := time.Now(); ; {
			var receipt struct {
				Problems []struct{ Kind, Reason string }
			}
			err := n.Call(ctx, http.MethodPost, "/events", lines, &receipt, "Content-Type", "application/x-ndjson", "Idempotency-Key", key)
			for _, problem := range receipt.Problems {
				if problem.Kind != "late" {
					return fmt.Errorf("the network %s did not take a %s: %s", n.Name, noun, problem.Reason)
				}
			}
			if answered = answered || err == nil; !answered || !Passing(err) || time.Since(began) > Patience {
				return err
			}
			select {
			case <-time.After(pause):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
}
