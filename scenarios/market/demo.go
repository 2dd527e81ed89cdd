package market

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/portent-cep/portent/internal/client"
)

const (
	// demoHistory ends while the windows still hold both of the last two regimes.
	demoHistory = 32 * time.Minute
	maxFactor   = 100
	// longestSurge spares a machine whose user has walked away.
	longestSurge = 5 * time.Minute
	loadRow      = "/tables/Load/rows/ticks"
)

const loadTable = `
      {
        "name": "Load",
        "key": "of",
        "columns": [{"name": "of", "type": "String"}, {"name": "factor", "type": "Integer", "required": true}],
        "rows": [{"of": "ticks", "factor": 1}]
      },`

// service has no lag, which the history would break.
const service = `"service": {
      "latency": "500ms",
      "completeness": 0.25,
      "actions": [
        {"action": "implementation", "rule": "Twins"},
        {"action": "shed", "event": "MinorTick", "rule": "Twins", "by": "key", "key": "MinorTick.symbol"}
      ]
    },
    `

// Equip adds to the text of rules/market.json the table by which the demo's user multiplies the load, and service levels.
// Twins starts on the slowest implementation, so that there is one to switch to.
func Equip(rules []byte) []byte {
	const tables, events, twins = `"tables": [`, `"events": [`, `"name": "Twins",`
	return []byte(strings.NewReplacer(
		tables, tables+loadTable,
		events, service+events,
		twins, twins+"\n        "+`"implementation": "portable",`,
	).Replace(string(rules)))
}

// Demo gives a new network that has been equipped a past, calls ready, and then feeds it until ctx ends.
func Demo(ctx context.Context, network client.Network, ready func()) error {
	settings := Usual
	settings.Start = time.Now().Add(-demoHistory)
	simulation, post := New(settings), network.Producer("record")
	if err := simulation.RunTo(ctx, time.Now(), post); err != nil {
		return err
	}
	ready()
	go simulation.followLoad(ctx, network)
	return simulation.RunLive(ctx, func(ctx context.Context, lines []byte) error {
		// The network may be stopped for a while.
		_ = post(ctx, lines)
		return nil
	})
}

// followLoad keeps to the factor in the network's table. Without that table the load is the usual one.
func (s *Simulation) followLoad(ctx context.Context, network client.Network) {
	factor, since := int64(1), time.Now()
	for beat := time.Tick(pulse); ; {
		var row struct{ Factor int64 }
		if err := network.Call(ctx, http.MethodGet, loadRow, nil, &row); !client.Passing(err) && row.Factor != factor {
			factor, since = row.Factor, time.Now()
			s.multiply(min(max(1, factor), maxFactor))
		}
		if factor > 1 && time.Since(since) > longestSurge {
			// The next beat tries again.
			_ = network.Call(ctx, http.MethodPut, loadRow+"?comment=the+demo+ends+a+long+surge", []byte(`{"factor": 1}`), nil)
		}
		select {
		case <-beat:
		case <-ctx.Done():
			return
		}
	}
}
