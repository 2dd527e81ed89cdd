package agents

import (
	"math/bits"
	"slices"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/wire"
)

var basicKind = &agent.Kind{
	Name:      "Basic",
	Doc:       "Matches each event that passes a filter, once in every window that it takes part in.",
	Stateless: true,
	Build:     func(rule *agent.Draft) agent.Logic { return basicLogic{rule.Operands} },
}

type basicLogic struct{ operands []agent.Operand }

func (l basicLogic) Names() expression.Names {
	mixed := slices.ContainsFunc(l.operands, func(o agent.Operand) bool { return o.Type != l.operands[0].Type })
	var names expression.Names
	for _, o := range l.operands {
		names.Events = append(names.Events, expression.EventName{Name: o.Name, Type: o.Type, Mixed: mixed})
	}
	return names
}

func (basicLogic) Grows([]expression.Read) bool { return false }

func (l basicLogic) New(host agent.Host, _ []expression.Read) agent.Agent {
	return &basic{basicLogic: l, env: host.Env, trace: host.Trace}
}

type basic struct {
	basicLogic
	blockless
	trace   agent.Trace
	env     *expression.Env
	current *event.Event
	entered uint32
}

func (b *basic) Enter(_ *mem.Ref, e *event.Event, operands uint32) bool {
	b.current, b.entered = e, operands
	return true
}

func (*basic) Evaluate(mem.Ref) int { return 1 }

func (b *basic) Bind(int) {
	if b.env.Events[0] = b.current; b.trace != nil {
		b.trace.Behind(b.operands[bits.TrailingZeros32(b.entered)].Name, b.trace.Mark())
	}
}

func (*basic) Load(*wire.Reader) mem.Ref { return 0 }

// blockless is the part of an agent that has no block to consume, free or save.
type blockless struct{}

func (blockless) Consume(*mem.Ref)           {}
func (blockless) Drop(mem.Ref)               {}
func (blockless) Save(mem.Ref, *wire.Writer) {}
