package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/window"
)

// Rule is a rule as the engine runs it.
type Rule struct {
	*model.Rule
	// Spec lacks its limit, which is an engine's to choose.
	Spec window.Spec
	// Keys are the segmentations of its windows, by name, so that rules which list
	// them in another order still share a look-up.
	Keys []*model.Segmentation
	// Endless is set if the rule's context is one window that is open for ever. If
	// the rule also keeps nothing there, it is Windowless and needs no tracker.
	Endless, Windowless bool
	// Perpetual is set if only an input can end its intervals, and so its series of panes.
	Perpetual bool
	// Loop is nil unless the rule is part of one.
	Loop *Loop
	// Unsplit says why the rule runs on one shard, if it does.
	Unsplit string
	// guards is nil unless the rule belongs in a crowd.
	guards map[*event.Type][]expression.Guard
}

func newRule(source *model.Rule) *Rule {
	context := source.Context
	r := &Rule{Rule: source, Keys: byName(context.Segmentations), Endless: context.Endless()}
	r.Spec = window.Spec{Temporals: context.Temporals, Inputs: source.Inputs(), Deferred: source.Deferred}
	r.Spec.Keyed, r.Spec.Fleeting, r.Spec.Horizon = source.Keyed, source.Fleeting(), source.Horizon()
	for _, o := range source.Operands {
		r.Spec.Operands = append(r.Spec.Operands, o.Type)
	}
	internal, unkeyed := byName(source.Internal), len(r.Keys) == 0
	switch {
	case r.Endless && unkeyed && source.Kind.Stateless && source.Suppress == 0:
		r.Windowless = true
		return r
	case len(internal) == 0:
	case r.Endless && unkeyed && lacksKey(internal, r.Spec.Inputs) == "":
		r.promotePartitions(internal)
	default:
		r.Spec.Inner = window.NewKeyer(internal, r.Spec.Operands)
	}
	r.Unsplit = r.whyUnsplit()
	return r
}

func byName(segmentations []*model.Segmentation) []*model.Segmentation {
	return slices.SortedFunc(slices.Values(segmentations), func(a, b *model.Segmentation) int { return strings.Compare(a.Name, b.Name) })
}

// promotePartitions runs each partition of an endless window as a window of its
// own, which its first event opens. That changes no result, and lets the rule be split.
func (r *Rule) promotePartitions(internal []*model.Segmentation) {
	onFirstEvent := &model.Temporal{}
	for _, t := range r.Spec.Inputs {
		onFirstEvent.Initiators = append(onFirstEvent.Initiators, model.Initiator{Trigger: model.Trigger{Type: t}, Ignore: true})
	}
	r.Keys, r.Spec.Temporals = internal, []*model.Temporal{onFirstEvent}
}

func (r *Rule) whyUnsplit() string {
	switch {
	case len(r.Keys) == 0 && (r.Keyed != nil || r.Endless && r.Kind.Stateless):
		return "it has no key"
	case len(r.Keys) == 0:
		return "its context has no segmentation"
	case r.Keyed != nil && r.Keyed.MaxKeys > 0:
		return "its maxKeys counts all keys together"
	}
	for _, t := range r.Spec.Temporals {
		switch {
		case t.AtStartup:
			return fmt.Sprintf("%s opens at startup, for all keys at once", t.Name)
		case len(t.AbsoluteInitiators)+len(t.AbsoluteTerminators) > 0:
			return fmt.Sprintf("%s has an absolute time, which acts on all keys at once", t.Name)
		}
	}
	return lacksKey(r.Keys, r.Spec.Inputs)
}

// lacksKey describes a type whose events have only part of a key, if there is one.
func lacksKey(segmentations []*model.Segmentation, types []*event.Type) string {
	for _, t := range types {
		for _, s := range segmentations {
			if s.Keys[t] == nil {
				return fmt.Sprintf("%s does not list %s, so such an event reaches many keys", s.Name, t.Name)
			}
		}
	}
	return ""
}

func (r *Rule) spread() Spread {
	switch {
	case r.Unsplit != "":
		return OneShard
	case r.Windowless:
		return ByPosition
	}
	return ByKey
}

func (r *Rule) keyedLike(other *Rule) bool { return slices.Equal(r.Keys, other.Keys) }

// endsByItself reports whether anything but an input may close the rule's intervals.
func (r *Rule) endsByItself(derived map[*event.Type]bool) bool {
	return slices.ContainsFunc(r.Spec.Temporals, func(t *model.Temporal) bool {
		return t.Deadline != nil || len(t.AbsoluteTerminators) > 0 ||
			slices.ContainsFunc(t.Terminators, func(end model.Terminator) bool { return derived[end.Type] })
	})
}

// pulse returns the shortest period at which the rule's timers can go on firing without input.
func (r *Rule) pulse() int64 {
	pulse := window.Never
	if k := r.Keyed; k != nil && (k.Continual || r.Loop != nil) {
		pulse = min(k.Shortest(), model.OrNever(r.Horizon()))
	}
	for _, t := range r.Spec.Temporals {
		if t.Sliding != nil {
			pulse = min(pulse, t.Sliding.Period)
		}
		if r.Loop != nil && t.Deadline != nil {
			pulse = min(pulse, max(1, t.Deadline.After))
		}
		for _, start := range t.AbsoluteInitiators {
			if start.Every > 0 {
				pulse = min(pulse, start.Every)
			}
		}
	}
	return pulse
}
