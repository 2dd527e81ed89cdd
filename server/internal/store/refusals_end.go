package store

import "context"

// LastRefusal returns the cursor of the newest refusal, or 0.
func (n *Network) LastRefusal(ctx context.Context) (int64, error) {
	stored, err := n.counters(ctx, n.store.readers)
	return stored.lastRefusal, err
}
