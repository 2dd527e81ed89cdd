package metering

import (
	"math"

	"github.com/portent-cep/portent/decision/internal/estimate"
	"github.com/portent-cep/portent/decision/internal/saved"
)

const (
	// deadPeriods without a usable density or passage flow put a ramp in fallback.
	deadPeriods = 3
	// For staleArrivals periods the last count of arrivals will do. After that the queue could spill unseen.
	staleArrivals = 10
	// A loop is stuck once it has repeated itself for stuckPeriods, while the flows
	// into its section and out of it differed by more than stuckImbalance.
	stuckPeriods, stuckImbalance = 5, 60
	// No road carries this much. The bound keeps one wild number from overflowing a filter for good.
	maxFlow = 100_000
)

// Report is one period of a loop. What is negative or not finite is missing.
type Report struct {
	Flow, Density estimate.Measure
	Occupancy     float64
	// Mark identifies the event for an explanation.
	Mark int64
}

// Loop is a sensor as one ramp hears it.
type Loop struct {
	Report
	// heard is the period of the Report, which is fresh until a step has used it.
	heard int64
	fresh bool
	// Used is set if the last step had the Report, and Missing if it had no use of this loop.
	Used, Missing bool
	// flow is the last that was usable, and occupancy the last of any sort.
	flow      estimate.Measure
	occupancy float64
}

func (l *Loop) hasFlow() bool      { return l.fresh && l.Flow.Mean >= 0 && l.Flow.Mean <= maxFlow }
func (l *Loop) hasOccupancy() bool { return l.fresh && l.Occupancy >= 0 && l.Occupancy <= 1 }

func (l *Loop) knownOccupancy() float64 {
	if l.hasOccupancy() {
		return l.Occupancy
	}
	return math.NaN()
}

// Estimator turns a ramp's loops into its Traffic.
type Estimator struct {
	Loops []Loop
	// Section and Queued are the two filters.
	Section, Queued estimate.Stock
	// Measured is the density as the loop gave it, or NaN, and Flow that past the merge.
	Measured, Flow float64
	// The periods in a row without a density, without a passage flow, without arrivals, and with a density that is suspect.
	noDensity, noPassage, noArrivals, repeats int64
	// warm is set if the last step had a density.
	warm bool
}

// Blind reports whether too little is known to meter by.
func (e *Estimator) Blind() bool {
	return max(e.noDensity, e.noPassage) >= deadPeriods || e.noArrivals >= staleArrivals
}

// flows repeats a missing flow as one that could be anything, so that the filter goes by the occupancy.
func (e *Estimator) flows(s *Site, loops []int) (flows []estimate.Measure, whole bool) {
	whole = true
	for _, i := range loops {
		flow := e.Loops[i].flow
		if !e.Loops[i].hasFlow() {
			flow.Deviation, whole = s.Prior.Capacity, false
		}
		flows = append(flows, flow)
	}
	return flows, whole
}

// step uses up the fresh reports. It says whether they were all that a point of the diagram needs.
func (e *Estimator) step(s *Site, t *Traffic, commanded float64) (whole bool) {
	for i := range e.Loops {
		l := &e.Loops[i]
		if l.Missing = !l.hasFlow(); !l.Missing {
			l.flow = estimate.Measure{Mean: l.Flow.Mean, Deviation: min(l.Flow.Deviation, maxFlow)}
		}
	}
	in, allIn := e.flows(s, s.Inflow)
	out, allOut := e.flows(s, s.Outflow)
	measured := e.density(s, math.Abs(estimate.Total(in)-estimate.Total(out)))
	s.Step(&e.Section, s.hours(), in, out, measured)

	queue, passage := &e.Loops[s.Queue], &e.Loops[s.Passage]
	ramp := estimate.RampLoops{Arrivals: queue.flow, Passage: passage.flow, Commanded: commanded, QueueOccupancy: queue.knownOccupancy(), PassageOccupancy: math.NaN()}
	if e.noPassage++; passage.hasFlow() {
		e.noPassage, ramp.PassageOccupancy = 0, passage.knownOccupancy()
	}
	estimate.StepQueue(&e.Queued, s.hours(), s.Storage, ramp)
	e.checkArrivals(queue, passage)

	t.Arrivals, t.Passage, t.Queue = queue.flow.Mean, passage.flow.Mean, e.Queued.Estimate
	t.PreviousDensity, t.Density, e.Flow = t.Density, e.Section.Estimate, estimate.Total(out)
	if s.EndsAtRamp {
		t.Density, e.Flow = s.Beyond(t.Density, out[0].Mean, e.Flow, t.Passage), out[0].Mean+t.Passage
	}
	// The first measurement after a gap corrects the estimate, and is no trend.
	if measured != nil && !e.warm {
		t.PreviousDensity = t.Density
	}
	e.warm = measured != nil
	for i := range e.Loops {
		e.Loops[i].Used, e.Loops[i].fresh = e.Loops[i].fresh, false
	}
	return allIn && allOut && e.noPassage == 0 && measured != nil
}

// checkArrivals also doubts a queue loop that sees nothing while vehicles pass the signal: a cut wire reads so.
func (e *Estimator) checkArrivals(queue, passage *Loop) {
	cut := queue.Flow.Mean == 0 && queue.Occupancy == 0 && passage.hasFlow() && passage.Flow.Mean > 0
	if e.noArrivals++; queue.hasFlow() && !cut {
		e.noArrivals = 0
	}
	queue.Missing = queue.Missing || e.noArrivals >= staleArrivals
}

// density returns the measured density, or nil.
func (e *Estimator) density(s *Site, imbalance float64) *estimate.Measure {
	l := &e.Loops[s.Density]
	switch {
	case !l.hasOccupancy():
	case l.Occupancy != l.occupancy || l.Occupancy == 0:
		e.repeats, l.occupancy = 0, l.Occupancy
	case imbalance > stuckImbalance:
		e.repeats++
	}
	if !l.hasOccupancy() || e.repeats >= stuckPeriods {
		e.Measured, l.Missing = math.NaN(), true
		e.noDensity++
		return nil
	}
	e.Measured, e.noDensity = l.Density.Mean, 0
	return &estimate.Measure{Mean: l.Density.Mean, Deviation: min(l.Density.Deviation, s.JamDensity)}
}

func (e *Estimator) pass(f saved.Form, marks bool) {
	for i := range e.Loops {
		l := &e.Loops[i]
		f.Floats(&l.Flow.Mean, &l.Flow.Deviation, &l.Density.Mean, &l.Density.Deviation, &l.Occupancy, &l.flow.Mean, &l.flow.Deviation, &l.occupancy)
		f.Bools(&l.fresh, &l.Used, &l.Missing)
		if f.Ints(&l.heard); marks {
			f.Ints(&l.Mark)
		}
	}
	f.Floats(&e.Section.Estimate, &e.Section.Variance, &e.Queued.Estimate, &e.Queued.Variance, &e.Measured, &e.Flow)
	f.Ints(&e.noDensity, &e.noPassage, &e.noArrivals, &e.repeats)
	f.Bools(&e.warm)
}
