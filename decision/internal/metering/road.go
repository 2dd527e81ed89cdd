package metering

import "github.com/portent-cep/portent/decision/internal/saved"

// Outcome is a sort of News.
type Outcome int

// The outcomes.
const (
	// Acted is a rate for the signal.
	Acted Outcome = iota
	// Estimated and Decided each come once in a period.
	Estimated
	Decided
	Requested
	Weighed
	Fitted
	Limited
)

// News is something that a Ramp has done.
type News struct {
	Outcome Outcome
	Ramp    *Ramp
	// Share is what was Requested.
	Share float64
	// Weighing is what a forecast, the Cause, was Weighed by.
	Weighing *Weighing
	Cause    *Detection
	// Command is nil if the ramp was Limited by an expiry. Refusal says why it was not carried out.
	Command *Command
	Refusal error
}

// Road is the ramps that may ask each other for help.
type Road struct {
	// Ramps has those downstream first, so that a request can travel all the way up within one step.
	Ramps []*Ramp
	// News has what has happened since Forget.
	News    []News
	started bool
}

// NewRoad returns a road of which nothing has been heard.
func NewRoad(sites []*Site) *Road {
	road := &Road{}
	for _, s := range sites {
		road.Ramps = append(road.Ramps, newRamp(s))
	}
	return road
}

// Report gives a ramp what one of its loops saw.
func (road *Road) Report(r *Ramp, loop int, report Report, now int64) {
	if !road.started {
		// From now on a ramp that stays silent is missed.
		for _, r := range road.Ramps {
			r.rouse(now)
		}
		road.started = true
	}
	r.report(loop, report, now)
}

// Detect tells a ramp of something, unless MaxDetections wait.
func (road *Road) Detect(r *Ramp, d Detection, now int64) (taken bool) {
	if taken = len(r.waiting) < MaxDetections; taken {
		r.waiting, r.decideAt = append(r.waiting, d), min(r.decideAt, now+1)
	}
	return taken
}

// Limit carries out an operator's command at once.
func (road *Road) Limit(r *Ramp, c *Command, now int64) {
	err := r.Limits.Apply(*c, now)
	if road.tell(News{Outcome: Limited, Ramp: r, Command: c, Refusal: err}); err == nil {
		r.evaluate()
		road.tell(News{Outcome: Acted, Ramp: r})
	}
}

// Due returns when Wake is next needed, or Never.
func (road *Road) Due() int64 {
	due := Never
	for _, r := range road.Ramps {
		due = min(due, r.estimateDue(), r.decideDue(), r.Limits.Until)
	}
	return due
}

// Wake does what is due.
func (road *Road) Wake(now int64) {
	for _, r := range road.Ramps {
		lapsed := r.Limits.Until <= now
		if lapsed {
			r.Limits = NoLimits
			road.tell(News{Outcome: Limited, Ramp: r})
		}
		if r.decideDue() <= now {
			// News is read from the ramp, so an estimate that is due as well waits for the next millisecond.
			if road.decide(r, now); r.estimateDue() <= now {
				r.period, r.estimateAt = max(r.period, r.periodOf(now+1)), now+1
			}
			continue
		}
		if lapsed && r.evaluate() {
			road.tell(News{Outcome: Acted, Ramp: r})
		}
		if r.estimateDue() <= now {
			r.estimate(now)
			road.tell(News{Outcome: Estimated, Ramp: r})
		}
	}
}

func (road *Road) decide(r *Ramp, now int64) {
	r.Heard, r.waiting, r.decideAt = r.waiting, nil, Never
	refit := false
	for i := range r.Heard {
		refit = r.identifier.hear(&r.Heard[i]) && r.Site.Identify || refit
	}
	if refit || r.stepping && r.identifier.fitIn <= 0 {
		r.fit()
		road.tell(News{Outcome: Fitted, Ramp: r})
	}
	for i := range r.Heard {
		if w := r.hear(r.Site, &r.Traffic, &r.Heard[i]); w != nil && r.Site.Upstream != nil && r.Site.Coordinate {
			road.tell(News{Outcome: Weighed, Ramp: r, Weighing: w, Cause: &r.Heard[i]})
		}
	}
	if r.stepping {
		road.coordinate(r, now)
	}
	if r.evaluate() {
		road.tell(News{Outcome: Acted, Ramp: r})
	}
	if r.stepping {
		r.stepping = false
		road.tell(News{Outcome: Decided, Ramp: r})
	}
}

func (road *Road) coordinate(r *Ramp, now int64) {
	share, tell := 0.0, r.Requesting
	if r.Blind() {
		r.Control = Control{}
	} else {
		share, tell = r.Control.step(r.Site, &r.Traffic)
	}
	if !tell {
		r.Problem = ""
		return
	}
	road.tell(News{Outcome: Requested, Ramp: r, Share: share})
	road.Detect(road.Ramps[r.Site.Upstream.Index], Detection{Kind: HoldRequest, From: r.Site.ID, Share: share}, now)
}

func (road *Road) tell(n News) { road.News = append(road.News, n) }

// Forget drops the News, and what only it needed.
func (road *Road) Forget() {
	for _, r := range road.Ramps {
		r.Diagram, r.Heard = nil, nil
	}
	road.News = nil
}

// Pass saves or loads the road, with the Marks or without.
func (road *Road) Pass(f saved.Form, marks bool) {
	f.Bools(&road.started)
	for _, r := range road.Ramps {
		r.pass(f, marks)
		f.Require(!r.Requesting || r.Site.Upstream != nil)
	}
}
