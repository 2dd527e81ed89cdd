package engine_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/portent-cep/portent/engine"
)

// demand is a condition on @ that asks for certain values, most of which streams have.
func (n *randomNetwork) demand() string {
	k, ttl := fmt.Sprintf("@.k = '%s'", pick(n.roll, "1", "11", "21", "", "31", "41")), fmt.Sprint("@.ttl = ", n.roll(5))
	if !n.roll.oneIn(4) {
		return pick(n.roll, k, "@.x > 1 and "+k, k+" and @.ttl <= 2", k+" or @.k = '1'")
	}
	return pick(n.roll, ttl, k+" and "+ttl, ttl+" and Mod(@.x, @.j - 1) = 0",
		fmt.Sprintf("@.ttl in {%d, 1}", n.roll(5)), "@.j = "+pick(n.roll, "1", "2", "11", "0"))
}

func TestRandomCrowdsAgreeWithTheInterpreter(t *testing.T) {
	t.Parallel()
	checks, indexed := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		// These networks are large, so fewer are tried.
		if rapid.Uint64().Draw(t, "")%4 != 3 {
			return
		}
		trial := newTrial(t, crowdedScenarios.Draw(t, "scenario"))
		way := trial.randomWay()
		way.Partitions = pick(trial.roll, 0, 0, 2)
		first, other := trial.run(trial.plainWay()), trial.run(way)
		trial.compareWithInterpreter(first)
		trial.compareWithInterpreter(other)
		trial.compareRuns(other, first)
		if checks++; strings.Contains(engine.Plan(trial.network), "found by") {
			indexed++
		}
	})
	if t.Logf("%d of %d had an index", indexed, checks); indexed < checks/3 && !fewChecks() {
		t.Error("too few had an index")
	}
}

// crowd has n rules, of which the ith takes the As whose filter, with i in it, holds.
func crowd(n int, filter, fields string) sketch {
	return sketch{rules: strings.Join(numbered(n, `{"name": "R%d", "inputEvents": [{"name": "A", "filterExpression": "`+filter+`"}], `+fields+`}`), ",")}
}

const (
	passOn = `"epaType": "Basic", "derivedEvents": [{"name": "Out", "expressions": {"id": "%[1]d"}}]`
	// countByK gives a count for each k as each 10 ms end.
	countByK = `"epaType": "Aggregate", "key": "k", "window": {"type": "Tumbling", "duration": 10}, "evaluationPolicy": "Deferred",
		"computedVariables": [{"name": "N", "aggregationType": "Count"}],
		"derivedEvents": [{"name": "Out", "expressions": {"k": "context.k", "x": "N", "id": "%[1]d"}}]`
)

func TestACrowdCountsAndFailsAsIfEachRuleSawEachEvent(t *testing.T) {
	onShards(t, crowd(40, "A.x > 0 and A.id = %[1]d", countByK), engine.Limits{}, func(t *testing.T, r *rig) {
		r.send("A@1 k=a id=39 x=1", "A@2 k=b id=3 x=1", "A@3 k=a id=3 x=1", "A@4 k=a id=39 x=1", "A@5 k=a id=40 x=1",
			"A@6 k=a id=3 x=null", "A@7 id=50 x=1", "A@8 k=a id=null x=1", "B@9 k=a id=3 x=1")
		r.advance(10)
		r.expect("Out@10 k=b x=1.0 id=3", "Out@10 k=a x=1.0 id=3", "Out@10 k=a x=2.0 id=39")
		rules := r.Stats().Rules
		equal(t, "a rule that matched", rules[3], engine.RuleStats{Name: "R3", Events: 8, Matches: 2, Derived: 2, Failures: 2, NoKey: 1})
		equal(t, "an idle rule", rules[7], engine.RuleStats{Name: "R7", Events: 8, Failures: 1, NoKey: 1})
	})
}

func TestANullThatWouldFailInExprSyntaxReachesEveryRule(t *testing.T) {
	source := bytes.Replace(crowd(5, "A.x > 0 && A.id == %[1]d", passOn).source(), []byte(`"time"`), []byte(`"expressions": "expr", "time"`), 1)
	r := startNetwork(t, load(t, source), engine.Options{})
	r.send("A@1 id=1 x=1", "A@2 id=2 x=null")
	r.expect("Out@1 id=1")
	equal(t, "the failures of another rule", r.Stats().Rules[4].Failures, 1)
	equal(t, "the plan's heading", strings.Split(engine.Plan(r.network), "\n")[1], "  on all shards, with no state, found by A.id")
}

// The stopwatch is read as a lane begins each of its first steps, and after each rule that it asks.
func TestAnEventMeetsOnlyItsOwnRuleOfACrowd(t *testing.T) {
	rolling := `"key": "k", "window": {"type": "Rolling", "count": 5}, ` + quietTotal
	pattern := `"key": "k", "epaType": "Pattern", "within": 9, "steps": [{"name": "a"}, {"name": "b", "condition": "b.x > a.x"}], "derivedEvents": [{"name": "Out"}]`
	for _, fields := range []string{passOn, countByK, rolling, pattern} {
		readings := 0
		r := start(t, crowd(300, "A.id = %[1]d", fields), engine.Options{Shards: 1, Stopwatch: func() time.Duration { readings++; return 0 }})
		r.send(numbered(400, "A@1 k=a id=%d")...)
		equal(t, "readings of the stopwatch, with one at startup", readings, 1+2*300)
	}
}
