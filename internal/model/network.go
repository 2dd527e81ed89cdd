// Package model holds a network that has passed its checks: names are resolved
// and expressions compiled. Nothing in it changes after loading.
package model

import (
	"time"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/table"
)

// Network is a checked event processing network.
type Network struct {
	Name      string
	Syntax    expression.Syntax
	Time      Time
	Types     event.Catalog
	Tables    []*table.Table
	Rules     []*Rule
	Producers []Adapter
	Consumers []Adapter
	// Cases is nil unless the network has a desk.
	Cases *Cases
	// Graphs are those whose past is kept.
	Graphs []*Graph
	// Service is nil unless the network declares levels. Dials go from the least harmful to the most.
	Service *Service
	Dials   []*Dial
	// Settings are those that the network was Adjusted to.
	Settings Settings
	// ReadsEventID is set if an expression may read an EventId, which inputs without one are then given.
	ReadsEventID bool
}

// Time is epn.time. Durations are milliseconds.
type Time struct {
	// Clock is "event", "arrival", or empty if the network leaves it to the command.
	Clock      string
	Lateness   int64
	Idle       int64
	RejectLate bool
	Zone       *time.Location
}

// Adapter is a producer or a consumer.
type Adapter struct {
	Name string
	// Type is spelt File, Timed, Rest, Mail, JMS, DB or Custom.
	Type string
	// Properties has its names in lower case.
	Properties map[string]string
	Events     []Trigger
}

// Trigger picks out events of one type.
type Trigger struct {
	Type *event.Type
	// Condition is nil, or reads the event as Events[0].
	Condition *expression.Program
}

// Sealed hides a Network from programs outside this module, to which its fields
// are not promised.
type Sealed struct{ network *Network }

// Seal wraps n.
func Seal(n *Network) *Sealed { return &Sealed{n} }

// Open returns what Seal wrapped.
func (s *Sealed) Open() *Network { return s.network }
