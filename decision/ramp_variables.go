package decision

import (
	"cmp"
	"math"
	"slices"

	"github.com/portent-cep/portent/decision/internal/estimate"
	"github.com/portent-cep/portent/decision/internal/metering"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
)

// view is one match.
type view struct {
	News *metering.News
	*metering.Ramp
}

// variable is null in matches of another outcome than its own.
type variable struct {
	name  string
	kind  event.Kind
	on    metering.Outcome
	value func(*view) event.Value
}

const always metering.Outcome = -1

func text(name string, on metering.Outcome, get func(*view) string) variable {
	return variable{name, event.String, on, func(v *view) event.Value { return event.StringValue(get(v)) }}
}

func double(name string, on metering.Outcome, get func(*view) float64) variable {
	return variable{name, event.Double, on, func(v *view) event.Value { return known(get(v)) }}
}

func integer(name string, on metering.Outcome, get func(*view) int64) variable {
	return variable{name, event.Int, on, func(v *view) event.Value { return event.IntValue(get(v)) }}
}

func boolean(name string, on metering.Outcome, get func(*view) bool) variable {
	return variable{name, event.Bool, on, func(v *view) event.Value { return event.BoolValue(get(v)) }}
}

func array[T any](name string, on metering.Outcome, wrap func(T) event.Value, get func(*view) []T) variable {
	return variable{name, event.Object, on, func(v *view) event.Value {
		elements := []event.Value{}
		for _, x := range get(v) {
			elements = append(elements, wrap(x))
		}
		return event.ArrayValue(elements)
	}}
}

