package live

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/backtest"
	"github.com/portent-cep/portent/internal/event"
)

func (r *rig) draft(source []byte) *epn.Network {
	r.t.Helper()
	network, err := load(source, r.config.Kinds)
	must(r.t, err)
	return network
}

// backtest takes the second at which the range begins, or -1 for none.
func (r *rig) backtest(from int, source []byte) *backtest.Result {
	r.t.Helper()
	var options backtest.Options
	if from >= 0 {
		options.From = new(second(from).UnixMilli())
	}
	result, err := r.main().Backtest(r.t.Context(), r.draft(source), options, time.Minute)
	must(r.t, err)
	return result
}

func dateOf(n int) string { return event.FormatDate(second(n).UnixMilli()) }

func TestABacktestWarmsUpFromASnapshotThatIsEarlyEnough(t *testing.T) {
	for _, clock := range []string{eventClock, arrivalClock} {
		bubble(t, func(t *testing.T, r *rig) {
			r.config.SegmentSize, r.config.Journal.Bytes = 1, 1
			r.start(clock, echoC)
			for at := 0; at <= 60; at += 4 {
				r.post(fmt.Sprintf("A@%d k%[1]d", at))
				r.settle()
				r.snapshot()
				pass(4 * time.Second)
			}
			// The baseline is a version that has seen none of those events.
			r.save(clock, noB)
			draft := sketch(clock, strings.Replace(noB, "no B", "none", 1))
			got := r.backtest(41, draft)
			equal(t, "the start", *got.Journal, backtest.Journal{Version: 2, WarmedFrom: dateOf(28), Warm: true})
			// The As of seconds 32 to 48 have timed out by second 60, and that of 52 by the wall clock's 64.
			want := map[string]backtest.Counts{eventClock: {Changed: 5}, arrivalClock: {Changed: 6}}[clock]
			equal(t, "counts", got.Counts, want)
			equal(t, "from", got.From, dateOf(41))

			r.settle()
			r.main().prune()
			if got = r.backtest(41, draft); got.Warm || got.From != "" && got.From < got.WarmedFrom || !strings.Contains(got.Warnings[0], "the journal has only") {
				t.Errorf("a pruned journal gave %+v, %+v", got, got.Journal)
			}
		})
	}
}

func TestABacktestDropsWindowsWhereTheNetworkWasStopped(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(eventClock, noB)
		r.post("A@0 a")
		must(t, r.main().Stop(t.Context(), "ann"))
		r.save(eventClock, noB)
		r.post("A@5 b", "C@30 c")
		equal(t, "counts", r.backtest(-1, sketch(eventClock, noB, echoC)).Counts, backtest.Counts{Added: 1, Unchanged: 1})
		must(t, r.main().Stop(t.Context(), "ann"))
		equal(t, "counts while stopped", r.backtest(-1, sketch(eventClock, echoC)).Counts, backtest.Counts{Added: 1, Removed: 1})
	})
}

func TestABacktestThatCannotFinishSaysSo(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.config.Limits.Windows = 3
		r.start(eventClock, echoC)
		r.post("C@0 c")
		r.post("C@1 c")
		r.post(numbered(9, "A@2 k%d")...)
		got := r.backtest(-1, sketch(eventClock, echoC, noB))
		if got.Complete || got.To != dateOf(1) || got.Unchanged != 1 || !strings.Contains(got.Warnings[0], "the draft failed: more than 3 windows") {
			t.Errorf("got %+v", got)
		}
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		for range 2 * maxShadows {
			if _, err := r.main().Backtest(ctx, r.main().Rules().Network, backtest.Options{}, time.Minute); err == nil {
				t.Error("a backtest outlived its request")
			}
		}
		equal(t, "a later backtest", r.backtest(-1, sketch(eventClock, echoC)).Counts, backtest.Counts{Unchanged: 2})
	})
}
