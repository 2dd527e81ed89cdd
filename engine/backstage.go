package engine

import (
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/backstage"
	"github.com/portent-cep/portent/internal/event"
)

// Backstage is for Portent's own server and tools. No other program can call it.
func (e *Engine) Backstage(backstage.Pass) backstage.Engine { return insider{e} }

// insider has the methods of a backstage.Engine.
type insider struct{ *Engine }

func (e insider) Origins(derived []*epn.Event) []backstage.Origin {
	positions := make(map[*event.Event]int, len(derived))
	for i, d := range derived {
		positions[(*event.Event)(d)] = i
	}
	origins := make([]backstage.Origin, len(derived))
	for _, l := range e.lanes {
		for _, s := range l.derived {
			if i, asked := positions[s.event]; asked {
				origins[i] = backstage.Origin{Rule: e.plan.Rules[s.rule].Name, Input: s.input}
			}
		}
	}
	return origins
}
