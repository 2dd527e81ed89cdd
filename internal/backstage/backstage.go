// Package backstage is what the engine offers to Portent's own server and tools, and
// promises to no other program.
package backstage

import (
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/trace"
	"github.com/portent-cep/portent/internal/warm"
)

// Pass is an argument that no other module can write.
type Pass struct{ _ struct{} }

// Of returns an engine's other side.
func Of(engine interface{ Backstage(Pass) Engine }) Engine { return engine.Backstage(Pass{}) }

// Options go with an engine's own.
type Options struct {
	// Trace needs one shard.
	Trace trace.Tracer
	// States makes a Change warm: the rules that an Understudy has caught up to this very point go on from them.
	States warm.States
	// Partitions, if set, hold the engine's windows. They need the network's Source, and the engine takes no Trace or Understudy.
	Partitions Partitions
	Source     []byte
	// Share is set in a Worker's engine.
	Share Share
	// Losses are those that went with a snapshot.
	Losses Losses
	// OnWork, if set, hears from any goroutine of each beat of a rule whose cost can be predicted. It needs a Stopwatch.
	OnWork func(rule string, w agent.Work)
}

// Engine is an engine's other side.
type Engine interface {
	// Origins returns that of each event that an Emit has just been given. It is the one method that an Emit may call.
	Origins(derived []*epn.Event) []Origin
	// Holdings lists what a rule has open for a key, the oldest first, and counts what is
	// past the limit. A key that has all its parts costs one look-up.
	Holdings(of *model.Rule, key trace.Key, limit int) (held []trace.Holding, more int)
	// SkipTo takes an engine that has started to the Progress that another made by way of
	// events that concern none of the keys that this one runs.
	Progress() trace.Progress
	SkipTo(p trace.Progress, emit func([]*epn.Event) error) error
	// Understudy starts some rules of a later version beside the engine.
	Understudy(part warm.Part) warm.Understudy
	// Join makes a whole snapshot, for this engine's network, of that of an engine with Partitions and their parts.
	Join(home []byte, parts [][]byte) ([]byte, error)
	// SetShedding changes the shares that are shed, between two events. The other settings take a Change.
	SetShedding(model.Settings)
	Losses() Losses
	// Sizes estimates each rule's state, in bytes.
	Sizes() []int
}

// Origin says where a derived event came from.
type Origin struct {
	// Rule is the name of the rule that derived it.
	Rule string
	// Input counts the inputs that had been handled by then. It is 0 if a timer led to
	// the event before any input of that time.
	Input uint64
}
