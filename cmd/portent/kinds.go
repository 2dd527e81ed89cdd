package main

import (
	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/decision"
	"github.com/portent-cep/portent/epn"
)

// kinds lists the kinds of agent that every command knows, after some that take the place of those of their names.
func kinds(own ...epn.Kinds) []epn.Kinds { return append(own, agents.Builtin(), decision.Kinds()) }
