package contexts

import (
	"slices"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/window"
)

// tracker runs one rule's contexts.
//
// Its tiers are the intervals of each temporal context; then, if there are several
// or one slides, their combinations; then, if one slides, the panes. Whichever tier
// comes last holds the windows. So in the usual rule an interval is its own window.
type tracker struct {
	*store
	spec    *window.Spec
	tenant  window.Tenant
	env     *expression.Env
	witness window.Witness

	tiers                 []tier
	combinations, windows *tier
	sliding               *model.Sliding
	roles                 []role
	innerMasks            []window.Mask

	paneTimers paneTimers
	absolutes  []absolute
	// Next leaves here what Fire is to do.
	firing firing

	partitionCount int

	// Scratch, for one event or timer.
	visit     window.Partition
	innerText []byte
	found     []mem.Handle
	related   []mem.Handle
	closed    []closing
	choices   [][]mem.Handle
}

// role is what events of one type do in a rule.
type role struct {
	closes  []closer
	opens   []opener
	operand bool
	// usual is set for an operand that closes nothing, where a key's intervals are its windows and its only partitions.
	usual bool
}

type closer struct {
	temporal int
	*model.Terminator
}

// opener has one temporal context's initiators of a type.
type opener struct {
	temporal   int
	initiators []model.Initiator
	// remembers is set if a terminator reads the event that opened the interval.
	remembers bool
	// ignoring is set if there is nothing to do while an interval is open.
	ignoring bool
}

func newTracker(s *store, lease window.Lease) *tracker {
	t := &tracker{store: s, spec: lease.Spec, tenant: lease.Tenant, env: lease.Env, witness: lease.Witness}
	t.paneTimers.store = s
	t.choices = make([][]mem.Handle, len(t.spec.Temporals))
	t.layTiers()
	t.castRoles()
	t.listAbsolutes()
	return t
}

func (t *tracker) layTiers() {
	for _, temporal := range t.spec.Temporals {
		t.tiers = append(t.tiers, tier{deadline: temporal.Deadline})
		if temporal.Sliding != nil {
			t.sliding = temporal.Sliding
		}
	}
	intervals := len(t.tiers)
	if intervals != 1 || t.sliding != nil {
		t.tiers = append(t.tiers, tier{})
	}
	if t.sliding != nil {
		t.tiers = append(t.tiers, tier{deadline: &model.Deadline{After: t.sliding.Duration}})
	}
	for i := range t.tiers {
		t.tiers[i].ring = t.rings + i
	}
	if len(t.tiers) > intervals {
		t.combinations = &t.tiers[intervals]
	}
	t.windows = &t.tiers[len(t.tiers)-1]
}

func (t *tracker) castRoles() {
	for _, typ := range t.spec.Inputs {
		r := role{operand: slices.Contains(t.spec.Operands, typ)}
		for i, temporal := range t.spec.Temporals {
			o := opener{temporal: i}
			for j := range temporal.Terminators {
				terminator := &temporal.Terminators[j]
				o.remembers = o.remembers || terminator.ReadsOpener
				if terminator.Type == typ {
					r.closes = append(r.closes, closer{i, terminator})
				}
			}
			for _, initiator := range temporal.Initiators {
				if initiator.Type == typ {
					o.initiators = append(o.initiators, initiator)
				}
			}
			if o.initiators != nil {
				o.ignoring = o.initiators[0].Ignore && o.initiators[0].Condition == nil
				r.opens = append(r.opens, o)
			}
		}
		r.usual = r.operand && r.closes == nil && len(t.spec.Temporals) == 1 && len(t.tiers) == 1 && len(t.masks) == 1 && t.spec.Inner == nil &&
			t.witness == nil
		t.roles = append(t.roles, make([]role, max(0, typ.Index+1-len(t.roles)))...)
		t.roles[typ.Index] = r
		if r.operand && t.spec.Inner != nil && !slices.Contains(t.innerMasks, t.spec.Inner.Mask(typ)) {
			t.innerMasks = append(t.innerMasks, t.spec.Inner.Mask(typ))
		}
	}
}

func (t *tracker) Handle(e *event.Event) {
	r := &t.roles[e.Type().Index]
	if !r.usual {
		t.handleAny(r, e)
		return
	}
	own := t.selected.ring(t.windows)
	if r.opens != nil && (own.count == 0 || !r.opens[0].ignoring) {
		t.initiate(&r.opens[0], e)
		own = t.selected.ring(t.windows)
	}
	for h := own.first; own.count > 0; own.count-- {
		sp := t.spans.At(h)
		t.visit.State, t.visit.Opened, t.visit.Key, h = &sp.state, sp.Time, t.selected.key, sp.inRing.next
		t.tenant.TakePart(&t.visit)
	}
}

func (t *tracker) handleAny(r *role, e *event.Event) {
	var inner window.Key
	if r.operand && t.spec.Inner != nil {
		var err error
		t.env.Events[0], t.innerText = e, t.innerText[:0]
		if inner, err = t.spec.Inner.Of(t.env, &t.innerText); err != nil {
			t.tenant.Unkeyed(err)
			return
		}
	}
	if len(r.closes) > 0 {
		for _, c := range r.closes {
			t.terminate(c, e)
		}
		t.finishClosed()
	}
	for i := range r.opens {
		t.initiate(&r.opens[i], e)
	}
	if r.operand {
		t.takePart(inner)
	}
}

func (t *tracker) takePart(inner window.Key) {
	t.found = t.agreeing(t.found, t.windows, t.selected.key, t.selected.entry)
	for _, h := range t.found {
		sp := t.spans.At(h)
		t.visit.State, t.visit.Opened, t.visit.Key = &sp.state, sp.Time, t.keyOf(sp.entry)
		if t.spec.Inner != nil {
			p := t.partitionFor(sp, inner)
			t.visit.State, t.visit.Inner = &p.state, p.key
		}
		t.tenant.TakePart(t.visiting(sp))
	}
}

// holds tests the optional condition of an initiator or a terminator.
func (t *tracker) holds(part string, condition *expression.Program, e *event.Event) bool {
	if condition == nil {
		return true
	}
	t.env.Events[0] = e
	ok, err := condition.Test(t.env)
	if err != nil {
		t.tenant.Fail(part, err)
	}
	if t.witness != nil && (!ok || err != nil) {
		t.witness.Unmet(part, condition)
	}
	return ok && err == nil
}

func (t *tracker) Census() window.Census {
	c := window.Census{Windows: t.windows.count, Timers: len(t.paneTimers.series), Parts: t.partitionCount}
	for i := range t.tiers {
		c.Parts += t.tiers[i].count
		if t.tiers[i].deadline != nil {
			c.Timers += t.tiers[i].count
		}
	}
	for _, a := range t.absolutes {
		if a.due != window.Never {
			c.Timers++
		}
	}
	return c
}
