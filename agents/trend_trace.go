package agents

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/mem"
)

// Sources has none, since trend.count is a count.
func (*trendLogic) Sources(string) []*expression.Program { return nil }

// marksOnly reports whether the rule has rows just because it is traced. They then meet no limit and are in no snapshot.
func (t *trend) marksOnly() bool { return t.marks > 0 && !t.keepsRows }

func (t *trend) keepMark(state *mem.Ref, e *event.Event, operand int) {
	if int(t.open(state).list(operand).count) < t.host.Limits.Waiting {
		t.add(state, e, 1<<operand, nil)
	}
}

// sayStep tells how a value went on from the run before it.
func (t *trend) sayStep(operand int, before, after run) {
	from := t.programs[operand]
	value, previous := agent.Quote{Value: event.DoubleValue(after.last), From: from}, any("the value")
	if len(t.operands) == 1 { // or else there is no telling whether it is sensitive
		previous = agent.Quote{Value: event.DoubleValue(before.last), From: from}
	}
	switch {
	case before.length == 0:
		t.host.Trace.Say("%s is %v, which starts a run: %s", from.Text(), value, t.progress(after))
	case after.length > 1:
		t.host.Trace.Say("%s is %v, %s %v before it: %s", from.Text(), value, t.relation, previous, t.progress(after))
	default:
		t.host.Trace.Say("%s is %v, not %s %v before it, so the run starts again: %s", from.Text(), value, t.relation, previous, t.progress(after))
	}
}

func (t *trend) progress(r run) string {
	if r.length < t.least {
		return fmt.Sprintf("%d of %d so far", r.length, t.least)
	}
	return fmt.Sprintf("%d in a row", r.length)
}

func (t *trend) tellRun(p page) {
	var rows []uint32
	length := t.run(p).length
	for row := p.head().end; int64(len(rows)) < length && row > t.rowsAt; {
		if row = p.before(row); p.operands(row) != 0 {
			rows = append(rows, row)
		}
	}
	for range length - int64(len(rows)) {
		t.host.Trace.Behind(t.operands[0].Name, 0)
	}
	for _, row := range slices.Backward(rows) {
		t.host.Trace.Behind(t.operands[bits.TrailingZeros32(p.operands(row))].Name, t.mark(p, row))
	}
	t.host.Trace.Say("matched a run of %d values, each %s the one before; it takes %d", length, t.relation, t.least)
}

func (t *trend) Describe(state mem.Ref) string {
	return "the run has " + t.progress(*t.run(t.page(state)))
}
