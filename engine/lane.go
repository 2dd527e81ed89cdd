package engine

import (
	"github.com/portent-cep/portent/contexts"
	"github.com/portent-cep/portent/engine/internal/plan"
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/window"
)

// lane runs one unit on one shard, and owns all its state there. It takes steps
// from three sources, each in serial order: deliveries, its own feedback and its timers.
type lane struct {
	engine *Engine
	unit   *unit
	shard  int
	// elsewhere is set if another process does the lane's work. The lane may then be its mirror.
	elsewhere bool
	mirror    *mirror

	// rules follows the unit's order; tracked leaves out those that have no windows.
	rules, tracked []*rule
	// takers has, for each type's Index, the rules that read it.
	takers [][]*rule
	groups []*group
	memory *contexts.Memory
	alarms alarms
	// due is no later than the first timer.
	due    int64
	hushes hushes

	// sieves are those of a crowd, unless it is traced. Its rules then leave it to sifted to count the events of each type.
	sieves     []*plan.Sieve
	sifted     []int64
	positions  []int
	candidates []*rule
	// footprints has each rule's, in a crowd that is large.
	footprints []mem.Fetcher

	outboxes   [][]delivery
	routedKeys []byte
	hashes     [stride]uint64

	// cause is the step in hand, and now and input are those of the last step.
	cause    *step
	now      int64
	input    uint64
	env      expression.Env
	keyText  []byte
	feedback []*step
	stamps   stamper
	meter    meter

	// What the round has made so far.
	derived []*step
	faults  []laneFault
	fired   int
	steps   mem.Pool[step]
	firings mem.Pool[timerStep]
	spare   *timerStep
	output  event.Keeper
}

// group is a plan's group on one lane.
type group struct {
	keyer *window.Keyer
	store window.Store
}

func newLane(e *Engine, u *unit, shard, shards int) *lane {
	l := &lane{engine: e, unit: u, shard: shard, due: window.Never, now: beforeAll, outboxes: make([][]delivery, shards)}
	l.memory, l.hushes.firstEnd = contexts.NewMemory(&e.heap), window.Never
	l.env.Events = mem.Padded[*event.Event](1)
	l.stamps.shared, l.meter.stopwatch = shards > 1, e.stopwatch
	for _, planned := range u.Rules {
		r := newRule(l, planned)
		l.rules, e.rules[r.Index] = append(l.rules, r), append(e.rules[r.Index], r)
		if !r.Windowless {
			l.tracked, r.alarm = append(l.tracked, r), l.alarms.add()
		}
	}
	for _, planned := range u.Groups {
		l.addGroup(planned)
	}
	l.listTakers()
	e.lanes = append(e.lanes, l)
	return l
}

func (l *lane) addGroup(planned *plan.Group) {
	var leases []window.Lease
	for _, position := range planned.Members {
		r := l.rules[position]
		spec := r.Spec
		spec.PerKey, spec.SelfTimed = l.engine.limits.WindowsPerKey, r.sleeper != nil
		lease := window.Lease{Spec: &spec, Tenant: r, Env: &r.env}
		if lease.Lodger, _ = r.agent.(agent.Lodger); r.observed() {
			lease.Witness = r.watch
		}
		leases = append(leases, lease)
	}
	g := &group{planned.Keyer, l.memory.NewStore(planned.Keyer, leases)}
	for i, position := range planned.Members {
		l.rules[position].group, l.rules[position].tracker = g, g.store.Tracker(i)
	}
	l.groups = append(l.groups, g)
}

func (l *lane) listTakers() {
	types := l.engine.network.Types.Types
	l.takers = make([][]*rule, len(types))
	for _, r := range l.rules {
		for _, t := range r.Spec.Inputs {
			if r.watch == nil || !r.watch.share.None {
				l.takers[t.Index] = append(l.takers[t.Index], r)
			}
		}
	}
	// An explanation tells of the events that a rule did not want, too.
	if l.unit.Sieves != nil && l.engine.tracer == nil {
		l.sieves, l.sifted = l.unit.Sieves, make([]int64, len(types))
		l.listFootprints()
	}
}

// run handles all that was routed to the lane, and the timers due by until.
func (l *lane) run(until int64) {
	for _, sender := range l.unit.lanes {
		deliveries := sender.outboxes[l.shard]
		for i := range deliveries {
			if i%stride == 0 {
				l.warm(deliveries[i:])
			}
			d := &deliveries[i]
			if l.due <= d.step.time || len(l.feedback) > 0 {
				l.catchUp(d.step.time, d.step)
			}
			l.offer(d)
		}
	}
	l.catchUp(until, nil)
}

// catchUp handles the feedback and the timers that come before next, which may be nil.
func (l *lane) catchUp(until int64, next *step) {
	for {
		if len(l.feedback) > 0 {
			d := delivery{step: l.feedback[0]}
			if next != nil && next.compare(d.step) < 0 {
				return
			}
			l.feedback = l.feedback[1:]
			l.offer(&d)
			continue
		}
		r := l.firstTimer(until)
		if r == nil || next != nil && next.timer != nil && r.timer.Due == next.time && next.timer.compare(&r.timer) < 0 {
			return
		}
		l.fire(r)
	}
}

func (l *lane) begin(cause *step) {
	l.cause, l.now, l.input = cause, cause.time, cause.input
	l.stamps.begin()
	l.meter.begin()
}

// offer gives an event to each rule that reads its type.
func (l *lane) offer(d *delivery) {
	l.begin(d.step)
	e := d.step.event
	takers, count := l.takers[e.Type().Index], int64(1)
	if l.sieves != nil {
		takers, count = l.concerned(d), 0
	}
	var selected *group
	var unkeyed error
	for _, r := range takers {
		if r.watch != nil {
			r.watch.offer(d)
			selected = nil
			continue
		}
		r.begin()
		r.counts.Events += count
		switch {
		case r.group == nil:
			r.TakePart(&r.nowhere)
		case !d.keyed:
			if r.group != selected {
				selected, unkeyed = r.group, l.selectKey(r.group, e)
			}
			r.handle(e, unkeyed)
		case !r.contextFree || r.admits(e):
			if r.group != selected {
				selected = r.group
				selected.store.Select(d.key, d.hash)
			}
			r.tracker.Handle(e)
		}
		l.meter.charge(r)
	}
}

func (l *lane) selectKey(g *group, e *event.Event) error {
	l.env.Now, l.env.Events[0], l.keyText = l.now, e, l.keyText[:0]
	key, err := g.keyer.Of(&l.env, &l.keyText)
	if err == nil {
		g.store.Select(key, key.Hash())
	}
	return err
}

// keys counts those for which anything is open.
func (l *lane) keys() (n int) {
	if l.mirror != nil {
		return l.mirror.keys
	}
	for _, g := range l.groups {
		n += g.store.Keys()
	}
	return n
}

// parts counts the things that take memory.
func (l *lane) parts() int { return l.memory.Parts() + l.hushes.count }

func (l *lane) endRound() {
	l.derived, l.faults, l.fired, l.spare = l.derived[:0], l.faults[:0], 0, nil
	l.steps.Reset()
	l.firings.Reset()
}
