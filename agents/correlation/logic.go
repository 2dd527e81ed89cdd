package correlation

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/pairwise"
)

// The variables, by their indexes.
const (
	pairA = iota
	pairB
	pairValue
)

var variables = []expression.Variable{
	{Name: "pair.a", Kind: event.String, Index: pairA},
	{Name: "pair.b", Kind: event.String, Index: pairB},
	{Name: "pair.value", Kind: event.Double, Index: pairValue},
}

type logic struct {
	parameters
	name, implementation string
	family               *pairwise.Family
	// Each operand has a name, and an expression for its series and for its number.
	operands        []string
	series, numbers []*expression.Program
	assertion       *expression.Program
	band            expression.Band

	// last is for those who ask what is doing the work.
	last *atomic.Pointer[agent.Implementation]
}

func newLogic(rule *agent.Draft, family *pairwise.Family) *logic {
	l := &logic{
		parameters: readParameters(rule.Node.Get("parameters")),
		name:       rule.Node.Get("name").Text(), implementation: rule.Node.Get("implementation").Text(), family: family,
		last: new(atomic.Pointer[agent.Implementation]),
	}
	for _, o := range rule.Operands {
		at := o.Node.Get("expression")
		number := rule.Value(at, o.Alone())
		if number != nil {
			if kind, dimension := number.Type(); dimension > 0 || kind != event.Int && kind != event.Double && kind != event.Object {
				at.Errorf("this has to give a number; ToDouble makes one of text")
			}
		}
		l.operands, l.numbers = append(l.operands, o.Name), append(l.numbers, number)
		l.series = append(l.series, rule.Value(o.Node.Get("series"), o.Alone()))
	}
	if l.assertion = rule.Condition(rule.Node.Get("assertion"), l.Names()); l.assertion != nil {
		l.band = l.assertion.Band(variables[pairValue].Name)
		l.warnOfBand(rule)
	}
	if suppress := rule.Node.Get("suppress"); suppress.Present() {
		suppress.KeyWarnf("this holds back all pairs once any one has been derived, and not each pair by itself")
	}
	return l
}

func (l *logic) warnOfBand(rule *agent.Draft) {
	if rule.Node.Get("parameters").Faulty() {
		return
	}
	high := (&pairwise.Window{Measure: l.Measure, Bins: l.Bins}).Ceiling()
	low := -high
	if l.Measure.Binned() {
		low = 0
	}
	if l.band.Below < low && high < l.band.Above {
		rule.Node.Get("assertion").Warnf("this never holds: here %s lies between %.4g and %.4g", l.Measure, low, high)
	}
}

func (*logic) Names() expression.Names { return expression.Names{Variables: variables} }

func (*logic) Grows([]expression.Read) bool { return false }

func (l *logic) Horizon() int64 { return l.Window }

func (l *logic) Period() int64 { return l.slide }

func (l *logic) Sources(variable string) []*expression.Program {
	if variable == variables[pairValue].Name {
		return l.numbers
	}
	return l.series
}

func (l *logic) NamesSeries(attribute string) bool {
	return slices.ContainsFunc(l.series, func(p *expression.Program) bool {
		read, plain := p.Plain()
		return plain && read.Attribute == attribute
	})
}

func (l *logic) Directs() bool { return l.Measure.Directed() }

func (l *logic) Implementation() agent.Implementation {
	member, trouble := l.family.Choose(l.implementation, &pairwise.Window{Measure: l.Measure})
	return *cmp.Or(l.last.Load(), &agent.Implementation{Requested: l.implementation, Active: member.Name(), Trouble: trouble})
}

func (l *logic) New(host agent.Host, _ []expression.Read) agent.Agent {
	return &correlator{logic: l, host: host, markets: map[ref]*market{}, setting: l.describeSetting()}
}
