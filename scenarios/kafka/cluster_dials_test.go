//go:build unix

package kafka

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
)

const adaptableRules = `{"epn": {"time": {"clock": "event", "idle": 0},
	"service": {"actions": [{"action": "shed", "event": "Tick", "rule": "Pairs", "by": "nth"}, {"action": "parameter", "rule": "Pairs", "parameter": "top", "bound": 1}]},
	"events": [{"name": "Tick", "attributes": [{"name": "symbol", "type": "String"}, {"name": "price", "type": "Double"}]}, {"name": "Pair"}],
	"epas": [{"name": "Pairs", "epaType": "Correlation", "inputEvents": [{"name": "Tick", "series": "Tick.symbol", "expression": "Tick.price"}],
		"parameters": {"measure": "hayashi-yoshida", "window": "10s", "slide": "10s", "top": 3}, "derivedEvents": [{"name": "Pair"}]}]}}`

func TestDialsReachThePartitionsAndOutlastTheHome(t *testing.T) {
	r := newRig(t).inCluster()
	f := r.fleet(2)
	r.must(f.servers[0].Save("market", []byte(adaptableRules)))
	home := f.settle()["market"]
	other := f.besides(home)
	const market = "/api/v1/networks/market"
	tick := func(from, to int) {
		var ticks []string
		for i := 4 * from; i < 4*to; i++ {
			ticks = append(ticks, fmt.Sprintf(`{"Name":"Tick","symbol":"S%d","price":%d,"OccurrenceTime":%d}`, i%4, 100+i*i%7, 250*i))
		}
		other.answers("POST "+market+"/events", "["+strings.Join(ticks, ",")+"]", "ok")
	}
	tick(0, 11)
	other.answers("PATCH "+market+"/service", `{"set": {"shards": 2}}`, "422", "whose number is fixed")
	other.answers("PATCH "+market+"/service", `{"set": {"top of Pairs": 1, "shedding of Tick at Pairs by turn": 10}}`, "ok")
	tick(11, 21)
	f.drop(home).signal(syscall.SIGKILL)
	f.settle()
	tick(21, 31)
	other.answers("GET "+market+"/service", "", `"shed":8`, `"what":"set top of Pairs to 1, set shedding`)
	if derived := other.answers("GET "+market+"/derived", "", `"next":5`); strings.Count(derived, `"Incomplete":true`) != 2 {
		t.Error("want three pairs, and then two that are marked:", derived)
	}
}
