package decision

import (
	"slices"

	"github.com/portent-cep/portent/decision/internal/estimate"
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
)

const maxDuration = 100 * 366 * 24 * 60 * 60 * 1000

var kalmanKind = &agent.Kind{
	Name: "Kalman",
	Doc: "Smooths and forecasts each key's readings with a [Kalman filter](kalman.md), and matches at each one for which the " +
		"assertion holds. Derived events may read `kalman.estimate`, `kalman.forecast` and others, and the event in hand.",
	SelfTimed: true,
	Fields: []document.Field{
		number("measurementNoise", "The standard deviation of a reading's error.").Needed(),
		number("levelNoise", "The standard deviation of how far the true value wanders in the time `per`.").Or("0"),
		number("slopeNoise", "The same for its slope, which is a change in the time `per`. Without this field the value has no slope."),
		{Name: "per", Form: document.Duration, Min: 1, Max: maxDuration, Default: "1000", Doc: "The unit of time of the noises and the slope."},
		{Name: "horizon", Form: document.Duration, Max: maxDuration, Default: "0", Doc: "How far ahead `kalman.forecast` looks."},
		number("outlier", "Leaves out a reading that is more than this many standard deviations from what was predicted."),
		{Name: "assertion", Form: document.Expression, Doc: "A condition on the filter's variables and the event in hand."},
	},
	OperandFields: []document.Field{
		{Name: "expression", Form: document.Expression, Required: true, Doc: "The reading. Null is a gap, across which the filter only predicts."},
		{Name: "noise", Form: document.Expression, Doc: "The standard deviation of this reading's error, in place of `measurementNoise` unless it is null."},
	},
	Build: newKalmanLogic,
}

// The variables, in the order of kalmanVariables.
const (
	estimateVariable = iota
	deviationVariable
	slopeVariable
	forecastVariable
	forecastDeviationVariable
	predictedVariable
	surpriseVariable
	countVariable
	outlierVariable
)

var kalmanVariables = []string{"estimate", "deviation", "slope", "forecast", "forecastDeviation", "predicted", "surprise", "count", "outlier"}

type kalmanLogic struct {
	operands       []agent.Operand
	values, noises []*expression.Program
	assertion      *expression.Program
	noise, outlier float64
	drift          estimate.Drift
	sloped         bool
	// per is in milliseconds, and horizon in units of it.
	per, horizon float64
}

func newKalmanLogic(rule *agent.Draft) agent.Logic {
	node := rule.Node
	level, slope := between(node.Get("levelNoise"), 0, 1e15), between(node.Get("slopeNoise"), 0, 1e15)
	l := &kalmanLogic{
		operands: rule.Operands, noise: positive(node.Get("measurementNoise")), outlier: positive(node.Get("outlier")),
		drift: estimate.Drift{Level: level * level, Slope: slope * slope}, sloped: node.Get("slopeNoise").Present(),
		per: float64(node.Get("per").Int()),
	}
	l.horizon = float64(node.Get("horizon").Int()) / l.per
	for _, o := range rule.Operands {
		l.values, l.noises = append(l.values, numeric(rule, o, "expression")), append(l.noises, numeric(rule, o, "noise"))
	}
	l.assertion = rule.Condition(node.Get("assertion"), l.Names())
	if !node.Get("levelNoise").Present() && !l.sloped && !node.Faulty() {
		node.Get("epaType").Warnf(`without "levelNoise" or "slopeNoise" the value counts as constant, so the estimate is the mean of all readings`)
	}
	return l
}

func numeric(rule *agent.Draft, o agent.Operand, field string) *expression.Program {
	program := rule.Value(o.Node.Get(field), o.Alone())
	if program == nil {
		return nil
	}
	if kind, dimension := program.Type(); dimension > 0 || kind == event.Bool || kind == event.String || kind == event.Date {
		o.Node.Get(field).Errorf("the rule needs one number here; ToDouble reads one from text")
	}
	return program
}

func (l *kalmanLogic) Names() (names expression.Names) {
	mixed := slices.ContainsFunc(l.operands, func(o agent.Operand) bool { return o.Type != l.operands[0].Type })
	for _, o := range l.operands {
		names.Events = append(names.Events, expression.EventName{Name: o.Name, Type: o.Type, Mixed: mixed})
	}
	for i, name := range kalmanVariables {
		names.Variables = append(names.Variables, expression.Variable{Name: "kalman." + name, Kind: event.Double, Index: i})
	}
	names.Variables[countVariable].Kind, names.Variables[outlierVariable].Kind = event.Int, event.Bool
	return names
}

func (*kalmanLogic) Grows([]expression.Read) bool { return false }

func (l *kalmanLogic) Sources(variable string) []*expression.Program {
	if variable == "kalman.count" {
		return nil
	}
	return slices.DeleteFunc(slices.Concat(l.values, l.noises), func(p *expression.Program) bool { return p == nil })
}

func (l *kalmanLogic) New(host agent.Host, _ []expression.Read) agent.Agent {
	return &kalman{kalmanLogic: l, host: host}
}
