package store

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// maxTimelineBytes bounds a page in the order of time, which a reader may hold for long.
const maxTimelineBytes = 1 << 20

// Place is a point in the order of time. Events of one instant are in the order of their cursors.
type Place struct{ Time, Cursor int64 }

// Place returns where the event stands in the order of time.
func (e *Derived) Place() Place { return Place{e.Occurred, e.Cursor} }

// Compare is negative if p is the earlier.
func (p Place) Compare(q Place) int {
	return cmp.Or(cmp.Compare(p.Time, q.Time), cmp.Compare(p.Cursor, q.Cursor))
}

// Timeline returns the first events after a place, in the order of time, that have a query's types and are before its To.
// It may stop short of the limit to stay under 1 MiB, and returns none only if none is left.
//
// It holds no transaction, since times that are far out of order make it read many blocks.
func (n *Network) Timeline(ctx context.Context, after Place, q Query) ([]Derived, error) {
	stored, err := n.counters(ctx, n.store.readers)
	if err != nil {
		return nil, err
	}
	q.From = &after.Time
	t := timeline{
		search: search{db: n.store.readers, network: n.number, query: q, limit: atMost(q.Limit)},
		after:  after, before: Place{math.MaxInt64, math.MaxInt64},
	}
	err = t.open(ctx, block{level: len(blockBits), stretch: stretch{stored.lastPruned + 1, stored.Cursor}})
	for err == nil && len(t.unread) > 0 && t.unread[0].start().Compare(t.before) < 0 {
		next := t.unread[0]
		t.unread = t.unread[1:]
		err = t.open(ctx, next)
	}
	return t.events, err
}

// Latest returns the greatest time of the stored events of some types, or of all. It may be that of one that Prune has deleted.
func (n *Network) Latest(ctx context.Context, types []string) (time int64, err error) {
	s := search{query: Query{Types: types}}
	filter, args := s.filter("key", key, "", "", n.number, len(blockBits)-1)
	err = n.store.readers.QueryRowContext(ctx,
		`SELECT coalesce(max(latest), 0) FROM spans WHERE network = $1 AND level = $2`+filter, args...).Scan(&time)
	return time, err
}

// block is the part of one that may hold a match.
type block struct {
	level int
	stretch
	earliest int64
}

// start is at or before the place of each of its events.
func (b block) start() Place { return Place{b.earliest, b.first} }

// timeline fills a page from the blocks that start first, until no other can have an event for it.
type timeline struct {
	search
	// The page has every match of the opened blocks between these places.
	after, before Place
	events        []Derived
	// unread is in the order of start.
	unread []block
}

// open reads the events of a block of the lowest level, and lists the blocks within any other.
func (t *timeline) open(ctx context.Context, b block) error {
	if b.level == 0 {
		return t.merge(ctx, b.stretch)
	}
	level := b.level - 1
	filter, args := t.filter("key", key, "earliest", "latest",
		t.network, level, b.first>>blockBits[level], b.last>>blockBits[level], t.after.Time, t.after.Cursor)
	within, err := list(ctx, t.db, func(b *block) []any { return []any{&b.first, &b.last, &b.earliest} }, `
		SELECT min(first_cursor), max(last_cursor), min(earliest) FROM spans
		WHERE network = $1 AND level = $2 AND block BETWEEN $3 AND $4 AND (latest > $5 OR last_cursor > $6)`+filter+` GROUP BY block`, args...)
	for _, part := range within {
		t.unread = append(t.unread, block{level, stretch{max(part.first, b.first), min(part.last, b.last)}, part.earliest})
	}
	slices.SortFunc(t.unread, func(a, b block) int { return a.start().Compare(b.start()) })
	return err
}

func (t *timeline) merge(ctx context.Context, within stretch) error {
	filter, args := t.filter("type", blob, "occurred", "occurred", t.network, within.first, within.last, t.after.Time, t.after.Cursor, t.before.Time)
	rows, err := t.db.QueryContext(ctx, `
		SELECT cursor, type, occurred, received, body FROM derived
		WHERE network = $1 AND cursor BETWEEN $2 AND $3 AND (occurred > $4 OR cursor > $5) AND occurred <= $6`+filter, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var e Derived
		if err := rows.Scan(&e.Cursor, &e.Type, &e.Occurred, &e.Received, &e.JSON); err != nil {
			return err
		}
		t.insert(e)
	}
	return rows.Err()
}

// insert puts an event in its place, and drops the last ones of a page that is then too full.
func (t *timeline) insert(e Derived) {
	if e.Place().Compare(t.before) >= 0 {
		return
	}
	i, _ := slices.BinarySearchFunc(t.events, e.Place(), func(e Derived, p Place) int { return e.Place().Compare(p) })
	t.events, t.bytes = slices.Insert(t.events, i, e), t.bytes+e.Size()
	for last := len(t.events) - 1; last >= t.limit || last > 0 && t.bytes > maxTimelineBytes; last-- {
		t.before, t.bytes = t.events[last].Place(), t.bytes-t.events[last].Size()
		t.events = slices.Delete(t.events, last, last+1)
	}
	if len(t.events) == t.limit {
		t.before = t.events[t.limit-1].Place()
	}
}

// Size is about the bytes that the event takes in memory.
func (e *Derived) Size() int { return len(e.JSON) + len(e.Type) + 64 }
