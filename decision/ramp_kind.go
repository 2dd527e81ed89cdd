package decision

import (
	"slices"

	"github.com/portent-cep/portent/decision/internal/metering"
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
)

const (
	maxRamps = 1000
	// maxLoops bounds the flows into a section, and those out of it.
	maxLoops = 16
)

var rampKind = &agent.Kind{
	Name: "RampMetering",
	Doc: "Sets the rates of a road's on-ramps from loop readings, detections and an operator's limits, so as to keep each merge " +
		"just short of congestion. Derived events read `ramp.rate` and others; see [Ramp metering](ramp-metering.md).",
	SelfTimed: true,
	// In the order of metering's outcomes.
	Outcomes: []string{"Action", "Estimate", "Period", "Request", "Weighing", "Fit", "Limits"},
	Fields: []document.Field{
		{Name: "topology", Form: document.Object, Required: true, Doc: "The metered ramps and their loops.", Fields: topologyFields},
		{Name: "tuning", Form: document.Object, Vital: true, Doc: "The constants of the control law.", Fields: tuningFields},
	},
	OperandFields: []document.Field{{
		Name: "role", Form: document.Choice, Choices: roleNames,
		Doc: "What such an event tells a ramp. A type that has one of SPEEDD's names needs none.",
	}},
	Build: newRampLogic,
}

var topologyFields = []document.Field{
	number("periodSeconds", "The time between decisions. Each loop should report once in it.").Or("60"),
	number("countSeconds", "A reading's flow is the vehicles in so many seconds.").Or("15"),
	number("densityPerOccupancy", "The vehicles in a kilometre, over all lanes, at an occupancy of 1.").Or("250"),
	number("capacityDrop", "The share of a merge's capacity that congestion costs.").Or("0.1"),
	number("congestionHours", "How long congestion lasts once it has begun.").Or("1.5"),
	{Name: "ramps", Form: document.List, Required: true, Min: 1, Max: maxRamps, Doc: "The metered ramps, in any order.", Fields: rampFields},
}

var rampFields = []document.Field{
	{Name: "id", Required: true, Doc: "The ramp's name, which no other has."},
	{Name: "location", Doc: "What commands and detections call the ramp, if not by its `id`."},
	{Name: "road", Default: "main", Vital: true, Doc: "The value of the rule's `key` in this ramp's events."},
	{Name: "dmPartition", Doc: "A label for derived events."},
	{Name: "junctionId", Form: document.Integer, Default: "0", Doc: "The number of the ramp's signal, for derived events."},
	{Name: "upstreamRamp", Vital: true, Doc: "The `id` of the metered ramp that this one may ask to hold traffic back."},
	number("storage", "How many vehicles can queue on the ramp.").Needed(),
	{Name: "queueSensor", Required: true, Doc: "The loop at the ramp's entrance."},
	{Name: "passageSensor", Required: true, Doc: "The loop just past the signal."},
	{Name: "section", Form: document.Object, Required: true, Doc: "The stretch of the main road whose density is estimated.", Fields: []document.Field{
		{
			Name: "position", Form: document.Choice, Choices: []string{"merge", "upstream"}, Default: "merge", Vital: true,
			Doc: "Whether the section contains the merge, which works much better, or ends at the ramp.",
		},
		number("lengthKm", "Its length.").Needed(),
		{Name: "inflow", Many: true, Max: maxLoops, Required: true, Doc: "The loops that count what enters it: at a merge, the `passageSensor` too."},
		{Name: "outflow", Many: true, Max: maxLoops, Required: true, Doc: "The loops that count what leaves it, the through traffic first."},
		{Name: "density", Required: true, Doc: "The loop whose occupancy gives its density."},
	}},
	{Name: "prior", Form: document.Object, Required: true, Doc: "A first guess at the merge's fundamental diagram, over all lanes.", Fields: []document.Field{
		number("capacity", "The greatest flow, in vehicles an hour.").Needed(),
		number("criticalDensity", "The density at that flow, in vehicles a kilometre. The fit stays within half of it.").Needed(),
		number("jamDensity", "The density at a standstill.").Needed(),
	}},
	{Name: "description", Form: document.Unused},
}

var tuningFields = []document.Field{
	number("targetShare", "The share of the critical density at which the law aims.").Or("0.92"),
	number("densityGain", "The vehicles an hour by which the rate falls for each vehicle a kilometre above the target.").Or("25"),
	number("trendGain", "The same for each by which the density has risen in a period.").Or("45"),
	number("minimumRate", "The least automatic rate, in vehicles an hour.").Or("180"),
	{Name: "identification", Form: document.Boolean, Default: "true", Doc: "Whether the critical density is learnt, or stays as declared."},
	{Name: "coordination", Form: document.Boolean, Default: "true", Doc: "Whether ramps ask each other for help."},
}

type rampLogic struct {
	operands []rampOperand
	// sensitive is set if any of their attributes is.
	sensitive bool
	// roads has one road, under "", if the rule has no key.
	roads map[string]*layout
	// What turns a reading's count and occupancy into vehicles an hour and a kilometre.
	flowPerCount, densityPerOccupancy float64
}

func newRampLogic(rule *agent.Draft) agent.Logic {
	topology, tuning := rule.Node.Get("topology"), rule.Node.Get("tuning")
	settings := &metering.Settings{
		Period:          int64(1000 * between(topology.Get("periodSeconds"), 1, 3600)),
		CapacityDrop:    between(topology.Get("capacityDrop"), 0, 1),
		CongestionHours: positive(topology.Get("congestionHours")),
		TargetShare:     between(tuning.Get("targetShare"), 0.5, 1.5),
		DensityGain:     between(tuning.Get("densityGain"), 0, 1000),
		TrendGain:       between(tuning.Get("trendGain"), 0, 1000),
		MinimumRate:     between(tuning.Get("minimumRate"), 0, metering.AllGreen),
		Identify:        tuning.Get("identification").Bool(),
		Coordinate:      tuning.Get("coordination").Bool(),
	}
	return &rampLogic{
		operands:            readOperands(rule),
		sensitive:           slices.ContainsFunc(rule.Operands, hasSensitive),
		roads:               readRoads(topology.Get("ramps"), settings, rule.Node.Get("key").Present()),
		flowPerCount:        3600 / positive(topology.Get("countSeconds")),
		densityPerOccupancy: positive(topology.Get("densityPerOccupancy")),
	}
}

func hasSensitive(o agent.Operand) bool {
	return slices.ContainsFunc(o.Type.Attributes, func(a event.Attribute) bool { return a.Sensitive })
}

func (*rampLogic) Names() (names expression.Names) {
	for i, v := range rampVariables {
		names.Variables = append(names.Variables, expression.Variable{Name: v.name, Kind: v.kind, Index: i})
	}
	return names
}

func (*rampLogic) Steers() {}

func (*rampLogic) Grows([]expression.Read) bool { return false }

func (l *rampLogic) New(host agent.Host, reads []expression.Read) agent.Agent {
	return &rampAgent{rampLogic: l, host: host, read: variablesIn(reads)}
}
