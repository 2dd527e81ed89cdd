package agents

import (
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/wire"
)

func (a *rollingAggregate) savedTags() uint64 {
	if agent.Carrying(a.host.Trace) {
		return 1<<64 - 1
	}
	return 1<<markShift - 1
}

func (a *rollingAggregate) Save(state mem.Ref, w *wire.Writer) {
	a.open(state)
	a.window.Save(w, a.savedTags())
}

func (a *rollingAggregate) Load(r *wire.Reader) mem.Ref {
	a.open(0)
	a.window.Load(r, a.savedTags())
	for row := 0; row < a.window.Rows() && r.Require(a.operand(row) < len(a.operands)); row++ {
		if a.attributes >= 0 {
			operand, s := a.operand(row), a.window.Sample(row, a.attributes)
			attributes := wire.Reader{Bytes: s.Bytes}
			if r.Require(s.Given == (a.arrays>>operand&1 == 1)) && s.Given {
				a.shapes[operand].load(&attributes)
			}
			r.Require(attributes.Err == nil)
		}
	}
	return a.state
}

// Describe works on a copy, from which the old events can go.
func (a *rollingAggregate) Describe(state mem.Ref) string {
	var w wire.Writer
	a.Save(state, &w)
	a.Load(&wire.Reader{Bytes: w.Bytes})
	defer a.window.Drop()
	for a.expire(); a.window.Events() > a.most; {
		a.window.Pop()
	}
	values := make([]event.Value, len(a.variables))
	a.results(values)
	return a.describe(int64(a.window.Events()), values)
}
