package agents

import (
	"bytes"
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
	// event holds the slots that the assertion needs of the row that is bound.
	event    event.Event
	asserted []int
	bound    uint32
	// read is those slots as the row has them.
	read []byte
}

func (j *join) Evaluate(state mem.Ref) int {
	if j.host.Trace == nil {
		return j.findMatches(state)
	}
	j.missed, j.misses, j.missedAlone = 0, j.misses[:0], false
	matches := j.findMatches(state)
	if matches == 0 {
		j.sayNoMatch(state)
	}
	return matches
}

// findMatches searches in nested loops, the first operand outermost. Where the last
// search found nothing, it skips the combinations that lack the new event.
func (j *join) findMatches(state mem.Ref) int {
	if state == 0 {
		return 0
	}
	p := j.page(state)
	j.current, j.matches, j.tries, j.failed = p, j.matches[:0], 0, false
	own := mem.At[joinState](p, j.ownAt)
	needFresh := j.incremental && !own.unsettled
	own.unsettled = false
	// Nothing is newer than the new event, so in a Sequence it must end the match.
	if needFresh && j.ordered && j.freshIn>>(len(j.loops)-1) == 0 {
		return 0
	}
	for operand := range j.loops {
		if p.list(operand).count == 0 {
			return 0
		}
		l := &j.loops[operand]
		l.rows, l.bound, j.host.Env.Events[operand] = l.rows[:0], 0, &l.event
	}
	found := j.search(0, needFresh)
	if j.overLimit() {
		j.host.Exceed(fmt.Sprintf("a search passed %d combinations of waiting events or %d matches, and was given up",
			j.host.Limits.Combinations, maxMatches))
		return 0
	}
	if own.unsettled = found; !found {
		return 0
	}
	return len(j.matches) / len(j.loops)
}

func (j *join) overLimit() bool {
	return j.tries > j.host.Limits.Combinations || len(j.matches) > maxMatches*len(j.loops)
}

// search runs one operand's loop, and reports whether it led to a match.
func (j *join) search(operand int, needFresh bool) (found bool) {
	if needFresh && j.freshIn>>operand == 1 {
		return j.try(operand, j.freshRow, false) // its last chance to take part
	}
	p, l, newestFirst := j.current, &j.loops[operand], j.newestFirst>>operand&1 == 1
	list := p.list(operand)
	// Where the new event must be the second of two, a row fares as the last did if the assertion would read the same of it.
	paired := needFresh && operand == 0 && len(j.loops) == 2 && j.freshIn>>1 == 1 && j.host.Trace == nil
	var row uint32
	var refused []byte
	for i := range int(list.count) {
		// Each row is found once in an evaluation, however many other operands' rows lie between.
		switch {
		case i < len(l.rows):
			row = l.rows[i]
		case i == 0 && newestFirst:
			row = list.last
		case i == 0:
			row = list.first
		case newestFirst:
			row = p.previous(row, operand)
		default:
			row = p.next(row, operand)
		}
		if operand > 0 && i == len(l.rows) {
			l.rows = append(l.rows, row)
		}
		switch {
		case refused != nil && row != j.freshRow && bytes.HasPrefix(p[j.packed(row):], refused):
			j.tries += 2
		case j.try(operand, row, needFresh && row != j.freshRow):
			found = true
		case paired && !j.failed:
			refused = l.read
		}
		if found && j.every>>operand&1 == 0 || j.overLimit() {
			break
		}
	}
	return found
}

func (j *join) asserts() bool {
	if j.assertion == nil {
		return true
	}
	ok, err := j.assertion.Test(j.host.Env)
	if err != nil {
		j.failed = true
		j.host.Fail("assertion", err)
	}
	return ok && err == nil
}

func (j *join) try(operand int, row uint32, needFresh bool) bool {
	j.tries++
	if j.ordered && operand > 0 && row < j.chosen[operand-1] {
		return false
	}
	j.chosen[operand] = row
	if l := &j.loops[operand]; l.bound != row && len(l.asserted) > 0 {
		l.bound = row
		at := j.packed(row)
		l.read = j.current[at:j.current.unpack(at, l.asserted, l.event.Slots())]
	}
	if operand+1 < len(j.loops) {
		return j.search(operand+1, needFresh)
	}
	if !j.asserts() {
		if j.host.Trace != nil {
			j.noteMiss()
		}
		return false
	}
	j.matches = append(j.matches, j.chosen...)
	return true
}
