package replay

import (
	"fmt"
	"strings"
	"testing"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/source"
)

// recorder is a last stage that keeps all that it is given.
type recorder struct {
	events  []*event.Event
	lines   []int
	largest int
	ended   bool
	err     error
}

func (r *recorder) take(s span) error {
	for i := range s.events {
		r.events = append(r.events, s.events[i].Clone())
		r.lines = append(r.lines, s.lines[i])
	}
	r.largest = max(r.largest, len(s.events))
	return r.err
}

func (r *recorder) end() error {
	r.ended = true
	return nil
}

// feed hands events to a stage, size at a time, and then spoils them as a reader that reuses its batch would.
func feed(t *testing.T, to stage, events []event.Event, size int) {
	t.Helper()
	for start := 0; start < len(events); start += size {
		s := span{input: "in"}
		for i := start; i < min(start+size, len(events)); i++ {
			s.events, s.lines = append(s.events, *events[i].Clone()), append(s.lines, i+1)
		}
		// A span of odd size stands for one that was cut, and so knows nothing of its times.
		if size%2 == 0 {
			s.times = source.TimesOf(s.events)
		}
		if err := to.take(s); err != nil {
			t.Fatal(err)
		}
		for i := range s.events {
			s.events[i].Set(event.OccurrenceSlot, event.DateValue(-1))
			s.lines[i] = -1
		}
	}
}

// countingRules counts each key's ticks: in a first window from startup, and in back-to-back ones.
const countingRules = `{"epn": {"name": "counting",
"events": [
  {"name": "Tick", "attributes": [{"name": "key", "type": "String"}]},
  {"name": "Count", "attributes": [{"name": "n", "type": "Integer"}, {"name": "now", "type": "Date"}]}],
"epas": [
  {"name": "First", "epaType": "Aggregate", "context": "Start", "evaluationPolicy": "Deferred",
   "inputEvents": [{"name": "Tick"}], "computedVariables": [{"name": "N", "aggregationType": "Count", "Tick": "1"}],
   "derivedEvents": [{"name": "Count", "expressions": {"n": "N", "now": "CurrentDate()"}}]},
  {"name": "Each", "epaType": "Aggregate", "context": "KeySeconds", "evaluationPolicy": "Deferred",
   "inputEvents": [{"name": "Tick"}], "computedVariables": [{"name": "N", "aggregationType": "Count", "Tick": "1"}],
   "derivedEvents": [{"name": "Count", "expressions": {"n": "N", "now": "CurrentDate()"}}]}],
"contexts": {
  "temporal": [
    {"name": "Start", "type": "TemporalInterval", "atStartup": true,
     "terminators": [{"terminatorType": "RelativeTime", "relativeTime": 5000, "terminationType": "Terminate"}]},
    {"name": "Seconds", "type": "TemporalInterval",
     "initiators": [{"initiatorType": "Event", "name": "Tick", "initiatorPolicy": "Ignore"}],
     "terminators": [{"terminatorType": "RelativeTime", "relativeTime": 10000, "terminationType": "Terminate"}]}],
  "segmentation": [{"name": "Key", "participantEvents": [{"name": "Tick", "expression": "Tick.key"}]}],
  "composite": [{"name": "KeySeconds", "temporalContexts": [{"name": "Seconds"}], "segmentationContexts": [{"name": "Key"}]}]}}}`

func countingNetwork(t *testing.T) *epn.Network {
	t.Helper()
	network, problems := epn.Load([]byte(countingRules), agents.Builtin())
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return network
}

// ticks returns lines a second apart, from the start of March 2015, on three keys in turn.
func ticks(n int) (lines []string) {
	for i := range int64(n) {
		lines = append(lines, fmt.Sprintf(`{"Name":"Tick","OccurrenceTime":%d,"key":"k%d"}`+"\n", 1425168000000+1000*i, i%3))
	}
	return lines
}

func joined(lines []string) *strings.Reader { return strings.NewReader(strings.Join(lines, "")) }
