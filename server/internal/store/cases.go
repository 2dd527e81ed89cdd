package store

import (
	"context"
	"strings"
)

// The states of a case. The last two are those of a closed one.
const (
	CaseNew       = "new"
	CaseClaimed   = "claimed"
	CaseEscalated = "escalated"
	CaseFraud     = "fraud"
	CaseGenuine   = "genuine"
)

// OpenStates are those of a case that is not closed.
var OpenStates = []string{CaseNew, CaseClaimed, CaseEscalated}

const isOpen = `state IN ('new', 'claimed', 'escalated')`

// Case gathers the detections of one key. Times are epoch milliseconds.
type Case struct {
	Number int64
	// Subject is the key's hash, and Label what may be shown of it.
	Subject, Label string
	State, Owner   string
	// Version counts the changes of state and owner, from 1.
	Version int64
	// Opened and Closed are by the network's clock; Closed is 0 while it is open. Detected is the event time of the latest detection.
	Opened, Closed, Detected int64
	Alerts                   int64
	Patterns                 []string
	// Certainty is the highest of its detections, and Amount what is at risk.
	Certainty, Amount float64
	Country           string
	// Exhibits counts its copies of evidence, and Copied is the place up to which it has been offered them.
	Exhibits int
	Copied   int64
}

// IsOpen reports whether the case has no verdict.
func (c *Case) IsOpen() bool { return c.State != CaseFraud && c.State != CaseGenuine }

const caseColumns = `number, subject, label, state, owner, version, opened, closed, detected, alerts, patterns, certainty, amount, country, exhibits, copied`

func (c *Case) fields() []any {
	return []any{
		&c.Number, &c.Subject, &c.Label, &c.State, &c.Owner, &c.Version, &c.Opened, &c.Closed, &c.Detected, &c.Alerts,
		names{&c.Patterns}, &c.Certainty, &c.Amount, &c.Country, &c.Exhibits, &c.Copied,
	}
}

// PutCases creates or replaces them.
func (w *DeskWriter) PutCases(ctx context.Context, cases ...Case) error {
	columns := strings.Split("network, "+caseColumns, ", ")
	return w.tx.add(ctx, batch{
		table: "cases", columns: columns, onConflict: replacing("network, number", columns[4:]...), count: len(cases),
		row: func(values []any, i int) []any {
			c := &cases[i]
			return append(values, w.network, c.Number, blob(c.Subject), blob(c.Label), c.State, blob(c.Owner), c.Version, c.Opened, c.Closed,
				c.Detected, c.Alerts, packNames(c.Patterns), c.Certainty, c.Amount, blob(c.Country), c.Exhibits, c.Copied)
		},
	})
}

// Case returns one, or ErrNotFound.
func (r DeskReader) Case(ctx context.Context, number int64) (c Case, err error) {
	err = r.db.QueryRowContext(ctx, `SELECT `+caseColumns+` FROM cases WHERE network = $1 AND number = $2`, r.network, number).Scan(c.fields()...)
	return c, orNotFound(err)
}

// CasesOf returns, in no order, the open case and the last closed case of each subject, as far as it has them.
func (r DeskReader) CasesOf(ctx context.Context, subjects []string) ([]Case, error) {
	return listAmong(ctx, r, (*Case).fields, `
		SELECT `+caseColumns+` FROM cases WHERE network = $1 AND number IN (
			SELECT max(number) FROM cases WHERE network = $1 AND subject IN %s GROUP BY subject, closed = 0)`, blobs(subjects))
}

// OpenSubjects lists those that have an open case.
func (r DeskReader) OpenSubjects(ctx context.Context) ([]string, error) {
	return list(ctx, r.db, itself[string], `SELECT subject FROM cases WHERE network = $1 AND `+isOpen, r.network)
}

// CaseQuery picks cases. A field that is left out picks all.
type CaseQuery struct {
	States, Subjects []string
	Numbers          []int64
	// Owner may point to "", for cases without one.
	Owner                   *string
	Pattern, Country, Label string
	MinCertainty, MinAmount float64
	// After picks the cases with a higher number, which were opened later.
	After int64
	// Sort is one of CaseOrders, or else "rank". Ascending turns it round; ties have the older case first.
	Sort          string
	Ascending     bool
	Limit, Offset int
}

