package live

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/portent-cep/portent/internal/explain"
)

const (
	// pairsOfN correlates, for each key, the series that the As' n names.
	pairsOfN = `{"name": "Pairs", "epaType": "Correlation", "key": "k", "inputEvents": [{"name": "A", "series": "A.n", "expression": "A.Cost"}],
		"parameters": {"measure": "hayashi-yoshida", "window": "16s", "slide": "2s", "minSamples": 2, "top": 4},
		"derivedEvents": [{"name": "Out", "expressions": {"k": "context.k ++ pair.a ++ pair.b ++ pair.value"}}]}`
	// countOuts gives a C for each ten seconds' Outs.
	countOuts = `{"name": "Outs", "epaType": "Aggregate", "window": {"type": "Tumbling", "duration": "10s"}, "evaluationPolicy": "Deferred",
		"inputEvents": [{"name": "Out"}], "derivedEvents": [{"name": "C", "expressions": {"k": "'outs'"}}]}`

	shedAs    = `{"action": "shed", "event": "A", "by": "nth"}`
	easePairs = `{"action": "parameter", "rule": "Pairs", "parameter": "window", "bound": "2s"}, {"action": "parameter", "rule": "Pairs", "parameter": "slide", "bound": "16s"},
		{"action": "parameter", "rule": "Pairs", "parameter": "top", "bound": 1}`
	shedMore = `{"action": "shed", "event": "B", "key": "B.k"}, {"action": "shed", "event": "A", "rule": "Pairs"}, {"action": "shed", "event": "C", "rule": "Two", "when": "C.n > 1"}`
)

// served is a sketch with the insides of an epn.service.
func served(service, clock string, rules ...string) []byte {
	return bytes.Replace(sketch(clock, rules...), []byte(`"time":`), []byte(`"service": {`+service+`}, "time":`), 1)
}

func allowing(actions ...string) string {
	return `"latency": "1s", "actions": [` + strings.Join(actions, ",") + `]`
}

func (r *rig) serve(service, clock string, rules ...string) Saved {
	r.t.Helper()
	return r.saveServed(Change{Source: served(service, clock, rules...)})
}

func (r *rig) saveServed(c Change) Saved {
	r.t.Helper()
	saved, err := r.Save(r.t.Context(), "main", c)
	if faulty, is := errors.AsType[*FaultyError](err); is {
		r.t.Fatal(faulty.Problems)
	}
	must(r.t, err)
	return saved
}

// turn is the server's.
func (r *rig) turn(dial, value string) {
	r.t.Helper()
	must(r.t, r.main().Steer(r.t.Context(), Turn{Dials: map[string]string{dial: value}, Base: r.main().Rules().Version}))
}

func (h *history) changeService(clock string) {
	rules := []string{strings.Replace(pairsOfN, `"minSamples": 2`, pick(h.random, `"minSamples": 2`, `"minSamples": 3`), 1), copyA, twoCs, noB}
	for _, rule := range []string{cThenB, nthA(2 + h.random.IntN(2))} {
		if h.random.IntN(3) > 0 {
			rules = append(rules, rule)
		}
	}
	all := allowing(shedAs, easePairs, shedMore)
	saved := h.saveServed(Change{Source: served(pick(h.random, all, all, all, all, allowing(shedAs), allowing(easePairs)), clock, rules...), Cold: h.cold})
	h.answers = append(h.answers, fmt.Sprint(saved.Version, saved.ResetAll, saved.Released))
}

func (h *history) steeredStep(clock string) {
	switch n, ctx, kind := h.main(), h.t.Context(), h.random.IntN(40); {
	case kind < 22:
		var events []string
		for range 1 + h.random.IntN(20) {
			h.now += h.random.IntN(5) / 4
			events = append(events, fmt.Sprintf(`{"Name": %q, "k": "k%d", "n": %d, "Cost": %d, "OccurrenceTime": %d}`, pick(h.random, "A", "A", "A", "B"),
				h.random.IntN(2), h.random.IntN(3), 1+h.random.IntN(50), second(h.now).UnixMilli()-h.random.Int64N(1500)))
		}
		_, _ = h.try("", events...) // A stopped network refuses them.
	case kind < 33:
		d := pick(h.random, n.Rules().Model().Dials...)
		value := pick(h.random, slices.Concat(d.Steps[:min(len(d.Steps), 12)], []string{"", "3"})...)
		h.answers = append(h.answers, fmt.Sprint(n.Steer(ctx, Turn{Dials: map[string]string{d.Name: value}, ByHand: true})))
	case kind < 36:
		h.changeService(clock)
	case kind < 37:
		must(h.t, n.Stop(ctx, "olga"))
	default:
		must(h.t, n.Start(ctx, "olga"))
	}
	equal(h.t, "the failure", h.main().Status().Failure, "")
	pass(pick(h.random, 0, time.Second, time.Second, 4*time.Second))
}

