package decision

import (
	"errors"
	"math"
	"math/bits"

	"github.com/portent-cep/portent/decision/internal/saved"
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/forecast"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/wire"
)

var errQuantity = errors.New("a quantity must be a number from 0 to 1e100, or null")

// tally is a key's state. Its diary follows it in the same block.
type tally struct {
	forecast.Volume
	// open numbers the period that is being summed, from 1970, and touched is the time of the last event.
	open, touched int64
	sum           float64
}

type volume struct {
	*volumeLogic
	host agent.Host
	// outcomes are the matches of the period that has just ended, and judged is its state.
	outcomes []int
	judged   mem.Ref
	// evidence has the events of each open period while the rule is traced.
	evidence map[mem.Ref][]witness
}

func (v *volume) tally(state mem.Ref) *tally { return mem.At[tally](v.host.Memory.Bytes(state), 0) }

func (v *volume) newTally() mem.Ref {
	state := v.host.Memory.New(mem.SizeOf[tally]() + int(v.days*v.perDay)*mem.SizeOf[float64]())
	clear(v.host.Memory.Bytes(state))
	return state
}

func (v *volume) periodOf(time int64) int64 { return (time - modulo(time, v.period)) / v.period }

// modulo is never negative, before 1970 too.
func modulo(a, b int64) int64 { return (a%b + b) % b }

// resting reports whether the key has been silent for as many periods as make a limit. Its periods then end unnoticed.
func (v *volume) resting(t *tally) bool { return t.open > v.periodOf(t.touched)+forecast.Memory }

// Enter never asks for an evaluation, since only time ends a period.
func (v *volume) Enter(state *mem.Ref, e *event.Event, operands uint32) bool {
	v.host.Env.Events[0] = e
	taken := false
	for ; operands != 0; operands &= operands - 1 {
		operand := bits.TrailingZeros32(operands)
		if quantity, ok := v.read(operand); ok {
			v.add(state, quantity)
			if taken = true; v.host.Trace != nil {
				v.tellOfEvent(*state, operand)
			}
		}
	}
	if !taken {
		agent.Dropped(v.host.Trace)
	}
	return false
}

func (v *volume) read(operand int) (quantity float64, ok bool) {
	p := v.quantities[operand]
	if p == nil {
		return 1, true
	}
	value, err := p.Eval(v.host.Env)
	switch x := floatOf(value); {
	case err != nil:
	case value.Is(event.Null):
		if v.host.Trace != nil {
			v.host.Trace.Say("was dropped: %s is null", p.Text())
		}
		return 0, false
	case x >= 0 && x <= 1e100:
		return x, true
	default:
		err = errQuantity
	}
	v.host.Fail("expression of "+v.operands[operand].Name, err)
	return 0, false
}

func (v *volume) add(state *mem.Ref, quantity float64) {
	now := v.periodOf(v.host.Env.Now)
	if *state == 0 {
		*state = v.newTally()
		v.tally(*state).open = now
	}
	t := v.tally(*state)
	if now > t.open {
		t.AddZeros(now - t.open)
		v.diary(*state).erase(t.open, now)
	}
	t.open, t.touched, t.sum = now, v.host.Env.Now, t.sum+quantity
}

func (v *volume) Due(state mem.Ref) int64 {
	t := v.tally(state)
	if v.resting(t) {
		return t.touched + v.idle
	}
	return (t.open + 1) * v.period
}

func (v *volume) Wake(state *mem.Ref) bool {
	if v.outcomes = v.outcomes[:0]; !v.resting(v.tally(*state)) {
		v.endPeriod(*state)
	}
	if len(v.outcomes) == 0 {
		v.Consume(state)
	}
	return len(v.outcomes) > 0
}

func (v *volume) endPeriod(state mem.Ref) {
	t, diary, variables := v.tally(state), v.diary(state), v.host.Env.Variables
	predicted := math.NaN()
	if t.Started {
		predicted = t.Ahead(1)
	}
	outlook := t.Add(t.sum)
	diary.write(t.open, t.sum)
	for i, x := range [...]float64{
		volumeValue: t.sum, volumeForecast: outlook.Forecast, volumePredicted: predicted, volumeMean: outlook.Mean,
		volumeLimit: outlook.Limit, volumeExcess: outlook.Forecast - outlook.Limit, volumeUsual: diary.usual(t.open+1, t.Count),
	} {
		variables[i] = event.DoubleValue(x)
	}
	variables[volumeStart] = event.DateValue(t.open * v.period)
	t.open, t.sum = t.open+1, 0
	if v.wanted[onForecast] {
		v.outcomes = append(v.outcomes, onForecast)
	}
	if v.wanted[onAlarm] && outlook.Alarming() {
		v.outcomes = append(v.outcomes, onAlarm)
	}
	if v.host.Trace != nil {
		v.tellOfPeriod(t, outlook)
	}
}

func (v *volume) Evaluate(state mem.Ref) int {
	v.judged = state
	return len(v.outcomes)
}

func (v *volume) Outcome(match int) int { return v.outcomes[match] }

func (v *volume) Bind(int) {
	for _, w := range v.evidence[v.judged] {
		v.host.Trace.Behind(v.operands[w.operand].Name, agent.Mark(w.mark))
	}
}

func (v *volume) Consume(state *mem.Ref) {
	if delete(v.evidence, *state); v.host.Env.Now >= v.tally(*state).touched+v.idle {
		v.Drop(*state)
		*state = 0
	}
}

func (v *volume) Drop(state mem.Ref) {
	delete(v.evidence, state)
	v.host.Memory.Free(state)
}

func (v *volume) pass(state mem.Ref, f saved.Form) {
	t := v.tally(state)
	f.Ints(&t.open, &t.touched, &t.Count)
	f.Floats(&t.sum, &t.Level, &t.Trend)
	for i := range t.Recent {
		f.Floats(&t.Recent[i])
	}
	t.Started = t.Count > 0
	silent := t.open - v.periodOf(t.touched)
	f.Require(t.Count >= 0 && t.touched <= v.host.Env.Now && silent >= 0 && silent <= forecast.Memory+1)
	if v.diary(state).pass(f); agent.Carrying(v.host.Trace) {
		v.passEvidence(state, f)
	}
}

func (v *volume) Save(state mem.Ref, w *wire.Writer) { v.pass(state, saved.Form{Writer: w}) }

func (v *volume) Load(r *wire.Reader) mem.Ref {
	state := v.newTally()
	v.pass(state, saved.Form{Reader: r})
	return state
}
