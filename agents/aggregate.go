package agents

import (
	"math"
	"slices"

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

func (t *tally) add(how aggregation, part tally) {
	switch {
	case part.n == 0:
	case how != least && how != greatest:
		t.value += part.value
	case t.n == 0:
		t.value = part.value
	case how == least:
		t.value = min(t.value, part.value)
	default:
		t.value = max(t.value, part.value)
	}
	t.n += part.n
}

func (t tally) result(how aggregation) float64 {
	switch {
	case how == average:
		return t.value / float64(t.n)
	case how == least && t.n == 0:
		return math.Inf(1)
	case how == greatest && t.n == 0:
		return math.Inf(-1)
	}
	return t.value
}

// aggregate keeps running tallies. It keeps rows only where an array or CDF needs them.
type aggregate struct {
	*aggregateLogic
	ledger
	// arrays is the set of operands that derived events read as arrays.
	arrays uint32
	// uncertain lists the variables that CDF asks about. If there are any, a row's
	// notes are what the event added to each, and then its Certainty.
	uncertain []int

	parts   []tally
	noted   []float64
	current page // nil for an empty partition
}

func (l *aggregateLogic) New(host agent.Host, reads []expression.Read) agent.Agent {
	a := &aggregate{aggregateLogic: l, uncertain: l.uncertain(reads), parts: make([]tally, len(l.variables))}
	kept := newShapes(l.operands)
	arrayReads := slices.DeleteFunc(slices.Clone(reads), func(r expression.Read) bool { return r.Attribute == "" })
	for i, o := range l.operands {
		if kept[i].keep(o.Name, arrayReads) {
			a.arrays |= 1 << i
		}
	}
	if len(a.uncertain) > 0 {
		a.noted = make([]float64, len(a.uncertain)+1)
		host.Env.AtMost = a.atMost
	}
	a.ledger = newLedger(host, kept, len(l.operands)*(len(l.variables)+1)*mem.SizeOf[tally](), len(a.noted))
	return a
}

// tallies returns an operand's tally for each variable, and one more that counts
// its events since it last consumed.
func (a *aggregate) tallies(p page, operand int) []tally {
	n := len(a.variables) + 1
	return mem.SliceAt[tally](p, a.ownAt+uint32(operand*n*mem.SizeOf[tally]()), uint32(n))
}

func (a *aggregate) Enter(state *mem.Ref, e *event.Event, operands uint32) (entered bool) {
	a.host.Env.Events[0] = e
	for operand := range each(operands) {
		for i := range a.variables {
			var err error
			if a.parts[i], err = a.variables[i].terms[operand].of(e, a.host.Env); err != nil {
				a.host.Fail("variable "+a.variables[i].name, err)
			}
		}
		if (a.arrays>>operand&1 == 1 || a.noted != nil) && !a.keep(state, e, operand) {
			continue
		}
		tallies := a.tallies(a.open(state), operand)
		for i, part := range a.parts {
			tallies[i].add(a.variables[i].how, part)
		}
		tallies[len(a.parts)].n++
		entered = true
	}
	return entered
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
	for i := range a.variables {
		var total tally
		how := a.variables[i].how
		for operand := 0; state != 0 && operand < len(a.operands); operand++ {
			total.add(how, a.tallies(a.current, operand)[i])
		}
		a.host.Env.Variables[i] = event.DoubleValue(total.result(how))
	}
	if !holds(a.assertion, &a.host) {
		return 0
	}
	return 1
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

func (a *aggregate) Consume(*mem.Ref) {
	for operand, o := range a.operands {
		if o.Reuse || a.current == nil {
			continue
		}
		clear(a.tallies(a.current, operand))
		if a.arrays>>operand&1 == 0 {
			a.empty(a.current, operand)
		}
	}
}

func (a *aggregate) Save(state mem.Ref, w *wire.Writer) {
	p := a.page(state)
	a.saveRows(p, w)
	for operand := range a.operands {
		for _, t := range a.tallies(p, operand) {
			w.Double(t.value)
			w.Int(t.n)
		}
	}
}

func (a *aggregate) Load(r *wire.Reader) mem.Ref {
	state := a.loadRows(r)
	for operand := range a.operands {
		tallies := a.tallies(a.page(state), operand)
		for i := range tallies {
			tallies[i] = tally{r.Double(), r.Int()}
		}
	}
	return state
}
