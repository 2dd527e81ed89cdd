package engine_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// patternModes are what each has to be in some patterns that derive something.
var patternModes = []string{
	"contiguity Strict", "contiguity Next", "contiguity Any", "repeatContiguity Strict", "repeatContiguity Next", "repeatContiguity Any",
	"resume PastLast", "resume PastFirst", "resume AtFirstOf", "resume AtLastOf", "resume Everywhere",
	"timeouts Every", "on Timeout", "times", "optional", "greedy", "until", "anyOf", "not", "unless", "aggregationType",
}

// A lone pattern gets more events of one key, and more of them matter, than one in a random network.
var patternScenarios = rapid.Custom(func(t *rapid.T) scenario {
	roll := rapidDice(t)
	n := &randomNetwork{roll: roll, keyed: true, types: slices.Concat(inputTypes, []string{"D0", "D1"})}
	r := &randomRule{randomNetwork: n, keys: []string{"k"}, fields: object{"name": "Rule", "epaType": "Pattern", "key": "k"}}
	types := inputTypes[:pick(roll, 1, 2)]
	r.addOperands("Pattern", types)
	r.pattern()
	derived := append([]object{r.derivation("D0")}, r.timeouts("D1")...)
	for _, d := range derived {
		d["expressions"].(object)["note"] = "Concat(" + strings.Join(r.notes, ", ' ', ") + ")"
	}
	r.fields["inputEvents"], r.fields["derivedEvents"], n.rules = r.operands, derived, []object{r.fields}
	var events []object
	for _, name := range n.types {
		events = append(events, n.eventType(name))
	}
	n.source = fmt.Appendf(nil, `{"epn":{"name":"Random","events":%s,`+"\n"+`"epas":%s}}`, jsonLines(events), jsonLines(n.rules))

	keys, density := pick(roll, 1, 1, 3), pick(roll, 1, 2, 4)
	moves := rapid.SliceOfN(rapid.SliceOfN(rapid.Custom(func(t *rapid.T) move {
		m := n.move(rapidDice(t), keys, density)
		if m.typ != "" {
			m.typ = pick(rapidDice(t), types...)
		}
		return m
	}), 3, 12), 2, 12).Draw(t, "")
	return scenario{randomNetwork: n, steps: schedule(slices.Concat(moves...)), seed: rapid.Uint64().Draw(t, "")}
})

func TestRandomPatternsAgreeWithBruteForce(t *testing.T) {
	t.Parallel()
	trials, whole, reached := 0, 0, map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		trial := newTrial(t, patternScenarios.Draw(t, "scenario"))
		first, other := trial.run(trial.plainWay()), trial.run(trial.randomWay())
		trial.compareWithInterpreter(first)
		trial.compareWithInterpreter(other)
		trial.compareRuns(other, first)

		if trials++; len(trial.marks) == len(trial.steps) {
			whole++
		}
		modes, derived := map[string]bool{}, map[string]bool{}
		noteModes(trial.rules[0], modes)
		for _, e := range trial.derived {
			derived[e.Name()] = true
		}
		for mode := range maps.Keys(modes) {
			if strings.Contains(strings.ToLower(mode), "timeout") && derived["D1"] || !strings.Contains(strings.ToLower(mode), "timeout") && derived["D0"] {
				reached[mode]++
			}
		}
	})
	if t.Failed() || trials < usualChecks {
		return
	}
	if t.Logf("%d of %d ran their whole stream", whole, trials); whole < trials*9/10 {
		t.Error("too few ran their whole stream")
	}
	for _, mode := range patternModes {
		if t.Logf("%5d derive with %s", reached[mode], mode); 100*reached[mode] < trials {
			t.Errorf("under 1%% of the trials derive with %s", mode)
		}
	}
}

// noteModes notes each member at any depth, alone and with its value.
func noteModes(o object, modes map[string]bool) {
	for name, value := range o {
		modes[name] = true
		switch value := value.(type) {
		case string:
			modes[name+" "+value] = true
		case []object:
			for _, item := range value {
				noteModes(item, modes)
			}
		}
	}
}
