package ruletest

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/internal/event"
)

// output is a derived event, with the line whose step derived it.
type output struct {
	*event.Event
	rule string
	line int
}

type fault struct {
	engine.Fault
	line int
}

// verdict shares out events among a check's expected lines, so that as many as possible get theirs.
type verdict struct {
	*check
	ctx     context.Context //nolint:containedctx // A verdict lives for one call.
	clock   clock
	outputs []output
	// owners has the position of each output's expected line, or free.
	owners []int
	// searched has, for each expected line, how many outputs it has found taken or unfit.
	searched []int
	result   *Case
}

const (
	free = -1
	// shown marks an output that a failure has already shown.
	shown = -2
)

func (k *check) judge(ctx context.Context, at clock, outputs []output, result *Case) {
	v := &verdict{k, ctx, at, outputs, slices.Repeat([]int{free}, len(outputs)), make([]int, len(k.expected)), result}
	found := make([]int, len(k.expected))
	for i, p := range k.expected {
		for found[i] < p.count && v.give(i, map[int]bool{}) {
			found[i]++
		}
	}
	for i, p := range k.expected {
		if found[i] < p.count && ctx.Err() == nil {
			v.miss(p, found[i])
		}
	}
	for i := 0; i < len(outputs) && ctx.Err() == nil; i++ {
		v.examine(i)
	}
}

// give finds one more output for an expected line, if need be by taking it from a line that can have another.
func (v *verdict) give(line int, asked map[int]bool) bool {
	if v.ctx.Err() != nil {
		return false
	}
	p := v.expected[line]
	for next := &v.searched[line]; *next < len(v.outputs); *next++ {
		if v.owners[*next] == free && p.fits(v.outputs[*next].Event) {
			v.owners[*next] = line
			return true
		}
	}
	asked[line] = true
	for i, owner := range v.owners {
		if owner != free && !asked[owner] && p.fits(v.outputs[i].Event) && v.give(owner, asked) {
			v.owners[i] = line
			return true
		}
	}
	return false
}

func (v *verdict) miss(p *pattern, found int) {
	f := Failure{Line: p.line, Kind: "missing", Expected: p.text}
	nearest := v.nearest(p)
	switch {
	case found > 0:
		f.Message = fmt.Sprintf("only %d of the %d expected events came", found, p.count)
	case nearest >= 0:
		f.Message = "the expected event did not come; the nearest differs"
	case slices.ContainsFunc(v.outputs, func(o output) bool { return p.fits(o.Event) }):
		f.Message = "the expected event came, but not as often as these lines expect it"
	default:
		f.Message = fmt.Sprintf("the expected event did not come by %s", v.clock.format(v.clock.now))
	}
	if nearest >= 0 {
		o := v.outputs[nearest]
		v.owners[nearest] = shown
		f.Actual, f.Rule, f.Differences = v.clock.showEvent(o.Event), o.rule, v.differences(p, o.Event)
	}
	v.result.fail(f)
}

// nearest returns the free output of the pattern's type that differs least from it, or -1.
func (v *verdict) nearest(p *pattern) int {
	nearest, least := -1, len(p.wants)+1
	for i, o := range v.outputs {
		if v.owners[i] != free || o.Type() != p.typ {
			continue
		}
		differing := 0
		for _, w := range p.wants {
			if !w.fits(o.Get(w.slot)) {
				differing++
			}
		}
		if differing < least {
			nearest, least = i, differing
		}
	}
	return nearest
}

func (v *verdict) differences(p *pattern, e *event.Event) (differences []Difference) {
	for _, w := range p.wants {
		if actual := e.Get(w.slot); !w.fits(actual) {
			differences = append(differences, Difference{
				harmless(p.typ.Attributes[w.slot].Name), shorten(v.clock.show(w.value)), shorten(v.clock.show(actual)),
			})
		}
	}
	return differences
}

// examine fails an output that is forbidden, or that no line accounts for.
func (v *verdict) examine(i int) {
	o := v.outputs[i]
	fitting := func(patterns []*pattern) *pattern {
		if i := slices.IndexFunc(patterns, func(p *pattern) bool { return p.fits(o.Event) }); i >= 0 {
			return patterns[i]
		}
		return nil
	}
	var f Failure
	if p := fitting(v.forbidden); p != nil {
		f = Failure{Line: p.line, Kind: "forbidden", Message: fmt.Sprintf("a forbidden event came, at line %d", o.line)}
	} else if v.owners[i] != free {
		return
	} else if p := fitting(v.expected); p != nil {
		f = Failure{Line: p.line, Kind: "unexpected", Message: fmt.Sprintf("the expected event came once more, at line %d", o.line)}
	} else if v.complete && fitting(v.ignored) == nil {
		f = Failure{Line: o.line, Kind: "unexpected", Message: "this line led to an event that no line expects"}
	} else {
		return
	}
	if f.Rule = o.rule; len(v.result.Failures) <= maxFailures {
		f.Actual = v.clock.showEvent(o.Event)
	}
	v.result.fail(f)
}

func (k *check) judgeFaults(faults []fault, result *Case) {
	describes := func(e expectedFault, f fault) bool { return strings.Contains(f.Rule+": "+f.Message, e.text) }
	for _, f := range faults {
		if !slices.ContainsFunc(k.faults, func(e expectedFault) bool { return describes(e, f) }) {
			result.fail(Failure{Line: f.line, Kind: "fault", Rule: f.Rule, Message: fmt.Sprintf("rule %s had a fault: %s", f.Rule, f.Message)})
		}
	}
	for _, e := range k.faults {
		if !slices.ContainsFunc(faults, func(f fault) bool { return describes(e, f) }) {
			result.fail(Failure{Line: e.line, Kind: "missing", Message: "the expected fault did not occur", Expected: shorten(harmless(strings.TrimSpace("fault " + e.text)))})
		}
	}
}
