package live

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/portent-cep/portent/internal/explain"
	"github.com/portent-cep/portent/server/internal/folder"
)

const (
	// copyA keeps the key and no state, and the next rules read what it derives.
	copyA = `{"name": "Copy", "epaType": "Basic", "inputEvents": [{"name": "A", "filterExpression": "A.n > 0"}],
		"derivedEvents": [{"name": "C", "expressions": {"k": "A.k", "n": "A.n"}}]}`
	twoCs = `{"name": "Two", "epaType": "Aggregate", "key": "k", "window": {"type": "Rolling", "duration": "20s"}, "suppress": "3s",
		"inputEvents": [{"name": "C"}], "computedVariables": [{"name": "N", "aggregationType": "Count"}], "assertion": "N >= 2",
		"derivedEvents": [{"name": "Out", "expressions": {"k": "context.k", "n": "N"}}]}`
	// mixKeys gives its events another key than their window's.
	mixKeys = `{"name": "Mix", "epaType": "Trend", "key": "n", "window": {"type": "Tumbling", "duration": "15s"}, "trendRelation": "Stable",
		"inputEvents": [{"name": "B", "expression": "B.n"}], "derivedEvents": [{"name": "C", "expressions": {"k": "'k' ++ context.n"}}]}`
	cThenB = `{"name": "After", "epaType": "Sequence", "key": "k", "window": {"type": "Session", "gap": "12s"},
		"inputEvents": [{"name": "C"}, {"name": "B"}], "derivedEvents": [{"name": "Out", "expressions": {"k": "B.k"}}]}`
)

func asJSON(t *testing.T, answer any, err error) string {
	t.Helper()
	if err != nil {
		return "error: " + err.Error()
	}
	text, err := json.MarshalIndent(answer, "", " ")
	must(t, err)
	return string(text)
}

// live lets a random history happen, with all that a replay has to follow.
func (r *rig) live(random *rand.Rand, clock string) {
	draw := func() (rules []string) {
		for i, rule := range []string{copyA, twoCs, cThenB, noB, aThenB, mixKeys} {
			if i == 1 || random.IntN(4) > 0 && (rule != mixKeys || random.IntN(2) == 0) {
				rules = append(rules, rule)
			}
		}
		return rules
	}
	rules, now := draw(), 10
	r.start(clock, rules...)
	for range 60 {
		switch n := r.main(); random.IntN(40) {
		case 0, 1, 2:
			r.snapshot()
		case 3:
			rules = draw()
			r.save(clock, rules...)
		case 4:
			r.save(clock, append(rules, nthA(1+random.IntN(3)))...)
		case 5:
			r.crash()
			r.open()
		default:
			var batch []string
			for range 1 + random.IntN(3) {
				key := fmt.Sprintf(`"k%d"`, random.IntN(1+random.IntN(12)))
				if random.IntN(30) == 0 {
					key = "null"
				}
				batch = append(batch, fmt.Sprintf(`{"Name": %q, "k": %s, "n": %d, "OccurrenceTime": %d}`,
					[]string{"A", "A", "B"}[random.IntN(3)], key, random.IntN(3), second(now-random.IntN(4)).UnixMilli()))
			}
			r.post(batch...)
			n.checkpoints.index.recent() // ends a block
			step := random.IntN(3)
			now += step
			pass(time.Duration(step) * time.Second)
		}
	}
}

func TestTheShortCutsGiveWhatAFullReplayGives(t *testing.T) {
	clocks := []string{arrivalClock, eventClock, eventClock + `, "lateness": 2000`, eventClock + `, "lateness": 1000, "late": "reject"`, `"clock": "event", "idle": 1000`}
	var asked, skipped, widened int
	for seed := range uint64(10) {
		bubble(t, func(t *testing.T, r *rig) {
			random := rand.New(rand.NewPCG(seed, 0))
			r.live(random, clocks[seed%uint64(len(clocks))])
			n := r.main()
			both := func(ask func(*past) (any, error)) string {
				t.Helper()
				narrow, wide := n.past(t.Context()), n.past(t.Context())
				narrow.smallSnapshot, wide.wide = int64(random.IntN(2))<<30, true
				got, err := ask(narrow)
				want, wantErr := ask(wide)
				equal(t, fmt.Sprint("the answer, with seed ", seed), strings.Split(asJSON(t, got, err), "\n"), strings.Split(asJSON(t, want, wantErr), "\n"))
				asked, skipped, widened = asked+1, skipped+narrow.skipped, widened+min(narrow.widened, 1)
				return asJSON(t, got, err)
			}
			for _, e := range r.stored() {
				if random.IntN(5) > 0 {
					continue
				}
				tree := both(func(p *past) (any, error) { return p.explainAlert(e.Cursor, explain.Options{}) })
				if strings.HasPrefix(tree, "error") || strings.Contains(tree, "snapshot") || strings.Contains(tree, "no longer known") {
					t.Fatalf("with seed %d, all history is there, but: %s", seed, tree)
				}
				cursor, err := n.FindAlert(t.Context(), leadOf(e).ID)
				must(t, err)
				equal(t, "the cursor of the id", cursor, e.Cursor)
			}
			for _, rule := range n.Rules().Model().Rules {
				for range 3 {
					from := second(random.IntN(50)).UnixMilli()
					q := KeyQuestion{Agent: rule.Name, Key: explain.Selector{{Name: "k", Value: fmt.Sprint("k", random.IntN(8))}}, From: &from}
					if random.IntN(2) == 0 {
						q.To = new(from + int64(random.IntN(30_000)))
					}
					both(func(p *past) (any, error) { return p.explainKey(q, explain.Options{}) })
				}
			}
		})
	}
	if t.Logf("%d questions skipped %d blocks, and %d fell back", asked, skipped, widened); skipped < asked || widened == 0 || widened > asked/3 {
		t.Error("the short cuts, or the way back from them, were hardly tried")
	}
}

