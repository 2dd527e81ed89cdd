package epn

import "github.com/portent-cep/portent/internal/table"

// Tables are the rows of a network's tables at one moment. They never change, and are
// safe for concurrent use: a change returns new Tables, for Engine.SetTables.
type Tables table.Set
