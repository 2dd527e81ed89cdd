package reference

import (
	"math"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
)

type aggregate struct {
	*rule
	variables []variable
	assertion *expression.Program
	// names is what the assertion was compiled with.
	names expression.Names
}

type variable struct {
	name, aggregation string
	// expressions has one for each operand, or nil.
	expressions []*expression.Program
}

func (a *aggregate) admit(_ *partition, it *item) bool {
	for _, v := range a.variables {
		switch program := v.expressions[it.operand]; {
		case program != nil:
			it.values = append(it.values, a.in.number(program, it.event))
		case v.aggregation == "count":
			it.values = append(it.values, event.DoubleValue(1))
		default:
			it.values = append(it.values, event.NullValue())
		}
	}
	return true
}

func (a *aggregate) evaluate(p *partition) ([]match, []*item) {
	m := newMatch()
	for i, v := range a.variables {
		m.variables[v.name] = event.DoubleValue(a.value(i, p.held))
		m.atMost[v.name] = func(x float64) float64 { return a.atMost(i, p.held, x) }
	}
	for i, operand := range a.Operands {
		m.groups[operand.Name] = events(ofOperand(p.entered, i))
	}
	if !holds(a.assertion, m.env(a.names, a.in.clock)) {
		return nil, nil
	}
	return []match{m}, p.held
}

func (a *aggregate) value(variable int, held []*item) float64 {
	sum, count, least, greatest := 0.0, 0.0, math.Inf(1), math.Inf(-1)
	for operand := range a.Operands {
		subtotal := 0.0
		for _, it := range ofOperand(held, operand) {
			if v := it.values[variable]; !v.Is(event.Null) {
				subtotal += v.Double()
				count++
				least, greatest = min(least, v.Double()), max(greatest, v.Double())
			}
		}
		sum += subtotal
	}
	switch a.variables[variable].aggregation {
	case "min":
		return least
	case "max":
		return greatest
	case "average":
		return sum / count
	}
	return sum
}

// atMost is the probability that a Count is at most x, if each contribution
// happened with its event's Certainty.
func (a *aggregate) atMost(variable int, held []*item, x float64) float64 {
	chances := map[float64]float64{0: 1} // of each total
	for _, it := range held {
		v := it.values[variable]
		if v.Is(event.Null) || !a.in.spend(4*len(chances)) {
			continue
		}
		certainty := 1.0
		if c := it.event.Get(it.event.Type().CertaintySlot); !c.Is(event.Null) {
			certainty = c.Double()
		}
		next := map[float64]float64{}
		for total, chance := range chances {
			next[total] += chance * (1 - certainty)
			next[total+v.Double()] += chance * certainty
		}
		chances = next
	}
	probability := 0.0
	for total, chance := range chances {
		if total <= x {
			probability += chance
		}
	}
	return probability
}

func (c *compiler) aggregate() operator {
	a := &aggregate{rule: c.rule}
	for i, source := range c.source.list("computedVariables") {
		v := variable{name: source.text("name"), aggregation: source.choice("aggregationType")}
		for _, operand := range c.Operands {
			v.expressions = append(v.expressions, c.program(source.text(operand.Name), operand.Alone()))
		}
		a.variables = append(a.variables, v)
		a.names.Variables = append(a.names.Variables,
			expression.Variable{Name: v.name, Kind: event.Double, Index: i, Uncertain: v.aggregation == "count"})
	}
	a.assertion = c.program(c.source.text("assertion"), a.names)
	return a
}
