// Package epn reads and checks event processing networks in Proton's JSON, and
// makes the events that they declare.
package epn

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/loader"
	"github.com/portent-cep/portent/internal/model"
)

// Network is a network without errors. It is safe for concurrent use.
type Network model.Sealed

// Kinds is a set of the kinds of agent that a network may use, such as agents.Builtin returns.
type Kinds agent.Table

// Load reads a network and lists all its problems, in the order of the source.
// The network is nil if any of them is an error.
func Load(source []byte, kinds ...Kinds) (*Network, []Problem) {
	network, found := loader.Load(source, merge(kinds))
	var problems []Problem
	for _, p := range found {
		problems = append(problems, newProblem(p))
	}
	if network == nil {
		return nil, problems
	}
	return (*Network)(model.Seal(network)), problems
}

// Schema returns a JSON Schema, in draft 7, of the networks that use those kinds.
// It covers the fields and their forms. Names and expressions are left to Load.
func Schema(kinds ...Kinds) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(document.Schema("Portent event processing network", loader.Format(merge(kinds)))); err != nil {
		panic(err) // a schema is only maps, lists, strings and numbers
	}
	return text.Bytes()
}

// merge keeps the first kind of each name.
func merge(sets []Kinds) (kinds []*agent.Kind) {
	for _, set := range sets {
		for _, kind := range agent.Table(set).Kinds() {
			if !slices.ContainsFunc(kinds, func(k *agent.Kind) bool { return k.Name == kind.Name }) {
				kinds = append(kinds, kind)
			}
		}
	}
	return kinds
}

// Name returns epn.name.
func (n *Network) Name() string { return n.model().Name }

func (n *Network) model() *model.Network { return (*model.Sealed)(n).Open() }
