package agents

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/wire"
)

// aggregateRig stands in for the engine, with one partition, and for its Trace. An event's Mark is its time.
type aggregateRig struct {
	agent.Agent
	t        *testing.T
	rule     *model.Rule
	env      expression.Env
	memory   mem.Arena
	state    mem.Ref
	event    event.Event
	heard    []string
	carrying bool
}

func newAggregateRig(t *testing.T, fields string, traced bool) *aggregateRig {
	network, problems := epn.Load([]byte(`{"epn": {"events": [{"name": "A", "attributes": [{"name": "x", "type": "Double"},
		{"name": "text", "type": "String"}, {"name": "pay", "type": "Double", "sensitive": true}]}],
		"epas": [{"name": "R", "epaType": "Aggregate", "inputEvents": [{"name": "A"}], `+fields+`}]}}`), Builtin())
	if network == nil {
		t.Fatal(problems)
	}
	r := &aggregateRig{t: t, rule: (*model.Sealed)(network).Open().Rules[0]}
	r.event = event.Make(r.rule.Operands[0].Type, nil)
	r.env.Events, r.env.Variables = make([]*event.Event, 1), make([]event.Value, len(r.rule.Logic.Names().Variables))
	host := agent.Host{Env: &r.env, Memory: &r.memory, Limits: agent.Limits{Waiting: 1_000_000}, Faults: r}
	if traced {
		host.Trace = r
	}
	r.Agent = r.rule.Logic.New(host, nil)
	return r
}

func (r *aggregateRig) Fail(part string, err error) { r.t.Error(part, err) }
func (r *aggregateRig) Exceed(message string)       { r.t.Error(message) }
func (r *aggregateRig) Mark() agent.Mark            { return agent.Mark(r.env.Now) }
func (r *aggregateRig) Carrying() bool              { return r.carrying }

func (r *aggregateRig) Unmet(part string, _ *expression.Program) { r.Say("unmet %s", part) }
func (r *aggregateRig) Behind(role string, mark agent.Mark)      { r.Say("%s@%d", role, mark) }

func (r *aggregateRig) Say(format string, args ...any) {
	for i, arg := range args {
		if quote, ok := arg.(agent.Quote); ok {
			args[i] = plainNumber(quote.Value)
		}
	}
	r.heard = append(r.heard, fmt.Sprintf(format, args...))
}

var longTexts = strings.Repeat("abcdefghijklmnopqrstuvwxyz", 3)

func (r *aggregateRig) send(at int64, x float64) {
	r.env.Now = at
	r.event.Set(event.DetectionSlot+1, event.DoubleValue(x))
	r.event.Set(event.DetectionSlot+2, event.StringValue(longTexts[at%26:][:at%40]))
	if r.Enter(&r.state, &r.event, 1) && !r.rule.Deferred && r.Evaluate(r.state) > 0 {
		r.Bind(0)
		r.Consume(&r.state)
	}
}

func (r *aggregateRig) expect(want string) {
	r.t.Helper()
	if got := strings.Join(r.heard, "; "); got != want {
		r.t.Errorf("heard %q, want %q", got, want)
	}
	r.heard = nil
}

func (r *aggregateRig) describes(want string) {
	r.t.Helper()
	r.Say("%s", r.Agent.(agent.Describer).Describe(r.state))
	r.expect(want)
}

func (r *aggregateRig) reload(carrying bool) {
	var w wire.Writer
	r.carrying = carrying
	r.Save(r.state, &w)
	r.Drop(r.state)
	r.state, r.carrying = r.Load(&wire.Reader{Bytes: w.Bytes}), false
}

const toldVariables = `"computedVariables": [{"name": "Count", "aggregationType": "Count"},
	{"name": "Mean", "aggregationType": "Average", "A": "A.x"}, {"name": "Latest", "aggregationType": "Last", "A": "A.x"}]`

func TestARollingAggregateTellsItsStory(t *testing.T) {
	r := newAggregateRig(t, toldVariables+`, "assertion": "current.x > Mean",
		"window": {"type": "Rolling", "duration": 10, "excludeCurrent": true}`, true)
	r.send(1, 103)
	r.expect("Count is 0, Mean is NaN; unmet assertion")
	r.send(2, 100)
	r.expect("Count is 1, Mean is 103; unmet assertion")
	r.reload(true)
	r.send(3, 115)
	r.expect("Count is 2, Mean is 101.5; A@1; A@2; current@3")
	r.describes("the window holds 3 events: Count is 3, Mean is 106")
	r.env.Now = 12
	r.describes("the window holds 1 event: Count is 1, Mean is 115")
	r.reload(false)
	r.send(12, 120)
	r.expect("2 events left the window; Count is 1, Mean is 115; A@0; current@12")
}

