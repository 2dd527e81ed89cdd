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
		return absence{operands: rule.Operands}
	},
}

// absence needs one bit of state, which the reference itself holds.
type absence struct {
	blockless
	operands []agent.Operand
	trace    agent.Trace
}

const sawEvent mem.Ref = 1

func (absence) Names() expression.Names      { return expression.Names{} }
func (absence) Grows([]expression.Read) bool { return false }

func (a absence) New(host agent.Host, _ []expression.Read) agent.Agent {
	return &absence{operands: a.operands, trace: host.Trace}
}

func (a *absence) Enter(state *mem.Ref, _ *event.Event, _ uint32) bool {
	if *state = sawEvent; a.trace != nil {
		a.trace.Say("is what the rule waits for, so this window will not fire")
	}
	return true
}

func (a *absence) Evaluate(state mem.Ref) int {
	if state != sawEvent {
		return 1
	}
	if a.trace != nil {
		a.trace.Say("no match: what the rule waits for came in time")
	}
	return 0
}

func (a *absence) Bind(int) {
	for i := 0; a.trace != nil && i < len(a.operands); i++ {
		if o := a.operands[i]; o.Filter == nil {
			a.trace.Say("no %s came", o.Type.Name)
		} else {
			a.trace.Say("no %s came that met `%s`", o.Type.Name, o.Filter.Text())
		}
	}
}

func (absence) Describe(mem.Ref) string {
	return "what the rule waits for has come, so it will not fire"
}

func (absence) Load(*wire.Reader) mem.Ref { return sawEvent }
