package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/portent-cep/portent/server/internal/bridge"
	"github.com/portent-cep/portent/server/internal/live"
)

// storePatience is all the time that one scrape gives the store.
const storePatience = 2 * time.Second

var (
	storeUp         = gauge("store_up", "1 if the store answered this scrape.")
	adapterFailing  = gauge("adapter_failing", "1 if the last attempt of a producer or a consumer failed.", network, "role", "adapter")
	adapterInactive = gauge("adapter_inactive", "1 if a producer or a consumer does not run.", network, "role", "adapter")
	backlog         = gauge("consumer_backlog_messages", "Messages that a consumer has yet to deliver.", network, "consumer")
)

// storeCollector has the metrics that need the store.
type storeCollector struct {
	networks *live.Registry
	adapters *bridge.Bridge
}

func (storeCollector) Describe(out chan<- *prometheus.Desc) {
	out <- storeUp.desc
	out <- adapterFailing.desc
	out <- adapterInactive.desc
	out <- backlog.desc
}

func (c storeCollector) Collect(out chan<- prometheus.Metric) {
	ctx, giveUp := context.WithTimeout(context.Background(), storePatience)
	defer giveUp()
	if c.networks.Store().Ping(ctx) != nil {
		giveUp()
	}
	s := scrape{out: out}
	for _, n := range c.networks.List() {
		seen := map[[2]string]bool{}
		for _, a := range c.adapters.Status(ctx, n) {
			// A second adapter of one name would repeat a series, which spoils the scrape.
			if seen[[2]string{a.Role, a.Name}] {
				continue
			}
			seen[[2]string{a.Role, a.Name}] = true
			s.with(n.Name(), a.Role, a.Name).send(adapterInactive, oneIf(a.State == "inactive"))
			s.with(n.Name(), a.Role, a.Name).send(adapterFailing, oneIf(a.State == "failing"))
			// A backlog that is not known must not pass for an empty one.
			if a.Role == "consumer" && ctx.Err() == nil {
				s.with(n.Name(), a.Name).send(backlog, float64(a.Waiting))
			}
		}
	}
	s.send(storeUp, oneIf(ctx.Err() == nil))
}