var rampVariables = []variable{
	text("ramp.id", always, func(v *view) string { return v.Site.ID }),
	text("ramp.location", always, func(v *view) string { return v.Site.Location }),
	text("ramp.dmPartition", always, func(v *view) string { return v.Site.Partition }),
	integer("ramp.junctionId", always, func(v *view) int64 { return v.Site.Junction }),
	double("ramp.storage", always, func(v *view) float64 { return v.Site.Storage }),
	text("ramp.queueSensor", always, func(v *view) string { return v.Site.Sensors[v.Site.Queue] }),
	text("ramp.passageSensor", always, func(v *view) string { return v.Site.Sensors[v.Site.Passage] }),

	double("ramp.density", always, func(v *view) float64 { return v.Density }),
	double("ramp.measuredDensity", always, func(v *view) float64 { return v.Measured }),
	double("ramp.flow", always, func(v *view) float64 { return v.Flow }),
	double("ramp.arrivals", always, func(v *view) float64 { return v.Arrivals }),
	double("ramp.passage", always, func(v *view) float64 { return v.Passage }),
	double("ramp.queue", always, func(v *view) float64 { return v.Queue }),
	{"ramp.queuedSince", event.Date, always, func(v *view) event.Value { return event.DateValue(v.QueuedSince) }},
	double("ramp.criticalDensity", always, func(v *view) float64 { return v.CriticalDensity }),
	double("ramp.capacity", always, func(v *view) float64 { return v.Capacity }),
	double("ramp.targetDensity", always, func(v *view) float64 { return v.Site.Target(&v.Traffic) }),
	array("ramp.missing", always, event.StringValue, func(v *view) []string { return missing(v.Ramp) }),

	double("ramp.rate", always, func(v *view) float64 { return v.Rate }),
	double("ramp.automaticRate", always, func(v *view) float64 { return v.Automatic }),
	integer("ramp.greenSeconds", always, func(v *view) int64 { return v.GreenSeconds() }),
	text("ramp.reason", always, func(v *view) string { return v.Reason }),
	text("ramp.explanation", always, func(v *view) string { return explanation(v.Ramp) }),
	boolean("ramp.fallback", always, func(v *view) bool { return v.Blind() }),
	double("ramp.hold", always, func(v *view) float64 { return v.Hold }),
	text("ramp.holdFor", always, func(v *view) string { return v.HoldFor }),

	text("ramp.controlType", always, func(v *view) string { return v.Limits.ControlType() }),
	double("ramp.lowerLimit", always, func(v *view) float64 { return limit(v.Limits.Lower) }),
	double("ramp.upperLimit", always, func(v *view) float64 { return limit(v.Limits.Upper) }),
	{"ramp.limitedUntil", event.Date, always, func(v *view) event.Value {
		if v.Limits.Until == metering.Never {
			return event.NullValue()
		}
		return event.DateValue(v.Limits.Until)
	}},
	text("ramp.operator", always, func(v *view) string { return v.Limits.Operator }),
	text("ramp.note", always, func(v *view) string { return v.Limits.Note }),

	text("command.result", metering.Limited, func(v *view) string { return resultOf(v.News) }),
	text("command.refusal", metering.Limited, func(v *view) string {
		if v.News.Refusal == nil {
			return ""
		}
		return v.News.Refusal.Error()
	}),
	text("command.operator", metering.Limited, func(v *view) string { return cmp.Or(v.News.Command, &metering.Command{}).Operator }),
	text("command.note", metering.Limited, func(v *view) string { return cmp.Or(v.News.Command, &metering.Command{}).Note }),

	double("request.share", metering.Requested, func(v *view) float64 { return v.News.Share }),
	text("request.problem", metering.Requested, func(v *view) string { return v.Problem }),
	text("request.location", metering.Requested, func(v *view) string { return v.Site.Upstream.Location }),
	text("request.dmPartition", metering.Requested, func(v *view) string { return v.Site.Upstream.Partition }),
	text("request.passageSensor", metering.Requested, func(v *view) string { return v.Site.Upstream.Sensors[v.Site.Upstream.Passage] }),

	text("weighing.cause", metering.Weighed, func(v *view) string { return v.News.Cause.Name }),
	text("weighing.problem", metering.Weighed, func(v *view) string { return v.News.Cause.Problem }),
	text("weighing.upstream", metering.Weighed, func(v *view) string { return v.Site.Upstream.Location }),
	double("weighing.certainty", metering.Weighed, func(v *view) float64 { return v.News.Weighing.Certainty }),
	double("weighing.room", metering.Weighed, func(v *view) float64 { return v.News.Weighing.Room }),
	double("weighing.waitingCost", metering.Weighed, func(v *view) float64 { return v.News.Weighing.Waiting }),
	double("weighing.travelSaving", metering.Weighed, func(v *view) float64 { return v.News.Weighing.Travel }),
	double("weighing.breakEven", metering.Weighed, func(v *view) float64 { return v.News.Weighing.BreakEven() }),
	boolean("weighing.agrees", metering.Weighed, func(v *view) bool { return v.News.Weighing.Agrees() }),

	integer("fit.points", metering.Fitted, func(v *view) int64 { return int64(len(v.Diagram.Points)) }),
	array("fit.densities", metering.Fitted, rounded, (*view).grid),
	array("fit.flows", metering.Fitted, rounded, func(v *view) (flows []float64) {
		for _, density := range v.grid() {
			flows = append(flows, v.Diagram.Flow(density))
		}
		return flows
	}),
	array("fit.band", metering.Fitted, rounded, func(v *view) []float64 { return v.Diagram.Band(v.grid()) }),
	array("fit.binDensities", metering.Fitted, func(p estimate.Point) event.Value { return rounded(p.Density) }, (*view).means),
	array("fit.binFlows", metering.Fitted, func(p estimate.Point) event.Value { return rounded(p.Flow) }, (*view).means),
}

// variablesIn lists those that a rule reads, since some are dear.
func variablesIn(reads []expression.Read) (read []int) {
	for i, v := range rampVariables {
		if slices.ContainsFunc(reads, func(r expression.Read) bool { return r.Name == v.name }) {
			read = append(read, i)
		}
	}
	return read
}

func limit(rate float64) float64 {
	if rate < 0 {
		return math.NaN()
	}
	return rate
}

func resultOf(n *metering.News) string {
	switch {
	case n.Command == nil:
		return "expired"
	case n.Refusal != nil:
		return "refused"
	}
	return "accepted"
}

// rounded keeps the arrays, which are for drawing, short as text.
func rounded(x float64) event.Value { return event.DoubleValue(math.Round(10*x) / 10) }

func (v *view) means() []estimate.Point { return v.Diagram.Means }

// grid has the densities at which the diagram is drawn.
func (v *view) grid() (densities []float64) {
	const steps = 40
	for i := range steps + 1 {
		densities = append(densities, min(v.Site.JamDensity, 2.5*v.Site.Prior.CriticalDensity)*float64(i)/steps)
	}
	return densities
}
