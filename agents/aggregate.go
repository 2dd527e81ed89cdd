package agents

import (
	"math"
	"math/bits"
	"slices"

	"github.com/portent-cep/portent/agents/internal/summary"
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/wire"
)

// tally is one operand's part of one variable.
type tally struct {
	value float64
	n     int64
}

func (t *tally) add(how summary.Aggregation, part tally) {
	switch {
	case part.n == 0:
	case how != summary.Min && how != summary.Max:
		t.value += part.value
	case t.n == 0:
		t.value = part.value
	case how == summary.Min:
		t.value = min(t.value, part.value)
	default:
		t.value = max(t.value, part.value)
	}
	t.n += part.n
}

func (t tally) result(how summary.Aggregation) float64 {
	switch {
	case how == summary.Average:
		return t.value / float64(t.n)
	case how == summary.Min && t.n == 0:
		return math.Inf(1)
	case how == summary.Max && t.n == 0:
		return math.Inf(-1)
	}
	return t.value
}

func (t tally) sample() summary.Sample { return summary.Sample{Given: t.n > 0, Number: t.value} }

// term is all that an event needs to know of one operand's part in a tallied variable.
type term struct {
	measure
	how   summary.Aggregation
	index int32
}

// aggregate serves every window but a Rolling one. It keeps running tallies, and rows only where an array or CDF needs them.
type aggregate struct {
	*aggregateLogic
	ledger
	// tallied has the variables with Proton's aggregations, and running the others.
	tallied []variable
	running []runningVariable
	// terms has those of tallied for each operand in turn.
	terms []term
	// arrays is the set of operands that derived events read as arrays.
	arrays uint32
	// uncertain lists those of tallied that CDF asks about. If there are any, a row's
	// notes are what the event added to each, and then its Certainty.
	uncertain []int
	// The page of a rowless rule is only its own part.
	empties, rowless bool

	// room is nil unless the agent lodges.
	room *mem.Ref

	parts   []tally
	noted   []float64
	sample  summary.Sample
	current page // nil for an empty partition
}

func (l *aggregateLogic) newAggregate(host agent.Host, reads []expression.Read) *aggregate {
	a, uncertain := &aggregate{aggregateLogic: l, empties: l.Empties(reads)}, l.uncertain(reads)
	for _, v := range l.variables {
		if slices.Contains(uncertain, v.index) {
			a.uncertain = append(a.uncertain, len(a.tallied))
		}
		if v.How <= summary.Average {
			a.tallied, a.parts = append(a.tallied, v), append(a.parts, tally{})
		}
	}
	for operand := range l.operands {
		for _, v := range a.tallied {
			a.terms = append(a.terms, term{v.terms[operand], v.How, int32(v.index)})
		}
	}
	size := len(l.operands) * (len(a.tallied) + 1) * mem.SizeOf[tally]()
	for i := range l.variables {
		if v := &l.variables[i]; v.How > summary.Average {
			size = a.addRunning(v, summary.NewRunning(v.Formula, host.Memory, host.Limits.Waiting), size)
		}
	}
	if len(a.uncertain) > 0 {
		a.noted = make([]float64, len(a.uncertain)+1)
		host.Env.AtMost = a.atMost
	}
	var kept shapes
	a.arrays, kept = l.arrayShapes(reads)
	a.ledger = newLedger(host, kept, size, len(a.noted))
	if a.rowless = a.arrays == 0 && a.noted == nil; a.rowless {
		a.ownAt, a.rowsAt = 0, uint32(size)
	}
	return a
}

// tallies returns an operand's tally for each of tallied, and one more that counts
// its events since it last consumed.
func (a *aggregate) tallies(p page, operand int) []tally {
	n := len(a.parts) + 1
	return mem.SliceAt[tally](p, a.ownAt+uint32(operand*n*mem.SizeOf[tally]()), uint32(n))
}

func (a *aggregate) unconsumed(p page, operand int) int64 {
	return a.tallies(p, operand)[len(a.tallied)].n
}

func (a *aggregate) Enter(state *mem.Ref, e *event.Event, operands uint32) (entered bool) {
	a.host.Env.Events[0] = e
	for ; operands != 0; operands &= operands - 1 {
		operand, parts := bits.TrailingZeros32(operands), a.parts
		terms := a.terms[operand*len(parts):][:len(parts)]
		for i := range terms {
			if part, ok := terms[i].atHand(e); ok {
				parts[i] = part
			} else {
				parts[i] = a.evaluate(&terms[i], i)
			}
		}
		if !a.rowless && (a.arrays>>operand&1 == 1 || a.noted != nil) && !a.keep(state, e, operand) {
			continue
		}
		if *state == 0 {
			*state = a.newState()
		}
		p := a.page(*state)
		tallies := a.tallies(p, operand)
		for i := range terms {
			tallies[i].add(terms[i].how, parts[i])
		}
		if tallies[len(parts)].n++; a.running != nil {
			a.enterRunning(p, e, operand)
		}
		entered = true
	}
	return entered
}

