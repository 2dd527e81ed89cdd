package live

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"testing"
	"time"
)

var histories = flag.Int("histories", 10, "how many random histories to try")

// history plays random calls, which depend only on its generator.
type history struct {
	*rig
	random *rand.Rand
	// now is about where the events' times are.
	now int
	// answers has what each call returned, and keys those of the batches that were applied.
	answers, keys []string
	// cold is set where the journal is pruned, since what a warm save gives depends on the history that is left.
	cold bool
}

// catchUpPoint matches what depends on where the snapshots are.
var catchUpPoint = regexp.MustCompile(`from(":"| )[^Z]*Z`)

func pick[T any](random *rand.Rand, items ...T) T { return items[random.IntN(len(items))] }

func (h *history) batch() {
	events := make([]string, 1+h.random.IntN(pick(h.random, 3, 60)))
	for i := range events {
		h.now += h.random.IntN(3) / 2
		at := h.now + pick(h.random, 0, 0, 0, 0, 0, 0, -1, -2, -9, 1e6*min(h.now/10, 1))
		events[i] = fmt.Sprintf("%s@%d %d", pick(h.random, "A", "A", "A", "B", "C", "C", "Unknown"), at, h.random.IntN(6))
	}
	key := fmt.Sprint("key", len(h.answers))
	if len(h.keys) > 0 && h.random.IntN(10) == 0 {
		key = pick(h.random, h.keys...)
	}
	receipt, err := h.try(key, events...)
	if h.answers = append(h.answers, fmt.Sprint(receipt, err)); receipt.Accepted > 0 {
		h.keys = append(h.keys, key)
	}
}

func (h *history) change(clock string) {
	var rules []string
	for _, rule := range []string{noB, aThenB, nthA(2 + h.random.IntN(2))} {
		if h.random.IntN(4) > 0 {
			rules = append(rules, rule)
		}
	}
	c := Change{Source: sketch(clock+pick(h.random, "", "", `, "lateness": 2000`, `, "late": "reject"`), append(rules, echoC)...), Fresh: h.random.IntN(8) == 0}
	if len(h.answers) > 0 && h.random.IntN(4) == 0 {
		c.Base = new(h.random.IntN(4))
	}
	c.Cold = h.cold
	saved, err := h.Save(h.t.Context(), "main", c)
	h.answers = append(h.answers, fmt.Sprint(saved.Version, catchUpPoint.ReplaceAllString(string(mustJSON(saved.Rules)), ""), saved.ResetAll, err))
}

func (h *history) step(clock string) {
	var err error
	switch n, ctx, kind := h.main(), h.t.Context(), h.random.IntN(40); {
	case kind < 28:
		h.batch()
	case kind < 32:
		h.change(pick(h.random, clock, clock, clock, clock, eventClock, arrivalClock))
	case kind < 35:
		h.now += h.random.IntN(12)
		err = n.MoveClock(ctx, second(h.now), "olga")
	case kind < 36:
		err = n.Stop(ctx, "olga")
	default:
		err = n.Start(ctx, "olga")
	}
	h.answers = append(h.answers, fmt.Sprint(err))
	// Timers fall due on whole seconds, so none is in a race with the next call.
	pass(pick(h.random, 0, 0, 0, time.Second, 4*time.Second))
}

// disturb takes no time, so the wall clock is that of an undisturbed run.
func (h *history) disturb(random *rand.Rand) {
	if random.IntN(4) == 0 {
		h.settle()
	}
	if random.IntN(4) == 0 {
		h.snapshot()
		h.sameAsLive()
	}
	if random.IntN(4) == 0 {
		pick(random, h.crash, h.crash, h.stop)()
		h.config.Shards = 1 + random.IntN(4)
		h.open()
		pass(0)
	}
}

func TestCrashesAndSnapshotsChangeNoResult(t *testing.T) {
	count, derived := uint64(*histories), 0
	if testing.Short() {
		count = 3
	}
	for seed := range count {
		play := func(disturbed bool) (answers []string, stored results) {
			bubble(t, func(_ *testing.T, r *rig) {
				h, fate := &history{rig: r, random: rand.New(rand.NewPCG(seed, 1))}, rand.New(rand.NewPCG(seed, 2))
				r.listen(nil)
				r.config.SegmentSize, r.config.Limits.HeldEvents = 4<<10, pick(h.random, 0, 10)
				if h.cold = seed%2 == 0; disturbed && h.cold {
					r.config.Journal.Bytes = 1
				}
				r.open()
				clock := pick(h.random, eventClock, eventClock, arrivalClock)
				h.change(clock)
				for range 40 {
					if h.step(clock); disturbed {
						h.disturb(fate)
					}
				}
				r.logged(0, "cannot ")
				answers, stored = h.answers, r.results(h.keys...)
				for i, act := range stored.Trail {
					stored.Trail[i] = catchUpPoint.ReplaceAllString(act, "")
				}
			})
			return answers, stored
		}
		wantAnswers, want := play(false)
		answers, got := play(true)
		equal(t, fmt.Sprint("the answers for seed ", seed), answers, wantAnswers)
		equal(t, fmt.Sprint("the store for seed ", seed), got, want)
		derived += len(want.Derived)
	}
	if derived < 30*int(count) {
		t.Errorf("the histories derived only %d events", derived)
	}
}
