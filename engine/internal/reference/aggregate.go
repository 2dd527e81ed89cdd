package reference

import (
	"slices"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/model"
)

type aggregate struct {
	*rule
	variables []variable
	assertion *expression.Program
	// names is what the assertion was compiled with.
	names          expression.Names
	excludeCurrent bool
}

type variable struct {
	name string
	formula
	// expressions has one for each operand, or nil.
	expressions []*expression.Program
}

func (a *aggregate) admit(_ *partition, it *item) bool {
	for _, v := range a.variables {
		switch program := v.expressions[it.operand]; {
		case program != nil:
			it.values = append(it.values, v.contribution(a.in, program, it.event))
		case v.aggregation == "count":
			it.values = append(it.values, event.DoubleValue(1))
		default:
			it.values = append(it.values, event.NullValue())
		}
	}
	return true
}

func (a *aggregate) evaluate(p *partition) ([]match, []*item) {
	m, held, entered := newMatch(), p.held, p.entered
	if !a.Deferred {
		m.events["current"] = entered[len(entered)-1].event
	}
	if a.rolls() {
		held = a.roll(p)
		entered = held
	}
	for i, v := range a.variables {
		m.variables[v.name] = a.value(i, held)
		m.atMost[v.name] = func(x float64) float64 { return a.atMost(i, held, x) }
	}
	for i, operand := range a.Operands {
		m.groups[operand.Name] = events(ofOperand(entered, i))
	}
	if !holds(a.assertion, a.in.envOf(m, a.names)) {
		return nil, nil
	}
	return []match{m}, held
}

func (a *aggregate) rolls() bool { return a.Keyed != nil && a.Keyed.Shape == model.Rolling }

// roll forgets what has left a Rolling window, and returns what counts.
func (a *aggregate) roll(p *partition) []*item {
	var window, current []*item
	arrivals := map[int]bool{}
	for _, it := range slices.Backward(p.held) {
		if a.excludeCurrent && it.arrival == p.held[len(p.held)-1].arrival {
			current = slices.Insert(current, 0, it)
			continue
		}
		arrivals[it.arrival] = true
		if a.Keyed.Count > 0 && len(arrivals) > a.Keyed.Count || a.Keyed.Duration > 0 && a.in.clock-it.time >= a.Keyed.Duration {
			break
		}
		window = slices.Insert(window, 0, it)
	}
	p.held = slices.Concat(window, current)
	p.entered = slices.Clone(p.held)
	return window
}

func (a *aggregate) value(variable int, held []*item) event.Value {
	v := a.variables[variable]
	if !a.rolls() && slices.Contains([]string{"count", "sum", "average"}, v.aggregation) {
		return event.DoubleValue(a.protonsSum(variable, held))
	}
	a.in.spend(4 * len(held))
	samples := make([]sample, len(held))
	for i, it := range held {
		samples[i] = sample{it.values[variable], it.time}
	}
	return v.over(samples)
}

// protonsSum rounds at each step, operand by operand.
func (a *aggregate) protonsSum(variable int, held []*item) float64 {
	var sum, count float64
	for operand := range a.Operands {
		subtotal := 0.0
		for _, it := range ofOperand(held, operand) {
			if v := it.values[variable]; !v.Is(event.Null) {
				subtotal += v.Double()
				count++
			}
		}
		sum += subtotal
	}
	if a.variables[variable].aggregation == "average" {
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
	window, _ := c.source["window"].(map[string]any)
	a := &aggregate{rule: c.rule, excludeCurrent: object(window).choice("excludeCurrent") == "true"}
	a.names.Events = c.Logic.Names().Events
	for i, source := range c.source.list("computedVariables") {
		v := variable{name: source.text("name"), formula: readFormula(source)}
		for _, operand := range c.Operands {
			v.expressions = append(v.expressions, c.program(source.text(operand.Name), operand.Alone()))
		}
		a.variables = append(a.variables, v)
		a.names.Variables = append(a.names.Variables,
			expression.Variable{Name: v.name, Kind: v.kind(), Index: i, Uncertain: v.aggregation == "count"})
	}
	a.assertion = c.program(c.source.text("assertion"), a.names)
	return a
}
