package engine_test

import (
	"runtime"
	"strconv"
	"testing"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/event"
)

// source makes batches of As in memory that it uses again, as a reader of files does.
type source struct {
	batch []*epn.Event
	keys  [][]byte
	kSlot int
}

func newSource(r *rig, size int) *source {
	texts := numbered(size, "A@0 k=k x=%d id=")
	for i := range texts {
		texts[i] += strconv.Itoa(i % 20)
	}
	s := &source{batch: r.parse(texts...), keys: make([][]byte, size)}
	s.kSlot, _ = (*event.Event)(s.batch[0]).Type().Slot("k")
	return s
}

// fill asks for each event's time and key, numbering the events from first.
func (s *source) fill(first int, describe func(n int) (at, key int)) []*epn.Event {
	for i, arrival := range s.batch {
		at, key := describe(first + i)
		s.keys[i] = strconv.AppendInt(s.keys[i][:0], int64(key), 10)
		(*event.Event)(arrival).Set(event.OccurrenceSlot, event.DateValue(int64(at)))
		(*event.Event)(arrival).Set(s.kSlot, event.BorrowedString(s.keys[i]))
	}
	return s.batch
}

// rising keeps the As of each window of Keyed, and finds three with rising values of x.
const rising = `{"name": "Rising", "epaType": "Trend", "context": "Keyed", "trendRelation": "Increase", "trendN": 3,
	"inputEvents": [{"name": "A", "expression": "A.x"}],
	"derivedEvents": [{"name": "Out", "expressions": {"k": "context.ByK", "x": "ArraySum(A.x)"}}]}`

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestKeysSeenOnceLeaveNothingBehind(t *testing.T) {
	const keys, minute = 250_000, 60_000
	r := start(t, sketch{rules: rising, temporals: afterA("Ignore", minute)}, engine.Options{Shards: 4})
	source := newSource(r, 1000)
	var heaps []int64
	for wave := range 4 {
		for n := 0; n < keys; n += len(source.batch) {
			_, err := r.Apply(source.fill(n, func(n int) (at, key int) { return 3*minute*wave + n/10, wave*keys + n }), r.emit)
			must(t, err)
		}
		equal(t, "open keys", r.Stats().Keys, keys)
		r.advance(int64(3*minute*wave + 2*minute))
		stats := r.Stats()
		equal(t, "keys, windows and timers", []int{stats.Keys, stats.Rules[0].Windows, stats.Rules[0].Timers}, []int{0, 0, 0})
		heaps = append(heaps, liveHeap())
	}
	if grown := heaps[3] - heaps[1]; grown > 4*keys {
		t.Errorf("the last %d keys left %d bytes behind", 2*keys, grown)
	}
	if size := len(r.Snapshot()); size > 100 {
		t.Errorf("the snapshot has %d bytes", size)
	}
}

func TestOverrideKeepsOneOfManyWaitingEvents(t *testing.T) {
	r := start(t, sketch{rules: aAndB("", `"instanceSelectionPolicy": "Override",`)}, engine.Options{Limits: engine.Limits{WaitingEvents: 1}})
	batch := r.parse(numbered(1000, "A@0 x=%d")...)
	for range 100 {
		_, err := r.Apply(batch, r.emit)
		must(t, err)
	}
	if size := len(r.Snapshot()); size > 200 {
		t.Errorf("the snapshot has %d bytes", size)
	}
	r.send("B@1 x=1", "B@2 x=2")
	r.expect("Out@1 x=999.0 id=1")
	r.expectFaults()
}

func TestARepeatingSequenceFiresAgain(t *testing.T) {
	const twoAsThenB = `{"name": "AAB", "epaType": "Sequence", "context": "Always", "internalSegmentation": [{"name": "ByK"}],
		"inputEvents": [{"name": "A", "alias": "first"}, {"name": "A", "alias": "second"}, {"name": "B"}],
		"assertion": "first.id != second.id", "derivedEvents": [{"name": "Out", "expressions": {"x": "B.id"}}]}`
	onShards(t, sketch{rules: twoAsThenB}, engine.Limits{}, func(_ *testing.T, r *rig) {
		r.send("A@1 k=a id=1", "A@2 k=a id=2", "B@3 k=a id=3", "A@4 k=a id=4", "A@5 k=a id=5", "B@6 k=a id=6")
		r.expect("Out@3 x=3.0", "Out@6 x=6.0")
	})
}

func TestDerivedEventsOutliveTheBatchThatMadeThem(t *testing.T) {
	r := start(t, sketch{rules: noB, temporals: afterA("Ignore", 1)}, engine.Options{Shards: 4})
	source := newSource(r, 500)
	for first := 0; first < 2000; first += len(source.batch) {
		_, err := r.Apply(source.fill(first, func(n int) (at, key int) { return n - 1, n }), r.emit)
		must(t, err)
	}
	r.advance(2000)
	r.expect(numbered(2000, "Out@%d k=%[1]d")...)
}
