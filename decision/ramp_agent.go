package decision

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"strings"

	"github.com/portent-cep/portent/decision/internal/estimate"
	"github.com/portent-cep/portent/decision/internal/metering"
	"github.com/portent-cep/portent/decision/internal/saved"
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/wire"
)

// everyRamp is the location of a command for all of a road's ramps.
const everyRamp = "*"

var (
	errNoRoad = errors.New("its key is no road of the topology")
	errNoRamp = errors.New("its location is no ramp of its road")
)

// rampAgent keeps a road for each key. There are few, so they lie on Go's heap, and a state is its road's position plus one.
type rampAgent struct {
	*rampLogic
	host   agent.Host
	read   []int
	states []*roadState
	// current is the road whose news are the matches.
	current *roadState
}

type roadState struct {
	*layout
	*metering.Road
}

func (a *rampAgent) open(l *layout) mem.Ref {
	state := &roadState{l, metering.NewRoad(l.sites)}
	for i := range a.states {
		if a.states[i] == nil {
			a.states[i] = state
			return mem.Ref(i + 1)
		}
	}
	a.states = append(a.states, state)
	return mem.Ref(len(a.states))
}

func (a *rampAgent) Enter(state *mem.Ref, e *event.Event, operands uint32) bool {
	// An event that fits two operands is heard once.
	o := &a.operands[bits.TrailingZeros32(operands)]
	l := a.roads[o.road.text(e)]
	if l == nil {
		if a.say("%v, so it is ignored", errNoRoad); o.role == limitsRole {
			a.host.Fail(o.alias, errNoRoad)
		}
		return false
	}
	if *state == 0 {
		*state = a.open(l)
	}
	road := a.states[*state-1]
	switch o.role {
	case readingRole:
		a.report(road, o, e)
	case limitsRole:
		a.command(road, o, e)
	default:
		a.detect(road, o, e)
	}
	return len(road.News) > 0
}

func (a *rampAgent) report(road *roadState, o *rampOperand, e *event.Event) {
	occupancy := o.number(e, 1)
	report := metering.Report{
		Flow:      estimate.Measure{Mean: a.flowPerCount * o.number(e, 0), Deviation: a.flowPerCount * o.number(e, 2)},
		Density:   estimate.Measure{Mean: a.densityPerOccupancy * occupancy, Deviation: a.densityPerOccupancy * o.number(e, 3)},
		Occupancy: occupancy, Mark: a.mark(),
	}
	loops := road.loops[cmp.Or(o.sensor.text(e), o.location.text(e))]
	for _, at := range loops {
		road.Report(road.Ramps[at.site], at.loop, report, a.host.Env.Now)
		a.say("is this period's reading of a loop of the ramp %s", road.sites[at.site].ID)
	}
	if len(loops) == 0 {
		a.say("no ramp has this loop")
	}
}

// addressed returns the ramps that an event names, by its sensor or else by its location.
func (road *roadState) addressed(o *rampOperand, e *event.Event) []int {
	if sites := road.watched[o.sensor.text(e)]; sites != nil {
		return sites
	}
	return road.locations[o.location.text(e)]
}

func (a *rampAgent) detect(road *roadState, o *rampOperand, e *event.Event) {
	d := metering.Detection{Kind: o.kind, Name: e.Type().Name, Problem: strings.Clone(o.problem.text(e)), Certainty: 1, Mark: a.mark()}
	if certainty := floatOf(e.Get(e.Type().CertaintySlot)); certainty < 1 {
		d.Certainty = max(0, certainty)
	}
	if o.kind == metering.HoldRequest && o.number(e, 0) > 0 {
		d.Share = min(o.number(e, 0), 1)
	}
	sites := road.addressed(o, e)
	for _, i := range sites {
		if !road.Detect(road.Ramps[i], d, a.host.Env.Now) {
			a.host.Exceed(fmt.Sprintf("a ramp had more than %d detections at one instant, and left the rest out", metering.MaxDetections))
		}
		a.say("goes into the next decision of the ramp %s", road.sites[i].ID)
	}
	if len(sites) == 0 {
		a.say("is not at a metered ramp")
	}
}

func (a *rampAgent) command(road *roadState, o *rampOperand, e *event.Event) {
	c := &metering.Command{Until: metering.Never, Operator: strings.Clone(o.operator.text(e)), Note: strings.Clone(o.note.text(e))}
	if lower, ok := o.values[0].given(e); ok {
		c.Lower = &lower
	}
	if upper, ok := o.values[1].given(e); ok {
		c.Upper = &upper
	}
	if until := e.Get(int(o.expiry)); until.Is(event.Date) {
		c.Until = until.Int()
	}
	var ramps []*metering.Ramp
	for _, i := range road.addressed(o, e) {
		ramps = append(ramps, road.Ramps[i])
	}
	if o.location.text(e) == everyRamp {
		ramps = road.Ramps
	}
	for _, r := range ramps {
		road.Limit(r, c, a.host.Env.Now)
	}
	if len(ramps) == 0 {
		a.host.Fail(o.alias, errNoRamp)
	}
}

func (a *rampAgent) Due(state mem.Ref) int64 { return a.states[state-1].Due() }

func (a *rampAgent) Wake(state *mem.Ref) bool {
	road := a.states[*state-1]
	if road.Wake(a.host.Env.Now); len(road.News) == 0 {
		road.Forget()
	}
	return len(road.News) > 0
}

func (a *rampAgent) Evaluate(state mem.Ref) int {
	a.current = a.states[state-1]
	return len(a.current.News)
}

func (a *rampAgent) Outcome(match int) int { return int(a.current.News[match].Outcome) }

func (a *rampAgent) Bind(match int) {
	news := &a.current.News[match]
	view := view{News: news, Ramp: news.Ramp}
	for _, i := range a.read {
		v := &rampVariables[i]
		if a.host.Env.Variables[i] = event.NullValue(); v.on == always || v.on == news.Outcome {
			a.host.Env.Variables[i] = v.value(&view)
		}
	}
	if a.host.Trace != nil {
		a.tell(news)
	}
}

func (a *rampAgent) Consume(state *mem.Ref) { a.states[*state-1].Forget() }
func (a *rampAgent) Drop(state mem.Ref)     { a.states[state-1] = nil }

func (a *rampAgent) Save(state mem.Ref, w *wire.Writer) {
	road := a.states[state-1]
	w.Text(road.name)
	road.Pass(saved.Form{Writer: w}, agent.Carrying(a.host.Trace))
}

func (a *rampAgent) Load(r *wire.Reader) mem.Ref {
	l := a.roads[r.Text()]
	if !r.Require(l != nil && len(a.states) <= maxRamps) {
		return 0
	}
	state := a.open(l)
	a.states[state-1].Pass(saved.Form{Reader: r}, agent.Carrying(a.host.Trace))
	return state
}
