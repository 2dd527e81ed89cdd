package metering

import "github.com/portent-cep/portent/decision/internal/saved"

const (
	// Metering turns on and off at these shares of the critical density.
	onShare, offShare = 0.7, 0.5
	// A ramp asks for help and stops asking at these shares of its storage.
	askShare, contentShare = 0.7, 0.5
	// A request that a detection starts, and a hold that is not renewed, last so many periods.
	requestPeriods, holdPeriods = 5, 3
	// A forecast of this certainty turns metering on, and an incident of that discards the diagram's data.
	likelyForecast, likelyIncident = 0.5, 0.6
)

// Kind is what a Detection says.
type Kind int64

// The kinds.
const (
	Congestion Kind = iota
	Forecast
	CongestionClear
	OverflowClear
	Incident
	// HoldRequest asks the ramp to fill a share of its storage.
	HoldRequest
)

// Detection is what a rule, or another ramp, has to tell a ramp.
type Detection struct {
	Kind Kind
	// Name is that of the event, and From the ramp that asks for a hold.
	Name, Problem, From string
	Certainty, Share    float64
	Mark                int64
}

// Control is the switching and the coordination of one ramp.
type Control struct {
	Metering, Requesting bool
	// Problem is the last that started the request timer.
	Problem string
	// Hold is the share of the storage to fill for the ramp HoldFor, or 0.
	Hold                  float64
	HoldFor               string
	requestLeft, holdLeft int64
}

// hear returns a Weighing if the detection called for one.
func (c *Control) hear(s *Site, t *Traffic, d *Detection) (weighed *Weighing) {
	switch d.Kind {
	case Congestion:
		if c.Metering {
			c.requestLeft, c.Problem = requestPeriods, d.Problem
		}
		c.Metering = true
	case Forecast:
		if c.Metering {
			if weighed = new(s.weigh(t, d.Certainty, requestPeriods*s.hours())); weighed.Agrees() {
				c.requestLeft, c.Problem = requestPeriods, d.Problem
			}
		}
		c.Metering = c.Metering || d.Certainty >= likelyForecast
	case CongestionClear, OverflowClear:
		c.requestLeft = 0
	case HoldRequest:
		// Where the road forks, two ramps may ask. The greater need counts.
		if d.From == c.HoldFor || d.Share > c.Hold {
			c.Hold, c.HoldFor, c.holdLeft = d.Share, d.From, holdPeriods
		}
	}
	return weighed
}

// step ends a period, and returns the share of its storage that the ramp upstream should fill, if it is to be told.
func (c *Control) step(s *Site, t *Traffic) (share float64, tell bool) {
	c.Metering = t.Density >= onShare*t.CriticalDensity || c.Metering && t.Density > offShare*t.CriticalDensity
	if c.holdLeft > 0 && c.Hold > 0 {
		c.holdLeft--
	} else {
		c.Hold, c.HoldFor = 0, ""
	}
	was, share := c.Requesting, t.Queue/s.Storage
	c.Requesting = s.Coordinate && s.Upstream != nil && (c.requestLeft > 0 || share >= askShare || was && share >= contentShare)
	if c.requestLeft = max(0, c.requestLeft-1); !c.Requesting {
		return 0, was
	}
	return share, true
}

func (c *Control) pass(f saved.Form) {
	f.Bools(&c.Metering, &c.Requesting)
	f.Texts(&c.Problem, &c.HoldFor)
	f.Floats(&c.Hold)
	f.Ints(&c.requestLeft, &c.holdLeft)
}
