package desk

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/portent-cep/portent/server/internal/store"
)

func TestACaseGoesThroughItsStates(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.pay(cardA, 49, 1, 2, 3, 4)
		var trail []string
		for _, step := range [][3]string{
			{"ann", "release", "nobody has the case"},
			{"ann", "reopen", "the case is open"},
			{"ann", "claim", "claimed ann"},
			{"ann", "claim", "you have the case already"},
			{"bob", "fraud", "ann has the case; claim it to take it over"},
			{"bob", "note", "claimed ann"},
			{"bob", "claim", "claimed bob"},
			{"bob", "release", "new "},
			{"bob", "escalate", "escalated "},
			{"eve", "claim", "escalated eve"},
			{"eve", "genuine", "genuine eve"},
			{"ann", "claim", "eve closed it as genuine; reopen it first"},
			{"ann", "reopen", "claimed ann"},
			{"ann", "fraud", "fraud ann"},
		} {
			if err := r.try(1, step[0], step[1], r.file(1).Version); err != nil {
				equal(t, err.Error(), step[2])
				continue
			}
			f := r.file(1)
			equal(t, f.State+" "+f.Owner, step[2])
			trail = append(trail, step[0]+" "+audited[step[1]]+" case 1; because")
		}
		r.restart()
		equal(t, len(r.file(1).History), len(trail))
		equal(t, mapped(must(r.db.Audit(t.Context(), "fraud", 0, 0)), func(a store.Act) string { return a.Actor + " " + a.Action + " " + a.Detail })[1:], trail)
		const rest = " 10.0 [IncreasingAmounts][t1, t2, t3, t4]"
		equal(t, r.labels(), []string{"1 " + cardA + " genuine eve" + rest, "1 " + cardA + " reopened ann" + rest, "1 " + cardA + " fraud ann" + rest})
	})
}

func TestOfAnalystsWhoCollideOneWinsAndTheOthersHearWho(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.pay(cardA, 49, 1, 2, 3, 4)
		r.settle()
		errs := make([]error, 8)
		var analysts sync.WaitGroup
		for i := range errs {
			analysts.Go(func() { errs[i] = r.try(1, fmt.Sprint(i), "claim", 1) })
		}
		analysts.Wait()
		winner := r.file(1).Owner
		for i, err := range errs {
			conflict, _ := errors.AsType[*ConflictError](err)
			if won := fmt.Sprint(i) == winner; won != (err == nil) || !won && (conflict.By != winner || conflict.Version != 2) {
				t.Errorf("analyst %d: %v, and %s has the case", i, err, winner)
			}
		}
	})
}

func TestAVerdictReachesTheRulesOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.pay(cardA, 49, 1, 2, 3, 4)
		r.settle()
		check(r.network.Stop(t.Context(), "ann"))
		r.do(1, "ann", "fraud")
		r.restart()
		equal(t, r.file(1).History[0].Waiting, true)
		verdict := r.waiting()[0]
		check(r.network.Start(t.Context(), "ann"))
		equal(t, len(r.labels()), 1)

		// So it is after a kill between the sending and the note of it, also if the event has changed since.
		for _, edits := range [][]string{nil, {`"analyst": "analyst",`, ""}} {
			r.save(edits...)
			check(r.store.Write(t.Context(), func(w *store.DeskWriter) error { return w.AddVerdict(t.Context(), verdict) }))
			r.restart()
			equal(t, []int{len(r.labels()), len(r.file(1).History)}, []int{1, 1})
		}
	})
}

func TestAVerdictThatTheRulesRefuseIsNoted(t *testing.T) {
	r := newRig(t, "")
	r.save(`"description": "An analyst closed or reopened a case. The fraud desk sends it.",
        "attributes": [
          {"name": "card_pan", "type": "String", "sensitive": true},`, `"attributes": [{"name": "card_pan", "type": "Long"},`)
	r.pay("no number", 49, 1, 2, 3, 4)
	r.do(1, "ann", "fraud")
	equal(t, len(r.labels()), 0)
	equal(t, r.file(1).History[1].Act, undelivered)
}

func TestARebuiltStoreGetsItsVerdictsBack(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.pay(cardA, 49, 1, 2, 3, 4)
		r.pay(cardB, 49, 1, 2, 3, 4)
		r.do(1, "ann", "genuine")
		r.do(2, "bob", "genuine")
		r.do(2, "eve", "reopen")
		r.labels()
		r.pay(cardA, 49, 50)
		r.pay(cardB, 49, 50)
		want := []string{"2 ****2222 claimed eve 2 60", "3 ****1111 new 1 50", "1 ****1111 genuine ann 1 10"}
		equal(t, r.queue(all), want)
		r.loseStore()
		equal(t, r.queue(all), want)
		equal(t, len(r.labels()), 3)
	})
}

