package desk

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/portent-cep/portent/internal/testservice"
	"github.com/portent-cep/portent/server/internal/store"
)

var all store.CaseQuery

func TestOneCaseGathersACardsDetectionsAndCountsEachPaymentOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.pay(cardA, 49, 500, 10.1, 20.2, 30.3, 40.4)
		r.pay(cardC, 49, 7)
		equal(t, r.queue(all), []string{"1 ****1111 new 1 101"})
		r.pay(cardA, 49, 50, 5)
		r.pay(cardA, 33, 1)
		r.pay(cardB, 49, 900)
		r.pay(cardB, 55, 100)
		equal(t, r.queue(all), []string{"2 ****2222 new 1 1000", "1 ****1111 new 3 157"})
		equal(t, r.evidence(1), "t1 t2* t3* t4* t5* t7* t8* t9*")

		r.pay(cardA, 33, 0.5)
		f := r.file(1)
		equal(t, []any{f.Patterns, f.Certainty, f.Rank, f.Country}, []any{[]string{rising, far}, 0.92, 144.9, "33"})
		equal(t, mapped(f.Detections, func(d Detection) []int { return d.Evidence }), [][]int{{5, 8}, {6, 7}, {1, 2, 3, 4, 5}, {1, 2, 3, 4}})
		equal(t, f.Evidence[0], Exhibit{
			ID: "t1", Time: "2026-03-01T12:00:00.001Z", Amount: new(500.0), Country: "49", Terminal: "till 49", Details: []byte(`{"cvv_validation":"16","is_cnp":"0"}`),
		})
		equal(t, mapped(f.Links, func(l Link) string { return fmt.Sprint(l.Terminal, ": ", l.Case.ID) }), []string{"till 49: 2"})
	})
}

func TestAfterAVerdictTheNextDetectionOpensTheNextCase(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.pay(cardA, 49, 1, 2, 3, 4)
		r.do(1, "ann", "genuine")
		r.pay(cardA, 49, 50)
		equal(t, r.queue(all), []string{"2 ****1111 new 1 50", "1 ****1111 genuine ann 1 10"})
		equal(t, []string{r.evidence(1), r.evidence(2)}, []string{"t1* t2* t3* t4*", "t1* t2* t3* t4* t5*"})
		equal(t, r.file(2).Related[0].ID, 1)
		equal(t, len(r.file(2).Links), 0)

		equal(t, r.try(1, "bob", "reopen", 2).Error(), "case 2 is open for the same key; close that first, or work there")
		r.do(2, "ann", "fraud")
		r.do(1, "bob", "reopen")
		equal(t, r.evidence(1), "t1* t2* t3* t4* t5")
		r.pay(cardA, 49, 60)
		equal(t, r.queue(all), []string{"1 ****1111 claimed bob 2 70", "2 ****1111 fraud ann 1 50"})
	})
}

func TestPaymentsWithoutIdsOrSentTwiceAreCountedRightly(t *testing.T) {
	r := newRig(t, "")
	r.post(regexp.MustCompile(`"transaction_id":"\w+",`).ReplaceAllString(r.payments(cardA, 49, 500, 1, 2, 3, 4, 2), ""))
	equal(t, r.evidence(1), " * * * * ")
	r.post(strings.ReplaceAll(r.payments(cardB, 49, 100)+r.payments(cardB, 33, 100), "t8", "t7"))
	equal(t, r.queue(all), []string{"2 ****2222 new 1 100", "1 ****1111 new 1 10"})
}

func TestOddValuesDoNoHarm(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		lines := r.payments(cardA, 49, -5, 1, 2, 1e300) + r.payments("", 49, 1, 2, 3, 4)
		r.post(strings.NewReplacer(`"t1"`, `"`+cardA+`/1"`, `"t2"`, `"9007199254740993"`, "till 49", `\u0000`+strings.Repeat("é", 200)).Replace(lines))
		equal(t, r.queue(all), []string{"1 ****1111 new 1 3"})
		equal(t, r.evidence(1), "****1111/1* 9007199254740993* t3* t4*")
		last := r.file(1).Evidence[3]
		equal(t, []any{last.Amount == nil, last.Terminal}, []any{true, "\x00" + strings.Repeat("é", 62) + "…"})
		equal(t, r.Status(), Status{Keyless: 1})
	})
}