// explainSome demands that a replay finds the stored alerts, with short cuts or without.
func (h *history) explainSome(random *rand.Rand) {
	for _, e := range h.stored() {
		if random.IntN(25) > 0 {
			continue
		}
		narrow, wide := h.main().past(h.t.Context()), h.main().past(h.t.Context())
		wide.wide = true
		want, err := wide.explainAlert(e.Cursor, explain.Options{})
		must(h.t, err)
		got, err := narrow.explainAlert(e.Cursor, explain.Options{})
		equal(h.t, "the explanation", asJSON(h.t, got, err), asJSON(h.t, want, nil))
		_, err = h.main().ExplainKey(h.t.Context(), KeyQuestion{Agent: "Pairs", Key: explain.Selector{{Value: "k0"}}, To: &e.Occurred}, explain.Options{})
		must(h.t, err)
	}
}

func TestEveryReplayRepeatsTheTurnsOfDials(t *testing.T) {
	marked := 0
	for seed := range uint64(*histories) {
		play := func(disturbed bool) (answers, derived []string) {
			bubble(t, func(_ *testing.T, r *rig) {
				h, fate := &history{rig: r, random: rand.New(rand.NewPCG(seed, 1)), cold: seed%2 == 0}, rand.New(rand.NewPCG(seed, 2))
				clock := []string{arrivalClock, eventClock, eventClock + `, "lateness": 2000`}[seed%3]
				r.listen(nil)
				r.open()
				h.changeService(clock)
				for range 40 {
					if h.steeredStep(clock); disturbed {
						h.disturb(fate)
					}
				}
				if r.logged(0, "cannot "); disturbed {
					h.explainSome(fate)
				}
				for _, e := range r.stored() {
					derived, marked = append(derived, string(e.JSON)), marked+bytes.Count(e.JSON, []byte(`"Incomplete":true`))
				}
				if !h.cold {
					// The ids and the order of keys depend on when those came, as seen from the snapshot at which a catch-up began.
					for i, text := range derived {
						_, derived[i], _ = strings.Cut(text, "OccurrenceTime")
					}
					slices.Sort(derived)
				}
				answers = slices.Concat(h.answers, []string{fmt.Sprint(r.main().Steering().Losses.Flows)})
			})
			return answers, derived
		}
		wantAnswers, want := play(false)
		answers, got := play(true)
		equal(t, fmt.Sprint("the answers for seed ", seed), answers, wantAnswers)
		equal(t, fmt.Sprint("the derived events for seed ", seed), got, want)
	}
	if marked < 10**histories {
		t.Errorf("only %d events were marked", marked)
	}
}

func TestASaveKeepsNoTurnThatTheServerCouldNotTakeBack(t *testing.T) {
	const shards = `{"action": "shards", "max": 4}`
	for service, want := range map[string][]string{
		allowing(shards, shedAs):                        {"implementation of Pairs", "shards", "shedding of A by turn"},
		allowing(shards, shedAs) + `, "mode": "advise"`: {"implementation of Pairs"},
		`"actions": [` + shards + `]`:                   {"implementation of Pairs"},
	} {
		bubble(t, func(t *testing.T, r *rig) {
			r.open()
			r.serve(allowing(shards, shedAs), eventClock, pairsOfN)
			r.turn("shards", "4")
			r.turn("shedding of A by turn", "50%")
			must(t, r.main().Steer(t.Context(), Turn{Dials: map[string]string{"implementation of Pairs": "portable"}, ByHand: true}))
			r.serve(service, eventClock, pairsOfN)
			equal(t, "the dials under "+service, slices.Sorted(maps.Keys(r.main().Steering().Dials)), want)
		})
	}
}

func TestAllowingSheddingCostsASaveNothing(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		const clock = eventClock + `, "lateness": 2000`
		r.start(clock, nthA(1))
		r.post("A@1 a", "A@5 b")
		saved := r.serve(allowing(shedAs), clock, nthA(1), countOuts)
		equal(t, "the events released, and what the new rule lacks", []any{saved.Released, saved.Rules[1].CaughtUp.Why}, []any{0, ""})
	})
}

func TestMarksFollowTheStateThroughASave(t *testing.T) {
	marks := func(r *rig) (text string) {
		for _, e := range r.stored() {
			text += " " + e.Type + strings.Repeat("*", bytes.Count(e.JSON, []byte(`"Incomplete":true`)))
		}
		return text
	}
	lose := func(r *rig) {
		r.open()
		r.serve(allowing(shedAs), eventClock, nthA(2))
		r.turn("shedding of A by turn", "50%")
		r.post("A@1 a", "A@2 a")
		r.turn("shedding of A by turn", "")
	}
	bubble(t, func(t *testing.T, r *rig) {
		lose(r)
		r.serve(allowing(shedAs), eventClock, nthA(2), countOuts)
		r.post("A@3 a", "B@10 a")
		equal(t, "a new rule that a touched one feeds", marks(r), " Out* C*")
	})
	bubble(t, func(t *testing.T, r *rig) {
		lose(r)
		r.serve(allowing(shedAs), eventClock, nthA(3))
		r.post("A@3 a")
		equal(t, "a changed rule, which is caught up with the shed events too", marks(r), " Out")
	})
}

func TestADialsNameIsCompleted(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.open()
		r.serve(allowing(shedAs), eventClock, nthA(2))
		err := r.main().Steer(t.Context(), Turn{Dials: map[string]string{"shedding of A": "5%"}, ByHand: true})
		equal(t, "the refusal", fmt.Sprint(err), `the network has no dial "shedding of A"; did you mean "shedding of A by turn"?`)
	})
}
