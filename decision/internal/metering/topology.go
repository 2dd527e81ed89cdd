// Package metering decides the rates of a road's on-ramps. It knows nothing of events or of the
// engine. Its units are kilometres, hours and vehicles, but times are milliseconds of the engine's clock.
package metering

import "github.com/portent-cep/portent/decision/internal/estimate"

// AllGreen is the rate of a signal that passes one vehicle in every two seconds.
const AllGreen = 1800

const hour = 3_600_000

// Settings hold for all ramps.
type Settings struct {
	Period int64
	// CapacityDrop is the share of capacity that congestion costs, for CongestionHours.
	CapacityDrop, CongestionHours float64
	// TargetShare is that of the critical density at which the law aims.
	TargetShare, DensityGain, TrendGain, MinimumRate float64
	Identify, Coordinate                             bool
}

func (s *Settings) hours() float64 { return float64(s.Period) / hour }

// Site is a metered ramp as it is declared.
type Site struct {
	*Settings
	ID, Location, Partition string
	Junction                int64
	// Index is the position among its road's sites, where each comes before its Upstream, which may be nil.
	Index    int
	Upstream *Site
	Storage  float64
	estimate.Section
	// EndsAtRamp is set for a section that stops short of the merge.
	EndsAtRamp bool
	Prior      estimate.Prior
	// Sensors has each id once. The loops below are positions in it.
	Sensors                 []string
	Queue, Passage, Density int
	Inflow, Outflow         []int
}