func TestEvidenceIsBounded(t *testing.T) {
	r := newRig(t, "")
	r.save(`"currency": "EUR",`, `"held": 1000,`)
	r.pay(cardA, 49, slices.Repeat([]float64{5}, 50)...)
	r.pay(cardA, 49, 1, 2, 3, 4)
	f := r.file(1)
	equal(t, []any{len(f.Evidence), f.Evidence[0].ID, f.Full}, []any{leadIn + 4, "t31", false})
	r.pay(cardA, 49, slices.Repeat([]float64{1}, 300)...)
	r.settle()
	r.pay(cardA, 33, 9)
	f = r.file(1)
	equal(t, []any{len(f.Evidence), f.Full, f.Amount}, []any{maxContext + 2, true, 20.0})

	r.pay(cardB, 49, 10)
	for i := range 2 {
		r.post(strings.ReplaceAll(r.payments(fmt.Sprint("other ", i), 49, slices.Repeat([]float64{1}, 700)...), `"is_cnp":0`, `"is_cnp":1`))
		r.settle()
	}
	r.pay(cardB, 33, 20)
	f = r.file(2)
	equal(t, []any{len(f.Evidence), f.Detections[0].Missing, f.Amount}, []any{1, 1, 20.0})
}

func TestRestartsChangeNothing(t *testing.T) {
	run := func(r *rig, interrupt func(step int)) (files []File) {
		random := rand.New(rand.NewPCG(1, 2))
		for step := range 24 {
			var lines string
			for range 40 {
				lines += r.payments(fmt.Sprint("492900000000", 1000+random.IntN(60)), 49+random.IntN(30)/29, float64(1+random.IntN(100)))
			}
			r.post(lines)
			interrupt(step)
		}
		check(r.network.MoveClock(t.Context(), start.Add(time.Hour), "test"))
		for number := range r.queue(all) {
			f := r.file(int64(number + 1))
			f.Links = nil
			files = append(files, f)
		}
		equal(t, must(r.Overview(t.Context(), time.Now(), time.Hour)).Hours[0].Events, 24*40)
		return files
	}
	want := run(newRig(t, ""), func(int) {})
	if len(want) < 20 {
		t.Fatalf("only %d cases", len(want))
	}
	onBoth(t, func(t *testing.T, r *rig) {
		equal(t, run(r, func(step int) {
			switch step % 4 {
			case 0:
				r.settle()
				r.restart()
			case 1:
				nudge(r.hurry)
				r.restart()
			case 2:
				r.settle()
			}
		}), want)
	})
}

func TestABacklogOfManyRoundsIsCaughtUp(t *testing.T) {
	if testing.Short() {
		t.Skip("it writes a great deal")
	}
	onBoth(t, func(t *testing.T, r *rig) {
		r.stopDesks()
		for batch := range 3 {
			var lines strings.Builder
			for i := range eventsPerRound {
				lines.WriteString(r.payments(fmt.Sprint("card ", batch, " ", i/2), 49+min(i%50, 1), 1))
			}
			r.post(lines.String())
		}
		r.startDesks()
		r.settle()
		list := must(r.List(t.Context(), all))
		equal(t, []any{list.Total, list.Amount}, []any{int64(1200), 2400.0})
	})
}

func TestACaseOutlivesItsEventsAndHoldsNoKey(t *testing.T) {
	r := newRig(t, "")
	r.pay(cardA, 49, 1, 2, 3, 4)
	r.settle()
	check(r.Do(t.Context(), r.settings, 1, "ann", Act{Act: "note", Note: "the holder of " + cardA + " rang"}))
	check(r.network.Settle(t.Context()))
	check(r.network.Store().Prune(t.Context(), time.Now().Add(time.Hour)))
	r.restart()
	equal(t, r.evidence(1), "t1* t2* t3* t4*")
	r.do(1, "ann", "fraud")
	equal(t, r.labels(), []string{"1 null fraud ann 10.0 [IncreasingAmounts][t1, t2, t3, t4]"})

	compacted := filepath.Join(t.TempDir(), "copy.db")
	check(r.db.CopySQLite(t.Context(), compacted))
	if text := string(must(os.ReadFile(compacted))); strings.Contains(text, cardA) || !strings.Contains(text, "the holder of ****1111 rang") {
		t.Error("the store has the card's number, or lacks the note")
	}
}

