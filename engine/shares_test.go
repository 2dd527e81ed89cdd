package engine_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/portent-cep/portent/engine/internal/plan"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
)

// shares counts the trials that reach each thing worth reaching.
type shares map[string]int

// leastShares, in per cent, keeps the property from holding for want of anything to compare.
var leastShares = map[string]int{
	"derives something":            60,
	"runs its whole stream":        75,
	"has a late event":             30,
	"is all split, and derives":    20,
	"is long, split and busy":      1,
	"derives in a chain":           10,
	"derives in a split loop":      1,
	"derives in a serial loop":     3,
	"derives in a Rolling window":  1,
	"matches with Pattern":         5,
	"derives in a Tumbling window": 3,
	"derives in a Session window":  3,
	"derives in a Calendar window": 1,
	"derives with suppress":        5,
	"derives with bounded keys":    3,
	"matches with Basic":           5,
	"matches with All":             5,
	"matches with Sequence":        5,
	"matches with Absence":         5,
	"matches with Aggregate":       5,
	"matches with Trend":           5,
}

func (s shares) add(tr *trial) {
	s["trials"]++
	for what, reached := range tr.reaches() {
		if reached {
			s[what]++
		}
	}
}

func (s shares) check(t *testing.T) {
	if t.Failed() || s["trials"] < usualChecks {
		return // shrinking skews the counts, and a few trials miss what is rare
	}
	for _, what := range slices.Sorted(maps.Keys(leastShares)) {
		t.Logf("%5d of %d: %s", s[what], s["trials"], what)
		if 100*s[what] < leastShares[what]*s["trials"] {
			t.Errorf("under %d%% of the trials reach %q", leastShares[what], what)
		}
	}
}

// reaches judges a trial by its plan and by what the interpreter did.
func (tr *trial) reaches() map[string]bool {
	if len(tr.marks) == 0 {
		return nil
	}
	counts, p := tr.marks[len(tr.marks)-1].counts, plan.New((*model.Sealed)(tr.network).Open())
	derived := map[*event.Type]bool{}
	for _, e := range tr.derived {
		derived[(*event.Event)(e).Type()] = true
	}
	allSplit := !slices.ContainsFunc(p.Rules, func(r *plan.Rule) bool { return r.Unsplit != "" })
	reached := map[string]bool{
		"derives something":     len(tr.derived) > 0,
		"runs its whole stream": len(tr.marks) == len(tr.steps),
		"has a late event":      slices.ContainsFunc(tr.marks, func(m mark) bool { return m.late }),
	}
	note := func(what string, holds bool) { reached[what] = reached[what] || holds }
	for _, u := range slices.Concat(p.Levels...) {
		for _, r := range u.Rules {
			count, byKey := counts[r.Index], u.Spread == plan.ByKey
			fed := count.Derived > 0 && slices.ContainsFunc(r.Spec.Inputs, func(t *event.Type) bool { return derived[t] })
			note("matches with "+r.Kind.Name, count.Matches > 0)
			note("derives with suppress", r.Suppress > 0 && count.Derived > 0)
			if k := r.Keyed; k != nil && count.Derived > 0 {
				note("derives in a "+[]string{"keyed", "Rolling", "Tumbling", "Session", "Calendar"}[k.Shape]+" window", true)
				note("derives with bounded keys", k.Idle > 0 || k.MaxKeys > 0)
			}
			note("is all split, and derives", allSplit && byKey && count.Derived > 0)
			note("is long, split and busy", tr.long && byKey && count.Derived >= 100)
			note("derives in a chain", fed && r.Loop == nil)
			note("derives in a split loop", fed && r.Loop != nil && byKey)
			note("derives in a serial loop", fed && r.Loop != nil && u.Spread == plan.OneShard)
		}
	}
	return reached
}
