// Package agents holds what happens inside a window: Proton's six operators, and Pattern.
//
// Each operator is described once, as an agent.Kind with its fields, their
// documentation and its constructor. The checks, the JSON Schema and the rule
// reference all come from those descriptions.
package agents

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/portent-cep/portent/agents/correlation"
	"github.com/portent-cep/portent/agents/internal/graphing"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
)

// Builtin returns the kinds Basic, All, Sequence, Absence, Aggregate, Trend, Pattern, Correlation and Graph.
func Builtin() epn.Kinds {
	kinds := []*agent.Kind{basicKind, allKind, sequenceKind, absenceKind, aggregateKind, trendKind, patternKind}
	return epn.Kinds(agent.NewTable(slices.Concat(kinds, agent.Table(correlation.Kinds(nil)).Kinds(), []*agent.Kind{graphing.Kind})...))
}

// each yields the operands in a set, in order.
func each(operands uint32) iter.Seq[int] {
	return func(yield func(int) bool) {
		for ; operands != 0; operands &= operands - 1 {
			if !yield(bits.TrailingZeros32(operands)) {
				return
			}
		}
	}
}

// operandArrays makes Operand.attr an array, with operand i's events in group i.
func operandArrays(operands []agent.Operand) []expression.GroupName {
	groups := make([]expression.GroupName, len(operands))
	for i, o := range operands {
		groups[i] = expression.GroupName{Name: o.Name, Types: []*event.Type{o.Type}, Index: i}
	}
	return groups
}

// holds tests an optional assertion. One that fails is counted, and does not hold.
func holds(assertion *expression.Program, host *agent.Host) bool {
	if assertion == nil {
		return true
	}
	ok, err := assertion.Test(host.Env)
	if err != nil {
		host.Fail("assertion", err)
	}
	return ok && err == nil
}
