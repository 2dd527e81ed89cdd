package agents

import (
	"fmt"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/mem"
)

// maxMatches bounds the matches of one evaluation, all of which are held at once.
const maxMatches = 1_000_000

// loop is the part of a search that runs over one operand's events.
type loop struct {
	// rows is as much of the operand's list, in trial order, as the search has needed.
	rows []uint32
	// event holds the row on trial; asserted is how many attributes the assertion needs of it.
	event    event.Event
	asserted int
}

// Evaluate searches in nested loops, the first operand outermost. Where the last
// search found nothing, it skips the combinations that lack the new event.
func (j *join) Evaluate(state mem.Ref) int {
	if state == 0 {
		return 0
	}
	j.current, j.matches, j.tries = j.page(state), j.matches[:0], 0
	own := mem.View[joinState](j.own(j.current))
	needFresh := j.incremental && !own.unsettled
	own.unsettled = false
	for operand := range j.loops {
		if j.current.list(operand).count == 0 {
			return 0
		}
		j.loops[operand].rows = j.loops[operand].rows[:0]
	}
	// Nothing is newer than the new event, so in a Sequence it must end the match.
	if needFresh && j.ordered && j.freshIn>>(len(j.loops)-1) == 0 {
		return 0
	}
	found := j.search(0, needFresh)
	if j.overLimit() {
		j.host.Exceed(fmt.Sprintf("a search passed %d combinations of waiting events or %d matches, and was given up",
			j.host.Limits.Combinations, maxMatches))
		return 0
	}
	own.unsettled = found
	return len(j.matches) / len(j.loops)
}

func (j *join) overLimit() bool {
	return j.tries > j.host.Limits.Combinations || len(j.matches) > maxMatches*len(j.loops)
}

// search runs one operand's loop, and reports whether it led to a match.
func (j *join) search(operand int, needFresh bool) (found bool) {
	if operand == len(j.loops) {
		if !holds(j.assertion, &j.host) {
			return false
		}
		j.matches = append(j.matches, j.chosen...)
		return true
	}
	if needFresh && j.freshIn>>operand == 1 {
		return j.try(operand, j.freshRow, false) // its last chance to take part
	}
	for i := range j.current.list(operand).count {
		row := j.candidate(operand, int(i))
		found = j.try(operand, row, needFresh && row != j.freshRow) || found
		if found && j.every>>operand&1 == 0 || j.overLimit() {
			break
		}
	}
	return found
}

func (j *join) try(operand int, row uint32, needFresh bool) bool {
	j.tries++
	if j.ordered && operand > 0 && row < j.chosen[operand-1] {
		return false
	}
	j.chosen[operand] = row
	if asserted := j.loops[operand].asserted; asserted > 0 {
		j.bind(operand, row, asserted)
	}
	return j.search(operand+1, needFresh)
}

// candidate returns the operand's ith row in trial order. Each is found once in an
// evaluation, however many other operands' rows lie between them.
func (j *join) candidate(operand, i int) uint32 {
	l, p := &j.loops[operand], j.current
	if i < len(l.rows) {
		return l.rows[i]
	}
	var row uint32
	switch newestFirst := j.newestFirst>>operand&1 == 1; {
	case i == 0 && newestFirst:
		row = p.list(operand).last
	case i == 0:
		row = p.list(operand).first
	case newestFirst:
		row = p.previous(l.rows[i-1], operand)
	default:
		row = p.next(l.rows[i-1], operand)
	}
	l.rows = append(l.rows, row)
	return row
}
