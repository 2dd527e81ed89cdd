package engine_test

import (
	"fmt"
	"log"
	"time"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
)

// unpaidOrders finds each order that is not paid within an hour.
const unpaidOrders = `{"epn": {
  "name": "Shop",
  "events": [
    {"name": "Order", "attributes": [{"name": "number", "type": "Integer"}]},
    {"name": "Payment", "attributes": [{"name": "order", "type": "Integer"}]},
    {"name": "Unpaid", "attributes": [{"name": "order", "type": "Integer"}]}],
  "epas": [{
    "name": "FindUnpaid", "epaType": "Absence", "context": "HourOfOrder", "evaluationPolicy": "Deferred",
    "inputEvents": [{"name": "Payment"}],
    "derivedEvents": [{"name": "Unpaid", "expressions": {"order": "context.ByOrder"}}]}],
  "contexts": {
    "temporal": [{
      "name": "Hour", "type": "TemporalInterval",
      "initiators": [{"initiatorType": "Event", "name": "Order", "initiatorPolicy": "Ignore"}],
      "terminators": [{"terminatorType": "RelativeTime", "relativeTime": 3600000, "terminationType": "Terminate"}]}],
    "segmentation": [{"name": "ByOrder", "participantEvents": [
      {"name": "Order", "expression": "Order.number"}, {"name": "Payment", "expression": "Payment.order"}]}],
    "composite": [{"name": "HourOfOrder", "temporalContexts": [{"name": "Hour"}], "segmentationContexts": [{"name": "ByOrder"}]}]}}}`

// A program loads a network, gives the engine events and the time, and hears what it
// derives. Between any two calls it can save the state, and go on from there later.
func Example() {
	network, problems := epn.Load([]byte(unpaidOrders), agents.Builtin())
	if network == nil {
		log.Fatal(problems)
	}
	report := func(derived []*epn.Event) error {
		for _, e := range derived {
			order, _ := e.Get("order")
			fmt.Println(e.Time().Format(time.Kitchen), e.Name(), order)
		}
		return nil
	}
	running := engine.New(network, engine.Options{})
	send := func(name string, at time.Time, attributes map[string]any) {
		e, err := network.NewEvent(name, at, attributes)
		if err != nil {
			log.Fatal(err)
		}
		if _, err := running.Apply([]*epn.Event{e}, report); err != nil {
			log.Fatal(err)
		}
	}

	noon := time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)
	send("Order", noon, map[string]any{"number": 1})
	send("Order", noon.Add(5*time.Minute), map[string]any{"number": 2})

	// The program stops, and starts again with both orders still open.
	snapshot := running.Snapshot()
	running, err := engine.Restore(network, snapshot, engine.Options{Shards: 4})
	if err != nil {
		log.Fatal(err)
	}

	send("Payment", noon.Add(20*time.Minute), map[string]any{"order": 1})
	if err := running.AdvanceTo(noon.Add(2*time.Hour), report); err != nil {
		log.Fatal(err)
	}
	// Output: 1:05PM Unpaid 2
}
