package agents

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/wire"
)

// patternRig stands in for the engine, with one key, and for its Trace. An event's Mark is its time.
type patternRig struct {
	*pattern
	t        *testing.T
	env      expression.Env
	arena    mem.Arena
	state    mem.Ref
	inputs   [2]event.Event
	heard    []string
	carrying bool
}

// The operands of a patternRig's rule.
const (
	anA = iota
	aB
)

func newPatternRig(t *testing.T, fields string, traced bool) *patternRig {
	network, problems := epn.Load([]byte(`{"epn": {"events": [{"name": "A", "attributes": [{"name": "x", "type": "Double"}]},
		{"name": "B", "attributes": [{"name": "x", "type": "Double"}]}],
		"epas": [{"name": "R", "epaType": "Pattern", "inputEvents": [{"name": "A"}, {"name": "B"}], `+fields+`}]}}`), Builtin())
	if network == nil {
		t.Fatal(problems)
	}
	r, rule := &patternRig{t: t}, (*model.Sealed)(network).Open().Rules[0]
	for i, o := range rule.Operands {
		r.inputs[i] = event.Make(o.Type, nil)
	}
	names := rule.Logic.Names()
	r.env.Events, r.env.Groups = make([]*event.Event, len(names.Events)+1), make([][]*event.Event, len(names.Groups))
	r.env.Variables = make([]event.Value, len(names.Variables))
	host := agent.Host{Env: &r.env, Memory: &r.arena, Limits: agent.Limits{Waiting: 1_000_000}, Faults: r}
	if traced {
		host.Trace = r
	}
	r.pattern = rule.Logic.New(host, rule.Reads()).(*pattern)
	return r
}

func (r *patternRig) Fail(part string, err error) { r.t.Error(part, err) }
func (r *patternRig) Exceed(string)               {}
func (r *patternRig) Mark() agent.Mark            { return agent.Mark(r.env.Now) }
func (r *patternRig) Carrying() bool              { return r.carrying }

func (r *patternRig) Say(format string, args ...any) {
	r.heard = append(r.heard, fmt.Sprintf(format, args...))
}
func (r *patternRig) Unmet(part string, _ *expression.Program) { r.Say("unmet %s", part) }
func (r *patternRig) Behind(role string, mark agent.Mark)      { r.Say("%s@%d", role, mark) }

// send gives an event a millisecond after the last.
func (r *patternRig) send(operand int, x float64) {
	r.env.Now++
	r.inputs[operand].Set(event.DetectionSlot+1, event.DoubleValue(x))
	r.Enter(&r.state, &r.inputs[operand], 1<<operand)
	r.derive()
}

func (r *patternRig) wake() {
	r.env.Now = r.Due(r.state)
	r.Wake(&r.state)
	r.derive()
}

func (r *patternRig) derive() {
	for match := range r.Evaluate(r.state) {
		r.Bind(match)
	}
	r.Consume(&r.state)
}

func (r *patternRig) expect(want ...string) {
	r.t.Helper()
	if diff := cmp.Diff(want, r.heard); diff != "" {
		r.t.Errorf("at %d (-want +got):\n%s", r.env.Now, diff)
	}
	r.heard = nil
}

func (r *patternRig) tells(operand int, x float64, want ...string) {
	r.t.Helper()
	r.send(operand, x)
	r.expect(want...)
}

func (r *patternRig) describes(want string) {
	r.t.Helper()
	r.Say("%s", r.Describe(r.state))
	r.expect(want)
}

func (r *patternRig) saved() []byte {
	var w wire.Writer
	r.Save(r.state, &w)
	return w.Bytes
}

const lowsThenHigh = `"within": "1s", "unless": [{"event": "B"}], "steps": [
	{"name": "low", "event": "A", "condition": "low.x < 5", "times": "3+"}, {"name": "high", "event": "A", "condition": "high.x > 9"}]`

func TestAPatternTellsWhatEachEventDid(t *testing.T) {
	r := newPatternRig(t, lowsThenHigh, true)
	r.tells(aB, 0, "could not begin a match, and none was waiting for it")
	r.tells(anA, 1, "began a match as low, 1 of 3 so far")
	r.tells(anA, 1, "joined 1 partial match as low, 2 of 3 so far", "began a match as low, 1 of 3 so far")
	r.describes("2 partial matches, of which the longest waits for low (2 of 3 so far), with 999ms left")
	r.tells(anA, 10, "unmet condition of low")
	r.tells(aB, 0, "ended 2 partial matches, as a forbidden B")

	for range 3 {
		r.send(anA, 1)
	}
	r.heard = nil
	r.tells(anA, 7, "unmet condition of low", "unmet condition of high")
	r.tells(anA, 10, "unmet condition of low", "joined 1 partial match as high", "completed 1 match",
		"gave up 3 partial matches, since resume is PastLast", "low@6", "low@7", "low@8", "high@10")

	r.tells(anA, 1, "began a match as low, 1 of 3 so far")
	r.wake()
	r.expect("1 partial match timed out waiting for low (1 of 3 so far)")
}

