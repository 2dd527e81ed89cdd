package agents

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/wire"
)

var trendKind = &agent.Kind{
	Name: "Trend",
	Doc: "Matches a run of events whose values rise, fall or stay the same. Derived events may read " +
		"`trend.count`, `trend.participants`, and `Operand.attr` as an array over the run.",
	Partitioned: true,
	Fields: []document.Field{
		{
			Name: "trendRelation", Form: document.Choice, Choices: []string{"Increase", "Decrease", "Stable"}, Required: true,
			Doc: "How each value compares with the one before it.",
		},
		{Name: "trendN", Form: document.Integer, Default: "2", Doc: "The least length of a run. One event alone is never a run."},
		{Name: "trendRatio", Form: document.Number, Default: "1", Doc: "Increase and Decrease compare with this multiple of the value before."},
		{Name: "assertion", Form: document.Expression, Doc: "Ignored, with a warning. Put a `condition` on the derived event."},
	},
	OperandFields: []document.Field{
		{Name: "expression", Form: document.Expression, Required: true, Doc: "The event's value in the series."},
	},
	Build: newTrendLogic,
}

const participants = "trend.participants"

type trendLogic struct {
	operands  []agent.Operand
	values    []measure
	continues func(previous, value float64) bool
	least     int64
	// programs are those of the values, and relation is continues in words.
	programs []*expression.Program
	relation string
	// consume is the set of Consume operands. If it is only some of them, a match
	// leaves a shorter series behind, in which a run may reach further back.
	consume uint32
	mixed   bool
}

func newTrendLogic(rule *agent.Draft) agent.Logic {
	l := &trendLogic{operands: rule.Operands, least: max(2, rule.Node.Get("trendN").Int())}
	for i, o := range rule.Operands {
		program := rule.Value(o.Node.Get("expression"), o.Alone())
		l.programs, l.values = append(l.programs, program), append(l.values, newMeasure(program, o, tally{}))
		if !o.Reuse {
			l.consume |= 1 << i
		}
	}
	l.mixed = l.consume != 0 && bits.OnesCount32(l.consume) < len(l.operands)

	ratio, times := rule.Node.Get("trendRatio").Float(), ""
	if ratio != 1 {
		times = fmt.Sprintf(" %v times", ratio)
	}
	switch rule.Node.Get("trendRelation").Text() {
	case "Increase":
		l.relation = "above" + times
		l.continues = func(previous, value float64) bool { return value > previous*ratio }
	case "Decrease":
		l.relation = "below" + times
		l.continues = func(previous, value float64) bool { return value < previous*ratio }
	default:
		l.relation = "equal to"
		l.continues = func(previous, value float64) bool { return value == previous }
	}
	if n := rule.Node.Get("trendN"); n.Int() < 0 {
		n.Errorf("trendN is a length, and cannot be negative")
	}
	if assertion := rule.Node.Get("assertion"); assertion.Present() {
		assertion.Warnf(`a Trend rule ignores its assertion; use the "condition" of a derived event`)
	}
	return l
}

func (l *trendLogic) Names() expression.Names {
	run := expression.GroupName{Name: participants, Index: len(l.operands), Whole: true}
	for _, o := range l.operands {
		if !slices.Contains(run.Types, o.Type) {
			run.Types = append(run.Types, o.Type)
		}
	}
	return expression.Names{
		Groups:    append(operandArrays(l.operands), run),
		Variables: []expression.Variable{{Name: "trend.count", Kind: event.Int}},
	}
}

// Grows counts on runs ending: only a mixed series outlives its run.
func (l *trendLogic) Grows([]expression.Read) bool { return l.mixed }

func (l *trendLogic) New(host agent.Host, reads []expression.Read) agent.Agent {
	t := &trend{trendLogic: l, keepsRows: l.mixed}
	kept, notes := newShapes(l.operands), 0
	for i, o := range l.operands {
		byName, inRun := kept[i].keep(o.Name, reads), kept[i].keep(participants, reads)
		t.keepsRows = t.keepsRows || byName || inRun
	}
	if l.mixed {
		notes = 1 // the value, to reckon the run again
	}
	t.ledger = newLedger(host, kept, mem.SizeOf[run](), notes)
	return t
}

