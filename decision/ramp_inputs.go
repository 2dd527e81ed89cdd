package decision

import (
	"math"
	"slices"
	"strings"

	"github.com/portent-cep/portent/decision/internal/metering"
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
)

// role is what an operand's events tell a ramp.
type role struct {
	name string
	kind metering.Kind
	// types have the role by their names, which are SPEEDD's.
	types []string
	// A type needs the first so many of the numbers, and may have the rest.
	numbers []string
	needed  int
}

var (
	readingRole = &role{
		name: "Reading", needed: 2, numbers: []string{"average_flow", "average_occupancy", "standard_dev_flow", "standard_dev_density"},
		types: []string{"AverageDensityAndSpeedPerLocationOverInterval", "AverageOnRampValuesOverInterval", "AverageOffRampValuesOverInterval",
			"AverageDensityAndSpeedPerLocationOverIntervall", "AverageOnRampValuesOverIntervall", "AverageOffRampValuesOverIntervall"},
	}
	limitsRole = &role{name: "Limits", types: []string{"setMeteringRateLimits"}, needed: 2, numbers: []string{"lowerLimit", "upperLimit"}}
	roles      = []*role{
		readingRole,
		{name: "Congestion", kind: metering.Congestion, types: []string{"Congestion"}},
		{name: "Forecast", kind: metering.Forecast, types: []string{"PredictedCongestion", "PredictedTrend", "PredictedRampOverflow"}},
		{name: "CongestionClear", kind: metering.CongestionClear, types: []string{"ClearCongestion"}},
		{name: "OverflowClear", kind: metering.OverflowClear, types: []string{"ClearOnRampOverflow", "ClearRampOverflow"}},
		{name: "Incident", kind: metering.Incident, types: []string{"PossibleIncident"}},
		{name: "Hold", kind: metering.HoldRequest, types: []string{"CoordinateRamps"}, needed: 1, numbers: []string{"targetOccupancy"}},
		limitsRole,
	}
	roleNames = func() (names []string) {
		for _, r := range roles {
			names = append(names, r.name)
		}
		return names
	}()
)

// slot is the place of an attribute, or -1 in a type that lacks it.
type slot int

func slotOf(t *event.Type, name string) slot {
	if i, has := t.Slot(name); has {
		return slot(i)
	}
	return -1
}

// text borrows from the event.
func (s slot) text(e *event.Event) string {
	if s < 0 {
		return ""
	}
	switch v := e.Get(int(s)); v.Kind() {
	case event.Null:
		return ""
	case event.String:
		return v.Str()
	default:
		return v.String()
	}
}

// given returns a number, unless it is null or is left out and has no defaultValue.
func (s slot) given(e *event.Event) (x float64, ok bool) {
	if s < 0 || e.Get(int(s)).Is(event.Null) || e.Given(int(s)).IsAbsent() && !e.Type().Attributes[s].HasDefault {
		return math.NaN(), false
	}
	return floatOf(e.Get(int(s))), true
}

// rampOperand is an operand with the slots that its role reads.
type rampOperand struct {
	*role
	alias                                                   string
	road, sensor, location, problem, operator, note, expiry slot
	values                                                  []slot
}

func (o *rampOperand) number(e *event.Event, i int) float64 {
	x, _ := o.values[i].given(e)
	return x
}

func readOperands(rule *agent.Draft) (operands []rampOperand) {
	for _, o := range rule.Operands {
		named := o.Node.Get("role")
		i := slices.IndexFunc(roles, func(r *role) bool {
			return r.name == named.Text() || !named.Present() && slices.Contains(r.types, o.Type.Name)
		})
		if i < 0 && !named.Faulty() {
			o.Node.Get("name").Errorf(`%s needs a "role": %s`, o.Type.Name, strings.Join(roleNames, ", "))
		}
		if i >= 0 {
			operands = append(operands, readOperand(rule, o, roles[i]))
		}
	}
	if len(operands) == len(rule.Operands) && !slices.ContainsFunc(operands, func(o rampOperand) bool { return o.role == readingRole }) {
		rule.Node.Get("inputEvents").Errorf("no operand has the role Reading, so there is nothing to meter by")
	}
	return operands
}

func readOperand(rule *agent.Draft, o agent.Operand, r *role) rampOperand {
	t, at := o.Type, o.Node.Get("name")
	read := rampOperand{
		role: r, alias: o.Name, road: roadSlot(rule, o), sensor: slotOf(t, "sensorId"), location: slotOf(t, "location"),
		problem: slotOf(t, "problem_id"), operator: slotOf(t, "operator"), note: slotOf(t, "note"), expiry: slotOf(t, "ExpirationTime"),
	}
	if read.sensor < 0 && read.location < 0 {
		at.Errorf(`%s needs an attribute "sensorId" or "location", by which to find its ramps`, t.Name)
	}
	for i, name := range r.numbers {
		s := slotOf(t, name)
		if s < 0 && i < r.needed || s >= 0 && (t.Attributes[s].Dimension > 0 || t.Attributes[s].Kind != event.Double && t.Attributes[s].Kind != event.Int) {
			at.Errorf("in the role %s, %s needs an attribute %q that is a number", r.name, t.Name, name)
		}
		read.values = append(read.values, s)
	}
	return read
}

func roadSlot(rule *agent.Draft, o agent.Operand) slot {
	key := rule.Node.Get("key")
	if own := o.Node.Get("key"); own.Present() {
		key = own
	}
	parts := key.Each()
	if len(parts) == 0 {
		return -1
	}
	name := strings.TrimSpace(parts[0].Text())
	s := slotOf(o.Type, name[strings.LastIndex(name, ".")+1:])
	if (s < 0 || len(parts) > 1) && !key.Faulty() {
		key.Errorf("the key of a RampMetering rule is one attribute, which names the road")
	}
	return s
}
