package agents

import (
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/wire"
)

var absenceKind = &agent.Kind{
	Name: "Absence",
	Doc:  "Matches, at the end of a window, if no event entered any operand. It needs the Deferred policy.",
	Build: func(rule *agent.Draft) agent.Logic {
		if rule.OpensByEvent && rule.Deferred {
			rule.Node.Get("epaType").Errorf(`here an event opens each window, so none is empty; to find a key that falls silent, use a Pattern that ends in "not"`)
		} else if !rule.Deferred {
			rule.Node.Get("evaluationPolicy").Warnf(`an Immediate Absence rule never fires; set "evaluationPolicy" to "Deferred"`)
		}
		return absence{}
	},
}

// absence needs one bit of state, which the reference itself holds.
type absence struct{ blockless }

const sawEvent mem.Ref = 1

func (absence) Names() expression.Names                         { return expression.Names{} }
func (absence) Grows([]expression.Read) bool                    { return false }
func (a absence) New(agent.Host, []expression.Read) agent.Agent { return a }

func (absence) Enter(state *mem.Ref, _ *event.Event, _ uint32) bool {
	*state = sawEvent
	return true
}

func (absence) Evaluate(state mem.Ref) int {
	if state == sawEvent {
		return 0
	}
	return 1
}

func (absence) Bind(int) {}

func (absence) Load(*wire.Reader) mem.Ref { return sawEvent }
