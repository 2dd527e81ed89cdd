package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/internal/backstage"
	"github.com/portent-cep/portent/internal/explain"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/source"
)

// past is a network's journal, as an explanation replays it. It first tries to run only the rules, keys
// and entries that matter. Wherever that might not be exact it begins again, and runs everything.
type past struct {
	network *Network
	ctx     context.Context //nolint:containedctx // A past lives for one call.
	now     *view
	// An event clock begins anew when the network does, so times alone may not tell where to look. A replay passes
	// the derived event at cursor, unless that is 0, and hears nothing before the entry at floor.
	cursor int64
	floor  uint64
	// telling is set for a key's story, which goes on past the cursor.
	telling bool

	// smallSnapshot is the size below which no older origin is worth looking for.
	smallSnapshot int64
	// For tests: wide turns the short cuts off, and the rest count them and their failures.
	wide             bool
	skipped, widened int
}

func (n *Network) past(ctx context.Context) *past {
	return &past{network: n, ctx: ctx, now: n.view.Load(), smallSnapshot: 32 << 20}
}

var (
	errInexact     = errors.New("a narrow replay might not be exact")
	errHeardEnough = errors.New("the explanation has all that it needs")
)

// Replay is explain.Past's.
func (p *past) Replay(pass *explain.Pass) error {
	// The feed may be ahead of the view, by the entry in hand.
	if p.cursor > p.now.Derived {
		p.network.working.Lock()
		p.now = p.network.view.Load()
		p.network.working.Unlock()
	}
	err := p.replay(pass, !p.wide)
	if errors.Is(err, errInexact) {
		p.widened++
		pass.Reset()
		err = p.replay(pass, false)
	}
	return err
}

// early reports whether a pass can begin at a snapshot.
func (p *past) early(pass *explain.Pass, then *state) bool {
	switch {
	case then.Position > p.now.Position || p.cursor > 0 && then.Derived >= p.cursor:
		return false
	case then.Position < p.floor:
		return true
	case !then.Clock.Set:
		return !p.telling || p.now.rules.OnEventClock() || then.At < pass.From
	case p.now.rules.OnEventClock():
		// An event that a snapshot holds for lateness has lost its line.
		return max(then.Clock.Time, then.Latest.Time) < pass.From
	}
	return then.Clock.Time < pass.From
}

// rerun is one try at a pass.
type rerun struct {
	*past
	*shadow
	pass   *explain.Pass
	narrow bool
	sieve
	// reached is the cursor that the live network had here. A narrow replay derives less, and learns it from the index.
	reached int64
	// inexact is set once the rules have changed in a way that the narrow state does not serve.
	inexact, hasSkipped bool
}

func (p *past) replay(pass *explain.Pass, narrow bool) (err error) {
	r := &rerun{past: p, pass: pass, narrow: narrow}
	early := func(then *state) bool { return p.early(pass, then) }
	if narrow {
		early = p.cheapest(pass, early)
	}
	if r.shadow, err = p.network.openShadow(p.ctx, early, r.options, nil); err != nil {
		return err
	}
	defer r.close()
	if r.onBatch = r.noteLines; r.Position > 0 && !p.early(pass, &r.state) {
		pass.Begins = new(r.At)
		if r.Clock.Set {
			*pass.Begins = r.Clock.Time
		}
	}
	switch r.reached = r.Derived; {
	case r.enough():
	case narrow && r.adjusted():
		err = errInexact
	case narrow:
		err = r.sift()
	default:
		err = p.network.replay(r.Position+1, p.now.Position, func(e *entry) error { return r.take(e, nil) })
	}
	if errors.Is(err, errHeardEnough) {
		return nil
	}
	return r.cause(err)
}

func (r *rerun) options(rules *Rules) engine.Options {
	if r.shadow != nil && r.Position == r.floor {
		r.pass.Reset()
		r.pass.Restarted = r.Latest.Set && r.Latest.Time >= r.pass.From
	}
	r.pass.Version, r.pass.OnArrival, r.pass.Narrow = rules.Version, !rules.OnEventClock(), r.narrow
	if earlier := r.sieve.needs; r.narrow {
		r.sieve = newSieve(r.pass, rules)
		r.inexact = r.inexact || earlier != nil && !r.sieve.needs.Follows(earlier)
	}
	return engine.Options{Shards: 1, Limits: r.past.network.config.Limits, Backstage: backstage.Options{Trace: r.pass}}
}

