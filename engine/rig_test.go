package engine_test

import (
	"encoding/json"
	"fmt"
	"reflect"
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
	if reflect.DeepEqual(got, want) {
		return // much quicker than Diff
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func fails(t failer, err error, want string) {
	t.Helper()
	equal(t, "the error", fmt.Sprint(err), want)
}

func load(t failer, source []byte) *epn.Network {
	t.Helper()
	network, problems := epn.Load(source, agents.Builtin())
	if network == nil {
		t.Fatalf("the network does not load: %v", problems)
	}
	return network
}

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
	return startNetwork(t, load(t, s.source()), options)
}

func startNetwork(t failer, network *epn.Network, options engine.Options) *rig {
	r := &rig{t: t, network: network}
	options.OnFault = func(f engine.Fault) { r.faults = append(r.faults, f) }
	r.Engine = engine.New(network, options)
	return r
}

func restore(t failer, network *epn.Network, snapshot []byte, options engine.Options) *rig {
	t.Helper()
	restored, err := engine.Restore(network, snapshot, options)
	must(t, err)
	return &rig{Engine: restored, t: t, network: network}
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

// expectFaults takes the faults so far, written as "Rule@5: message", or "Rule@5: limit: message".
func (r *rig) expectFaults(want ...string) {
	r.t.Helper()
	var got []string
	for _, f := range r.faults {
		if f.Limit {
			f.Message = "limit: " + f.Message
		}
		got = append(got, fmt.Sprintf("%s@%d: %s", f.Rule, f.Time.UnixMilli(), f.Message))
	}
	r.faults = nil
	equal(r.t, "faults", got, want)
}

func (r *rig) takeWithIDs() []string {
	derived := r.derived
	texts := r.take()
	for i, e := range derived {
		texts[i] = idOf(e) + " " + texts[i]
	}
	return texts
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
