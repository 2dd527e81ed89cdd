package metering

import (
	"math"
	"slices"

	"github.com/portent-cep/portent/decision/internal/estimate"
	"github.com/portent-cep/portent/decision/internal/saved"
)

// MaxDetections bounds those that wait for one ramp's next decision.
const MaxDetections = 1000

// Ramp is the state of one Site.
//
// It estimates a millisecond after the last of a period's reports, and decides a millisecond after
// that. So the order of events within an instant does not matter, and what rules make of the
// reports and of the estimate is in before the decision.
type Ramp struct {
	Site *Site
	Traffic
	Estimator
	Control
	Decision
	Limits Limits
	// QueuedSince is when the queue was last next to nothing.
	QueuedSince int64
	// Diagram is the last fit, until the news of it is over.
	Diagram *estimate.Diagram
	// Heard has the detections behind the decision in hand.
	Heard []Detection

	identifier identifier
	waiting    []Detection
	// period is the first that has had no step. The ramp sleeps once it has had deadPeriods of silence.
	period, silence      int64
	estimateAt, decideAt int64
	// stepping is set between a period's estimate and its decision, and acting while the signal is not simply green.
	stepping, acting bool
}

func newRamp(s *Site) *Ramp {
	return &Ramp{
		Site: s, Limits: NoLimits, Decision: Decision{Rate: AllGreen, Reason: Off, Automatic: AllGreen},
		Traffic:   Traffic{CriticalDensity: s.Prior.CriticalDensity, Capacity: s.Prior.Capacity},
		Estimator: Estimator{Loops: make([]Loop, len(s.Sensors)), Section: estimate.UnknownDensity, Measured: math.NaN()},
		silence:   deadPeriods, estimateAt: Never, decideAt: Never,
	}
}

func (r *Ramp) periodOf(t int64) int64 {
	period := r.Site.Period
	return (t - (t%period+period)%period) / period
}

func (r *Ramp) asleep() bool { return r.silence >= deadPeriods }

func (r *Ramp) rouse(now int64) {
	if r.asleep() {
		r.silence, r.period = 0, r.periodOf(now)
		r.Section, r.Queued = estimate.UnknownDensity, estimate.Stock{}
	}
}

func (r *Ramp) report(loop int, report Report, now int64) {
	r.rouse(now)
	l, period := &r.Loops[loop], r.periodOf(now)
	l.Report, l.heard, l.fresh = report, period, true
	// A loop that the last step lacked is not waited for, or one dead loop would delay every decision.
	awaited := func(l Loop) bool { return !l.Missing && (!l.fresh || l.heard < period) }
	if period >= r.period && !slices.ContainsFunc(r.Loops, awaited) {
		r.estimateAt = min(r.estimateAt, now+1)
	}
}

func (r *Ramp) estimateDue() int64 {
	if r.asleep() {
		return Never
	}
	return min(r.estimateAt, (r.period+1)*r.Site.Period)
}

// decideDue lets detections wait for an estimate that is about to be made.
func (r *Ramp) decideDue() int64 {
	if !r.stepping && r.estimateAt != Never {
		return Never
	}
	return r.decideAt
}

func (r *Ramp) estimate(now int64) {
	if r.silence++; slices.ContainsFunc(r.Loops, func(l Loop) bool { return l.fresh }) {
		r.silence = 0
	}
	if r.Estimator.step(r.Site, &r.Traffic, r.Rate) && r.Site.Identify {
		r.identifier.bins.Add(r.Site.Prior, estimate.Point{Density: r.Density, Flow: r.Flow})
	}
	if r.Queue < 0.1*r.Site.Storage || r.QueuedSince == 0 {
		r.QueuedSince = r.period * r.Site.Period
	}
	r.identifier.fitIn--
	r.period++
	r.estimateAt, r.decideAt, r.stepping = Never, now+1, true
}

func (r *Ramp) fit() {
	r.Diagram, r.identifier.fitIn = estimate.Fit(r.Site.Prior, r.identifier.bins), refitPeriods
	peak := r.Diagram.Peak()
	r.CriticalDensity, r.Capacity = peak.Density, peak.Flow
}

// evaluate sets the rate, and reports whether the signal is to be told.
func (r *Ramp) evaluate() (act bool) {
	d, before, wasActing := Decision{Rate: AllGreen, Reason: Fallback}, r.Rate, r.acting
	switch {
	case r.Blind():
	case r.asleep():
		d.Reason = Off // No loop has reported yet, so there is nothing to go by.
	default:
		d = r.Site.law(&r.Traffic, r.Metering, r.Hold)
	}
	r.Decision, r.acting = d.within(&r.Limits), d.Reason != Off || r.Hold > 0 || r.Limits.Any()
	return r.Rate != before || r.acting != wasActing || r.acting && r.stepping
}

func (r *Ramp) pass(f saved.Form, marks bool) {
	f.Floats(&r.Density, &r.PreviousDensity, &r.Arrivals, &r.Passage, &r.Queue, &r.CriticalDensity, &r.Capacity, &r.Rate, &r.Automatic)
	f.Texts(&r.Reason)
	f.Ints(&r.QueuedSince, &r.period, &r.silence, &r.estimateAt, &r.decideAt)
	f.Bools(&r.stepping, &r.acting)
	r.Estimator.pass(f, marks)
	r.Control.pass(f)
	r.Limits.pass(f)
	r.identifier.pass(f)
	saved.List(f, &r.waiting, MaxDetections, func(d *Detection) {
		f.Texts(&d.Name, &d.Problem, &d.From)
		f.Floats(&d.Certainty, &d.Share)
		if f.Ints((*int64)(&d.Kind)); marks {
			f.Ints(&d.Mark)
		}
	})
}