func (r *rerun) noteLines(e *entry, body *source.Body, taken []int32) (done func()) {
	lines := body.Lines
	if len(taken) < len(lines) {
		lines = nil
		for _, i := range taken {
			lines = append(lines, body.Lines[i])
		}
	}
	r.pass.Read(r.Inputs+1, explain.Place{Entry: e.position}, lines)
	return func() {}
}

// enough reports whether the pass can end here.
func (r *rerun) enough() bool {
	switch {
	case r.Position >= r.now.Position:
		return true
	case r.Position < r.floor:
		return false
	case r.pass.Done():
		return true
	}
	return r.reached >= r.cursor && (!r.telling || r.Clock.Set && r.Clock.Time > r.pass.To)
}

func (r *rerun) take(e *entry, prepared *preparation) error {
	if err := r.interruption(); err != nil {
		return err
	}
	// What waits out the lateness at a change is part of the change, and a skip has left some of it out.
	if r.hasSkipped && (e.Kind == kindRules || e.Kind == kindStop) && r.rules.Model().Time.Lateness > 0 {
		return errInexact
	}
	before := r.state
	out, err := r.apply(e, prepared)
	switch {
	case err != nil:
		return err
	case r.narrow && (r.inexact || r.adjusted() || r.Failure != before.Failure && r.Failure != ""):
		return errInexact
	}
	if !r.narrow {
		r.reached = r.Derived
	}
	if r.noteChanges(e, &before, out); r.enough() {
		return errHeardEnough
	}
	return nil
}

func (r *rerun) noteChanges(e *entry, before *state, out *outcome) {
	at := e.At
	if !r.pass.OnArrival {
		// On an event clock a change has the time that the stream had come to, if it had one.
		if at = before.Clock.Time; !before.Clock.Set || e.position == r.floor {
			at = explain.Earliest
		}
	}
	if e.Kind == kindSteer && before.Clock.Set {
		at = before.Clock.Time
	}
	note := func(c explain.Change, format string, args ...any) {
		c.Time, c.Text = at, fmt.Sprintf(format, args...)
		r.pass.Changed(c)
	}
	switch {
	case r.Failure != "" && before.Failure == "":
		note(explain.Change{Halts: true}, "the network failed, lost all that was open, and took no more events")
	case out.refusal != nil || before.Version == 0:
	case e.Kind == kindStop && !before.Stopped:
		note(explain.Change{Halts: true}, "the network was stopped, which dropped all that was open")
	case e.Kind == kindStart && before.unavailable() != nil:
		note(explain.Change{}, "the network was started afresh")
	case e.Kind == kindSteer:
		for _, name := range slices.Sorted(maps.Keys(e.Dials)) {
			if d := r.rules.Model().Dial(name); d.Action == model.Ease {
				note(explain.Change{Rule: r.rules.Model().Rules[d.Rule].Name}, "its %s became %s, with its state kept", d.Parameter.Name, cmp.Or(r.Dials[name].Value, d.Usual))
			}
		}
	case e.Kind == kindRules:
		for _, effect := range out.saved.Rules {
			c := explain.Change{Rule: effect.Rule, Halts: effect.Fate == Removed, CaughtUp: effect.CaughtUp != nil && effect.CaughtUp.From != ""}
			verb := map[string]string{Added: "added", Reset: "replaced", Removed: "removed"}[effect.Fate]
			switch {
			case effect.Fate == Kept:
			case c.Halts:
				note(c, "version %d removed the rule", r.Version)
			case c.CaughtUp:
				note(c, "version %d %s the rule, and caught it up with the events since %s", r.Version, verb, effect.CaughtUp.From)
			default:
				note(c, "version %d %s the rule, which began with nothing open", r.Version, verb)
			}
		}
	}
}
