package model

import (
	"github.com/portent-cep/portent/internal/agent"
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

// The types under which a server tells the networks that declare them about itself.
const (
	ReadingEvent     = "PortentReading"
	RuleReadingEvent = "PortentRuleReading"
	NoticeEvent      = "PortentNotice"
)

// ServerEvents lists them.
var ServerEvents = []string{ReadingEvent, RuleReadingEvent, NoticeEvent}

// MayShed reports whether any of the network's dials sheds. Those come last.
func (n *Network) MayShed() bool { return len(n.Dials) > 0 && n.Dials[len(n.Dials)-1].Action == Shed }

// Shedding is a place where events may be left out.
type Shedding struct {
	Type *event.Type
	// At names the rule that goes without them. It is empty for the source, and so for all rules.
	At string
	By Method
	// Choice is the key for ByKey and the condition for ByExpression. It reads the event as Events[0].
	Choice *expression.Program
	// Touches lists the rules whose state may lack something for a while after an event is shed.
	Touches []Touch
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

// Touch says for how long a rule, by its Index, may feel a loss. That may be agent.Never.
type Touch struct {
	Rule int
	For  int64
}

// Starves reports whether the rule itself goes without the events.
func (s *Shedding) Starves(r *Rule) bool {
	for _, t := range r.Inputs() {
		if t == s.Type {
			return s.At == "" || s.At == r.Name
		}
	}
	return false
}

// Trace fills in Touches. Components are those of the network's rules.
func (s *Shedding) Trace(components []*Component) {
	// For so long after a loss, the derived events of a type may be missing or other than they should be.
	doubtful := map[*event.Type]int64{}
	for _, c := range components {
		inputs := int64(-1)
		for _, r := range c.Rules {
			if s.Starves(r) {
				inputs = max(inputs, 0)
			}
			for _, t := range r.Inputs() {
				if lasts, is := doubtful[t]; is {
					inputs = max(inputs, lasts)
				}
			}
		}
		for i := 0; inputs >= 0 && i < len(c.Rules); i++ {
			r := c.Rules[i]
			memory, lasts := max(r.Reach(), r.Lookback()), agent.Never
			if !c.Loop && memory < agent.Never-inputs {
				lasts = inputs + memory
			}
			if memory > 0 || !r.Kind.Stateless {
				s.Touches = append(s.Touches, Touch{r.Index, lasts})
			}
			for _, d := range r.Derivations {
				doubtful[d.Type] = max(doubtful[d.Type], lasts)
			}
		}
	}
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
