package api

import (
	"context"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/portent-cep/portent/server/internal/live"
)

// withAnOpenOrder has had an order at second 1, which the edit gives twenty seconds in place of ten.
func withAnOpenOrder(t *testing.T, with setup) (s *server, edit string) {
	s = withOrders(t, with)
	s.do("POST "+orders+"/events", order("a", 1, 1)).is(http.StatusOK)
	return s, ordersRules("10000", "20000")
}

func (s *server) unpaidAfterAMinute() int {
	s.do("POST "+orders+"/clock", `{"until": 60000}`).is(http.StatusOK)
	return strings.Count(s.do("GET "+orders+"/derived", "").is(http.StatusOK).body, `"Unpaid"`)
}

func coverageIn(effects []live.Effect) *live.Coverage {
	for _, effect := range effects {
		if effect.Fate == live.Reset {
			return effect.CaughtUp
		}
	}
	panic("no rule was reset")
}

var fromTheOrder = &live.Coverage{From: "1970-01-01T00:00:01.000Z", Covers: true}

func TestASaveIsWarmUnlessItSaysOtherwise(t *testing.T) {
	for query, want := range map[string]*live.Coverage{"": fromTheOrder, "warm=true": fromTheOrder, "warm=false": nil} {
		s, edit := withAnOpenOrder(t, setup{})
		for _, dryRun := range []string{"&dryRun=true", ""} {
			var saved struct{ Rules []live.Effect }
			s.do("PUT "+orders+"?"+query+dryRun, edit).is(http.StatusOK).into(&saved)
			equal(t, coverageIn(saved.Rules), want)
		}
		equal(t, s.unpaidAfterAMinute() == 1, want != nil)
	}
}

func TestARollbackBringsBackTheWindowsThatAColdSaveDropped(t *testing.T) {
	s, edit := withAnOpenOrder(t, setup{})
	s.do("PUT "+orders+"?warm=maybe", edit).is(http.StatusBadRequest)
	s.do("PUT "+orders+"?warm=false", edit).is(http.StatusOK)
	s.do("POST "+orders+"/versions/1/rollback", "").is(http.StatusOK)
	equal(t, s.unpaidAfterAMinute(), 1)
}

// stallingLog holds a catch-up at its first line until a gate is closed.
type stallingLog struct {
	slog.Handler
	gate chan struct{}
}

func (l stallingLog) WithAttrs([]slog.Attr) slog.Handler { return l }

func (l stallingLog) Handle(_ context.Context, r slog.Record) error {
	if r.Message == "catching up rules" {
		<-l.gate
	}
	return nil
}

func TestASaveThatIsNotWaitedForShowsInTheStatus(t *testing.T) {
	gate := make(chan struct{})
	open := sync.OnceFunc(func() { close(gate) })
	defer open()
	s, edit := withAnOpenOrder(t, setup{tune: func(c *live.Config) { c.Log = slog.New(stallingLog{c.Log.Handler(), gate}) }})
	var status struct {
		Version int
		CatchUp catchUpStatus
	}
	changed := s.config.Networks.Changed()
	pending := s.do("PUT "+orders+"?wait=false", edit).is(http.StatusAccepted)
	equal(t, []any{strings.Contains(pending.body, `"version":2,"pending":true`), pending.header.Get("ETag")}, []any{true, ""})
	s.do("GET "+orders+"/status", "").into(&status)
	equal(t, []any{status.Version, status.CatchUp.Version, status.CatchUp.State}, []any{1, 2, "running"})
	s.do("PUT "+orders+"?wait=false", edit).is(http.StatusConflict)

	open()
	<-changed
	// This one has its turn only when the first is over.
	s.do("PUT "+orders, edit).is(http.StatusOK)
	s.do("GET "+orders+"/status", "").into(&status)
	equal(t, []any{status.CatchUp.State, status.CatchUp.Progress, coverageIn(status.CatchUp.Rules)}, []any{"saved", 1.0, fromTheOrder})
}

type catchUpStatus struct {
	Version        int
	State, Failure string
	Progress       float64
	Rules          []live.Effect
}

func TestACatchUpThatFailsSaysWhyAndNamesTheWayOut(t *testing.T) {
	s := withOrders(t, setup{tune: func(c *live.Config) { c.Limits.Windows = 5 }})
	for second := range 9 {
		s.do("POST "+orders+"/events", order(strconv.Itoa(second), 1, 11*second)).is(http.StatusOK)
	}
	edit := ordersRules("10000", "900000")
	refusal := s.do("PUT "+orders, edit).is(http.StatusUnprocessableEntity)
	var status struct{ CatchUp catchUpStatus }
	s.do("GET "+orders+"/status", "").into(&status)
	for _, text := range []string{refusal.body, status.CatchUp.Failure} {
		if !strings.Contains(text, "more than 5 windows") || !strings.Contains(text, "warm=false") {
			t.Error(text)
		}
	}
	s.do("PUT "+orders+"?warm=false", edit).is(http.StatusOK)
}
