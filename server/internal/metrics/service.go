package metrics

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/portent-cep/portent/server/internal/adapt"
	"github.com/portent-cep/portent/server/internal/live"
)

var (
	stateBytes  = gauge("state_bytes", "The estimated size of the rules' state.", network)
	engineBusy  = gauge("engine_busy_ratio", "The share of the last second for which the engine worked.", network)
	levelBroken = gauge("level_broken", "1 while a declared service level is broken.", network, "level")
	dialsTurned = gauge("dials_turned", "Dials that are not at their usual values, or are held.", network)
	eventsShed  = counter("events_shed", "Events that were shed.", network, "dial")
)

// serviceCollector shows a loop's readings.
type serviceCollector struct {
	networks *live.Registry
	loop     *adapt.Loop
}

func (serviceCollector) Describe(chan<- *prometheus.Desc) {}

func (c serviceCollector) Collect(out chan<- prometheus.Metric) {
	for _, n := range c.networks.List() {
		s, report, steering := scrape{out, []string{n.Name()}}, c.loop.Report(n), n.Steering()
		if len(report.Readings) > 0 {
			last := report.Readings[len(report.Readings)-1]
			s.send(stateBytes, float64(last.Memory))
			s.send(engineBusy, last.Busy)
		}
		s.send(dialsTurned, float64(len(steering.Dials)))
		for dial, flow := range steering.Losses.Flows {
			s.with(dial).send(eventsShed, float64(flow.Shed))
		}
		if service := steering.Running.Service; service != nil {
			declared := map[string]bool{"latency": service.Latency > 0, "lag": service.Lag > 0, "memory": service.Memory > 0, "completeness": service.Completeness > 0}
			for level, is := range declared {
				if is {
					s.with(level).send(levelBroken, oneIf(slices.Contains(report.Broken, level)))
				}
			}
		}
	}
}
