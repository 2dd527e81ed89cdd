package traffic

import (
	"math"
	"math/rand/v2"
)

// Road is a Plant in motion. It starts empty.
type Road struct {
	*Plant
	// Rates has the limit of each of the plant's ramps, from the next step on.
	Rates []float64
	// Totals cover all steps so far.
	Totals Totals

	// hours is the length of a step, of which the road has made so many.
	hours float64
	steps int
	run   uint64
	// Demand has its own random stream, so that every policy meets the same traffic. It is nil without noise.
	random    *rand.Rand
	minute    int
	scales    []float64
	incidents []Incident

	origin float64
	cells  []cellState
	ramps  []rampState
}

// cellState has the density now, and the density and the outflow of the last step.
type cellState struct{ density, before, out float64 }

// rampState has the queue now, and the flows of the last step: past the signal, and into the storage.
type rampState struct {
	queue, flow, entering float64
	// waiting has what is left of each step's arrivals, oldest first.
	waiting []float64
}

// Totals are in vehicle hours, but for the two in minutes.
type Totals struct {
	// TTS is the total time spent, and Delay the part of it beyond travel at the free speed.
	TTS   float64 `json:"tts"`
	Delay float64 `json:"delay"`
	// Spill is the part spent in queues beyond a metered ramp's storage.
	Spill           float64 `json:"spill"`
	OverflowMinutes float64 `json:"overflowMinutes"`
	// LongestWaitMinutes is that of any vehicle on a metered ramp.
	LongestWaitMinutes float64 `json:"longestWaitMinutes"`
}

// NewRoad returns the road of one run. Past the plant's duration its demand starts again, as the next run's day.
func NewRoad(p *Plant, run uint64, noisy bool) *Road {
	r := &Road{
		Plant: p, hours: p.StepSeconds / 3600, run: run, minute: -1,
		cells: make([]cellState, len(p.Cells)), ramps: make([]rampState, len(p.Ramps)), scales: make([]float64, len(p.Ramps)+1),
	}
	for range p.Ramps {
		r.Rates = append(r.Rates, math.Inf(1))
	}
	if noisy {
		r.random = rand.New(rand.NewPCG(run, 1))
	}
	return r
}

// Minute returns the time since the start.
func (r *Road) Minute() float64 { return float64(r.steps) * r.StepSeconds / 60 }

// Queue returns the vehicles that wait at one of the plant's ramps.
func (r *Road) Queue(ramp int) float64 { return r.ramps[ramp].queue }

// Schedule adds an incident at a cell of the plant.
func (r *Road) Schedule(i Incident) { r.incidents = append(r.incidents, i) }

func scaled(random *rand.Rand, deviation float64) float64 {
	if random == nil {
		return 1
	}
	return max(0, 1+deviation*random.NormFloat64())
}

// drawDemand scales each ramp's demand, and last the main road's, for one minute.
func (r *Road) drawDemand() {
	day := 1.0
	if r.random != nil && len(r.DayFactors) > 0 {
		day = r.DayFactors[(r.run+uint64(r.Minute()/r.DurationMinutes))%uint64(len(r.DayFactors))]
	}
	for i := range r.Ramps {
		r.scales[i] = day * scaled(r.random, r.Noise.RampDemand)
	}
	r.scales[len(r.Ramps)] = day * scaled(r.random, r.Noise.MainlineDemand)
}

func (r *Road) sends(i int) float64 {
	c, density := &r.Cells[i], r.cells[i].before
	u := density/c.CriticalDensity - 1
	send := min(c.FreeSpeed*density, c.Capacity*(1+r.ShoulderSlope*min(u, 0)-r.CapacityDrop*min(max(u/r.DropWidth, 0), 1)))
	for _, incident := range r.incidents {
		if since := r.Minute() - incident.StartMinute; incident.Cell == c.ID && since >= 0 && since < incident.Minutes {
			send = min(send, incident.CapacityFactor*c.Capacity)
		}
	}
	return send
}

