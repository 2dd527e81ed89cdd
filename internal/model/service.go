package model

import (
	"slices"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
)

// Service is epn.service. Durations are milliseconds, and a level of 0 is not declared.
type Service struct {
	Latency, Lag int64
	Memory       int64
	// Completeness is the least share of an event type that must reach each rule.
	Completeness float64
	Priority     int
	// Advises is set if the server only says what it would do.
	Advises bool
	Settle  int64
}

// IncompleteAttribute marks a derived event that shed events may have touched. Only the derived types of a network that may shed have it.
const IncompleteAttribute = "Incomplete"

// IsMark tells that attribute from one of the same name that a network declares.
func IsMark(a event.Attribute) bool { return a.BuiltIn && a.Name == IncompleteAttribute }

// Unmarked returns a type's attributes without the mark, so that allowing a network to shed changes no type.
func Unmarked(t *event.Type) []event.Attribute {
	if last := len(t.Attributes) - 1; IsMark(t.Attributes[last]) {
		return t.Attributes[:last]
	}
	return t.Attributes
}

// The types under which a server tells the networks that declare them about itself.
const (
	ReadingEvent     = "PortentReading"
	RuleReadingEvent = "PortentRuleReading"
	NoticeEvent      = "PortentNotice"
)

// ServerEvents has the kinds of their attributes.
var ServerEvents = map[string]map[string]event.Kind{
	ReadingEvent: {
		"network": event.String, "latency": event.Double, "lag": event.Double, "rate": event.Double, "forecast": event.Double,
		"queue": event.Int, "memory": event.Int, "busy": event.Double, "completeness": event.Double, "shed": event.Int,
	},
	RuleReadingEvent: {
		"network": event.String, "rule": event.String, "rate": event.Double, "latency": event.Double, "busy": event.Double, "memory": event.Int, "windows": event.Int,
	},
	NoticeEvent: {
		"network": event.String, "kind": event.String, "level": event.String, "actor": event.String, "what": event.String, "why": event.String,
		"value": event.Double, "limit": event.Double,
	},
}

// MayShed reports whether any of the network's dials sheds. Those come last.
func (n *Network) MayShed() bool { return len(n.Dials) > 0 && n.Dials[len(n.Dials)-1].Action == Shed }

// HasLevels reports whether there is a level that a load could break.
func (s *Service) HasLevels() bool { return s.Latency > 0 || s.Lag > 0 || s.Memory > 0 }

// Adapts reports whether the server has any reason to turn the network's dials: a level of its own, or that of a higher network.
func (n *Network) Adapts() bool { return n.Service != nil && (n.Service.HasLevels() || n.MayShed()) }

// Shedding is a place where events may be left out.
type Shedding struct {
	Type *event.Type
	// At names the rule that goes without them. It is empty for the source, and so for all rules.
	At string
	By Method
	// Choice is the key for ByKey and the condition for ByExpression. It reads the event as Events[0].
	Choice *expression.Program
	// Doubts has, by each rule's Index, for how long after an event is shed its results are in doubt.
	Doubts []int64
}

// Method is how the events to shed are chosen.
type Method string

// The methods.
const (
	ByTurn       Method = "nth"
	ByChance     Method = "random"
	ByKey        Method = "key"
	ByExpression Method = "expression"
)

// Starves reports whether the rule itself goes without the events.
func (s *Shedding) Starves(r *Rule) bool {
	return (s.At == "" || s.At == r.Name) && slices.Contains(r.Inputs(), s.Type)
}

// Completeness returns the least share of an event type that reaches a rule, given the share that each shedding dial drops.
func (n *Network) Completeness(dropped func(*Dial) float64) float64 {
	least := 1.0
	for _, d := range n.Dials {
		if d.Shedding == nil {
			continue
		}
		kept := 1.0
		for _, other := range n.Dials {
			if s := other.Shedding; s != nil && s.Type == d.Shedding.Type && (s.At == "" || s.At == d.Shedding.At) {
				kept *= 1 - dropped(other)
			}
		}
		least = min(least, kept)
	}
	return least
}

// Allows reports whether some settings shed no more than the network's level of completeness lets them.
func (n *Network) Allows(settings Settings) bool {
	const rounding = 1e-9
	return n.Service == nil || n.Completeness(settings.Dropped) >= n.Service.Completeness-rounding
}
