package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/trace"
	"github.com/portent-cep/portent/internal/window"
)

// tracer is set in an engine that explains.
type tracer struct {
	trace.Tracer
	// makers has those of the round's derived events. Steps are used again, so it does not grow.
	makers map[*step]*trace.Maker
	// snapshotting keeps marks out of what is saved, and carrying is set while a state that has them is saved or loaded.
	snapshotting, carrying bool
}

func newTracer(options Options) *tracer {
	if options.Backstage.Trace == nil {
		return nil
	}
	return &tracer{Tracer: options.Backstage.Trace, makers: map[*step]*trace.Maker{}}
}

// follow returns nil for a rule that runs as if there were no tracer.
func (t *tracer) follow(r *rule) *watch {
	share, observer := t.Follow(&trace.Rule{Rule: r.Rule.Rule, Network: r.lane.engine.network, Env: &r.env, Inspector: inspector{r}})
	if observer == nil && !share.None && len(share.Only) == 0 {
		return nil
	}
	return &watch{Observer: observer, rule: r, share: share}
}

func (t *tracer) derived(r *rule, s *step, d *derivation, p *window.Partition) {
	t.makers[s] = &trace.Maker{Rule: r.Rule.Rule, Key: r.appendKey(nil, p.Key, p.Inner).Clone()}
	if t.Derived(s.event, t.makers[s]); r.observed() {
		defer r.watch.muse()()
		r.watch.Fired(s.event, &d.Derivation)
	}
}

// arriving tells of the events that the intake is about to reject as late.
func (t *tracer) arriving(e *Engine, batch []*epn.Event) {
	if !e.network.Time.RejectLate {
		return
	}
	watermark := e.intake.watermark
	for i, arrival := range batch {
		late := step{event: (*event.Event)(arrival), id: id{Hi: e.intake.arrived + uint64(i) + 1}, time: watermark}
		switch at, timed := late.event.Time(); {
		case !timed:
		case at >= watermark:
			watermark = max(watermark, at-e.network.Time.Lateness)
		default:
			for _, copies := range e.rules {
				if r := copies[0]; r.observed() && slices.Contains(r.Spec.Inputs, late.event.Type()) {
					r.watch.reject(&late, "")
				}
			}
		}
	}
}

// watch stands between one rule and its Observer, which is nil if only its share matters.
type watch struct {
	trace.Observer
	rule  *rule
	share trace.Share

	// musing is set while the Observer evaluates expressions again. What those meet is not counted twice.
	musing bool

	// Scratch.
	step    trace.Step
	window  trace.Window
	key     trace.Key
	keyText []byte
}

func (r *rule) observed() bool { return r.watch != nil && r.watch.Observer != nil }

// leftOut reports whether the engine does not run the rule at all, being traced or part of a cluster.
func (r *rule) leftOut() bool { return r.lane.elsewhere || r.watch != nil && r.watch.share.None }

// shares reports whether the engine runs the rule for a key.
func (r *rule) shares(key window.Key) bool {
	if r.watch == nil || len(r.watch.share.Only) == 0 {
		return r.lane.owns(key)
	}
	for position, entry := range key.Entries() {
		if slices.Contains(r.watch.share.Only, trace.Part{Name: r.Keys[position].Name, Text: entry}) {
			return true
		}
	}
	return false
}

func (r *rule) appendKey(parts trace.Key, outer, inner window.Key) trace.Key {
	add := func(key window.Key, segmentations []*model.Segmentation) {
		for position, entry := range key.Entries() {
			if _, has := parts.Text(segmentations[position].Name); !has {
				parts = append(parts, trace.Part{Name: segmentations[position].Name, Text: entry})
			}
		}
	}
	if add(outer, r.Keys); inner.Mask != 0 {
		add(inner, r.Spec.Inner.Segmentations)
	}
	return parts
}

