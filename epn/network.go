// Package epn reads and checks event processing networks in Proton's JSON, and
// makes the events that they declare.
package epn

import (
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/model"
)

// Network is a network without errors. It is safe for concurrent use.
type Network model.Sealed

// Kinds is a set of the kinds of agent that a network may use, such as agents.Builtin returns.
type Kinds agent.Table

// Load reads a network and lists all its problems, in the order of the source.
// The network is nil if any of them is an error.
func Load(source []byte, kinds ...Kinds) (*Network, []Problem) { panic("todo") }

// Name returns epn.name.
func (n *Network) Name() string { return n.model().Name }

func (n *Network) model() *model.Network { return (*model.Sealed)(n).Open() }

// Problem is an error or a warning about one spot in a network's source.
type Problem struct {
	Warning      bool
	Line, Column int
	Path         string
	Message      string
}

// String gives "line:column: error: message", the path, and the source with a caret under the spot.
func (p Problem) String() string { panic("todo") }
