package main

import (
	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/decision"
	"github.com/portent-cep/portent/epn"
)

// kinds lists the kinds of agent that every command knows.
func kinds() []epn.Kinds { return []epn.Kinds{agents.Builtin(), decision.Kinds()} }
