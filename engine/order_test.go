package engine_test

import (
	"slices"
	"testing"

	"github.com/portent-cep/portent/engine"
)

// These orders need coincidences that random networks seldom meet.

func TestPanesKeepTheOrderOfTheTimersThatBeganTheirSeries(t *testing.T) {
	const panesAfterOut = `{"name": "Panes", "type": "SlidingTimeWindow", "duration": 10, "slidingPeriod": 10,
		"initiators": [{"initiatorType": "Event", "name": "Out", "initiatorPolicy": "Ignore"}]}`
	const eachPane = `{"name": "EachPane", "epaType": "Absence", "context": "KeyedPanes", "evaluationPolicy": "Deferred",
		"inputEvents": [{"name": "B"}], "derivedEvents": [{"name": "X", "expressions": {"k": "context.ByK"}}]}`
	s := sketch{
		rules:      list(noB, eachPane),
		temporals:  list(afterA("Add", 10), panesAfterOut),
		composites: `{"name": "KeyedPanes", "temporalContexts": [{"name": "Panes"}], "segmentationContexts": [{"name": "ByK"}]}`,
	}
	onShards(t, s, engine.Limits{}, func(_ *testing.T, r *rig) {
		r.send(numbered(20, "A@0 k=%d")...)
		r.advance(30)
		r.expect(slices.Concat(numbered(20, "Out@10 k=%d"), numbered(20, "X@20 k=%d"), numbered(20, "X@30 k=%d"))...)
	})
}

func TestWhatAWindowOfNoLengthOpensIsYoungerThanWhatCameBefore(t *testing.T) {
	const blink = `{"name": "Blink", "epaType": "Absence", "context": "Instant", "evaluationPolicy": "Deferred",
		"inputEvents": [{"name": "Y"}], "derivedEvents": [{"name": "A", "expressions": {}}]}`
	r := start(t, sketch{rules: list(blink, countA("Win")), temporals: `
		{"name": "Instant", "type": "TemporalInterval",
			"initiators": [{"initiatorType": "Event", "name": "B", "initiatorPolicy": "Add"}],
			"terminators": [{"terminatorType": "RelativeTime", "relativeTime": 0, "terminationType": "Terminate"}]},
		{"name": "Win", "type": "TemporalInterval",
			"initiators": [{"initiatorType": "Event", "name": "A", "initiatorPolicy": "Add"}],
			"terminators": [{"terminatorType": "Event", "name": "C", "terminatorPolicy": "Each", "terminationType": "Terminate"}]}`,
	}, engine.Options{})
	r.send("A@5", "B@5", "C@6")
	r.expect("A@5", "Out@6 x=2.0", "Out@6 x=1.0")
}
