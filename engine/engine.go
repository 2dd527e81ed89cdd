// Package engine runs a network. It does no I/O and never reads the wall clock: the
// same calls give the same derived events, in the same order and with the same
// ids, whatever the number of shards and the size of the batches.
//
// Events are put in order of time, and then go through the plan in rounds. In a
// round each level of the plan takes its turn. Its units divide their events
// among lanes, one for each shard; the lanes run side by side; and what they derive
// is merged back into the order that a single queue would have given.
package engine

import (
	"cmp"
	"fmt"
	"runtime"
	"time"

	"github.com/portent-cep/portent/engine/internal/plan"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/backstage"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/table"
)

// Emit receives derived events, in order. The slice and the events are the
// receiver's to keep. It must not call the engine. An error stops the engine for good.
type Emit func(derived []*epn.Event) error

// Engine holds the open windows of one network. It is not safe for concurrent use,
// and has no goroutines between calls.
type Engine struct {
	network   *model.Network
	plan      *plan.Plan
	limits    Limits
	workers   int
	echo      echo
	stopwatch func() time.Duration
	onWork    func(rule string, w agent.Work)

	tables *table.Set
	intake intake
	inputs []*step
	levels []*level
	units  int
	lanes  []*lane
	// rules has each rule's copies, one for each lane of its unit.
	rules  [][]*rule
	heap   mem.Heap
	faults faultLog
	tracer *tracer
	// shedder is nil unless the network may shed.
	shedder *shedder
	pace    pace
	// In a cluster, the engine that orders the events has a remote, and each that holds windows a share.
	remote *remote
	share  backstage.Share

	started bool
	// stopped is the error that ended the engine's work.
	stopped error
}

// New returns an engine that has seen no event.
func New(network *epn.Network, options Options) *Engine {
	checked := (*model.Sealed)(network).Open()
	return newEngine(checked, plan.New(checked), options)
}

func newEngine(checked *model.Network, planned *plan.Plan, options Options) *Engine {
	shards := min(cmp.Or(max(options.Shards, 0), runtime.GOMAXPROCS(0)), model.MaxShards)
	e := &Engine{
		network:   checked,
		plan:      planned,
		limits:    options.Limits.orDefaults(),
		workers:   min(shards, runtime.GOMAXPROCS(0)),
		rules:     make([][]*rule, len(checked.Rules)),
		faults:    faultLog{options.OnFault, make([]complaints, len(checked.Rules))},
		pace:      firstPace,
		echo:      newEcho(checked, options),
		stopwatch: options.Stopwatch,
		onWork:    options.Backstage.OnWork,
		tracer:    newTracer(options),
		share:     options.Backstage.Share,
	}
	e.remote = newRemote(e, options.Backstage)
	e.shedder = newShedder(e)
	e.shedder.resume(options.Backstage.Losses)
	e.intake = newIntake(checked, e.limits.HeldEvents)
	e.intake.arrived = options.Position
	for _, units := range e.plan.Levels {
		e.levels = append(e.levels, newLevel(e, units, shards))
	}
	if e.useTables(nil); e.remote != nil {
		e.remote.introduce(orderOpen)
	}
	return e
}

// Plan describes, for people, how an engine would run the network. The wording may change.
func Plan(network *epn.Network) string { return plan.New((*model.Sealed)(network).Open()).String() }

// Apply takes events in order of arrival, and lists the indexes of those that were
// late. An event without a time gets the latest time so far. Apply may set the events'
// times and ids, and needs nothing of them after it returns.
func (e *Engine) Apply(batch []*epn.Event, emit Emit) (late []int, err error) {
	if err := e.check(batch); err != nil {
		return nil, err
	}
	if e.tracer != nil {
		e.tracer.arriving(e, batch)
	}
	late, full := e.intake.admit(batch)
	e.stopped = cmp.Or(e.catchUp(emit), full)
	return late, e.stopped
}

// ApplyAt is Apply on a clock of the caller's: it advances to t and handles the
// events then, whenever they occurred. Even an empty batch starts the network up.
func (e *Engine) ApplyAt(t time.Time, batch []*epn.Event, emit Emit) error {
	if err := e.check(batch); err != nil {
		return err
	}
	e.intake.admitAt(millis(t), batch)
	if !e.started && len(e.intake.ready) == 0 {
		e.start(&step{time: e.intake.watermark}, e.plan.Rules)
	}
	e.stopped = e.catchUp(emit)
	return e.stopped
}

func (e *Engine) check(batch []*epn.Event) error {
	for i, arrival := range batch {
		if arrival == nil || !e.network.Types.Has((*event.Event)(arrival).Type()) {
			return fmt.Errorf("event %d of the batch was not made by the engine's network", i)
		}
	}
	return e.stopped
}

// millis keeps a time where sums of times and durations cannot overflow.
func millis(t time.Time) int64 {
	return max(event.MinDate, min(t.UnixMilli(), endOfTime))
}

// AdvanceTo releases the held events up to t and fires the timers due by then,
// inclusive. Events before t are late from then on.
func (e *Engine) AdvanceTo(t time.Time, emit Emit) error {
	return e.advance(millis(t), emit)
}

// Flush releases every event that is waiting out the lateness, as at the end of the input.
func (e *Engine) Flush(emit Emit) error { return e.advance(e.intake.greatest, emit) }

func (e *Engine) advance(to int64, emit Emit) error {
	if e.stopped == nil {
		e.intake.release(to)
		e.stopped = e.catchUp(emit)
	}
	return e.stopped
}
