package engine_test

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/portent-cep/portent/engine"
)

// patternOf is a rule, Rule, over the As and Bs of each k. Its Out has the x of an expression.
func patternOf(fields, x string) sketch {
	return sketch{rules: `{"name": "Rule", "epaType": "Pattern", "key": "k", "inputEvents": [{"name": "A"}, {"name": "B"}], ` + fields + `,
		"derivedEvents": [{"name": "Out", "expressions": {"x": "` + x + `"}}]}`}
}

// spell runs a pattern over events written as "a b1 b2", and writes its matches alike. A step is
// the letters that it takes, and perhaps further fields, and is named by its position: s0, s1 and so on.
func spell(t *testing.T, fields string, steps []string, stream string) (matches []string) {
	var objects, parts []string
	for i, step := range steps {
		letters, more, _ := strings.Cut(step, " ")
		objects = append(objects, fmt.Sprintf(`{"name": "s%d", %s "condition": "FindSubString('%s', SubString(A.k, 0, 1)) >= 0"}`, i, more, letters))
		parts = append(parts, fmt.Sprintf("s%d.k", i))
	}
	r := start(t, sketch{rules: `{"name": "Rule", "epaType": "Pattern", "inputEvents": [{"name": "A"}], ` + fields + `, "steps": [` + list(objects...) + `],
		"derivedEvents": [{"name": "Out", "expressions": {"k": "Concat(` + strings.Join(parts, ", ' ', ") + `)"}}]}`}, engine.Options{})
	for i, word := range strings.Fields(stream) {
		r.send(fmt.Sprintf("A@%d k=%s", i, word))
	}
	r.expectFaults()
	for _, e := range r.derived {
		text, _ := e.Get("k")
		matches = append(matches, strings.Join(regexp.MustCompile(`\w+`).FindAllString(text.(string), -1), " "))
	}
	return matches
}

