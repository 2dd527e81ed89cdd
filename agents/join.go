package agents

import (
	"slices"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/wire"
)

var (
	allKind      = joinKind("All", "Matches one waiting event from each operand, whatever order they came in.", false)
	sequenceKind = joinKind("Sequence", "Matches one waiting event from each operand, none of which came before that of the operand before it.", true)
)

func joinKind(name, doc string, ordered bool) *agent.Kind {
	return &agent.Kind{
		Name:        name,
		Doc:         doc,
		Partitioned: true,
		Fields: []document.Field{{
			Name: "assertion", Form: document.Expression,
			Doc: "A condition that the events of a match meet together.",
		}},
		OperandFields: []document.Field{{
			Name: "instanceSelectionPolicy", Form: document.Choice,
			Choices: []string{"First", "Last", "Override", "Every"}, Default: "First",
			Doc: "Which waiting event to use: the oldest that fits, the newest that fits, only the latest to arrive, or each that fits.",
		}},
		Build: func(rule *agent.Draft) agent.Logic { return newJoinLogic(rule, ordered) },
	}
}

// joinLogic is an All rule or, if ordered, a Sequence.
type joinLogic struct {
	operands  []agent.Operand
	ordered   bool
	assertion *expression.Program
	// These are sets of operands. The loop over one in every goes on after a match.
	newestFirst, override, every, consume uint32
	// incremental is set when a combination that did not match once never will.
	incremental bool
}

func newJoinLogic(rule *agent.Draft, ordered bool) *joinLogic {
	l := &joinLogic{operands: rule.Operands, ordered: ordered}
	for i, o := range rule.Operands {
		switch o.Node.Get("instanceSelectionPolicy").Text() {
		case "Last":
			l.newestFirst |= 1 << i
		case "Override":
			l.override |= 1 << i
		case "Every":
			l.every |= 1 << i
		}
		if !o.Reuse {
			l.consume |= 1 << i
		}
	}
	if ordered {
		// A Sequence has one match, unless an operand is both Every and Reuse; then it has all.
		if l.every &^= l.consume; l.every != 0 {
			l.every = ^uint32(0)
		}
	}
	l.assertion = rule.Condition(rule.Node.Get("assertion"), l.Names())
	l.incremental = !rule.Deferred && (l.assertion == nil || !l.assertion.ReadsClock())
	return l
}

func (l *joinLogic) Names() expression.Names {
	var names expression.Names
	for i, o := range l.operands {
		names.Events = append(names.Events, expression.EventName{Name: o.Name, Type: o.Type, Index: i})
	}
	return names
}

func (l *joinLogic) Grows([]expression.Read) bool { return l.override != 1<<len(l.operands)-1 }

func (l *joinLogic) New(host agent.Host, reads []expression.Read) agent.Agent {
	j := &join{joinLogic: l, loops: make([]loop, len(l.operands)), chosen: make([]uint32, len(l.operands))}
	kept := newShapes(l.operands)
	// What the assertion reads comes first in a row, so that a search unpacks no more.
	for i, o := range l.operands {
		if l.assertion != nil && kept[i].keep(o.Name, l.assertion.Reads()) {
			j.loops[i].asserted = slices.Clone(kept[i].slots)
		}
	}
	for i, o := range l.operands {
		kept[i].keep(o.Name, reads)
	}
	for i := range j.loops {
		j.loops[i].event = kept[i].blank()
	}
	j.ledger = newLedger(host, kept, mem.SizeOf[joinState](), 0)
	return j
}

type joinState struct {
	// unsettled is set while events that were there before the last arrival may match among themselves.
	unsettled bool
}

type join struct {
	*joinLogic
	ledger
	// The row that entered last, and the operands that it entered.
	freshRow, freshIn uint32

	// The evaluation in hand. matches has a row for each operand of each match.
	current page
	loops   []loop
	chosen  []uint32
	matches []uint32
	tries   int
	// failed is set once the assertion has.
	failed bool
	// For a Trace: how many combinations failed the assertion, the rows of the first few, and whether one of a single event did.
	missed      int
	misses      []uint32
	missedAlone bool
}

func (j *join) Enter(state *mem.Ref, e *event.Event, operands uint32) bool {
	replaced := operands & j.override
	if j.host.Trace != nil {
		replaced &^= j.vacant(*state)
	}
	if replaced != 0 && *state != 0 {
		p := j.page(*state)
		for operand := range each(replaced) {
			j.empty(p, operand)
		}
	}
	if j.freshRow, j.freshIn = j.add(state, e, operands, nil); j.host.Trace != nil {
		j.sayEntered(replaced)
	}
	return j.freshIn != 0
}

func (j *join) Bind(match int) {
	rows := j.matches[match*len(j.loops):][:len(j.loops)]
	if j.bindRows(rows); j.host.Trace != nil {
		j.tellMatch(rows)
	}
}

func (j *join) bindRows(rows []uint32) {
	for operand, row := range rows {
		e := &j.loops[operand].event
		j.current.unpack(j.packed(row), j.shapes[operand].slots, e.Slots())
		j.host.Env.Events[operand] = e
	}
}

func (j *join) Consume(state *mem.Ref) {
	used := j.matches
	if j.ordered {
		used = used[len(used)-len(j.loops):]
	}
	for match := range slices.Chunk(used, len(j.loops)) {
		for operand := range each(j.consume) {
			j.remove(j.current, match[operand], operand)
		}
	}
	if j.host.Trace != nil && j.consume != 0 {
		j.host.Trace.Say("the match used up its %s", namesOf(j.operands, j.consume, "and"))
	}
	if j.current.head().end == j.rowsAt {
		j.Drop(*state)
		*state = 0
	}
}

func (j *join) Save(state mem.Ref, w *wire.Writer) {
	p := j.page(state)
	j.saveRows(p, w)
	w.Bool(mem.At[joinState](p, j.ownAt).unsettled)
}

func (j *join) Load(r *wire.Reader) mem.Ref {
	state := j.loadRows(r)
	mem.At[joinState](j.page(state), j.ownAt).unsettled = r.Bool()
	return state
}
