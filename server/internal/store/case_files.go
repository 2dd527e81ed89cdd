package store

import (
	"context"
	"math"
)

// Detection is a derived event as a case has it.
type Detection struct {
	Case, Cursor int64
	Pattern      string
	Occurred     int64
	// Certainty lies between 0 and 1. Added is the amount that no earlier detection of the pattern had brought to the case.
	Certainty, Added float64
	Body             []byte
}

// Bands is how many steps the certainty has in figures: band n starts at n/Bands.
const Bands = 20

// AddDetections stores them.
func (w *DeskWriter) AddDetections(ctx context.Context, detections []Detection) error {
	return w.tx.add(ctx, batch{
		table:   "case_detections",
		columns: []string{"network", "number", "cursor", "pattern", "occurred", "certainty", "band", "added", "body"},
		count:   len(detections),
		row: func(values []any, i int) []any {
			d := &detections[i]
			band := int64(math.Floor(d.Certainty*Bands + 1e-9))
			return append(values, w.network, d.Case, d.Cursor, blob(d.Pattern), d.Occurred, d.Certainty, band, d.Added, blob(d.Body))
		},
	})
}

// Detections lists a case's latest of each pattern, up to a limit for each, newest first.
func (r DeskReader) Detections(ctx context.Context, number int64, limit int) ([]Detection, error) {
	fields := func(d *Detection) []any {
		return []any{&d.Case, &d.Cursor, &d.Pattern, &d.Occurred, &d.Certainty, &d.Added, &d.Body}
	}
	return list(ctx, r.db, fields, `
		SELECT number, cursor, pattern, occurred, certainty, added, body FROM case_detections
		WHERE network = $1 AND number = $2 AND cursor IN (
			SELECT cursor FROM (
				SELECT cursor, row_number() OVER (PARTITION BY pattern ORDER BY cursor DESC) AS nth
				FROM case_detections WHERE network = $1 AND number = $2) latest WHERE nth <= $3)
		ORDER BY cursor DESC`, r.network, number, limit)
}

// Exhibit is a case's copy of an input event.
type Exhibit struct {
	// Place tells the event from all others of the network, and grows in the order of arrival.
	Case, Place, Occurred int64
	ID                    string
	Amount                *float64
	Country, Terminal     string
	Expiry                *int64
	Details               []byte
	// Patterns are those that it contributed to.
	Patterns []string
}

// PutExhibits creates them, or replaces their patterns.
func (w *DeskWriter) PutExhibits(ctx context.Context, exhibits []Exhibit) error {
	return w.tx.add(ctx, batch{
		table:      "case_exhibits",
		columns:    []string{"network", "number", "place", "occurred", "id", "amount", "country", "terminal", "expiry", "details", "patterns"},
		onConflict: replacing("network, number, place", "patterns"),
		count:      len(exhibits),
		row: func(values []any, i int) []any {
			e := &exhibits[i]
			var patterns any
			if len(e.Patterns) > 0 {
				patterns = packNames(e.Patterns)
			}
			return append(values, w.network, e.Case, e.Place, e.Occurred, blob(e.ID), e.Amount, blob(e.Country), blob(e.Terminal),
				e.Expiry, blob(e.Details), patterns)
		},
	})
}

// Exhibits lists those of some cases, each case's in the order of arrival.
func (r DeskReader) Exhibits(ctx context.Context, numbers ...int64) ([]Exhibit, error) {
	fields := func(e *Exhibit) []any {
		return []any{&e.Case, &e.Place, &e.Occurred, &e.ID, &e.Amount, &e.Country, &e.Terminal, &e.Expiry, &e.Details, names{&e.Patterns}}
	}
	return listAmong(ctx, r, fields, `
		SELECT number, place, occurred, id, amount, country, terminal, expiry, details, patterns FROM case_exhibits
		WHERE network = $1 AND number IN %s ORDER BY number, place`, numbers)
}

// CaseAct is something that was done to a case.
type CaseAct struct {
	Time             int64
	Actor, Act, Note string
	// Token is that of the Verdict that the act made, if any. Waiting is set until that is Sent.
	Token   string
	Waiting bool
}

// AddAct adds to a case's history.
func (w *DeskWriter) AddAct(ctx context.Context, number int64, a CaseAct) error {
	_, err := w.tx.exec(ctx, `
		INSERT INTO case_acts (network, number, ordinal, acted, actor, act, note, token)
		VALUES ($1, $2, (SELECT count(*) + 1 FROM case_acts WHERE network = $1 AND number = $2), $3, $4, $5, $6, $7)`,
		w.network, number, a.Time, blob(a.Actor), a.Act, blob(a.Note), blob(a.Token))
	return err
}

// Acts lists a case's history, oldest first.
func (r DeskReader) Acts(ctx context.Context, number int64) ([]CaseAct, error) {
	return list(ctx, r.db, func(a *CaseAct) []any { return []any{&a.Time, &a.Actor, &a.Act, &a.Note, &a.Token, &a.Waiting} }, `
		SELECT acted, actor, act, note, token, EXISTS (SELECT 1 FROM case_verdicts v WHERE v.network = $1 AND v.token = a.token)
		FROM case_acts a WHERE network = $1 AND number = $2 ORDER BY ordinal`, r.network, number)
}

// Verdict is a decision on its way to the network. Its token is unique.
type Verdict struct {
	Token         string
	Case, Version int64
	Body          []byte
}

// AddVerdict queues one.
func (w *DeskWriter) AddVerdict(ctx context.Context, v Verdict) error {
	_, err := w.tx.exec(ctx, `INSERT INTO case_verdicts (network, token, number, version, body) VALUES ($1, $2, $3, $4, $5)`,
		w.network, blob(v.Token), v.Case, v.Version, blob(v.Body))
	return err
}

// Verdicts lists some that wait, each case's in the order in which they were made.
func (r DeskReader) Verdicts(ctx context.Context, limit int) ([]Verdict, error) {
	return list(ctx, r.db, func(v *Verdict) []any { return []any{&v.Token, &v.Case, &v.Version, &v.Body} },
		`SELECT token, number, version, body FROM case_verdicts WHERE network = $1 ORDER BY number, version LIMIT $2`, r.network, atMost(limit))
}

// Sent takes a verdict off the queue.
func (w *DeskWriter) Sent(ctx context.Context, token string) error {
	_, err := w.tx.exec(ctx, `DELETE FROM case_verdicts WHERE network = $1 AND token = $2`, w.network, blob(token))
	return err
}
