package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/window"
)

// derivation is an entry of derivedEvents, with what is known of it beforehand.
type derivation struct {
	model.Derivation
	// position is among the rule's entries, and width is how many slots its events need.
	position, width int
	// fedBack is set if a rule of the same unit reads them, and loops if that leads back to this rule.
	fedBack, loops bool
}

// contextVariable is the start or the size of the window, or a segmentation with its positions, or
// -1, in the window's key and in the partition's.
type contextVariable struct {
	model.ContextVariable
	outer, inner int
}

func (r *rule) prepareDerivations() {
	for position, d := range r.Derivations {
		prepared := derivation{Derivation: d, position: position, width: d.Type.IDSlot + 1}
		for _, a := range d.Assignments {
			prepared.width = max(prepared.width, a.Slot+1)
		}
		prepared.fedBack = len(r.lane.unit.Takers(d.Type)) > 0
		prepared.loops = r.Loop != nil && slices.Contains(r.Loop.Types, d.Type)
		r.derivations = append(r.derivations, prepared)
	}
	for _, v := range r.ContextVariables {
		prepared := contextVariable{v, slices.Index(r.Keys, v.Segmentation), -1}
		if r.Spec.Inner != nil {
			prepared.inner = slices.Index(r.Spec.Inner.Segmentations, v.Segmentation)
		}
		r.contextual = append(r.contextual, prepared)
	}
}

func (r *rule) derive(p *window.Partition, matches int) {
	for _, v := range r.contextual {
		r.env.Variables[v.Index] = r.contextValue(v, p)
	}
	bound := -1
	for i := range r.derivations {
		d := &r.derivations[i]
		for match := range matches {
			if r.classifier != nil && r.classifier.Outcome(match) != d.Outcome {
				continue
			}
			if match != bound {
				if bound = match; r.observed() {
					r.watch.Bind()
				}
				r.agent.Bind(match)
			}
			if !r.wanted(d) {
				continue
			}
			if r.Suppress == 0 {
				r.deriveOne(d, p)
			} else if this := (incident{i, p.Key, p.Inner}); r.suppresses(this) {
				if r.observed() {
					r.watch.Suppressed(&d.Derivation, r.hushed.until[this])
				}
			} else if r.deriveOne(d, p) {
				r.hush(hush{this, r.env.Now + r.Suppress})
			}
		}
	}
}

// deriveOne reports whether it derived an event from the match that is bound.
func (r *rule) deriveOne(d *derivation, p *window.Partition) bool {
	origin, allowed := r.allowFeedback(d)
	if !allowed {
		return false
	}
	e := r.build(d)
	if e != nil {
		r.publish(e, d, p, origin)
	}
	return e != nil
}

// wanted tests a derivation's condition. One that fails is counted, and does not hold.
func (r *rule) wanted(d *derivation) bool {
	if d.Condition == nil {
		return true
	}
	ok, err := d.Condition.Test(&r.env)
	if err != nil {
		r.Fail("condition of "+d.Type.Name, err)
	}
	if r.observed() && (!ok || err != nil) {
		r.watch.Unmet("condition of "+d.Type.Name, d.Condition)
	}
	return ok && err == nil
}

func (r *rule) contextValue(v contextVariable, p *window.Partition) event.Value {
	opened := p.Opened
	if r.Endless {
		opened = r.startup
	}
	switch {
	case v.Start:
		return event.DateValue(opened)
	case v.Segmentation == nil:
		return event.IntValue(r.env.Now - opened)
	}
	entry, ok := p.Key.Entry(v.outer)
	if !ok {
		entry, _ = p.Inner.Entry(v.inner)
	}
	return event.StringValue(entry)
}

// allowFeedback applies the limits on loops. It returns the origin of the step in
// hand, if that came round the same loop.
func (r *rule) allowFeedback(d *derivation) (origin *step, allowed bool) {
	cause, engine := r.lane.cause, r.lane.engine
	if !d.loops || cause.origin == nil || engine.plan.Rules[cause.rule].Loop != r.Loop {
		return nil, true
	}
	stop := func(format string, limit int) (*step, bool) {
		r.Exceed(fmt.Sprintf("the loop of %s was stopped "+format, strings.Join(r.Loop.Names, ", "), limit))
		return nil, false
	}
	switch origin = cause.origin; {
	case int(cause.depth-origin.depth)+1 >= engine.limits.FeedbackDepth:
		return stop("at a depth of %d", engine.limits.FeedbackDepth)
	case int(origin.offspring) >= engine.limits.FeedbackEvents:
		return stop("after %d events from one", engine.limits.FeedbackEvents)
	}
	return origin, true
}

// build returns nil if an attribute's expression fails.
func (r *rule) build(d *derivation) *event.Event {
	output := &r.lane.output
	e := output.NewEvent(d.Type, d.width)
	for _, a := range d.Assignments {
		attribute := &d.Type.Attributes[a.Slot]
		v, err := a.Value.Eval(&r.env)
		if err == nil {
			v, err = attribute.Convert(v, r.lane.engine.network.Time.Zone)
		}
		if err != nil {
			r.failIn(d.Type.Name+"."+attribute.Name, a.Value, err)
			return nil
		}
		e.Set(a.Slot, output.Keep(v))
	}
	now := event.DateValue(r.env.Now)
	if _, ok := e.Time(); !ok {
		e.Set(event.OccurrenceSlot, now)
	}
	e.Set(event.DetectionSlot, now)
	return e
}

// publish gives an event its id and its place in the order.
func (r *rule) publish(e *event.Event, d *derivation, p *window.Partition, origin *step) {
	l, cause := r.lane, r.lane.cause
	s := l.steps.New()
	*s = step{
		event: e, id: derivedID(r.name, l.causeID(), r.ordinal, p),
		time: cause.time, input: cause.input, timer: cause.timer,
		parent: cause, depth: cause.depth + 1, rule: int32(r.Index), ordinal: r.ordinal,
		origin: origin,
	}
	if r.identifier != nil {
		s.id = r.identifiedID(d, p)
	}
	if d.loops {
		if origin == nil {
			s.origin = s
		}
		s.origin.offspring++
	}
	e.Set(d.Type.IDSlot, event.BorrowedString(appendID(l.output.NewText(idLength), s.id)))
	r.ordinal++
	r.counts.Derived++
	l.derived = append(l.derived, s)
	if t := l.engine.tracer; t != nil {
		t.derived(r, s, d, p)
	}
	if d.fedBack {
		l.feedback = append(l.feedback, s)
	}
}
