package engine

import (
	"github.com/portent-cep/portent/engine/internal/plan"
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/window"
	"github.com/portent-cep/portent/internal/wire"
)

// rule is one rule on one lane. It stands between the tracker, whose tenant it is,
// and the agent, and applies the filters and the policies that all kinds share.
//
// The fields that most events read come first, down to counts.
type rule struct {
	*plan.Rule
	lane    *lane
	group   *group
	tracker window.Tracker
	agent   agent.Agent
	// watch is nil unless a tracer follows the rule.
	watch *watch
	gates []gate
	// These spare an event a look at the plan. always has all the operands if they are of one type and have no filter.
	contextFree, deferred bool
	always                uint32

	// For the step in hand: the operands whose filters it passed, once that is known,
	// and how much the rule has opened and derived.
	filtered        bool
	passed          uint32
	opened, ordinal uint32

	// alarm is the rule's position among those that its lane tracks.
	alarm int32
	// sleeper is the agent, if it is one.
	sleeper agent.Sleeper
	env     expression.Env
	// counts lacks the events that the lane has sifted.
	counts RuleStats

	// timer is what the tracker last said.
	timer firing
	// startup is when the rule began to run.
	startup int64
	hushed  suppressor
	heard   complaints
	// reported is what a worker last said that it holds, if the lane is a mirror.
	reported     window.Census
	reportedSize int
	// unreported has the beats that a worker has yet to tell of.
	unreported []agent.Work

	// These are the agent, if it is one.
	bulky      agent.Bulky
	classifier agent.Classifier
	identifier agent.Identifier
	// name is a hash of the network's name and the rule's.
	name        id
	contextual  []contextVariable
	derivations []derivation
	// nowhere is the partition of a rule without windows.
	nowhere window.Partition
	// identity is scratch.
	identity []byte
}

func newRule(l *lane, planned *plan.Rule) *rule {
	r := &rule{Rule: planned, lane: l, timer: firing{rule: planned.Index}}
	r.name = hashOf(r.Name, hashOf(l.engine.network.Name, id{}))
	r.contextFree, r.deferred = r.Keyed != nil, r.Deferred
	r.nowhere.State = new(mem.Ref)
	names := r.Logic.Names()
	// A terminator's condition may read two events, and a kind may keep one apart from those that it names.
	r.env.Events = mem.Padded[*event.Event](max(2, len(r.Operands), len(names.Events)+1))
	r.env.Groups = mem.Padded[[]*event.Event](len(names.Groups))
	r.env.Variables = mem.Padded[event.Value](len(names.Variables) + len(r.ContextVariables))
	limits := agent.Limits{Waiting: l.engine.limits.WaitingEvents, Combinations: l.engine.limits.Combinations}
	host := agent.Host{Env: &r.env, Memory: &l.memory.Blocks, Limits: limits, Faults: r}
	if l.engine.tracer != nil {
		r.watch = l.engine.tracer.follow(r)
	}
	if r.observed() {
		host.Trace = r.watch
	}
	r.agent = r.Logic.New(host, r.Reads())
	r.sleeper, _ = r.agent.(agent.Sleeper)
	r.bulky, _ = r.agent.(agent.Bulky)
	r.classifier, _ = r.agent.(agent.Classifier)
	r.identifier, _ = r.agent.(agent.Identifier)
	// An observer may ask later what was suppressed at an earlier time.
	if r.Suppress > 0 && !r.observed() {
		l.hushes.rules = append(l.hushes.rules, r)
	}
	r.prepareGates()
	r.prepareDerivations()
	return r
}

func (r *rule) begin() {
	r.env.Now, r.passed, r.opened, r.ordinal = r.lane.now, r.always, 0, 0
	r.filtered = r.always != 0
}

func (r *rule) start() {
	if r.begin(); r.Windowless || r.leftOut() {
		return
	}
	if r.observed() {
		r.watch.beginTimer(true)
		defer r.watch.End()
	}
	r.startup = r.env.Now
	r.tracker.Start()
}

// Open stamps something that opens.
func (r *rule) Open(o *window.Opening) {
	l := r.lane
	l.stamps.stamp(&o.Stamp, l.cause, r.opened)
	o.Opener = l.causeID().Lo
	r.opened++
}

// Unstamp hears that a window has closed before its rank was settled.
func (r *rule) Unstamp(s *window.Stamp) { r.lane.stamps.withdraw(s) }

// handle gives the tracker an event whose key has been selected, unless it has none.
func (r *rule) handle(e *event.Event, unkeyed error) {
	if unkeyed != nil {
		r.Unkeyed(unkeyed)
	} else if !r.contextFree || r.admits(e) {
		r.tracker.Handle(e)
	}
}

// TakePart offers the event in hand to a partition.
func (r *rule) TakePart(p *window.Partition) {
	e, spent := r.lane.cause.event, *p.State == agent.Spent
	if r.observed() && (spent || r.admits(e)) {
		r.watch.Offered(spent)
	}
	if !spent && r.admits(e) && r.agent.Enter(p.State, e, r.passed) && !r.deferred && r.evaluate(p) {
		r.consume(p)
	}
}

// Due returns when the agent needs to be woken for a state.
func (r *rule) Due(state mem.Ref) int64 {
	if r.sleeper == nil || state == 0 {
		return window.Never
	}
	return r.sleeper.Due(state)
}

// Rouse wakes the agent for a partition.
func (r *rule) Rouse(p *window.Partition) {
	if r.sleeper.Wake(p.State) && r.evaluate(p) {
		r.consume(p)
	}
}

// Evicted counts a key that was forgotten.
func (r *rule) Evicted() { r.counts.Evicted++ }

func (r *rule) consume(p *window.Partition) {
	if r.Single {
		r.Drop(*p.State)
		*p.State = agent.Spent
	} else {
		r.agent.Consume(p.State)
	}
}

// Finish evaluates a partition whose window has ended.
func (r *rule) Finish(p *window.Partition) { r.evaluate(p) }

func (r *rule) evaluate(p *window.Partition) (matched bool) {
	matches := r.agent.Evaluate(*p.State)
	if matches > 0 {
		r.counts.Matches += int64(matches)
		r.derive(p, matches)
	}
	return matches > 0
}

// Drop frees a state.
func (r *rule) Drop(state mem.Ref) {
	if state != 0 && state != agent.Spent {
		r.agent.Drop(state)
	}
}

// A saved state begins with one of these.
const (
	emptyState = iota
	spentState
	agentState
	// markedState passes only from one traced engine to the next.
	markedState
)

// SaveState writes a partition's state.
func (r *rule) SaveState(state mem.Ref, w *wire.Writer) {
	switch state {
	case 0:
		w.Uint(emptyState)
	case agent.Spent:
		w.Uint(spentState)
	default:
		tag := uint64(agentState)
		if t := r.lane.engine.tracer; r.observed() && !t.snapshotting {
			tag, t.carrying = markedState, true
			defer func() { t.carrying = false }()
		}
		w.Uint(tag)
		r.agent.Save(state, w)
	}
}

// LoadState reads what SaveState wrote.
func (r *rule) LoadState(from *wire.Reader) mem.Ref {
	switch from.Below(markedState + 1) {
	case spentState:
		from.Require(r.Single && !r.Deferred)
		return agent.Spent
	case agentState:
		return r.agent.Load(from)
	case markedState:
		if t := r.lane.engine.tracer; from.Require(r.observed()) {
			t.carrying = true
			defer func() { t.carrying = false }()
			return r.agent.Load(from)
		}
	}
	return 0
}