// The examples are those of the page "FlinkCEP - Complex event processing for Flink", in its order.
// Where it writes a pattern as a regular expression, the contiguity is the one that its results imply.
func TestPatternsGiveTheMatchesThatFlinkPublishes(t *testing.T) {
	const (
		noSkip    = `"resume": "Everywhere"`
		strict    = ` "contiguity": "Strict",`
		byAny     = ` "contiguity": "Any",`
		more      = ` "times": "1+",`
		unbroken  = more + ` "repeatContiguity": "Strict",`
		combining = more + ` "repeatContiguity": "Any",`
		looping   = "a b1 d1 b2 d2 b3 c"
		capitals  = "C D A1 A2 A3 D A4 B"
		fromA1    = "C A1 B, C A1 A2 B, C A1 A3 B, C A1 A4 B, C A1 A2 A3 B, C A1 A2 A4 B, C A1 A3 A4 B, C A1 A2 A3 A4 B"
	)
	bsThenC, greedy := []string{"b" + more, "c" + strict}, []string{"abc", "bc", "c" + more + ` "greedy": true,`, "d"}
	for _, example := range []struct {
		name, fields string
		steps        []string
		stream, want string
	}{
		{"next", noSkip, []string{"a", "b" + strict}, "a c b1 b2", ""},
		{"followedBy", noSkip, []string{"a", "b"}, "a c b1 b2", "a b1"},
		{"followedByAny", noSkip, []string{"a", "b" + byAny}, "a c b1 b2", "a b1, a b2"},

		{"strict loop", noSkip, []string{"a", "b" + byAny + unbroken, "c" + strict}, looping, "a b3 c"},
		{"relaxed loop", noSkip, []string{"a", "b" + byAny + more, "c"}, looping, "a b1 c, a b1 b2 c, a b1 b2 b3 c, a b2 c, a b2 b3 c, a b3 c"},
		{
			"non-deterministic loop", noSkip, []string{"a", "b" + byAny + combining, "c"}, looping,
			"a b1 c, a b1 b2 c, a b1 b3 c, a b1 b2 b3 c, a b2 c, a b2 b3 c, a b3 c",
		},

		{"consecutive", noSkip, []string{"C", "A" + unbroken, "B"}, capitals, "C A1 B, C A1 A2 B, C A1 A2 A3 B"},
		{"not consecutive", noSkip, []string{"C", "A" + more, "B"}, capitals, "C A1 B, C A1 A2 B, C A1 A2 A3 B, C A1 A2 A3 A4 B"},
		{"allowCombinations", noSkip, []string{"C", "A" + combining, "B"}, capitals, fromA1},
		// Some editions of the page list the matches that skip A1 too, which takes followedByAny.
		{
			"allowCombinations after followedByAny", noSkip, []string{"C", "A" + byAny + combining, "B"}, capitals,
			fromA1 + ", C A2 B, C A2 A3 B, C A2 A4 B, C A2 A3 A4 B, C A3 B, C A3 A4 B, C A4 B",
		},

		{"NO_SKIP", noSkip, bsThenC, "b1 b2 b3 c", "b1 b2 b3 c, b2 b3 c, b3 c"},
		{"SKIP_TO_NEXT", `"resume": "PastFirst"`, bsThenC, "b1 b2 b3 c", "b1 b2 b3 c, b2 b3 c, b3 c"},
		{"SKIP_PAST_LAST_EVENT", `"resume": "PastLast"`, bsThenC, "b1 b2 b3 c", "b1 b2 b3 c"},
		{"SKIP_TO_FIRST", `"resume": "AtFirstOf", "resumeAt": "s0"`, bsThenC, "b1 b2 b3 c", "b1 b2 b3 c, b2 b3 c, b3 c"},
		{"SKIP_TO_LAST", `"resume": "AtLastOf", "resumeAt": "s0"`, bsThenC, "b1 b2 b3 c", "b1 b2 b3 c, b3 c"},

		{"greedy, NO_SKIP", noSkip, greedy, "a b c1 c2 c3 d", "a b c1 c2 c3 d, b c1 c2 c3 d, c1 c2 c3 d"},
		{"greedy, SKIP_TO_FIRST", `"resume": "AtFirstOf", "resumeAt": "s2"`, greedy, "a b c1 c2 c3 d", "a b c1 c2 c3 d, c1 c2 c3 d"},
		{"open end, NO_SKIP", noSkip, []string{"a", "b" + more}, "a b1 b2 b3", "a b1, a b1 b2, a b1 b2 b3"},
		{"open end, SKIP_TO_NEXT", `"resume": "PastFirst"`, []string{"a", "b" + more}, "a b1 b2 b3", "a b1"},
	} {
		t.Run(example.name, func(t *testing.T) {
			got := spell(t, example.fields, example.steps, example.stream)
			want := slices.DeleteFunc(strings.Split(example.want, ", "), func(match string) bool { return match == "" })
			equal(t, "matches", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
		})
	}
}

func TestMatchesThatOneEventCompletesGoByStartAndLength(t *testing.T) {
	got := spell(t, `"resume": "Everywhere"`, []string{`b "times": "1+", "repeatContiguity": "Any",`, "c"}, "b1 b2 b3 c")
	equal(t, "matches", got, []string{"b1 b2 b3 c", "b1 b2 c", "b1 b3 c", "b1 c", "b2 b3 c", "b2 c", "b3 c"})
}

func TestTheManualsPatternsGiveOneAlertForAnIncident(t *testing.T) {
	page, err := os.ReadFile("../docs/patterns.md")
	must(t, err)
	var rules, types []string
	for _, block := range regexp.MustCompile("(?s)```json\n(.*?)```").FindAllSubmatch(page, -1) {
		rules = append(rules, string(block[1]))
	}
	for name, attributes := range map[string]string{
		"Login": "user String,ok Boolean", "Reset": "user String", "Order": "order String,amount Double", "Settlement": "order String",
		"Payment": "card String,amount Double,lat Double,lon Double", "Reading": "sensor String,value Double", "Tick": "symbol String,price Double",
		"Paid": "order String", "Alert": "about String,value Double",
	} {
		attributes = regexp.MustCompile(`(\w+) (\w+)`).ReplaceAllString(attributes, `{"name": "$1", "type": "$2"}`)
		types = append(types, fmt.Sprintf(`{"name": %q, "attributes": [%s]}`, name, attributes))
	}
	network := load(t, fmt.Appendf(nil, `{"epn": {"events": [%s], "epas": [%s]}}`, list(types...), list(rules...)))

	// Each stream has an event a minute. Its words fill in the form, unless they name a type themselves.
	for _, example := range []struct {
		form, stream string
		want         []string
	}{
		{"Login user=u ok=%s", "false false false false false false false true true", []string{"Alert@420000 about=u value=7.0"}},
		{"Login user=u ok=%s", "false false false false true", nil},
		{"Login user=u ok=%s", "false false false Reset,user=u false false false true", nil},
		{"Order order=%s amount=9", "a b Settlement,order=a", []string{"Paid@120000 order=a", "Alert@1860000 about=b value=9.0"}},
		{"Payment card=c amount=%s", "1 2 40 1 2 900 950", []string{"Alert@300000 about=c value=900.0"}},
		{"Payment card=c amount=%s", "1 2 900", nil},
		{"Reading sensor=s value=%s", "1 2 - - - - - - - - - - - 3", []string{"Alert@360000 about=s value=2.0", "Alert@1080000 about=s value=3.0"}},
		{"Tick symbol=v price=%s", "9 10 8 6 5 7 11 12 13", []string{"Alert@360000 about=v value=5.0"}},
		{"Tick symbol=v price=%s", "10 8 6 7 5 11", nil},
		{"Payment card=c amount=50 lat=%s", "51.5 51.6 40.7 40.7", []string{"Alert@120000 about=c value=50.0"}},
	} {
		r := startNetwork(t, network, engine.Options{})
		for minute, word := range strings.Fields(example.stream) {
			text := fmt.Sprintf(example.form, word)
			if strings.Contains(word, ",") {
				text = strings.ReplaceAll(word, ",", " ")
			}
			if word != "-" {
				r.send(strings.Replace(text, " ", fmt.Sprintf("@%d ", 60_000*minute), 1))
			}
		}
		r.advance(1e9)
		equal(t, example.stream, r.take(), example.want)
		r.expectFaults()
		equal(t, "keys left", r.Stats().Keys, 0)
	}
}

func TestAnEventExactlyWithinLaterIsTooLate(t *testing.T) {
	pair := patternOf(`"within": 10, "steps": [{"event": "A"}, {"event": "B"}]`, "A.x")
	r := start(t, pair, engine.Options{})
	r.send("A@0 k=a x=1", "A@0 k=b x=2", "B@9 k=a", "B@10 k=b")
	r.expect("Out@9 x=1.0")

	// The first rule's timer derives a B before the second rule's timer has fired.
	pair.rules = `{"name": "Delay", "epaType": "Pattern", "key": "k", "within": 10, "inputEvents": [{"name": "A"}],
		"steps": [{"name": "a"}, {"not": "A"}], "derivedEvents": [{"name": "B", "expressions": {"k": "a.k"}}]},` +
		strings.Replace(pair.rules, `"derivedEvents": [`, `"derivedEvents": [{"name": "X", "on": "Timeout"},`, 1)
	r = start(t, pair, engine.Options{})
	r.send("A@0 k=a")
	r.advance(10)
	r.expect("B@10 k=a", "X@10")
}

func TestAShorterRepetitionMatchesWhereTheLongerCannot(t *testing.T) {
	for condition, want := range map[string]string{"B.x > 0": "6.0", "B.x > ArraySum(A.x)": "3.0", "B.x > total": "3.0", "B.x > 2 * previous.x": "1.0"} {
		r := start(t, patternOf(`"steps": [{"event": "A", "times": "1+"}, {"event": "B", "condition": "`+condition+`"}],
			"computedVariables": [{"name": "total", "aggregationType": "Sum", "A": "A.x"}]`, "total"), engine.Options{})
		r.send("A@1 k=a x=1", "A@2 k=a x=2", "A@3 k=a x=3", "B@4 k=a x=4")
		r.expect("Out@4 x=" + want)
	}
}

func TestPatternsReadTheirNamesInExprSyntax(t *testing.T) {
	source := patternOf(`"steps": [{"name": "up", "event": "A", "times": "2+", "condition": "previous.x == nil || up.x > previous.x"},
		{"event": "B", "condition": "B.x > first.x"}]`, "last.x + sum(up.x)").source()
	r := startNetwork(t, load(t, bytes.Replace(source, []byte(`"time"`), []byte(`"expressions": "expr", "time"`), 1)), engine.Options{})
	r.send("A@1 k=a x=1", "A@2 k=a x=2", "B@3 k=a x=1", "B@4 k=a x=10")
	r.expect("Out@4 x=13.0")
	r.expectFaults()
}

func TestBeyondItsCapAKeyLosesItsOldestPartialMatches(t *testing.T) {
	rule := patternOf(`"maxPartialMatches": 2, "resume": "Everywhere", "steps": [{"event": "A"}, {"event": "B"}]`, "A.x")
	onShards(t, rule, engine.Limits{}, func(_ *testing.T, r *rig) {
		r.send("A@1 k=b x=9", "A@1 k=a x=1", "A@2 k=a x=2", "A@3 k=a x=3", "B@4 k=a", "B@5 k=b")
		r.expect("Out@4 x=2.0", "Out@4 x=3.0", "Out@5 x=9.0")
		r.expectFaults("Rule@3: limit: a key had more than 2 partial matches, so the oldest were dropped; see maxPartialMatches")
	})
}

// longRun sums the As between two Bs, as long as each is no less than their mean.
var longRun = patternOf(`"steps": [{"name": "open", "event": "B", "condition": "B.x = 0"},
	{"event": "A", "times": "1+", "greedy": true, "condition": "not (A.x < mean)"}, {"name": "close", "event": "B"}],
	"computedVariables": [{"name": "mean", "aggregationType": "Average", "A": "A.x"}, {"name": "n", "aggregationType": "Count", "A": "1"}]`, "n")

func TestARepetitionStopsAtTheLimitOfWaitingEvents(t *testing.T) {
	r := start(t, longRun, engine.Options{Limits: engine.Limits{WaitingEvents: 2}})
	r.send("B@0 k=a", "A@1 k=a", "A@2 k=a", "A@3 k=a", "A@4 k=a", "B@5 k=a x=1")
	r.expect("Out@5 x=2.0")
	r.expectFaults("Rule@3: limit: A had taken 2 events in one match, so its repetition was stopped")
}

// This would take hours if reading the mean went through the repetition.
func TestAVeryLongRepetitionIsMatchedSavedAndFreed(t *testing.T) {
	const size, batches = 1000, 300
	r := start(t, longRun, engine.Options{Shards: 1})
	r.send("B@0 k=a")
	batch := r.parse(slices.Repeat([]string{"A@1 k=a x=1"}, size)...)
	for range batches {
		_, err := r.Apply(batch, r.emit)
		must(t, err)
	}
	r = restore(t, r.network, r.Snapshot(), engine.Options{Shards: 1})
	r.send("B@2 k=a x=1")
	r.expect("Out@2 x=300000.0")
	equal(t, "keys left", r.Stats().Keys, 0)
}

func TestAForgedSnapshotOfAPatternIsRefusedOrRuns(t *testing.T) {
	r := start(t, patternOf(`"within": 50, "resume": "AtFirstOf", "resumeAt": "run", "unless": [{"event": "B", "condition": "B.x > 8"}],
		"steps": [{"name": "run", "anyOf": [{"event": "A"}, {"event": "B", "condition": "B.x = 1"}], "times": "2-4", "until": {"event": "A", "condition": "A.x > 8"}},
			{"not": "A", "condition": "A.x = 7"}, {"name": "end", "event": "B", "condition": "end.x > median + first.x"}],
		"computedVariables": [{"name": "median", "aggregationType": "Percentile", "percentile": 50, "run": "run.x"},
			{"name": "total", "aggregationType": "Sum", "A": "A.x"}, {"name": "latest", "aggregationType": "Last", "run": "run.x"}]`,
		"total + latest + ArraySum(A.x)"), engine.Options{})
	r.send("A@1 k=a x=1", "B@2 k=a x=1", "A@3 k=a x=2")
	sound, after, accepted := unsealed(r.Snapshot()), r.parse("A@4 k=a x=2", "B@5 k=a x=7"), 0
	for i := range sound {
		for _, change := range []byte{1, 0x80, 0xff} {
			body := bytes.Clone(sound)
			if body[i] += change; restoreAndRun(t, r.network, body, after) {
				accepted++
			}
		}
	}
	if accepted == 0 || accepted > 2*len(sound) {
		t.Errorf("%d of %d forgeries got past Restore", accepted, 3*len(sound))
	}
}

func BenchmarkPattern(b *testing.B) {
	const size, keys = 4096, 10_000
	// Each key's values of x go round from 0 to 7.
	for name, steps := range map[string]string{
		"pair":       `{"name": "a", "condition": "a.x = 0"}, {"name": "b", "condition": "b.x = 7"}`,
		"comparing":  `{"name": "a", "condition": "a.x = 0"}, {"name": "b", "condition": "b.x > a.x + 6"}`,
		"repetition": `{"name": "a", "condition": "a.x < 7", "times": "5+"}, {"name": "b", "condition": "b.x = 7"}`,
	} {
		b.Run(name, func(b *testing.B) {
			r := start(b, sketch{rules: `{"name": "Rule", "epaType": "Pattern", "key": "k", "within": "10m", "inputEvents": [{"name": "A"}],
				"steps": [` + steps + `], "derivedEvents": [{"name": "Out", "expressions": {"x": "b.x"}}]}`}, engine.Options{Shards: 1})
			source, sent := newSource(r, size), 0
			source.batch = r.parse(slices.Repeat(numbered(8, "A@0 k=k x=%d"), size/8)...)
			for b.Loop() {
				_, err := r.Apply(source.fill(sent, func(n int) (at, key int) { return n, n / 8 % keys }), discard)
				must(b, err)
				sent += size
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(sent), "ns/event")
		})
	}
}
