package loader

import (
	"slices"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/model"
)

// advise warns of what is allowed but unlikely to be meant. The rule and its
// contexts have no errors.
func (r *ruleReader) advise() {
	r.warnOfIgnoredFields()
	r.warnOfEmptyKeys()
	if len(r.node.Get("derivedEvents").Items()) == 0 {
		r.node.Get("name").Warnf(`this rule has no "derivedEvents", so its matches go unseen`)
	}
	if !r.protonStyle() {
		r.node.WarnOfSlips()
	}
	if r.Keyed != nil {
		r.adviseKeyed()
		return
	}
	at := r.node.Get("context")
	if reason := r.neverFires(); reason != "" {
		at.Warnf("this rule never fires: %s", reason)
		return
	}
	if unsplit := r.unsplit(); len(unsplit) > 0 {
		at.Warnf(`a window of %s opens without a key and takes the events of every %s together; `+
			`to split them, open it by an event that has the key, or use "internalSegmentation"`, document.Quote(r.Context.Name), listNames(unsplit))
	}
	r.warnOfUnkeyedOperands()
	if growth := r.growth(); growth != "" {
		at.Warnf("this rule's state has no time bound: nothing closes %s, and it keeps %s", document.Quote(r.Context.Name), growth)
	}
}

// protonStyle reports whether the rule names a context, as all of Proton's do.
func (r *ruleReader) protonStyle() bool { return written(r.node.Get("context")) }

func (r *ruleReader) warnOfIgnoredFields() {
	for _, name := range []string{"assertion", "internalSegmentation", "computedVariables"} {
		if stray := r.node.Unread(name); stray != nil {
			stray.KeyWarnf("%s rules ignore %q", r.Kind.Name, name)
		}
	}
}

// warnOfEmptyKeys finds segmentations that can give this rule no value.
func (r *ruleReader) warnOfEmptyKeys() {
	for _, item := range r.node.Get("internalSegmentation").Items() {
		s := r.segmentations.byName[item.Get("name").Text()]
		if !slices.ContainsFunc(r.Operands, func(o agent.Operand) bool { return s.Keys[o.Type] != nil }) {
			item.Get("name").Warnf("%s lists none of this rule's operands, so it splits nothing", document.Quote(s.Name))
		}
	}
	reads := r.Reads()
	for _, v := range r.ContextVariables {
		s := v.Segmentation
		if s == nil || slices.Contains(r.Context.Segmentations, s) || slices.Contains(r.Internal, s) {
			continue
		}
		if slices.Contains(reads, expression.Read{Name: "context." + s.Name}) {
			r.node.Get("context").Warnf("context.%s is always empty here: neither this context nor the rule's internal segmentation has %[1]s", s.Name)
		}
	}
}

// warnOfUnkeyedOperands finds the operands that a segmentation leaves out, unless it
// has been said to split nothing.
func (r *ruleReader) warnOfUnkeyedOperands() {
	seen := r.unsplit()
	for _, s := range slices.Concat(r.Context.Segmentations, r.Internal) {
		keyed := func(o agent.Operand) bool { return s.Keys[o.Type] != nil }
		if slices.Contains(seen, s.Name) || slices.Contains(r.Internal, s) && !slices.ContainsFunc(r.Operands, keyed) {
			continue
		}
		seen = append(seen, s.Name)
		for _, o := range r.Operands {
			if !keyed(o) {
				o.Node.Get("name").Warnf(`%s does not list %s, so each such event reaches every key; to keep it to its own, add it to the "participantEvents"`,
					document.Quote(s.Name), o.Type.Name)
			}
		}
	}
}

// neverFires returns the reason, if there is one.
func (r *ruleReader) neverFires() string {
	if len(r.Context.Temporals) == 0 {
		return document.Quote(r.Context.Name) + " has no temporal part, so no window opens"
	}
	for _, t := range r.Context.Temporals {
		if !t.AtStartup && len(t.Initiators)+len(t.AbsoluteInitiators) == 0 {
			return document.Quote(t.Name) + ` has neither "atStartup" nor an initiator, so no window opens`
		}
	}
	if r.Deferred && !slices.ContainsFunc(r.Context.Temporals, terminates) {
		return "it is Deferred, and nothing terminates the windows of " + document.Quote(r.Context.Name)
	}
	return ""
}

// terminates reports whether a window can end in an evaluation.
func terminates(t *model.Temporal) bool {
	return t.Sliding != nil || t.Deadline != nil && !t.Deadline.Discard ||
		slices.ContainsFunc(t.Terminators, func(end model.Terminator) bool { return !end.Discard }) ||
		slices.ContainsFunc(t.AbsoluteTerminators, func(end model.AbsoluteTerminator) bool { return !end.Discard })
}

// unsplit lists the context's segmentations for which some window has no key.
func (r *ruleReader) unsplit() (names []string) {
	for _, s := range r.Context.Segmentations {
		alwaysKeyed := func(t *model.Temporal) bool {
			return !t.AtStartup && len(t.AbsoluteInitiators) == 0 &&
				!slices.ContainsFunc(t.Initiators, func(i model.Initiator) bool { return s.Keys[i.Type] == nil })
		}
		if !slices.Contains(r.Internal, s) && !slices.ContainsFunc(r.Context.Temporals, alwaysKeyed) {
			names = append(names, s.Name)
		}
	}
	return names
}

// growth says what the rule piles up for ever, if anything.
func (r *ruleReader) growth() string {
	var sliding, adds, keyed bool
	for _, t := range r.Context.Temporals {
		if t.Ends() {
			return ""
		}
		sliding = sliding || t.Sliding != nil
		keyed = keyed || len(t.Initiators) > 0 && len(r.Context.Segmentations) > 0
		adds = adds || slices.ContainsFunc(t.Initiators, func(i model.Initiator) bool { return !i.Ignore }) ||
			slices.ContainsFunc(t.AbsoluteInitiators, func(i model.AbsoluteInitiator) bool { return !i.Ignore && i.Every > 0 })
	}
	switch {
	case adds:
		return "every window that it opens"
	case !sliding && r.Logic.Grows(r.Reads()):
		return "more and more events"
	case keyed || !sliding && len(r.Internal) > 0:
		return "every key that it sees"
	}
	return ""
}
