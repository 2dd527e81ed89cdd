package agents

import (
	"fmt"

	"github.com/portent-cep/portent/agents/internal/summary"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/wire"
)

// runningVariable is one that a tally cannot hold, outside a Rolling window. It has a cell
// in the page for all events that count. If only some operands consume, it has a second for
// the events of the others, which is what the first goes back to after a match.
type runningVariable struct {
	*variable
	summary.Running
	cells []uint32
}

// addRunning lays out a variable's cells from an offset in the page's own part, and returns their end.
func (a *aggregate) addRunning(v *variable, running summary.Running, at int) int {
	r := runningVariable{v, running, []uint32{uint32(at)}}
	if a.consumed != 0 && a.consumed != 1<<len(a.operands)-1 {
		r.cells = append(r.cells, uint32(at+r.Size()))
	}
	a.running = append(a.running, r)
	return at + len(r.cells)*r.Size()
}

func (a *aggregate) cell(p page, r *runningVariable, i int) []byte {
	return p[a.ownAt+r.cells[i]:][:r.Size()]
}

func (a *aggregate) enterRunning(p page, e *event.Event, operand int) {
	for i := range a.running {
		r := &a.running[i]
		if r.sample(&a.sample, operand, e, &a.host); !a.sample.Given {
			continue
		}
		if !r.Add(a.cell(p, r, 0), &a.sample, a.host.Env.Now) {
			a.host.Exceed(fmt.Sprintf("%s has more than %d values, or %d MiB of them, in one window; further ones are left out",
				r.name, a.host.Limits.Waiting, summary.MaxBytes>>20))
		} else if len(r.cells) > 1 && a.operands[operand].Reuse {
			r.Add(a.cell(p, r, 1), &a.sample, a.host.Env.Now)
		}
	}
}

// runningResult takes a nil page for an empty partition.
func (a *aggregate) runningResult(p page, r *runningVariable) event.Value {
	if p == nil {
		return r.Result(make([]byte, r.Size()))
	}
	return r.Result(a.cell(p, r, 0))
}

func (a *aggregate) consumeRunning(p page) {
	for i := range a.running {
		r := &a.running[i]
		cell := a.cell(p, r, 0)
		r.Free(cell)
		if clear(cell); len(r.cells) > 1 {
			var w wire.Writer
			r.Save(a.cell(p, r, 1), &w)
			r.Load(cell, &wire.Reader{Bytes: w.Bytes})
		}
	}
}

func (a *aggregate) eachCell(p page, visit func(r summary.Running, cell []byte)) {
	for i := range a.running {
		for j := range a.running[i].cells {
			visit(a.running[i].Running, a.cell(p, &a.running[i], j))
		}
	}
}