// run is the end of a series: its last value, and how many events lead up to it.
type run struct {
	last   float64
	length int64
}

type trend struct {
	*trendLogic
	ledger
	keepsRows bool
	current   page
}

func (t *trend) run(p page) *run { return mem.At[run](p, t.ownAt) }

func (t *trend) Enter(state *mem.Ref, e *event.Event, operands uint32) (entered bool) {
	t.host.Env.Events[0] = e
	for operand := range each(operands) {
		measured, err := t.values[operand].of(e, t.host.Env)
		if err == nil && measured.n == 0 {
			err = errNoNumber
		}
		if err != nil {
			t.host.Fail("expression of "+t.operands[operand].Name, err)
			continue
		}
		entered = t.extend(state, e, operand, measured.value) || entered
	}
	return entered
}

func (t *trend) extend(state *mem.Ref, e *event.Event, operand int, value float64) bool {
	var before run
	after := run{last: value, length: 1}
	if *state != 0 {
		p := t.page(*state)
		if before = *t.run(p); t.continues(before.last, value) {
			after.length += before.length
		} else if !t.mixed {
			*t.run(p) = run{}
			t.clearRows(p)
		}
	}
	if t.keepsRows {
		if _, taken := t.add(state, e, 1<<operand, []float64{value}); taken == 0 {
			return false
		}
	}
	if t.host.Trace != nil {
		if t.sayStep(operand, before, after); t.marksOnly() {
			t.keepMark(state, e, operand)
		}
	}
	*t.run(t.open(state)) = after
	return true
}

func (t *trend) Evaluate(state mem.Ref) int {
	if state == 0 {
		return 0
	}
	if t.current = t.page(state); t.run(t.current).length < t.least {
		return 0
	}
	return 1
}

func (t *trend) Bind(int) {
	p, env := t.current, t.host.Env
	length := t.run(p).length
	env.Variables[0] = event.IntValue(length)
	if t.host.Trace != nil {
		t.tellRun(p)
	}
	if !t.keepsRows {
		return
	}
	groups := env.Groups[:len(t.operands)+1]
	for i := range groups {
		groups[i] = groups[i][:0]
	}
	t.events.reset()
	whole := &groups[len(t.operands)]
	for row := p.head().end; int64(len(*whole)) < length && row > t.rowsAt; {
		if row = p.before(row); p.operands(row) != 0 {
			operand := bits.TrailingZeros32(p.operands(row))
			e := t.event(p, row)
			groups[operand], *whole = append(groups[operand], e), append(*whole, e)
		}
	}
	for _, group := range groups {
		slices.Reverse(group)
	}
}

func (t *trend) Consume(state *mem.Ref) {
	switch {
	case t.mixed:
		for operand := range each(t.consume) {
			t.empty(t.current, operand)
		}
		*t.run(t.current) = t.reckon(t.current)
	case t.consume != 0:
		t.Drop(*state)
		*state = 0
	}
}

// reckon finds the run that ends with a mixed series' last row.
func (t *trend) reckon(p page) (r run) {
	var earliest float64
	for row := p.head().end; row > t.rowsAt; {
		if row = p.before(row); p.operands(row) == 0 {
			continue
		}
		value := p.note(row, 0)
		if r.length == 0 {
			r.last = value
		} else if !t.continues(value, earliest) {
			break
		}
		earliest = value
		r.length++
	}
	return r
}

func (t *trend) Save(state mem.Ref, w *wire.Writer) {
	p := t.page(state)
	if t.marksOnly() && !agent.Carrying(t.host.Trace) {
		w.Uint(0) // no rows
	} else {
		t.saveRows(p, w)
	}
	w.Double(t.run(p).last)
	w.Int(t.run(p).length)
}

func (t *trend) Load(r *wire.Reader) mem.Ref {
	state := t.loadRows(r)
	*t.run(t.page(state)) = run{last: r.Double(), length: r.Int()}
	return state
}
