package engine

import (
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/table"
)

// Tables returns the rows that the rules read now. A new engine has those that its network lists.
func (e *Engine) Tables() *epn.Tables { return (*epn.Tables)(e.tables) }

// SetTables changes the tables between two events, at the engine's clock: whatever is
// handled from now on reads the new rows, the events that are held for lateness too.
// Tables of another version of the network are carried over as they are by Change.
func (e *Engine) SetTables(tables *epn.Tables) {
	earlier := e.tables
	if e.useTables((*table.Set)(tables)); e.remote != nil {
		e.remote.changeTables(e.tables.Since(earlier))
	}
}

func (e *Engine) useTables(tables *table.Set) {
	e.tables, _ = tables.For(e.network.Tables)
	for _, l := range e.lanes {
		l.env.Tables = e.tables.All()
		for _, r := range l.rules {
			r.env.Tables = e.tables.All()
		}
	}
}