func TestAPatternTellsWhyAPartialMatchEnded(t *testing.T) {
	r := newPatternRig(t, `"steps": [{"event": "A"}, {"event": "B", "contiguity": "Strict"}]`, true)
	r.tells(anA, 1, "began a match as A")
	r.describes("1 partial match waits for B")
	r.tells(anA, 1, "ended 1 partial match that needed B next", "began a match as A")

	r = newPatternRig(t, `"within": 10, "steps": [{"event": "A"}, {"not": "B"}]`, true)
	r.tells(anA, 1, "began a match as A")
	r.describes("1 partial match waits for the time to pass, with 10ms left")
	r.tells(aB, 1, "ended 1 partial match, as a forbidden B")
	r.tells(anA, 1, "began a match as A")
	r.wake()
	r.expect("the time was up, which completed 1 match", "no B followed", "A@3")

	r = newPatternRig(t, `"within": 10, "steps": [{"event": "A"}, {"not": "B", "condition": "B.x > A.x"}]`, true)
	r.tells(anA, 5, "began a match as A")
	r.wake()
	r.expect("the time was up, which completed 1 match", "no B followed that met `B.x > A.x`", "A@1")

	r = newPatternRig(t, `"maxPartialMatches": 1, "steps": [{"event": "A", "times": "1+", "greedy": true, "until": {"event": "B"}}]`, true)
	r.tells(anA, 1, "began a match as A")
	r.tells(anA, 1, "joined 1 partial match as A, 2 so far", "began a match as A", "dropped 1 partial match, the oldest, since maxPartialMatches is 1")
	r.tells(aB, 1, "stopped the repetition of A in 1 partial match", "completed 1 match", "A@2")
}

func TestATimeoutTellsWhatItLacked(t *testing.T) {
	r := newPatternRig(t, lowsThenHigh+`, "derivedEvents": [{"name": "B", "on": "Timeout"}]`, true)
	r.tells(anA, 1, "began a match as low, 1 of 3 so far")
	r.wake()
	r.expect("1 partial match timed out waiting for low (1 of 3 so far)", "the match still lacked low (1 of 3 so far)", "low@1")
}

func TestAConditionIsUnmetOnceForEachDistinctReason(t *testing.T) {
	r := newPatternRig(t, `"steps": [{"event": "A"}, {"event": "B", "condition": "B.x > A.x"}]`, true)
	for _, x := range []float64{7, 7, 8, 7, 8} {
		r.send(anA, x)
	}
	r.heard = nil
	r.tells(aB, 1, "unmet condition of B", "unmet condition of B")
}

func TestMarksAreSavedOnlyWhileCarrying(t *testing.T) {
	const rule = `"steps": [{"event": "A"}, {"event": "B"}]`
	for carrying, want := range map[bool]string{true: "A@1", false: "A@0"} {
		r, plain := newPatternRig(t, rule, true), newPatternRig(t, rule, false)
		r.send(anA, 1)
		plain.send(anA, 1)
		if r.carrying = carrying; slices.Equal(r.saved(), plain.saved()) == carrying {
			t.Errorf("carrying: %t; saved %x, and untraced %x", carrying, r.saved(), plain.saved())
		}
		r.state = r.Load(&wire.Reader{Bytes: r.saved()})
		if r.send(aB, 1); !slices.Contains(r.heard, want) {
			t.Errorf("heard %q, without %s", r.heard, want)
		}
	}
}

func TestARepetitionKeepsOnePartialMatchForEachStart(t *testing.T) {
	r := newPatternRig(t, lowsThenHigh, false)
	for range 200 {
		r.send(anA, 1)
	}
	if n := len(r.partials(r.state)); n != 200 {
		t.Errorf("200 events leave %d partial matches", n)
	}
}

func TestPartialMatchesShareTheirEventsAndTheirBeginnings(t *testing.T) {
	// Each length of the repetition is a partial match, since what follows reads it.
	r := newPatternRig(t, `"steps": [{"name": "start", "event": "B"}, {"name": "run", "event": "A", "times": "1+"},
		{"name": "end", "event": "B", "condition": "end.x > ArraySum(run.x)"}]`, false)
	r.send(aB, 0)
	for range 500 {
		r.send(anA, 1)
	}
	if n, size := len(r.partials(r.state)), len(r.saved()); n != 500 || size > 25*n {
		t.Errorf("%d partial matches take %d bytes", n, size)
	}
}

func TestAPatternTakesNoMoreMemoryOnceWarm(t *testing.T) {
	variables := ""
	for _, how := range []string{"Average", "Last", "DistinctCount"} {
		variables += fmt.Sprintf(`{"name": "the%s", "aggregationType": %[1]q, "low": "low.x / 1e30"},`, how)
	}
	r := newPatternRig(t, `"within": 20, "resume": "AtLastOf", "resumeAt": "low", "maxPartialMatches": 30, "unless": [{"event": "B", "condition": "B.x = 0"}],
		"steps": [{"name": "low", "event": "A", "times": "2+", "condition": "low.x != theAverage"}, {"event": "B", "condition": "B.x > theDistinctCount"}],
		"computedVariables": [`+strings.TrimSuffix(variables, ",")+`],
		"derivedEvents": [{"name": "A", "expressions": {"x": "theLast"}}, {"name": "B", "on": "Timeout", "expressions": {"x": "first.x"}}]`, false)
	stream := func() {
		for i := range 20_000 {
			r.send(min(1, i%11/9), float64(i%13))
		}
	}
	stream()
	if allocations := testing.AllocsPerRun(2, stream); allocations > 0 {
		t.Errorf("the same stream again takes %v allocations", allocations)
	}
}