func (a *aggregate) newState() (state mem.Ref) {
	if !a.rowless {
		a.create(&state, 0)
		return state
	}
	if a.room != nil {
		state = *a.room
	} else {
		state = a.host.Memory.New(int(a.rowsAt))
	}
	clear(a.page(state)[:a.rowsAt])
	return state
}

// Lodge declines a large state, since a key that has matched for good would keep its room.
func (a *aggregate) Lodge(room *mem.Ref) (size int) {
	const most = 128
	if !a.rowless || a.rowsAt > most {
		return 0
	}
	a.room = room
	return int(a.rowsAt+7) &^ 7
}

func (a *aggregate) evaluate(t *term, tallied int) tally {
	part, err := t.evaluate(a.host.Env)
	if err != nil {
		a.host.Fail("variable "+a.tallied[tallied].name, err)
	}
	return part
}

func (a *aggregate) keep(state *mem.Ref, e *event.Event, operand int) bool {
	if a.noted != nil {
		for i, variable := range a.uncertain {
			a.noted[i] = a.parts[variable].value
		}
		a.noted[len(a.uncertain)] = certainty(e)
	}
	_, taken := a.add(state, e, 1<<operand, a.noted)
	return taken != 0
}

func (a *aggregate) Evaluate(state mem.Ref) int {
	a.current = nil
	if state != 0 {
		a.current = a.page(state)
	}
	if a.results(a.current, a.host.Env.Variables); !holds(a.assertion, &a.host) {
		return 0
	}
	return 1
}

func (a *aggregate) results(p page, into []event.Value) {
	totals := a.parts
	if p != nil && len(a.terms) == len(totals) {
		totals = a.tallies(p, 0)[:len(totals)]
	} else {
		a.addUp(p, totals)
	}
	for i := range totals {
		t := &a.terms[i]
		into[t.index] = event.DoubleValue(totals[i].result(t.how))
	}
	for i := range a.running {
		into[a.running[i].index] = a.runningResult(p, &a.running[i])
	}
}

// addUp takes a nil page for an empty partition.
func (a *aggregate) addUp(p page, totals []tally) {
	clear(totals)
	for operand := 0; p != nil && operand < len(a.operands); operand++ {
		for i, part := range a.tallies(p, operand)[:len(totals)] {
			totals[i].add(a.terms[i].how, part)
		}
	}
}

func (a *aggregate) Bind(int) {
	a.events.reset()
	for operand := range each(a.arrays) {
		p, group := a.current, a.host.Env.Groups[operand][:0]
		if p != nil {
			p.newest(operand, p.list(operand).count, func(row uint32) {
				group = append(group, a.event(p, row))
			})
		}
		slices.Reverse(group)
		a.host.Env.Groups[operand] = group
	}
}

func (a *aggregate) Consume(state *mem.Ref) {
	if a.empties && *state != 0 {
		a.Drop(*state)
		*state = 0
		return
	}
	for operand, o := range a.operands {
		if o.Reuse || a.current == nil {
			continue
		}
		clear(a.tallies(a.current, operand))
		if !a.rowless && a.arrays>>operand&1 == 0 {
			a.empty(a.current, operand)
		}
	}
	if a.running != nil && a.consumed != 0 {
		a.consumeRunning(a.current)
	}
}

func (a *aggregate) Drop(state mem.Ref) {
	if a.running != nil {
		a.eachCell(a.page(state), summary.Running.Free)
	}
	if a.room == nil {
		a.ledger.Drop(state)
	}
}

func (a *aggregate) Save(state mem.Ref, w *wire.Writer) {
	p := a.page(state)
	if a.rowless {
		w.Uint(0)
	} else {
		a.saveRows(p, w)
	}
	for operand := range a.operands {
		for _, t := range a.tallies(p, operand) {
			w.Double(t.value)
			w.Int(t.n)
		}
	}
	a.eachCell(p, func(running summary.Running, cell []byte) { running.Save(cell, w) })
}

func (a *aggregate) Load(r *wire.Reader) (state mem.Ref) {
	if a.rowless {
		r.Require(r.Uint() == 0)
		state = a.newState()
	} else {
		state = a.loadRows(r)
	}
	for operand := range a.operands {
		tallies := a.tallies(a.page(state), operand)
		for i := range tallies {
			tallies[i] = tally{r.Double(), r.Int()}
		}
	}
	a.eachCell(a.page(state), func(running summary.Running, cell []byte) { running.Load(cell, r) })
	return state
}