// keyOf returns a delivery's key for the rule's windows, and unless the share lacks that, prepares w.step.
func (w *watch) keyOf(d *delivery) (key window.Key, err error) {
	r, s := w.rule, d.step
	env := &r.lane.env
	env.Now, env.Events[0], w.keyText = s.time, s.event, w.keyText[:0]
	switch {
	case r.Windowless:
	case d.keyed:
		key = d.key
	default:
		key, err = r.group.keyer.Of(env, &w.keyText)
	}
	if w.Observer == nil || err == nil && !r.shares(key) {
		return key, err
	}
	var inner window.Key
	unkeyed := err
	if r.Spec.Inner != nil && err == nil && slices.Contains(r.Spec.Operands, s.event.Type()) {
		inner, unkeyed = r.Spec.Inner.Of(env, &w.keyText)
	}
	w.step = trace.Step{Time: s.time, Event: s.event, Key: r.appendKey(w.step.Key[:0], key, inner), Unkeyed: unkeyed}
	if s.depth > 0 {
		w.step.Maker = r.lane.engine.tracer.makers[s]
	} else {
		w.step.Arrival = cmp.Or(s.id.Lo, s.id.Hi)
	}
	return key, err
}

// shed tells the rules that go without them of the events that a sluice has shed in this round.
func (t *tracer) shed(e *Engine, at *sluice) {
	for _, copies := range e.rules {
		if r := copies[0]; r.observed() && at.Starves(r.Rule.Rule) {
			for _, lost := range at.lost {
				r.watch.reject(lost, fmt.Sprintf("%s was at %d%%", at.name, at.percent))
			}
		}
	}
}

func (w *watch) reject(s *step, shed string) {
	if key, err := w.keyOf(&delivery{step: s}); err != nil || w.rule.shares(key) {
		w.step.Shed = shed
		w.Rejected(&w.step)
	}
}

// offer is a lane's, for one rule.
func (w *watch) offer(d *delivery) {
	r := w.rule
	if w.share.None {
		return
	}
	key, err := w.keyOf(d)
	if err == nil && !r.shares(key) {
		return
	}
	r.begin()
	r.counts.Events++
	if w.Observer != nil {
		w.Begin(&w.step)
		defer w.End()
	}
	switch {
	case r.Windowless:
		if w.Observer != nil {
			w.Observer.Visit(nil, nil)
		}
		r.TakePart(&r.nowhere)
	case err != nil:
		r.Unkeyed(err)
	default:
		r.group.store.Select(key, key.Hash())
		r.handle(d.step.event, nil)
	}
}

// beginTimer is also for startup.
func (w *watch) beginTimer(startup bool) {
	w.step = trace.Step{Time: w.rule.env.Now, Startup: startup, Key: w.step.Key[:0]}
	w.Begin(&w.step)
}

func (w *watch) windowOf(key window.Key, s window.Span) *trace.Window {
	w.window = trace.Window{Key: w.rule.appendKey(w.window.Key[:0], key, window.Key{}), Span: s}
	return &w.window
}

func (w *watch) Opened(key window.Key, s window.Span) { w.Observer.Opened(w.windowOf(key, s)) }

func (w *watch) Closed(key window.Key, s window.Span, how window.Ending) {
	w.Observer.Closed(w.windowOf(key, s), how)
}

func (w *watch) Visit(p *window.Partition, s window.Span) {
	w.key = w.rule.appendKey(w.key[:0], p.Key, p.Inner)
	w.Observer.Visit(w.windowOf(p.Key, s), w.key)
}

// muse returns its own end.
func (w *watch) muse() func() {
	w.musing = true
	return func() { w.musing = false }
}

func (w *watch) Met(part string, condition *expression.Program) {
	defer w.muse()()
	w.Observer.Met(part, condition)
}

func (w *watch) Unmet(part string, condition *expression.Program) {
	defer w.muse()()
	w.Observer.Unmet(part, condition)
}

// Carrying is for the rule's agent.
func (w *watch) Carrying() bool { return w.rule.lane.engine.tracer.carrying }
