package agents

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/mem"
)

// namesOf joins the names of a set of operands.
func namesOf(operands []agent.Operand, set uint32, conjunction string) string {
	var names []string
	for operand := range each(set) {
		names = append(names, "`"+operands[operand].Name+"`")
	}
	return strings.Join(names, " "+conjunction+" ")
}

// vacant returns the set of operands in which nothing waits.
func (j *join) vacant(state mem.Ref) (set uint32) {
	for operand := range j.operands {
		if state == 0 || j.page(state).list(operand).count == 0 {
			set |= 1 << operand
		}
	}
	return set
}

func (j *join) sayEntered(replaced uint32) {
	switch taken := namesOf(j.operands, j.freshIn, "and as"); {
	case j.freshIn == 0:
	case replaced == 0:
		j.host.Trace.Say("kept as %s", taken)
	default:
		j.host.Trace.Say("kept as %s, replacing what was kept as %s", taken, namesOf(j.operands, replaced, "and as"))
	}
}

// maxMisses bounds the combinations that are told of, when none meets the assertion.
const maxMisses = 3

// noteMiss keeps the combination in hand, unless that pairs an event with itself, which says little.
func (j *join) noteMiss() {
	if len(j.chosen) > 1 && slices.Min(j.chosen) == slices.Max(j.chosen) {
		j.missedAlone = true
	} else if j.missed++; j.missed <= maxMisses {
		j.misses = append(j.misses, j.chosen...)
	}
}

func (j *join) sayNoMatch(state mem.Ref) {
	switch vacant := j.vacant(state); {
	case vacant != 0:
		j.host.Trace.Say("no match: there is no %s", namesOf(j.operands, vacant, "and no"))
	case j.overLimit():
	case j.missed > 0:
		for rows := range slices.Chunk(j.misses, len(j.loops)) {
			j.bindRows(rows)
			j.host.Trace.Unmet("assertion", j.assertion)
		}
		if j.missed > maxMisses {
			j.host.Trace.Say("no match: all %d combinations failed the assertion", j.missed)
		}
	case j.missedAlone:
		j.host.Trace.Say("no match: there is no other event to pair it with")
	case j.ordered && j.incremental && j.freshIn>>(len(j.loops)-1) == 0:
		j.host.Trace.Say("no match: no `%s` has come after it", j.operands[len(j.loops)-1].Name)
	case j.ordered:
		j.host.Trace.Say("no match: what is kept did not come in the order %s", namesOf(j.operands, 1<<len(j.operands)-1, "then"))
	}
}

func (j *join) tellMatch(rows []uint32) {
	order := make([]int, len(rows))
	for operand := range order {
		order[operand] = operand
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(rows[a], rows[b]) })
	for _, operand := range order {
		j.host.Trace.Behind(j.operands[operand].Name, j.mark(j.current, rows[operand]))
	}
	agent.Met(j.host.Trace, "assertion", j.assertion)
}

func (j *join) Describe(state mem.Ref) string {
	parts := make([]string, len(j.operands))
	for operand, o := range j.operands {
		switch n := j.page(state).list(operand).count; n {
		case 0:
			parts[operand] = "no `" + o.Name + "` yet"
		case 1:
			parts[operand] = "1 event kept as `" + o.Name + "`"
		default:
			parts[operand] = fmt.Sprintf("%d events kept as `%s`", n, o.Name)
		}
	}
	return strings.Join(parts, ", ")
}
