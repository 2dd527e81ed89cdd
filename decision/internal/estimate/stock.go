// Package estimate makes states of noisy readings: Kalman filters, and a Gaussian process for
// a road's fundamental diagram. Its units are kilometres, hours and vehicles.
package estimate

// Measure is a value with its standard deviation.
type Measure struct{ Mean, Deviation float64 }

// A few readings that happen to agree have no deviation, which would make a filter certain.
const (
	leastFlowDeviation    = 30
	leastDensityDeviation = 1
)

func (m Measure) variance(least float64) float64 {
	if m.Deviation > least { // which NaN is not
		return m.Deviation * m.Deviation
	}
	return least * least
}

// Stock is a Kalman filter for something that flows fill and drain.
type Stock struct{ Estimate, Variance float64 }

// UnknownDensity is where a density filter starts.
var UnknownDensity = Stock{Variance: 2500}

// Total adds up flows.
func Total(flows []Measure) (sum float64) {
	for _, flow := range flows {
		sum += flow.Mean
	}
	return sum
}

func (s *Stock) predict(gain float64, in, out []Measure) {
	s.Estimate += gain * (Total(in) - Total(out))
	for _, flows := range [][]Measure{in, out} {
		for _, flow := range flows {
			s.Variance += gain * gain * flow.variance(leastFlowDeviation)
		}
	}
}

func (s *Stock) correct(measured, variance float64) {
	gain := s.Variance / (s.Variance + variance)
	s.Estimate += gain * (measured - s.Estimate)
	s.Variance *= 1 - gain
}

// Section is a stretch of road between counting loops.
type Section struct{ Length, JamDensity float64 }

// Step moves a density on by so many hours. The measured density may be nil.
func (c Section) Step(s *Stock, hours float64, in, out []Measure, measured *Measure) {
	if s.predict(hours/c.Length, in, out); measured != nil {
		s.correct(measured.Mean, measured.variance(leastDensityDeviation))
	}
	s.Estimate = min(max(s.Estimate, 0), c.JamDensity)
}

// Beyond returns the density past a merge, given that of a section which ends there.
func (c Section) Beyond(density, through, outflow, ramp float64) float64 {
	const turbulence, leastOutflow = 1.05, 60
	ratio := 1.0
	if outflow >= leastOutflow {
		ratio = (through + ramp) / outflow
	}
	return min(c.JamDensity, turbulence*density*ratio)
}

// RampLoops is what the two loops of a ramp saw in a period. An occupancy that is unknown is NaN.
type RampLoops struct {
	Arrivals, Passage                Measure
	QueueOccupancy, PassageOccupancy float64
	// Commanded is the rate that the signal allowed.
	Commanded float64
}

// StepQueue moves a queue on by so many hours. Occupancy says little about a standing
// queue's length, so it corrects the count only when the ramp is plainly full or empty.
func StepQueue(s *Stock, hours, storage float64, loops RampLoops) {
	const standing = 0.4
	s.predict(hours, []Measure{loops.Arrivals}, []Measure{loops.Passage})
	switch {
	case loops.QueueOccupancy >= standing:
		s.correct(storage, 1)
	case loops.Passage.Mean < 0.8*loops.Commanded-60 && loops.PassageOccupancy < standing:
		s.correct(0, 1)
	}
	s.Estimate = min(max(s.Estimate, 0), storage)
}
