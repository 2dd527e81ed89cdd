package live

import (
	"context"
	"slices"

	"github.com/portent-cep/portent/server/internal/store"
)

// Cursor returns that of the last derived event.
func (n *Network) Cursor() int64 {
	reached, _ := n.feed.progress()
	return reached.Cursor
}

// Derived answers a query, whose Through it sets, with all that has been derived so far.
// A page has no events only if no more match.
func (n *Network) Derived(ctx context.Context, q store.Query) (store.Page, error) {
	var missed int64
	for {
		tail, last := n.feed.latest()
		if q.After > last {
			return store.Page{}, ErrCursorAhead
		}
		beforeTail := last - int64(len(tail))
		if q.After >= beforeTail {
			page := search(tail[q.After-beforeTail:], q)
			page.Missed = missed
			return page, nil
		}
		_, stored := n.feed.progress()
		q.Through = stored.Cursor
		page, err := n.store.Derived(ctx, q)
		if page.Missed += missed; err != nil || len(page.Events) > 0 {
			return page, err
		}
		q.After, missed = page.Next, page.Missed
	}
}

// Follow is Derived, but waits for a page that has events or tells of missed ones.
func (n *Network) Follow(ctx context.Context, q store.Query) (store.Page, error) {
	for {
		more := n.feed.derived.next()
		page, err := n.Derived(ctx, q)
		if err != nil || len(page.Events) > 0 || page.Missed > 0 {
			return page, err
		}
		q.After = page.Next
		select {
		case <-more:
		case <-ctx.Done():
			return page, ctx.Err()
		case <-n.abandoned.Done():
			return page, ErrClosing
		}
	}
}

func (f *feed) latest() (tail []store.Derived, last int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.tail, f.reached.Cursor
}

func search(events []store.Derived, q store.Query) store.Page {
	page := store.Page{Next: q.After}
	for i := 0; i < len(events) && len(page.Events) < q.Limit; i++ {
		e := &events[i]
		page.Next = e.Cursor
		if (len(q.Types) == 0 || slices.Contains(q.Types, e.Type)) && (q.From == nil || *q.From <= e.Occurred) && (q.To == nil || e.Occurred < *q.To) {
			page.Events = append(page.Events, *e)
		}
	}
	return page
}
