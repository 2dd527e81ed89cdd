package live

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/portent-cep/portent/server/internal/store"
)

// claims has the requests with idempotency keys whose receipts are not yet in the
// store. A key is claimed before the store is asked, and released only once it is
// stored or its request has come to nothing, so a repeat finds it in one place or the other.
type claims struct {
	mu    sync.Mutex
	byKey map[string]*request
}

// take claims a request's key, or returns the request that has it.
func (c *claims) take(r *request) (holder *request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if holder = c.byKey[r.Key]; holder == nil {
		if c.byKey == nil {
			c.byKey = map[string]*request{}
		}
		c.byKey[r.Key] = r
	}
	return holder
}

func (c *claims) holder(key string) *request {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byKey[key]
}

func (c *claims) release(key string) {
	if key != "" {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.byKey, key)
	}
}

// answer is a stored receipt.
type answer struct {
	// Digest tells a repeat from another batch under the same key.
	Digest  string  `json:"digest"`
	Receipt Receipt `json:"receipt"`
}

// digest covers what gives the body its meaning. It is stored, so a change to it is a change of format.
func digest(e *entry) string {
	reading := strings.Join(append([]string{e.Input.EventType, e.Input.DateFormat}, e.Input.Columns...), "\x00")
	return strconv.FormatUint(xxh3.HashSeed(e.body, xxh3.HashString(reading)), 16)
}

func keptReceipt(e *entry, receipt Receipt) store.Receipt {
	return store.Receipt{Key: e.Key, Received: time.UnixMilli(e.At), Answer: mustJSON(answer{digest(e), receipt})}
}

var errRepeated = errors.New("the batch is a repeat")

// claim returns the receipt of an earlier batch with r's key, or else leaves the key claimed by r.
func (n *Network) claim(ctx context.Context, r *request) (receipt Receipt, repeated bool, err error) {
	for holder := n.claims.take(r); holder != nil; holder = n.claims.take(r) {
		out, err := holder.wait(ctx)
		if err == nil && out.results.Receipts != nil {
			return repeat(r, out.results.Receipts[0])
		}
		if ctx.Err() != nil {
			return Receipt{}, false, ErrUndecided
		}
	}
	kept, err := n.store.Receipt(ctx, r.Key)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return Receipt{}, false, nil
	case err != nil:
		n.refuse(r, err)
		return Receipt{}, false, fmt.Errorf("%w: %w", ErrStoreBehind, err)
	}
	defer n.refuse(r, errRepeated)
	return repeat(r, kept)
}

// HasApplied reports whether a batch with this idempotency key has been applied.
func (n *Network) HasApplied(ctx context.Context, key string) bool {
	if key == "" {
		return false
	}
	if holder := n.claims.holder(key); holder != nil {
		if out, err := holder.wait(ctx); err == nil && out.results.Receipts != nil {
			return true
		}
	}
	_, err := n.store.Receipt(ctx, key)
	return err == nil
}

func repeat(r *request, kept store.Receipt) (Receipt, bool, error) {
	var a answer
	if err := json.Unmarshal(kept.Answer, &a); err != nil {
		return Receipt{}, true, fmt.Errorf("the stored receipt is damaged: %w", err)
	}
	if a.Digest != digest(r.entry) {
		return Receipt{}, true, ErrKeyReused
	}
	a.Receipt.Repeated = true
	return a.Receipt, true, nil
}
