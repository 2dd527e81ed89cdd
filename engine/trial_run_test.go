package engine_test

import (
	"bytes"
	"slices"
	"time"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/event"
)

// way is how a stream is fed to the engine. Nothing in it may change the results.
type way struct {
	Shards int
	// Batch is the usual size of a batch.
	Batch int
	// Advances adds calls of AdvanceTo that the next step would imply.
	Advances bool
	// Restores moves the state to a new engine now and then.
	Restores bool
	// Changes does so by Change, to the same network.
	Changes bool
	// Partitions, unless it is 0, is how many workers hold the windows.
	Partitions int
}

func (tr *trial) plainWay() way {
	if tr.long {
		return way{Shards: 1, Batch: 100}
	}
	return way{Shards: 1, Batch: 1}
}

func (tr *trial) randomWay() way {
	w := way{Shards: pick(tr.roll, 1, 2, 3, 4, 7), Batch: pick(tr.roll, 2, 5, 20, 1_000_000), Advances: tr.roll.oneIn(2), Restores: tr.roll.oneIn(2)}
	w.Changes = tr.roll.oneIn(4)
	if tr.long {
		w.Batch = pick(tr.roll, 300, 2000, 1_000_000)
	}
	return w
}

// outcome is all that one run showed.
type outcome struct {
	way     way
	derived []*epn.Event
	late    []int // steps
	faults  []engine.Fault
	stops   []position
}

// position is where a run stood after a step. The counts run from the first step.
type position struct {
	step, derived int
	stats         engine.Stats
	deadline      time.Time
	snapshot      []byte
}

type runner struct {
	*trial
	outcome
	engine *engine.Engine
	// cluster is nil unless the way has partitions.
	cluster *cluster
	// earlier has the counts of the engines before this one.
	earlier engine.Stats
	// portions are read only at the end, since they are the receiver's to keep.
	portions [][]*epn.Event
	count    int
}

func (tr *trial) run(w way) *outcome {
	r := &runner{trial: tr, outcome: outcome{way: w}}
	if w.Partitions > 0 {
		r.cluster = newCluster(tr.t, tr.roll, w.Partitions, tr.limits)
	}
	r.engine = engine.New(tr.network, r.options(w.Shards))
	for next := 0; next < len(tr.marks); {
		if w.Advances && tr.roll.oneIn(2) {
			r.advanceBefore(next)
		}
		if w.Restores && tr.roll.oneIn(2) {
			r.restore()
		}
		if w.Changes && tr.roll.oneIn(2) {
			r.change()
		}
		next = r.feed(next)
		r.stop(next - 1)
	}
	r.outcome.derived = slices.Concat(r.portions...)
	return &r.outcome
}

func (r *runner) options(shards int) engine.Options {
	return r.cluster.with(r.source, engine.Options{Shards: shards, Limits: r.limits, OnFault: func(f engine.Fault) { r.faults = append(r.faults, f) }})
}

func (r *runner) emit(derived []*epn.Event) error {
	r.portions, r.count = append(r.portions, derived), r.count+len(derived)
	return nil
}

// advanceBefore goes part or all of the way to where a step leaves the watermark.
func (r *runner) advanceBefore(step int) {
	if watermark := r.marks[step].watermark; watermark > 0 {
		must(r.t, r.engine.AdvanceTo(time.UnixMilli(watermark-pick[int64](r.roll, 0, 1, tick)), r.emit))
	}
}

func (r *runner) restore() {
	lent, snapshot := r.cluster.snapshot(r.engine)
	r.earlier = r.stats()
	if c := r.cluster; c != nil && r.roll.oneIn(2) {
		c.load(c.parts)
	} else if lent = bytes.Clone(snapshot); c != nil {
		r.cluster = newCluster(r.t, r.roll, pick(r.roll, 1, 2, 4), r.limits)
		r.cluster.load(slices.Repeat([][]byte{snapshot}, r.cluster.Count()))
	}
	restored, err := engine.Restore(r.network, lent, r.options(pick(r.roll, 1, 2, 3, 4)))
	must(r.t, err)
	clear(lent)
	if _, again := r.cluster.snapshot(restored); !bytes.Equal(again, snapshot) {
		r.t.Fatalf("%+v: a restored engine's snapshot is\n%q, from\n%q", r.way, again, snapshot)
	}
	r.engine = restored
}

func (r *runner) change() {
	changed, err := r.engine.Change(r.network, r.options(pick(r.roll, 1, 2, 3, 4)), r.emit)
	must(r.t, err)
	r.engine = changed
}

// feed makes one call, for the steps from the given one, and returns the next step.
func (r *runner) feed(from int) (next int) {
	switch step := r.steps[from]; {
	case step.table != "":
		r.changeTable(step)
		return from + 1
	case step.flush:
		must(r.t, r.engine.Flush(r.emit))
		return from + 1
	case step.event == "":
		must(r.t, r.engine.AdvanceTo(time.UnixMilli(step.at), r.emit))
		return from + 1
	}
	events := r.events[from:min(len(r.marks), from+1+r.roll(2*r.way.Batch-1))]
	if i := slices.Index(events, nil); i >= 0 {
		events = events[:i]
	}
	batch, reclaim := lend(events)
	late, err := r.engine.Apply(batch, r.emit)
	must(r.t, err)
	for _, i := range late {
		r.late = append(r.late, from+i)
	}
	reclaim()
	return from + len(batch)
}

// lend returns copies of events whose memory reclaim overwrites, as a reader of files does.
func lend(events []*epn.Event) (copies []*epn.Event, reclaim func()) {
	var texts [][]byte
	var slots [][]event.Value
	for _, e := range events {
		original := (*event.Event)(e)
		values := make([]event.Value, len(original.Type().Attributes))
		for slot := range values {
			if values[slot] = original.Given(slot); values[slot].Kind() == event.String {
				texts = append(texts, []byte(values[slot].Str()))
				values[slot] = event.BorrowedString(texts[len(texts)-1])
			}
		}
		slots, copies = append(slots, values), append(copies, new(epn.Event(event.Make(original.Type(), values))))
	}
	return copies, func() {
		for _, text := range texts {
			clear(text)
		}
		for _, values := range slots {
			clear(values)
		}
	}
}

func (r *runner) stop(step int) {
	p := position{step: step, derived: r.count, stats: r.stats()}
	// Asking sends the orders that wait, which would hide their loss.
	if r.cluster != nil && step < len(r.marks)-1 && !r.roll.oneIn(4) {
		return
	}
	if deadline, ok := r.engine.LastDeadline(); ok {
		p.deadline = deadline
	}
	if !r.long || r.steps[step].event == "" || step == len(r.marks)-1 {
		_, p.snapshot = r.cluster.snapshot(r.engine)
	}
	r.stops = append(r.stops, p)
}

func (r *runner) stats() engine.Stats {
	stats := r.engine.Stats()
	stats.Events += r.earlier.Events
	stats.Late += r.earlier.Late
	for i, earlier := range r.earlier.Rules {
		rule := &stats.Rules[i]
		rule.Events += earlier.Events
		rule.Matches += earlier.Matches
		rule.Derived += earlier.Derived
		rule.Failures += earlier.Failures
		rule.NoKey += earlier.NoKey
		rule.OverLimit += earlier.OverLimit
		rule.Suppressed += earlier.Suppressed
		rule.Evicted += earlier.Evicted
	}
	return stats
}