func TestPruningTakesOnlyClosedCasesAndDeletionTakesAll(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.pay(cardA, 49, 1, 2, 3, 4)
		r.pay(cardB, 49, 1, 2, 3, 4)
		r.do(2, "ann", "fraud")
		r.labels()
		check(r.store.Prune(t.Context(), time.Now().Add(-time.Hour)))
		equal(t, len(r.queue(all)), 2)
		check(r.store.Prune(t.Context(), time.Now().Add(time.Hour)))
		r.pay(cardC, 49, 1, 2, 3, 4)
		equal(t, r.queue(all), []string{"1 ****1111 new 1 10", "3 ****3333 new 1 10"})

		old := r.store
		check(r.networks.Delete(t.Context(), "fraud", "ann"))
		check(old.Read(t.Context(), func(s store.DeskReader) error {
			equal(t, len(must(s.Cases(t.Context(), all)))+len(must(s.Exhibits(t.Context(), 1, 2, 3))), 0)
			return nil
		}))
		r.save()
		r.pay(cardB, 49, 5, 6, 7, 8)
		equal(t, r.queue(all), []string{"1 ****2222 new 1 26"})
	})
}

func TestCasesCarryOnThroughAChangeOfTheirSettings(t *testing.T) {
	r := newRig(t, "")
	r.pay(cardA, 49, 1, 2, 3)
	r.settle()
	r.save(`{"name": "is_cnp", "title"`, `{"name": "acquirer_country", "title"`, "{count} times", "{TrendCount} times")
	r.pay(cardA, 49, 4)
	f := r.file(1)
	equal(t, []string{string(f.Evidence[0].Details), f.Detections[0].Values["TrendCount"]}, []string{`{"acquirer_country":"49","cvv_validation":"16"}`, "4"})
}

func TestAKeyThatBecomesSensitiveIsMaskedInOlderCases(t *testing.T) {
	r := newRig(t, "")
	r.save(slices.Repeat([]string{`"sensitive": true`, `"sensitive": false`}, 5)...)
	r.pay(cardA, 49, 1, 2, 3, 4)
	equal(t, r.queue(all), []string{"1 " + cardA + " new 1 10"})
	r.save()
	equal(t, r.queue(all), []string{"1 ****1111 new 1 10"})
}

// BenchmarkEvidence has the desk alone read and hold payments that raise no alert.
func BenchmarkEvidence(b *testing.B) {
	r := newRig(b, "")
	r.stopDesks()
	for sent := 0; sent < b.N; {
		var lines strings.Builder
		for end := min(sent+1000, b.N); sent < end; sent++ {
			lines.WriteString(r.payments(fmt.Sprintf("4929%012d", sent%100_000), 49, 10))
		}
		r.post(lines.String())
	}
	b.ResetTimer()
	r.startDesks()
	r.settle()
}

// BenchmarkAlerts has the desk alone catch up with alerts that each open a case with two payments.
func BenchmarkAlerts(b *testing.B) {
	for _, kind := range []string{"sqlite", "postgres"} {
		b.Run(kind, func(b *testing.B) {
			var postgres string
			if kind == "postgres" {
				postgres = testservice.Postgres(b)
			}
			r := newRig(b, postgres)
			r.stopDesks()
			for sent := 0; sent < b.N; {
				var lines strings.Builder
				for end := min(sent+1000, b.N); sent < end; sent++ {
					card := fmt.Sprintf("4929%012d", sent)
					lines.WriteString(r.payments(card, 49, 10) + r.payments(card, 33, 20))
				}
				r.post(lines.String())
			}
			check(r.network.Settle(b.Context()))
			b.ResetTimer()
			r.startDesks()
			r.settle()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "alerts/s")
		})
	}
}
