package live

import (
	"errors"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/server/internal/journal"
)

// Input is an entry of the journal, as a reader of input events sees it.
type Input struct {
	Position uint64
	// At is the wall time of its arrival. No derived event of this entry or a later one has an earlier Received.
	At          int64
	Source, Key string
	// Events are those that could be read, if the entry is a batch. They are good only during the call that gets them.
	Events []event.Event
}

// Applied returns the position of the last entry that has been applied, and the cursor of the last event derived by then.
func (n *Network) Applied() (position uint64, cursor int64) {
	v := n.view.Load()
	return v.Position, v.Derived
}

// Inputs goes through the journal from one position to another, as far as it is kept, while
// each returns true. It reads batches by the given rules, whichever were current at the time.
func (n *Network) Inputs(from, to uint64, rules *Rules, each func(Input) bool) error {
	enough := errors.New("enough")
	for {
		first, _ := n.journal.Bounds()
		err := n.replay(max(from, first), to, func(e *entry) error {
			in := Input{Position: e.position, At: e.At, Source: e.Actor, Key: e.Key}
			if from = e.position + 1; e.Kind == kindEvents {
				if p := decode(e, rules); p.unreadable == nil {
					defer p.body.Release()
					in.Events = p.body.Events
				}
			}
			if !each(in) {
				return enough
			}
			return nil
		})
		switch {
		case errors.Is(err, enough):
			return nil
		case !errors.Is(err, journal.ErrPruned):
			return err
		}
	}
}
