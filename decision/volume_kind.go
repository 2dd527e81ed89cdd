package decision

import (
	"cmp"
	"slices"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/forecast"
)

const (
	day = 24 * 60 * 60 * 1000
	// maxDiary bounds the periods that one key remembers for its usual volume.
	maxDiary = 100_000
	// usualIdle is how many periods a silent key is kept, unless the rule says otherwise.
	usualIdle = 1440
)

// The outcomes, in the order of volumeOutcomes.
const (
	onAlarm = iota
	onForecast
)

var volumeOutcomes = []string{"alarm", "forecast"}

var volumeKind = &agent.Kind{
	Name: "Volume",
	Doc: "Counts each key's events in every period and forecasts the next. It matches when the forecast is far above the ten periods " +
		"before, or with `\"on\": \"forecast\"` at each period's end. Derived events read `volume.excess` and others; see [Volume](volume.md).",
	SelfTimed: true,
	Outcomes:  volumeOutcomes,
	Fields: []document.Field{
		{Name: "period", Form: document.Duration, Min: 1, Max: 7 * day, Default: "60000", Doc: "A period ends at every multiple of this since 1970."},
		{Name: "days", Form: document.Integer, Min: 1, Max: 366, Doc: "Remembers each period of so many days, for `volume.usual`."},
	},
	OperandFields: []document.Field{
		{Name: "expression", Form: document.Expression, Doc: "The quantity that an event adds, which is not negative. Without this field it adds 1, and null adds nothing."},
	},
	Build: newVolumeLogic,
}

// The variables, by their indexes.
const (
	volumeValue = iota
	volumeForecast
	volumePredicted
	volumeMean
	volumeLimit
	volumeExcess
	volumeUsual
	volumeStart
)

var volumeVariables = []expression.Variable{
	{Name: "volume.value", Kind: event.Double, Index: volumeValue},
	{Name: "volume.forecast", Kind: event.Double, Index: volumeForecast},
	{Name: "volume.predicted", Kind: event.Double, Index: volumePredicted},
	{Name: "volume.mean", Kind: event.Double, Index: volumeMean},
	{Name: "volume.limit", Kind: event.Double, Index: volumeLimit},
	{Name: "volume.excess", Kind: event.Double, Index: volumeExcess},
	{Name: "volume.usual", Kind: event.Double, Index: volumeUsual},
	{Name: "volume.start", Kind: event.Date, Index: volumeStart},
}

type volumeLogic struct {
	operands []agent.Operand
	// quantities has nil for an operand whose events count 1.
	quantities []*expression.Program
	// A silent key is forgotten after idle milliseconds.
	period, idle int64
	// A diary has so many days of perDay periods.
	days, perDay int64
	wanted       [2]bool
}

func newVolumeLogic(rule *agent.Draft) agent.Logic {
	node := rule.Node
	l := &volumeLogic{operands: rule.Operands, period: max(1, node.Get("period").Int()), days: node.Get("days").Int()}
	for _, o := range rule.Operands {
		l.quantities = append(l.quantities, numeric(rule, o, "expression"))
	}
	for _, derived := range node.Get("derivedEvents").Items() {
		l.wanted[max(0, slices.Index(volumeOutcomes, derived.Get("on").Text()))] = true
	}
	switch l.perDay = day / l.period; {
	case l.days == 0:
	case day%l.period != 0:
		node.Get("days").Errorf("comparing days needs a period that divides a day, which %s does not", document.FormatDuration(l.period))
	case l.days*l.perDay > maxDiary:
		node.Get("days").Errorf("each key would remember %d periods, and at most %d are allowed; use fewer days or a longer period", l.days*l.perDay, maxDiary)
	}
	l.idle = max(cmp.Or(node.Get("expireAfter").Int(), max(usualIdle*l.period, l.days*day)), (forecast.Memory+1)*l.period)
	return l
}

func (*volumeLogic) Names() expression.Names { return expression.Names{Variables: volumeVariables} }

func (*volumeLogic) Grows([]expression.Read) bool { return false }

func (l *volumeLogic) Horizon() int64 { return l.idle }

func (l *volumeLogic) Period() int64 { return l.period }

func (l *volumeLogic) Review(at *document.Node, _ int, p *expression.Program) {
	usual := volumeVariables[volumeUsual].Name
	if l.days == 0 && slices.ContainsFunc(p.Reads(), func(read expression.Read) bool { return read.Name == usual }) {
		at.Errorf(`%s needs "days" on the rule, such as 7`, usual)
	}
}

func (l *volumeLogic) Sources(variable string) []*expression.Program {
	if variable == volumeVariables[volumeStart].Name {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(l.quantities), func(p *expression.Program) bool { return p == nil })
}

func (l *volumeLogic) New(host agent.Host, _ []expression.Read) agent.Agent {
	return &volume{volumeLogic: l, host: host}
}
