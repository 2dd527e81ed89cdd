package metering

import "math"

// The reasons for a rate.
const (
	Off          = "off"
	ForDensity   = "density"
	Coordination = "coordination"
	ForQueue     = "queue"
	ByOperator   = "operator"
	Fallback     = "fallback"
)

const (
	// fullShare is how much of its storage a ramp may fill.
	fullShare = 0.9
	// The shares of the gap to a queue's target that one period closes.
	holdGain, queueGain = 0.33, 0.75
)

// Traffic is what is known of a ramp and its merge.
type Traffic struct {
	Density, PreviousDensity  float64
	Arrivals, Passage, Queue  float64
	CriticalDensity, Capacity float64
}

// Decision is a rate with the last clause of the law that set it.
type Decision struct {
	Rate   float64
	Reason string
	// Automatic is the rate without the operator's limits.
	Automatic float64
}

// GreenSeconds is the rate as a part of a cycle of one minute.
func (d Decision) GreenSeconds() int64 { return int64(math.Floor(d.Rate*60/AllGreen + 0.5)) }

// Target returns the density at which the law aims.
func (s *Site) Target(t *Traffic) float64 { return s.TargetShare * t.CriticalDensity }

// law is PI-ALINEA with overrides. It starts from the measured flow, so it cannot wind up,
// and to evaluate it twice in a period does no harm.
func (s *Site) law(t *Traffic, metering bool, hold float64) Decision {
	d := Decision{Rate: AllGreen, Reason: Off}
	if metering {
		d.Rate = t.Passage + s.DensityGain*(s.Target(t)-t.Density) - s.TrendGain*(t.Density-t.PreviousDensity)
		d.Reason = ForDensity
	}
	towards := func(share, gain float64) float64 { return t.Arrivals - gain*(share*s.Storage-t.Queue)/s.hours() }
	if rate := towards(min(hold, fullShare), holdGain); hold > 0 && rate < d.Rate {
		d.Rate, d.Reason = rate, Coordination
	}
	if rate := towards(fullShare, queueGain); (metering || hold > 0) && rate > d.Rate {
		d.Rate, d.Reason = rate, ForQueue
	}
	d.Rate = min(max(d.Rate, s.MinimumRate), AllGreen)
	return d
}

func (d Decision) within(limits *Limits) Decision {
	if d.Automatic, d.Rate = d.Rate, limits.clamp(d.Rate); d.Rate != d.Automatic {
		d.Reason = ByOperator
	}
	return d
}

// Weighing sets the expected cost of holding traffic upstream against that of not doing so.
type Weighing struct {
	Certainty float64
	// Room is how many more vehicles the merge and the ramp can take.
	Room float64
	// Waiting is the vehicle hours that help costs on the ramps, and Travel those that it saves on the road.
	Waiting, Travel float64
}

// Agrees reports whether help is worth its cost.
func (w Weighing) Agrees() bool { return w.Certainty*w.Travel > (1-w.Certainty)*w.Waiting }

// BreakEven is the certainty above which it is, and NaN without a ramp upstream.
func (w Weighing) BreakEven() float64 { return w.Waiting / (w.Waiting + w.Travel) }

func (s *Site) weigh(t *Traffic, certainty, horizonHours float64) Weighing {
	w := Weighing{Certainty: certainty, Room: max(1, s.Length*(t.CriticalDensity-t.Density)+s.Storage-t.Queue)}
	if up := s.Upstream; up != nil {
		w.Waiting = horizonHours * s.Storage * up.Storage / (s.Storage + up.Storage)
		w.Travel = up.Storage * horizonHours / w.Room * t.Capacity * s.CapacityDrop * s.CongestionHours
	}
	return w
}