func (r *Road) receives(i int) float64 {
	c := &r.Cells[i]
	return c.Capacity * min(1, max(0, c.JamDensity-r.cells[i].before)/(c.JamDensity-c.CriticalDensity))
}

// Step moves the traffic on. Queues are unbounded, so no vehicle is lost.
func (r *Road) Step() {
	if minute := int(r.Minute()); minute != r.minute {
		r.minute = minute
		r.drawDemand()
	}
	for i := range r.cells {
		r.cells[i].before = r.cells[i].density
	}
	minute := math.Mod(r.Minute(), r.DurationMinutes)
	demand := r.MainlineDemand.at(minute) * r.scales[len(r.Ramps)]
	in := min(demand+r.origin/r.hours, r.receives(0))
	r.origin += r.hours * (demand - in)
	for i := range r.cells {
		c, state := &r.Cells[i], &r.cells[i]
		if state.out = r.sends(i); i+1 < len(r.cells) {
			state.out = min(state.out, r.receives(i+1)/(1-c.ExitShare))
		}
		state.density = max(0, state.density+r.hours/c.LengthKm*(in-state.out))
		in = (1 - c.ExitShare) * state.out
	}
	for i := range r.ramps {
		r.stepRamp(i, r.Ramps[i].Demand.at(minute)*r.scales[i])
	}
	r.steps++
	r.count()
}

func (r *Road) stepRamp(i int, demand float64) {
	ramp, state := &r.Ramps[i], &r.ramps[i]
	c, merge := &r.Cells[ramp.cell], &r.cells[ramp.cell]
	state.flow = min(r.Rates[i], r.RampCapacity, demand+state.queue/r.hours, 0.5*max(0, c.JamDensity-merge.before)*c.LengthKm/r.hours)
	merge.density += r.hours / c.LengthKm * state.flow
	before := state.queue
	state.queue, state.entering = max(0, before+r.hours*(demand-state.flow)), demand
	if !ramp.Metered {
		return
	}
	state.entering = max(0, state.flow+(min(state.queue, ramp.Storage)-min(before, ramp.Storage))/r.hours)
	state.waiting = append(state.waiting, r.hours*demand)
	for leaving := r.hours * state.flow; len(state.waiting) > 0; state.waiting = state.waiting[1:] {
		if state.waiting[0] -= leaving; state.waiting[0] > 1e-9 {
			break
		}
		leaving = -state.waiting[0]
	}
}

func (r *Road) count() {
	t, vehicles, freely := &r.Totals, r.origin, 0.0
	for i, c := range r.Cells {
		vehicles += r.cells[i].density * c.LengthKm
		freely += r.cells[i].out * c.LengthKm / c.FreeSpeed
	}
	for i, ramp := range r.Ramps {
		vehicles += r.ramps[i].queue
		if beyond := r.ramps[i].queue - ramp.Storage; ramp.Metered && beyond > 0 {
			t.Spill, t.OverflowMinutes = t.Spill+r.hours*beyond, t.OverflowMinutes+60*r.hours
		}
		t.LongestWaitMinutes = max(t.LongestWaitMinutes, 60*r.hours*float64(len(r.ramps[i].waiting)))
	}
	t.TTS, t.Delay = t.TTS+r.hours*vehicles, t.Delay+r.hours*(vehicles-freely)
}

// speed is a cell's in the last step.
func (r *Road) speed(cell int) float64 {
	if state := r.cells[cell]; state.before > 1e-9 {
		return state.out / state.before
	}
	return r.Cells[cell].FreeSpeed
}

// TravelMinutes returns how long the whole road would take at the present speeds, none counted below a walk.
func (r *Road) TravelMinutes() (minutes float64) {
	for i, c := range r.Cells {
		minutes += 60 * c.LengthKm / max(3, r.speed(i))
	}
	return minutes
}
