package store

import (
	"context"
	"fmt"
)

// Band sums up one pattern's part in the cases of one state, at one step of certainty.
type Band struct {
	Pattern, State string
	Band           int
	// Alerts counts the detections in the band.
	Alerts int64
	// Cases counts those whose surest detection of the pattern is in the band. Amount is what the
	// pattern brought to them, and Took the sum of the closed ones' times to a verdict, in milliseconds.
	Cases        int64
	Amount, Took float64
}

// Bands covers the cases that were opened at or after a time. A band may come twice, with figures to add up.
func (r DeskReader) Bands(ctx context.Context, from int64) ([]Band, error) {
	const detections = `FROM cases c JOIN case_detections d ON d.network = c.network AND d.number = c.number WHERE c.network = $1 AND opened >= $2`
	fields := func(b *Band) []any {
		return []any{&b.Pattern, &b.State, &b.Band, &b.Alerts, &b.Cases, &b.Amount, &b.Took}
	}
	return list(ctx, r.db, fields, `
		SELECT pattern, state, band, count(*), 0, 0, 0 `+detections+` GROUP BY pattern, state, band
		UNION ALL
		SELECT pattern, state, surest, 0, count(*), sum(brought), sum(took) FROM (
			SELECT pattern, state, max(band) AS surest, sum(added) AS brought, max(CASE WHEN closed > opened THEN closed - opened ELSE 0 END) AS took
			`+detections+` GROUP BY c.number, pattern, state) parts
		GROUP BY pattern, state, surest`, r.network, from)
}

// Tally sums up the cases of one state that have something in common.
type Tally struct {
	Of, State string
	Cases     int64
	Amount    float64
	// Oldest is when the first of them was opened, and Took the sum of the closed ones' times to a verdict.
	Oldest int64
	Took   float64
}

// tallies covers the open cases, and those that were closed at or after a time.
func (r DeskReader) tallies(ctx context.Context, group string, closedFrom int64) ([]Tally, error) {
	return list(ctx, r.db, func(t *Tally) []any { return []any{&t.Of, &t.State, &t.Cases, &t.Amount, &t.Oldest, &t.Took} }, `
		SELECT `+group+`, state, count(*), sum(amount), min(opened), sum(CASE WHEN closed > opened THEN closed - opened ELSE 0 END)
		FROM cases WHERE network = $1 AND (`+isOpen+` OR state IN ('fraud', 'genuine') AND closed >= $2) GROUP BY 1, 2 ORDER BY 1, 2`,
		r.network, closedFrom)
}

// ByOwner sums up the open cases, and those that were closed at or after a time.
func (r DeskReader) ByOwner(ctx context.Context, closedFrom int64) ([]Tally, error) {
	return r.tallies(ctx, "owner", closedFrom)
}

// ByCountry is like ByOwner.
func (r DeskReader) ByCountry(ctx context.Context, closedFrom int64) ([]Tally, error) {
	return r.tallies(ctx, "country", closedFrom)
}

// ByAge sums up the open cases. Of is the index, in decimal, of the first of some falling times after which they were opened, or the number of times.
func (r DeskReader) ByAge(ctx context.Context, times []int64) ([]Tally, error) {
	group := "CASE"
	for i, t := range times {
		group += fmt.Sprintf(" WHEN opened > %d THEN '%d'", t, i)
	}
	const never = 1 << 62
	return r.tallies(ctx, group+fmt.Sprintf(" ELSE '%d' END", len(times)), never)
}

// Total is the traffic of one country. Hour is the event time at which an hour starts.
type Total struct {
	Hour     int64
	Country  string
	Events   int64
	Amount   float64
	Received int64
}

// AddTotals adds to what is stored. No two may share their hour and country.
func (w *DeskWriter) AddTotals(ctx context.Context, totals []Total) error {
	return w.tx.add(ctx, batch{
		table:   "case_totals",
		columns: []string{"network", "hour", "country", "events", "amount", "received"},
		onConflict: `ON CONFLICT (network, hour, country) DO UPDATE SET
			events = case_totals.events + excluded.events, amount = case_totals.amount + excluded.amount, received = excluded.received`,
		count: len(totals),
		row: func(values []any, i int) []any {
			t := &totals[i]
			return append(values, w.network, t.Hour, key(t.Country), t.Events, t.Amount, t.Received)
		},
	})
}

// Totals sums up the hours that start less than a span of milliseconds before the latest, by country and by hour.
// A country's Received is its latest.
func (r DeskReader) Totals(ctx context.Context, span int64) (countries, hours []Total, err error) {
	const sums = `, CAST(sum(events) AS bigint), sum(amount), max(received) FROM case_totals
		WHERE network = $1 AND hour > (SELECT max(hour) FROM case_totals WHERE network = $1) - $2 GROUP BY 1 ORDER BY 1`
	countries, err = list(ctx, r.db, func(t *Total) []any { return []any{&t.Country, &t.Events, &t.Amount, &t.Received} },
		`SELECT country`+sums, r.network, span)
	if err != nil {
		return nil, nil, err
	}
	hours, err = list(ctx, r.db, func(t *Total) []any { return []any{&t.Hour, &t.Events, &t.Amount, &t.Received} },
		`SELECT hour`+sums, r.network, span)
	return countries, hours, err
}
