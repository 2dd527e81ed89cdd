package engine_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/event"
)

// failer is what *testing.T, *testing.F and *rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func equal[T any](t failer, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t failer, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("no %q in:\n%s", part, text)
		}
	}
}

func load(t failer, source []byte) *epn.Network {
	t.Helper()
	network, problems := epn.Load(source, agents.Builtin())
	if network == nil {
		t.Fatalf("the network does not load: %v", problems)
	}
	return network
}

// sketch is a small network. Its fields are the insides of JSON lists, and of
// epn.time. The types A, B, C, X, Y and Out each have a String k, a Double x and a
// Long id. ByK and ByID segment them all, and Keyed is the first with the temporal Win.
type sketch struct {
	rules, temporals, time string
}

func (s sketch) source() []byte {
	var events, byK, byID []string
	for _, name := range []string{"A", "B", "C", "X", "Y", "Out"} {
		events = append(events, `{"name": "`+name+`", "attributes": [
			{"name": "k", "type": "String"}, {"name": "x", "type": "Double"}, {"name": "id", "type": "Long"}]}`)
		byK = append(byK, fmt.Sprintf(`{"name": %q, "expression": "%[1]s.k"}`, name))
		byID = append(byID, fmt.Sprintf(`{"name": %q, "expression": "%[1]s.id"}`, name))
	}
	keyed := ""
	if s.temporals != "" {
		keyed = `{"name": "Keyed", "temporalContexts": [{"name": "Win"}], "segmentationContexts": [{"name": "ByK"}]}`
	}
	return fmt.Appendf(nil, `{"epn": {"name": "Sketch", "time": {%s}, "events": [%s], "epas": [%s], "contexts": {
		"temporal": [%s], "composite": [%s],
		"segmentation": [{"name": "ByK", "participantEvents": [%s]}, {"name": "ByID", "participantEvents": [%s]}]}}}`,
		s.time, strings.Join(events, ","), s.rules, s.temporals, keyed, strings.Join(byK, ","), strings.Join(byID, ","))
}

// afterA is a Win that an A opens, by the given policy, for some milliseconds.
func afterA(policy string, ms int) string {
	return fmt.Sprintf(`{"name": "Win", "type": "TemporalInterval",
		"initiators": [{"initiatorType": "Event", "name": "A", "initiatorPolicy": %q}],
		"terminators": [{"terminatorType": "RelativeTime", "relativeTime": %d, "terminationType": "Terminate"}]}`, policy, ms)
}

// sliding is a Win that slides from startup.
func sliding(duration, period int) string {
	return fmt.Sprintf(`{"name": "Win", "type": "SlidingTimeWindow", "atStartup": true,
		"duration": %d, "slidingPeriod": %d}`, duration, period)
}

// countA is a rule, Count, that gives the number of As in each window of a context.
func countA(context string) string {
	key := ""
	if context == "Keyed" {
		key = `"k": "context.ByK",`
	}
	return `{"name": "Count", "epaType": "Aggregate", "context": "` + context + `", "evaluationPolicy": "Deferred",
		"inputEvents": [{"name": "A"}], "computedVariables": [{"name": "N", "aggregationType": "Count", "A": "1"}],
		"derivedEvents": [{"name": "Out", "expressions": {` + key + `"x": "N"}}]}`
}

// Rules that many tests use.
const (
	// echoA copies the x of each A to an Out, and its DetectionTime to id.
	echoA = `{"name": "Echo", "epaType": "Basic", "context": "Always", "inputEvents": [{"name": "A"}],
		"derivedEvents": [{"name": "Out", "expressions": {"x": "A.x", "id": "A.DetectionTime"}}]}`
	aThenB = `{"name": "AThenB", "epaType": "Sequence", "context": "Always", "internalSegmentation": [{"name": "ByK"}],
		"inputEvents": [{"name": "A"}, {"name": "B"}], "derivedEvents": [{"name": "Out", "expressions": {"k": "A.k"}}]}`
)

// rig drives an engine with events written as "A@5 k=a x=1", at 5 ms, and reads
// derived events in the same form.
type rig struct {
	*engine.Engine
	t       failer
	network *epn.Network
	derived []*epn.Event
	faults  []engine.Fault
}

func start(t failer, s sketch, options engine.Options) *rig {
	t.Helper()
	r := &rig{t: t, network: load(t, s.source())}
	options.OnFault = func(f engine.Fault) { r.faults = append(r.faults, f) }
	r.Engine = engine.New(r.network, options)
	return r
}

// onShards runs a test on one shard and on four.
func onShards(t *testing.T, s sketch, limits engine.Limits, test func(t *testing.T, r *rig)) {
	t.Helper()
	for _, shards := range []int{1, 4} {
		t.Run(fmt.Sprint(shards, " shards"), func(t *testing.T) {
			test(t, start(t, s, engine.Options{Shards: shards, Limits: limits}))
		})
	}
}

func (r *rig) emit(derived []*epn.Event) error {
	r.derived = append(r.derived, derived...)
	return nil
}

func (r *rig) parse(texts ...string) []*epn.Event {
	r.t.Helper()
	batch := make([]*epn.Event, len(texts))
	for i, text := range texts {
		words := strings.Fields(text)
		name, at, timed := strings.Cut(words[0], "@")
		members := map[string]any{"Name": name}
		if timed {
			members["OccurrenceTime"] = json.Number(at)
		}
		for _, word := range words[1:] {
			attribute, value, _ := strings.Cut(word, "=")
			members[attribute] = value
			if json.Valid([]byte(value)) {
				members[attribute] = json.RawMessage(value)
			}
		}
		line, err := json.Marshal(members)
		must(r.t, err)
		batch[i], err = r.network.ParseEvent(line)
		must(r.t, err)
	}
	return batch
}

// send applies one batch.
func (r *rig) send(texts ...string) (late []int) {
	r.t.Helper()
	late, err := r.Apply(r.parse(texts...), r.emit)
	must(r.t, err)
	return late
}

func (r *rig) advance(ms int64) {
	r.t.Helper()
	must(r.t, r.AdvanceTo(time.UnixMilli(ms), r.emit))
}

// take returns what has been derived since it was last called.
func (r *rig) take() []string {
	texts := make([]string, len(r.derived))
	for i, e := range r.derived {
		texts[i] = describe(e)
	}
	r.derived = nil
	return texts
}

func (r *rig) expect(texts ...string) {
	r.t.Helper()
	equal(r.t, "derived events", r.take(), texts)
}

// describe writes an event as a rig does, with the attributes that it was given.
func describe(e *epn.Event) string {
	inner := (*event.Event)(e)
	text := e.Name()
	if ms, ok := inner.Time(); ok {
		text += fmt.Sprint("@", ms)
	}
	for slot, a := range inner.Type().Attributes {
		if v := inner.Given(slot); !v.IsAbsent() && (!a.BuiltIn || slot == inner.Type().CertaintySlot) {
			text += " " + a.Name + "=" + v.String()
		}
	}
	return text
}

func idOf(e *epn.Event) string {
	id, _ := e.Get("EventId")
	text, _ := id.(string)
	return text
}

// numbered formats the numbers from 0 up to n.
func numbered(n int, format string) []string {
	texts := make([]string, n)
	for i := range texts {
		texts[i] = fmt.Sprintf(format, i)
	}
	return texts
}

func discard([]*epn.Event) error { return nil }