func TestAnAggregateInAContextTellsItsStory(t *testing.T) {
	r := newAggregateRig(t, toldVariables+`, "assertion": "Count = 2", "context": "Always"`, true)
	for _, carrying := range []bool{true, false} {
		r.send(1, 100)
		r.expect("Count is 1, Mean is 100; unmet assertion")
		r.describes("the window holds 1 event: Count is 1, Mean is 100")
		r.reload(carrying)
		r.send(2, 103)
		r.expect("Count is 2, Mean is 101.5; " + map[bool]string{true: "A@1", false: "A@0"}[carrying] + "; A@2")
	}
}

func TestAnAggregateSaysWhichVariablesCanGiveAValueAway(t *testing.T) {
	r := newAggregateRig(t, `"evaluationPolicy": "Deferred", "window": {"type": "Session", "gap": 5}, "computedVariables": [
		{"name": "Top", "aggregationType": "Max", "A": "A.pay"}, {"name": "Kinds", "aggregationType": "DistinctCount", "A": "A.pay"}]`, true)
	if sourced := r.rule.Logic.(agent.Sourced); len(sourced.Sources("Top")) != 1 || len(sourced.Sources("Kinds")) != 0 {
		t.Error("the wrong variables have sources")
	}
}

const allVariables = `"computedVariables": [{"name": "a", "aggregationType": "Sum", "A": "A.x"},
	{"name": "b", "aggregationType": "StandardDeviation", "A": "A.x"}, {"name": "c", "aggregationType": "Max", "A": "A.x"},
	{"name": "d", "aggregationType": "Percentile", "percentile": 50, "A": "A.x"}, {"name": "e", "aggregationType": "Last", "A": "A.text"},
	{"name": "f", "aggregationType": "DistinctCount", "A": "A.text"}, {"name": "g", "aggregationType": "DistinctCount", "A": "A.x"},
	{"name": "h", "aggregationType": "ExponentialMean", "alpha": 0.1, "A": "A.x"}]`

// A block that is not given back would show too, since the arena would grow.
func TestAggregatesAllocateNothingInTheSteadyState(t *testing.T) {
	for _, window := range []string{`"Rolling", "count": 20`, `"Rolling", "duration": 20`, `"Session", "gap": 5`} {
		r := newAggregateRig(t, allVariables+`, "window": {"type": `+window+`}`, false)
		if allocations := testing.AllocsPerRun(1, func() {
			for range 1000 {
				for i := range 30 {
					r.send(r.env.Now+1, math.Pow(10, float64(i)))
				}
				r.Drop(r.state)
				r.state = 0
			}
		}); allocations > 0 {
			t.Errorf("%s: %v allocations", window, allocations)
		}
	}
}

func TestARollingWindowGivesItsMemoryBack(t *testing.T) {
	inUse := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	r := newAggregateRig(t, allVariables+`, "window": {"type": "Rolling", "duration": 10}`, false)
	empty := inUse()
	for i := range 100_000 {
		r.send(1, float64(i))
	}
	full := inUse()
	r.send(10, 1)
	r.send(11, 1)
	if after := inUse(); after-empty > (full-empty)/5 {
		t.Errorf("2 events take %d bytes, and 100,000 took %d", after-empty, full-empty)
	}
	runtime.KeepAlive(r)
}

func TestAKeyWithFewEventsTakesLittleMemory(t *testing.T) {
	r := newAggregateRig(t, `"window": {"type": "Rolling", "duration": "1h"}, "computedVariables": [
		{"name": "n", "aggregationType": "Count"}, {"name": "mean", "aggregationType": "Average", "A": "A.x"}]`, false)
	var sizes []int
	for at := range int64(4) {
		r.send(at, 1)
		sizes = append(sizes, len(r.memory.Bytes(r.state)))
	}
	if !slices.Equal(sizes, []int{96, 112, 160, 160}) {
		t.Errorf("the state takes %d bytes", sizes)
	}
}
