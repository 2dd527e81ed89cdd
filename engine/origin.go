package engine

import (
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/event"
)

// Origin says where a derived event came from.
type Origin struct {
	// Rule is the name of the rule that derived it.
	Rule string
	// Input counts the inputs that had been handled by then. It is 0 if a timer led to
	// the event before any input of that time.
	Input uint64
}

// Origins returns the origin of each event that an Emit has just been given. It is the
// one method that an Emit may call. It serves Portent's backtests, and is not promised to other programs.
func (e *Engine) Origins(derived []*epn.Event) []Origin {
	positions := make(map[*event.Event]int, len(derived))
	for i, d := range derived {
		positions[(*event.Event)(d)] = i
	}
	origins := make([]Origin, len(derived))
	for _, l := range e.lanes {
		for _, s := range l.derived {
			if i, asked := positions[s.event]; asked {
				origins[i] = Origin{e.plan.Rules[s.rule].Name, s.input}
			}
		}
	}
	return origins
}
