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
	page := store.Page{Next: q.After}
	for {
		tail, last := n.feed.latest()
		beforeTail := last - int64(len(tail))
		switch {
		case page.Next > last:
			return store.Page{}, ErrCursorAhead
		case page.Next >= beforeTail:
			search(tail[page.Next-beforeTail:], q, &page)
			return page, nil
		case len(page.Events) > 0:
			return page, nil
		}
		_, stored := n.feed.progress()
		q.After, q.Through = page.Next, stored.Cursor
		older, err := n.store.Derived(ctx, q)
		if err != nil {
			return store.Page{}, err
		}
		page.Events, page.Next, page.Missed = older.Events, older.Next, page.Missed+older.Missed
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

// search adds to a page, up to the query's limit.
func search(events []store.Derived, q store.Query, page *store.Page) {
	for i := 0; i < len(events) && len(page.Events) < q.Limit; i++ {
		e := &events[i]
		page.Next = e.Cursor
		if (len(q.Types) == 0 || slices.Contains(q.Types, e.Type)) && (q.From == nil || *q.From <= e.Occurred) && (q.To == nil || e.Occurred < *q.To) {
			page.Events = append(page.Events, *e)
		}
	}
}
