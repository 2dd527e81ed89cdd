//go:build unix

package main

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/scenarios/internal/process"
)

const (
	slide = time.Second
	level = 500 * time.Millisecond
	// top is how many results a window has.
	top = 100
	// Each network gets a batch so often. A symbol ticks in one batch of tickEvery, and the fraud rules get paymentsPerBatch.
	batchEvery       = 50 * time.Millisecond
	tickEvery        = 10
	paymentsPerBatch = 100

	marketRules = `{"epn": {
		"service": {"latency": %d, "completeness": 0.2, "mode": %q, "actions": [
			{"action": "implementation", "rule": "Pairs"}, {"action": "shed", "event": "Tick", "key": "Tick.symbol"}]},
		"events": [
			{"name": "Tick", "attributes": [{"name": "symbol", "type": "String"}, {"name": "price", "type": "Double"}]},
			{"name": "Pair", "attributes": [{"name": "a", "type": "String"}, {"name": "b", "type": "String"}, {"name": "value", "type": "Double"}]}],
		"epas": [{"name": "Pairs", "epaType": "Correlation", "implementation": "portable",
			"inputEvents": [{"name": "Tick", "series": "Tick.symbol", "expression": "Tick.price"}],
			"parameters": {"measure": "pearson", "window": "8s", "slide": "1s", "grid": 10, "top": %d},
			"derivedEvents": [{"name": "Pair", "expressions": {"a": "pair.a", "b": "pair.b", "value": "pair.value"}}]}]}}`
	fraudService = `"service": {"latency": %d, "priority": 10, "mode": %q, "actions": [{"action": "shed", "event": "Transaction"}]}, "events":`
)

func rules(mode string) (market, fraud []byte, err error) {
	fraud, err = process.FraudRules(`{"clock": "arrival"}`)
	fraud = bytes.Replace(fraud, []byte(`"events":`), fmt.Appendf(nil, fraudService, level.Milliseconds(), mode), 1)
	return fmt.Appendf(nil, marketRules, level.Milliseconds(), mode, top), fraud, err
}

// symbolsFor finds how many symbols make a window take so long on this machine. The work grows with their square.
func symbolsFor(implementation string, took time.Duration) int {
	network, _ := epn.Load(fmt.Appendf(nil, marketRules, 1, "act", top), agents.Builtin())
	logic := (*model.Sealed)(network).Open().Rules[0].Logic.(agent.Adjustable).WithImplementation(implementation).(agent.Rehearsing)
	symbols := 1000
	for range 3 {
		beat, timings := logic.Rehearsal(symbols), make([]time.Duration, 3)
		for i := range timings {
			began := time.Now()
			beat()
			timings[i] = time.Since(began)
		}
		symbols = int(float64(symbols) * math.Sqrt(float64(took)/float64(slices.Min(timings))))
	}
	return symbols
}

// shape is the load over time. It goes from base symbols to the peak and back, by the same factor each second.
type shape struct {
	calm, rise, plateau, fall, after time.Duration
	base, peak                       int
}

func (s shape) ends() time.Duration { return s.calm + s.rise + s.plateau + s.fall }

func (s shape) symbols(at time.Duration) int {
	height := min(1, float64(at-s.calm)/float64(s.rise), float64(s.ends()-at)/float64(s.fall))
	return int(float64(s.base) * math.Pow(float64(s.peak)/float64(s.base), max(0, height)))
}

// ticks makes a batch in which each symbol's turn comes once in tickEvery.
func ticks(number, symbols int) (body []byte) {
	random := rand.New(rand.NewPCG(1, uint64(number)))
	for s := number % tickEvery; s < symbols; s += tickEvery {
		body = strconv.AppendInt(append(body, `{"Name":"Tick","symbol":"S`...), int64(s), 10)
		body = append(strconv.AppendInt(append(body, `","price":`...), 10_000+random.Int64N(100), 10), "}\n"...)
	}
	return body
}
