package engine

import (
	"fmt"

	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/wire"
)

// follow has the workers go on from an earlier version. Each keeps what it has of the rules that are unchanged,
// and gets its part of the others' states: those that were caught up, and those that are now spread otherwise.
func (r *remote) follow(earlier *remote, caughtUp map[version][]byte) error {
	e, count := r.engine, len(earlier.orders)
	sections, given := e.newSorter(count), make([]wire.Writer, count)
	for i, s := range model.Successions(earlier.engine.network.Rules, e.network.Rules)[:len(e.rules)] {
		state, found := caughtUp[versionOf(s.After)]
		var whole section
		var err error
		switch rule := e.rules[i][0]; {
		case rule.Windowless:
			continue
		case s.Unchanged() && earlier.engine.rules[s.Before.Index][0].lane.unit.Spread != rule.lane.unit.Spread:
			whole, err = earlier.gather(s.Before.Index)
		case found && !s.Unchanged():
			whole, err = sections.read(i, state)
		default:
			continue
		}
		if err != nil {
			return fmt.Errorf("rule %s: %w", s.Name(), err)
		}
		for partition := range given {
			given[partition].Count(i)
			given[partition].Block(sections.partOf(i, whole, partition).bytes())
		}
	}
	r.orders = earlier.orders
	for partition := range given {
		w := r.order(partition, orderChange)
		r.writeNetwork(w)
		w.Block(given[partition].Bytes)
	}
	return nil
}

// gather fetches all that the workers have of a rule.
func (r *remote) gather(rule int) (section, error) {
	parts := make([][]byte, len(r.orders))
	err := r.askAll(orderSection, func(w *wire.Writer) { w.Count(rule) }, func(partition int, results *wire.Reader) {
		parts[partition] = results.Block()
	})
	if err != nil {
		return section{}, err
	}
	return r.engine.newSorter(len(parts)).join(rule, parts)
}
