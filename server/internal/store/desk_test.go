package store

import (
	"context"
	"database/sql"
	"strings"
	"testing"
)

// planner notes how SQLite answers each query. The behaviour of a Desk is tested on both databases in the package desk.
type planner struct {
	querier
	steps []string
}

func (p *planner) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	steps := must(list(ctx, p.querier, func(step *string) []any { return []any{new(int), new(int), new(int), step} }, "EXPLAIN QUERY PLAN "+query, args...))
	p.steps = append(p.steps, steps...)
	return p.querier.QueryContext(ctx, query, args...)
}

func TestTheDesksUsualQueriesReadNotAllItsCases(t *testing.T) {
	s, ctx := newDatabase(t, "sqlite").open(t), t.Context()
	for _, db := range []querier{s.readers, s.writers} {
		p := &planner{querier: db}
		r := DeskReader{p, 1}
		must(r.CasesOf(ctx, []string{"a", "b"}))
		must(r.OpenSubjects(ctx))
		must(r.Cases(ctx, CaseQuery{States: OpenStates, Pattern: "a"}))
		must(r.Cases(ctx, CaseQuery{Subjects: []string{"a"}, Sort: "opened", Limit: 20}))
		must(r.Cases(ctx, CaseQuery{Subjects: []string{"a"}, States: OpenStates}))
		must(r.Links(ctx, "a", []string{"b"}, 20))
		must(r.Exhibits(ctx, 1, 2))
		must(r.Detections(ctx, 1, 20))
		must(r.ByOwner(ctx, 1))
		for _, step := range p.steps {
			if strings.HasSuffix(step, "(network=?)") || strings.HasPrefix(step, "SCAN case") {
				t.Error(step)
			}
		}
	}
}