func TestCasesOpenAndCloseByTheNetworksClock(t *testing.T) {
	r := newRig(t, "")
	r.pay(cardA, 49, 1, 2, 3, 4)
	r.sent = 599_999
	r.pay(cardB, 49, 1)
	r.do(1, "ann", "fraud")
	r.labels()
	for _, interrupt := range []func(){r.settle, r.restart, r.loseStore} {
		interrupt()
		f := r.file(1)
		equal(t, []string{f.Opened, f.Closed}, []string{"2026-03-01T12:00:00.004Z", "2026-03-01T12:10:00.000Z"})
		equal(t, r.Now().Sub(start), 10*time.Minute)
		equal(t, *must(r.Overview(t.Context(), r.Now(), time.Hour)).All.Took, 599_996)
	}
}

func TestFiltersSearchAndFigures(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.pay(cardA, 49, 10, 20, 30, 40, 50)
		r.pay(cardB, 49, 1, 2, 3, 4)
		r.pay(cardC, 49, 7)
		r.pay(cardC, 33, 8)
		r.do(1, "ann", "fraud")
		r.do(2, "ann", "genuine")
		check(r.network.MoveClock(t.Context(), start.Add(time.Hour), "test"))
		ids := func(rows []Row) string { return fmt.Sprint(mapped(rows, func(r Row) int64 { return r.ID })) }
		for want, q := range map[string]store.CaseQuery{
			"[1 3 2]": {}, "[3 2 1]": {Sort: "opened"}, "[2 3 1]": {Sort: "amount", Ascending: true}, "[3 2]": {Offset: 1},
			"[3]": {States: store.OpenStates, Owner: new(""), Country: "33"}, "[1 2]": {Pattern: rising, Owner: new("ann")},
			"[1 3]": {MinCertainty: 0.8}, "[1]": {MinAmount: 16}, "[2]": {After: 1, Numbers: []int64{1, 2}},
		} {
			equal(t, ids(must(r.List(t.Context(), q)).Cases), want)
		}
		for text, want := range map[string]string{"4929 0000-0000 2222": "[2]", "****3333": "[3]", "#1": "[1]", "4929": "[]", "": "[]"} {
			equal(t, ids(must(r.Search(t.Context(), text))), want)
		}

		r.settle()
		q := must(r.Qualities(t.Context(), r.settings, start))
		equal(t, []bool{q[0].Took != nil, q[1].Took != nil}, []bool{true, false})
		equal(t, []Threshold{q[0].Thresholds[0], q[0].Thresholds[15], q[0].Thresholds[18], q[1].Thresholds[18]}, []Threshold{
			{0, Split{Fraud: 2, Genuine: 1}, Split{Fraud: 1, Genuine: 1}, Split{Fraud: 150, Genuine: 10}},
			{0.75, Split{Fraud: 1}, Split{Fraud: 1}, Split{Fraud: 150}},
			{Certainty: 0.9},
			{0.9, Split{Open: 1}, Split{Open: 1}, Split{Open: 15}},
		})
		equal(t, must(r.Qualities(t.Context(), r.settings, r.Now().Add(time.Hour)))[0].Thresholds[0], Threshold{})

		o := must(r.Overview(t.Context(), start.Add(2*time.Hour), 24*time.Hour))
		equal(t, []any{o.All.Amount, o.States["new"], o.Ages[3]}, []any{Split{15, 150, 10}, int64(1), Age{hour, 1, 15}})
		equal(t, []any{len(o.Analysts), o.Analysts[0].Name, o.Analysts[0].Cases}, []any{1, "ann", Split{Fraud: 1, Genuine: 1}})
		equal(t, mapped(o.Countries, func(c Country) string { return fmt.Sprint(c.Country, *c.Traffic, c.Cases) }), []string{"33{1 8} {1 0 0}", "49{10 167} {0 1 1}"})
		equal(t, o.Hours, []Hour{{"2026-03-01T12:00:00.000Z", Traffic{11, 175}}})
		equal(t, must(r.Overview(t.Context(), r.Now().Add(2*time.Hour), time.Hour)).All.Cases, Split{Open: 1})
	})
}

func TestNotesLoseTheirCardNumbers(t *testing.T) {
	for note, want := range map[string]string{
		"rang about 4111 1111 1111 1111, twice":    "rang about ****1111, twice",
		"2026-03-01 4111-1111-1111-1111 12.50":     "2026-03-01 ****1111 12.50",
		"pan=4111111111111111;5555555555554444":    "pan=****1111;****4444",
		"this card, 4929 0000 0000 1111":           "this card, ****1111",
		"as card-rising-0042. Or x/ab12cd34ef56/y": "as ****0042. Or x/****ef56/y",
		"id 9007199254740993, +49 30 1234567":      "id 9007199254740993, +49 30 1234567",
	} {
		equal(t, maskNote(note, func(text string) bool { return text == cardA || text == "card-rising-0042" || text == "ab12cd34ef56" }), want)
	}
	equal(t, (&Act{Act: "note", Note: strings.Repeat("é", maxNote+1)}).check().Error(), "a note has at most 2000 characters")
}
