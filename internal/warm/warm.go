// Package warm is the contract between the engine and the server for catching edited
// rules up. Its types keep that part of the engine from programs outside this module.
package warm

import (
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
)

// Part is what an Understudy is to learn.
type Part struct {
	// Network is the next version, and Rules are some of its rules, in their order.
	Network *model.Network
	Rules   []*model.Rule
	// Interruption, if set, is asked now and then. Its error ends the understudy's work.
	Interruption func() error
}

// An Understudy runs rules beside an engine, and beside those that its Change leads to. The
// rules get each input and each derived event in its turn, and what they derive goes nowhere.
type Understudy interface {
	// Reread gives the engine's next batch as the next version reads it, with nil for an event
	// that it refuses. It borrows them, and may change them, until the engine's call returns.
	Reread(batch []*event.Event)
	// Err returns what has ended its work, which does not stop the engine.
	Err() error
	// States returns what the rules hold now.
	States() (States, error)
}

// States are some rules' open windows, saved at one place in the stream and of no use at any other.
type States []byte