// tree writes an alert as "type@second(behind…)".
func (r *rig) tree(cursor int64) (text string, gaps []string) {
	r.t.Helper()
	tree, err := r.main().ExplainAlert(r.t.Context(), cursor, explain.Options{})
	must(r.t, err)
	var write func(*explain.Evidence) string
	write = func(e *explain.Evidence) string {
		text := fmt.Sprint(e.Event.Type, "@", time.UnixMilli(int64(e.Time)).Sub(epoch).Seconds())
		if e.Derivation == nil {
			return fmt.Sprintf("%s#%d:%d", text, e.Event.Entry, e.Event.Line)
		}
		var behind []string
		for _, b := range e.Derivation.Behind {
			behind = append(behind, write(b))
		}
		return fmt.Sprintf("%s v%d(%s)", text, e.Derivation.Version, strings.Join(behind, ", "))
	}
	return write(tree.Alert), tree.Gaps
}

func TestAnAlertKeepsItsEventsAcrossSnapshotsAndOtherRulesEdits(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(eventClock, aThenB)
		r.post("C@1 other", "A@2 a")
		r.snapshot()
		r.save(eventClock, aThenB, nthA(9))
		r.post("A@3 b")
		r.snapshot()
		r.post("{broken", "B@4 a")
		for range 2 {
			tree, gaps := r.tree(1)
			equal(t, "the tree", tree, "Out@4 v2(A@2#2:2, B@4#5:2)")
			equal(t, "the gaps", gaps, nil)

			// The index only saves time.
			r.stop()
			files, _ := filepath.Glob(r.dir + "/networks/*/index/*")
			for _, file := range files {
				must(t, os.WriteFile(file, []byte("rot"), 0o600))
			}
			r.open()
			cursor, err := r.main().FindAlert(t.Context(), leadOf(r.stored()[0]).ID)
			must(t, err)
			equal(t, "the cursor", cursor, 1)
		}
	})
}

func TestAnExplanationSaysWhatAWarmEditHides(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(eventClock, echoC)
		r.post("A@1 a", "A@2 a")
		r.save(eventClock, nthA(3))
		r.post("A@3 a")
		tree, gaps := r.tree(1)
		equal(t, "the tree", tree, "Out@3 v2(A@3#4:1)")
		equal(t, "the gaps", gaps, []string{
			"Out of 2000-01-01 00:00:03 is missing 2 events: version 2 caught Count up at 2000-01-01 00:00:02, and its state from before then names no events.",
		})
		story, err := r.main().ExplainKey(t.Context(), KeyQuestion{Cursor: 1}, explain.Options{})
		must(t, err)
		equal(t, "the steps", []string{story.Steps[0].Cause, story.Steps[1].Cause}, []string{"change", "event"})
		equal(t, "the gaps", len(story.Gaps), 1)
	})
}

func TestAnExplanationSaysWhatIsPruned(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.config.Journal = folder.Retention{Bytes: 1}
		r.start(eventClock, aThenB)
		r.post("A@1 old", "B@1 old", "A@2 a")
		r.snapshot()
		r.post("B@3 a")
		r.snapshot()
		r.settle()
		r.main().prune()
		tree, gaps := r.tree(2)
		equal(t, "the tree", tree, "Out@3 v1(B@3#3:1)")
		equal(t, "the gaps", gaps, []string{"Out of 2000-01-01 00:00:03 is missing 1 event: history before 2000-01-01 00:00:02 is pruned."})
		_, err := r.main().ExplainAlert(t.Context(), 1, explain.Options{})
		equal(t, "the error", fmt.Sprint(err), "the events behind that alert are pruned: history goes back only to 2000-01-01 00:00:02")
	})
}

func TestAnEventClockThatBeganAnewIsNotMixedWithTheLast(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(eventClock, aThenB)
		r.post("A@50 a", "B@60 a")
		r.snapshot()
		_, err := r.Save(t.Context(), "main", Change{Source: sketch(eventClock, aThenB), Fresh: true})
		must(t, err)
		r.post("A@5 a", "B@6 a")
		first, _ := r.tree(1)
		second, _ := r.tree(2)
		equal(t, "the trees", []string{first, second}, []string{"Out@60 v1(A@50#2:1, B@60#2:2)", "Out@6 v2(A@5#4:1, B@6#4:2)"})
		story, err := r.main().ExplainKey(t.Context(), KeyQuestion{Agent: "AThenB", Key: explain.Selector{{Value: "a"}}}, explain.Options{})
		must(t, err)
		equal(t, "events, alerts and gaps", []int{story.Events, story.Fired, len(story.Gaps)}, []int{2, 1, 1})
	})
}
