package agents

import (
	"fmt"
	"math"
	"slices"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
)

// certainty returns the probability that an event happened.
func certainty(e *event.Event) float64 {
	if v := e.Get(e.Type().CertaintySlot); v.Is(event.Double) {
		return min(max(v.Double(), 0), 1)
	}
	return 1
}

// atMost answers CDF: the probability that a Count is at most x, if each of its
// events happened with its Certainty, independently.
func (a *aggregate) atMost(variable int, x float64) float64 {
	note := slices.IndexFunc(a.uncertain, func(i int) bool { return a.tallied[i].index == variable })
	d := newDistribution(&a.host)
	for operand := 0; a.current != nil && operand < len(a.operands); operand++ {
		p := a.current
		unconsumed := min(uint32(a.unconsumed(p, operand)), p.list(operand).count)
		p.newest(operand, unconsumed, func(row uint32) { d.add(p.note(row, note), p.note(row, len(a.uncertain))) })
	}
	return d.atMost(x, &a.host)
}

func (a *rollingAggregate) atMost(variable int, x float64) float64 {
	d := newDistribution(&a.host)
	for row := range a.window.Joined() {
		term := 1.0
		if p := a.places[variable]; p != unplaced {
			term = a.window.Sample(row, p.column).Number
		}
		d.add(term, a.window.Sample(row, a.certainties).Number)
	}
	return d.atMost(x, &a.host)
}

func newDistribution(host *agent.Host) distribution {
	return distribution{outcomes: []outcome{{0, 1}}, budget: host.Limits.Combinations}
}

func (d *distribution) atMost(x float64, host *agent.Host) float64 {
	if d.budget < 0 {
		host.Exceed(fmt.Sprintf("CDF needed more than %d steps, and gave NaN", host.Limits.Combinations))
		return math.NaN()
	}
	var probability float64
	for _, o := range d.outcomes {
		if o.total+d.certain <= x {
			probability += o.probability
		}
	}
	return probability
}

type outcome struct{ total, probability float64 }

// distribution is that of a sum of terms, each of which may or may not be there.
type distribution struct {
	// outcomes is in order of total, and leaves out the terms that are certain.
	outcomes, spare []outcome
	certain         float64
	budget          int
}

func (d *distribution) add(term, probability float64) {
	if probability == 1 {
		d.certain += term
		return
	}
	if d.budget -= len(d.outcomes); d.budget < 0 {
		return
	}
	// Merge the outcomes without the term with those that have it.
	merged, without, with := d.spare[:0], d.outcomes, d.outcomes
	for len(without)+len(with) > 0 {
		var next outcome
		if len(with) == 0 || len(without) > 0 && without[0].total <= with[0].total+term {
			next, without = outcome{without[0].total, without[0].probability * (1 - probability)}, without[1:]
		} else {
			next, with = outcome{with[0].total + term, with[0].probability * probability}, with[1:]
		}
		if last := len(merged) - 1; last >= 0 && merged[last].total == next.total {
			merged[last].probability += next.probability
		} else {
			merged = append(merged, next)
		}
	}
	d.outcomes, d.spare = merged, d.outcomes
}
