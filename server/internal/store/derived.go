package store

import (
	"context"
	"fmt"
)

const (
	maxPageBytes = 16 << 20
	maxTypes     = 1000
	// eventsPerRead bounds what the database sends in vain when a page fills up.
	eventsPerRead = 1024
)

// Derived is a derived event.
type Derived struct {
	Cursor int64
	Type   string
	// Occurred is its OccurrenceTime, and Received the wall time of the journal's entry, in epoch milliseconds.
	Occurred, Received int64
	JSON               []byte
}

// Query picks derived events with After < Cursor <= Through. A Through past the last stored cursor stands for that.
type Query struct {
	After, Through int64
	// Types is empty for all, and has at most 1,000.
	Types []string
	// From and To, if set, bound Occurred: From <= Occurred < To.
	From, To *int64
	// Limit is none unless it is positive, here as in all of the store's lists.
	Limit int
}

// Page is an answer to a Query, oldest first. It may stop short of the limit to stay under 16 MiB,
// but always has room for one event.
type Page struct {
	Events []Derived
	// Next is the After that goes on: Through, if nothing that matches is left. It is never less than After.
	Next int64
	// Missed counts the events after Query.After, up to Through and of any type, that Prune has deleted.
	Missed int64
}

func (n *Network) derivedRows(events []Derived) batch {
	return batch{
		table:   "derived",
		columns: []string{"network", "cursor", "type", "occurred", "received", "body"},
		count:   len(events),
		row: func(values []any, i int) []any {
			e := &events[i]
			return append(values, n.number, e.Cursor, blob(e.Type), e.Occurred, e.Received, blob(e.JSON))
		},
	}
}

// Derived answers a query.
func (n *Network) Derived(ctx context.Context, q Query) (Page, error) {
	if len(q.Types) > maxTypes {
		return Page{}, fmt.Errorf("a query may name at most %d types, not %d", maxTypes, len(q.Types))
	}
	s := search{network: n.number, query: q, limit: atMost(q.Limit)}
	err := n.store.read(ctx, func(db querier) error {
		stored, err := n.counters(ctx, db)
		if err != nil {
			return err
		}
		s.db = db
		return s.run(ctx, stored)
	})
	if err != nil {
		return Page{}, err
	}
	return s.page, nil
}

// stretch is a range of cursors, with both ends.
type stretch struct{ first, last int64 }

// search fills one page.
type search struct {
	db      querier
	network int64
	query   Query
	limit   int

	page  Page
	bytes int
	full  bool
}

func (s *search) run(ctx context.Context, stored counters) error {
	after, through := max(s.query.After, 0), min(s.query.Through, stored.Cursor)
	s.page.Next = max(after, through)
	if after >= through {
		return nil
	}
	s.page.Missed = max(min(stored.lastPruned, through)-after, 0)
	kept := stretch{max(after, stored.lastPruned) + 1, through}
	if len(s.query.Types) == 0 && s.query.From == nil && s.query.To == nil {
		return s.collect(ctx, kept)
	}
	return s.descend(ctx, len(blockBits)-1, kept)
}

// collect adds a stretch's matching events until the page is full.
func (s *search) collect(ctx context.Context, within stretch) error {
	for first := within.first; first <= within.last && !s.full; first += eventsPerRead {
		if err := s.read(ctx, stretch{first, min(first+eventsPerRead-1, within.last)}); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) read(ctx context.Context, within stretch) error {
	filter, args := s.filter("type", blob, "occurred", "occurred",
		s.network, within.first, within.last, s.limit-len(s.page.Events))
	rows, err := s.db.QueryContext(ctx, `
		SELECT cursor, type, occurred, received, body FROM derived
		WHERE network = $1 AND cursor BETWEEN $2 AND $3`+filter+` ORDER BY cursor LIMIT $4`, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for !s.full && rows.Next() {
		var e Derived
		if err := rows.Scan(&e.Cursor, &e.Type, &e.Occurred, &e.Received, &e.JSON); err != nil {
			return err
		}
		s.add(e)
	}
	return rows.Err()
}

func (s *search) add(e Derived) {
	// The constant is about an event's own size, so that a page of tiny events is bounded too.
	s.bytes += len(e.JSON) + len(e.Type) + 64
	if s.bytes > maxPageBytes && len(s.page.Events) > 0 {
		s.full, s.page.Next = true, e.Cursor-1
		return
	}
	s.page.Events = append(s.page.Events, e)
	if len(s.page.Events) == s.limit {
		s.full, s.page.Next = true, e.Cursor
	}
}

// filter spells the query's conditions on a table's columns, and adds their values to a statement's.
func (s *search) filter(typeColumn string, encode func(string) []byte, earliest, latest string, args ...any) (string, []any) {
	var conditions string
	if from := s.query.From; from != nil {
		args = append(args, *from)
		conditions += " AND " + latest + " >= " + numbered(len(args))
	}
	if to := s.query.To; to != nil {
		args = append(args, *to)
		conditions += " AND " + earliest + " < " + numbered(len(args))
	}
	if types := s.query.Types; len(types) > 0 {
		conditions += " AND " + typeColumn + " IN " + parameters(numbered, len(args)+1, len(types))
		for _, name := range types {
			args = append(args, encode(name))
		}
	}
	return conditions, args
}
