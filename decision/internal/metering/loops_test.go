package metering

import (
	"testing"

	"github.com/portent-cep/portent/decision/internal/estimate"
)

func TestARampThatCannotSeeItsQueueFallsBack(t *testing.T) {
	const density, queue, passage = 0, 1, 2
	site := &Site{
		Settings: &Settings{Period: 60_000}, Storage: 50, Section: estimate.Section{Length: 0.5, JamDensity: 250},
		Density: density, Queue: queue, Passage: passage,
	}
	counts := func(flow, occupancy float64) Loop {
		return Loop{Report: Report{Flow: estimate.Measure{Mean: flow}, Occupancy: occupancy}, fresh: true}
	}
	for name, c := range map[string]struct {
		queue, passage Loop
		blind          bool
	}{
		"silent":          {Loop{}, counts(600, 0.05), true},
		"cut":             {counts(0, 0), counts(600, 0.05), true},
		"under the queue": {counts(0, 0.6), counts(600, 0.05), false},
		"an empty ramp":   {counts(0, 0), counts(0, 0), false},
	} {
		var e Estimator
		step := func(queue Loop) {
			e.Loops = []Loop{counts(3000, 0.2), queue, c.passage}
			e.step(site, &Traffic{}, 600)
		}
		for period := 1; period <= 10; period++ {
			if step(c.queue); e.Blind() != (c.blind && period == 10) {
				t.Errorf("%s: blind is %v in period %d", name, e.Blind(), period)
			}
		}
		if e.Loops[queue].Missing != c.blind {
			t.Errorf("%s: missing is %v", name, !c.blind)
		}
		if step(counts(600, 0.05)); e.Blind() {
			t.Errorf("%s: a sound reading does not end the fallback", name)
		}
	}
}
