package agents

import (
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

func (basicLogic) New(host agent.Host, _ []expression.Read) agent.Agent { return &basic{env: host.Env} }

type basic struct {
	blockless
	env     *expression.Env
	current *event.Event
}

func (b *basic) Enter(_ *mem.Ref, e *event.Event, _ uint32) bool {
	b.current = e
	return true
}

func (*basic) Evaluate(mem.Ref) int { return 1 }

func (b *basic) Bind(int) { b.env.Events[0] = b.current }

func (*basic) Load(*wire.Reader) mem.Ref { return 0 }

// blockless is the part of an agent that has no block to consume, free or save.
type blockless struct{}

func (blockless) Consume(*mem.Ref)           {}
func (blockless) Drop(mem.Ref)               {}
func (blockless) Save(mem.Ref, *wire.Writer) {}
