//go:build unix

package durability

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/portent-cep/portent/scenarios/internal/process"
)

// Pairs is switched, and Sums has keys to move between the shards.
const switchedRules = `{"epn": {"time": {"clock": "event", "idle": 0, "lateness": 300},
	"events": [
		{"name": "Tick", "attributes": [{"name": "symbol", "type": "String"}, {"name": "price", "type": "Double"}]},
		{"name": "Pair", "attributes": [{"name": "a", "type": "String"}, {"name": "b", "type": "String"}, {"name": "value", "type": "Double"}]},
		{"name": "Sum", "attributes": [{"name": "a", "type": "String"}, {"name": "value", "type": "Double"}]}],
	"epas": [
		{"name": "Pairs", "epaType": "Correlation", "inputEvents": [{"name": "Tick", "series": "Tick.symbol", "expression": "Tick.price"}],
		 "parameters": {"measure": "hayashi-yoshida", "window": "10s", "slide": "1s", "top": 20},
		 "derivedEvents": [{"name": "Pair", "expressions": {"a": "pair.a", "b": "pair.b", "value": "pair.value"}}]},
		{"name": "Sums", "epaType": "Aggregate", "key": "a", "window": {"type": "tumbling", "duration": "5s"}, "evaluationPolicy": "Deferred",
		 "inputEvents": [{"name": "Pair"}], "computedVariables": [{"name": "sum", "aggregationType": "Sum", "Pair": "Pair.value"}],
		 "derivedEvents": [{"name": "Sum", "expressions": {"a": "context.a", "value": "sum"}}]}]}}`

// ticker posts half a second of a market at a time, a little out of order, and repeats a batch until it is acknowledged.
type ticker struct{ done int }

func (k *ticker) send(c process.Client) error {
	random := rand.New(rand.NewPCG(1, uint64(k.done)))
	var body []byte
	for i := range batchSize {
		body = fmt.Appendf(body, `{"Name":"Tick","symbol":"S%d","price":%v,"OccurrenceTime":%d}`+"\n",
			random.IntN(80), 100+random.Float64(), 1e12+k.done*500+i*500/batchSize+random.IntN(200))
	}
	_, err := c.Post("market", fmt.Sprint("batch ", k.done), body)
	if err == nil {
		k.done++
	}
	return err
}

func (k *ticker) finish(t *testing.T, c process.Client, batches int) []string {
	for k.done < batches {
		must(t, k.send(c))
	}
	must(t, c.MoveClock("market", time.UnixMilli(1e12).Add(24*time.Hour)))
	events, err := c.Derived("market")
	must(t, err)
	return events
}

// switchOnce takes turns between the dials, and the route that edits the rules.
func switchOnce(c process.Client, number int) error {
	implementation := []string{"portable", "simd", "gpu", "auto"}[number/3%4]
	path, body := "/service", fmt.Sprintf(`{"set": {"shards": %d}}`, 1+number%7)
	switch number % 3 {
	case 1:
		body = fmt.Sprintf(`{"set": {"implementation of Pairs": %q}}`, implementation)
	case 2:
		path, body = "/agents/Pairs", fmt.Sprintf(`{"implementation": %q}`, []string{"simd", "portable"}[number%2])
	}
	_, err := c.Call(http.MethodPatch, process.Path("market")+path, []byte(body))
	return err
}

func TestAHundredSwitchesAndSomeKillsChangeNoRow(t *testing.T) {
	onBothStores(t, func(t *testing.T, fresh func() site) {
		const switches, killEvery = 100, 25
		place, feed := fresh(), &ticker{}
		for first := 0; first < switches; first += killEvery {
			server, sent := place.start(t, restless...), make(chan struct{})
			if first == 0 {
				must(t, server.Save("market", []byte(switchedRules)))
			}
			var running sync.WaitGroup
			running.Go(func() {
				defer close(sent)
				for feed.send(server.Client) == nil {
					select {
					case sent <- struct{}{}:
					default:
					}
				}
			})
			for number := first; number < first+killEvery; number++ {
				<-sent
				must(t, switchOnce(server.Client, number))
			}
			// The kill falls on one more switch.
			running.Go(func() {
				if refusal, refused := errors.AsType[*process.Refusal](switchOnce(server.Client, first)); refused {
					t.Error(refusal)
				}
			})
			<-sent
			server.Kill()
			running.Wait()
		}
		last, calm, batches := place.start(t), newSite(t).start(t), feed.done+1
		must(t, calm.Save("market", []byte(switchedRules)))
		want := new(ticker).finish(t, calm.Client, batches)
		sameEvents(t, "the market", feed.finish(t, last.Client, batches), want)
		trail, err := last.Call(http.MethodGet, "/api/v1/audit", nil)
		if must(t, err); bytes.Count(trail, []byte(`"adapt"`)) < switches*2/3 {
			t.Errorf("the audit trail lacks some switches: %s", trail)
		}
		t.Logf("%d batches gave %d events", batches, len(want))
	})
}