// CaseOrders has the expression behind each way to sort.
var CaseOrders = map[string]string{
	"rank": "certainty * amount", "amount": "amount", "certainty": "certainty", "alerts": "alerts", "opened": "number", "closed": "closed",
}

func (q *CaseQuery) conditions(c *conditions) *conditions {
	if len(q.States) > 0 {
		c.and("state IN " + among(c, q.States))
	}
	if len(q.Subjects) > 0 {
		c.and("subject IN " + among(c, blobs(q.Subjects)))
	}
	if len(q.Numbers) > 0 {
		c.and("number IN " + among(c, q.Numbers))
	}
	if q.Owner != nil {
		c.and("owner = " + c.value(blob(*q.Owner)))
	}
	if q.Pattern != "" {
		c.and(`EXISTS (SELECT 1 FROM case_detections d WHERE d.network = $1 AND d.number = cases.number AND pattern = ` + c.value(blob(q.Pattern)) + `)`)
	}
	if q.Country != "" {
		c.and("country = " + c.value(blob(q.Country)))
	}
	if q.Label != "" {
		c.and("label = " + c.value(blob(q.Label)))
	}
	if q.MinCertainty > 0 {
		c.and("certainty >= " + c.value(q.MinCertainty))
	}
	if q.MinAmount > 0 {
		c.and("amount >= " + c.value(q.MinAmount))
	}
	if q.After > 0 {
		c.and("number > " + c.value(q.After))
	}
	return c
}

// Cases answers a query.
func (r DeskReader) Cases(ctx context.Context, q CaseQuery) ([]Case, error) {
	order, known := CaseOrders[q.Sort]
	if !known {
		order = CaseOrders["rank"]
	}
	if !q.Ascending {
		order += " DESC"
	}
	c := q.conditions(r.where())
	page := ` LIMIT ` + c.value(atMost(q.Limit)) + ` OFFSET ` + c.value(q.Offset)
	return list(ctx, r.db, (*Case).fields, `SELECT `+caseColumns+` FROM cases WHERE network = $1`+c.text+` ORDER BY `+order+`, number`+page, c.args...)
}

// CaseCount sums up the cases that a query picks, whatever its limit. Last is the highest number of all the desk's cases.
type CaseCount struct {
	Cases  int64
	Amount float64
	Last   int64
}

// CountCases counts.
func (r DeskReader) CountCases(ctx context.Context, q CaseQuery) (n CaseCount, err error) {
	c := q.conditions(r.where())
	err = r.db.QueryRowContext(ctx, `
		SELECT count(*), coalesce(sum(amount), 0), coalesce((SELECT last_case FROM desks WHERE network = $1), 0)
		FROM cases WHERE network = $1`+c.text, c.args...).Scan(&n.Cases, &n.Amount, &n.Last)
	return n, err
}

// Link is another case with contributing evidence from a terminal.
type Link struct {
	Terminal string
	Case
}

// Links lists the latest cases of other subjects at each terminal, up to a limit for each.
func (r DeskReader) Links(ctx context.Context, subject string, terminals []string, limit int) (all []Link, err error) {
	for _, terminal := range terminals {
		links, err := list(ctx, r.db, func(l *Link) []any { l.Terminal = terminal; return l.fields() }, `
			SELECT `+caseColumns+` FROM cases WHERE network = $1 AND subject <> $2 AND number IN (
				SELECT DISTINCT number FROM case_exhibits WHERE network = $1 AND terminal = $3 AND patterns IS NOT NULL ORDER BY number DESC LIMIT 1000)
			ORDER BY number DESC LIMIT $4`, r.network, blob(subject), blob(terminal), limit)
		if err != nil {
			return nil, err
		}
		all = append(all, links...)
	}
	return all, nil
}

func blobs(texts []string) [][]byte {
	all := make([][]byte, len(texts))
	for i, text := range texts {
		all[i] = blob(text)
	}
	return all
}
