package model

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/document"
)

// Action is a sort of Dial. The less harmful come first.
type Action uint8

// The actions.
const (
	Switch Action = iota
	Reshard
	Ease
	Shed
)

// ActionNames has the actions as networks name them.
var ActionNames = []string{"implementation", "shards", "parameter", "shed"}

func (a Action) String() string { return ActionNames[a] }

// Harms reports whether the action changes what is derived.
func (a Action) Harms() bool { return a >= Ease }

// ShardsDial is the name of the one Dial that does Reshard. MaxShards is its bound.
const (
	ShardsDial = "shards"
	MaxShards  = 256
)

// Dial is something that can be changed in a running network, with no new version and no loss of state.
type Dial struct {
	Name   string
	Action Action
	// Rule is the Index of the rule to Switch or Ease, and Parameter the field for the latter.
	Rule      int
	Parameter *document.Field
	Shedding  *Shedding
	// Usual is the value that the rules give. It is empty for the shards, whose usual number is the server's.
	Usual string
	// Automatic is set if the server may choose among Steps by itself. Those that do harm begin at Usual, and do more and more.
	Automatic bool
	Steps     []string
	// Choices has all implementations, and a number lies from Min to Max.
	Choices  []string
	Min, Max int64
}

// DialOf names the dial of a rule's implementation, or of one of its parameters.
func DialOf(field string, r *Rule) string { return field + " of " + r.Name }

// Settings has values by the names of their dials. A dial that is left out is at its usual value.
type Settings map[string]string

// Value returns a dial's.
func (s Settings) Value(d *Dial) string {
	if value, set := s[d.Name]; set {
		return value
	}
	return d.Usual
}

// Dropped returns the share of its events that a dial sheds.
func (s Settings) Dropped(d *Dial) float64 { return float64(d.Number(s.Value(d))) / 100 }

// Dial returns the one of that name, or nil.
func (n *Network) Dial(name string) *Dial {
	if i := slices.IndexFunc(n.Dials, func(d *Dial) bool { return d.Name == name }); i >= 0 {
		return n.Dials[i]
	}
	return nil
}

func (d *Dial) isDuration() bool { return d.Parameter != nil && d.Parameter.Form == document.Duration }

// Spell writes a number as the dial's values are written.
func (d *Dial) Spell(number int64) string {
	switch {
	case d.Action == Shed:
		return fmt.Sprint(number, "%")
	case d.isDuration():
		return document.FormatDuration(number)
	}
	return strconv.FormatInt(number, 10)
}

// Number reads what Spell wrote, or what a person typed. It returns -1 for anything else.
func (d *Dial) Number(value string) int64 {
	if d.isDuration() {
		if millis, ok := document.ParseDuration(value); ok {
			return millis
		}
	}
	if d.Action == Shed {
		value = strings.TrimSuffix(strings.TrimSpace(value), "%")
	}
	number, err := strconv.ParseInt(strings.TrimSpace(value), 10, 64)
	if err != nil {
		return -1
	}
	return number
}

// Check returns a value for one of the network's dials in its usual spelling, or says why the dial cannot have it.
func (n *Network) Check(d *Dial, value string) (string, error) {
	if d.Action == Switch {
		if choice := strings.ToLower(strings.TrimSpace(value)); slices.Contains(d.Choices, choice) {
			return choice, nil
		}
		return "", fmt.Errorf("%s is one of %s, not %s", d.Name, strings.Join(d.Choices, ", "), document.Quote(value))
	}
	number := d.Number(value)
	if number < d.Min || number > d.Max {
		return "", fmt.Errorf("%s goes from %s to %s, and cannot be %s", d.Name, d.Spell(d.Min), d.Spell(d.Max), document.Quote(value))
	}
	if d.Action == Ease {
		if _, err := n.Rules[d.Rule].Logic.(agent.Adjustable).WithParameter(d.Parameter.Name, number); err != nil {
			return "", fmt.Errorf("%s cannot be %s: %w", d.Name, d.Spell(number), err)
		}
	}
	return d.Spell(number), nil
}

// Adjusted returns the network as it runs with settings that have passed Check. The two share their event types, and their rules mean the same.
func (n *Network) Adjusted(settings Settings) *Network {
	adjusted := *n
	adjusted.Rules, adjusted.Settings = slices.Clone(n.Rules), settings
	for _, d := range n.Dials {
		value, set := settings[d.Name]
		if !set || d.Action != Switch && d.Action != Ease {
			continue
		}
		r := *adjusted.Rules[d.Rule]
		if logic := r.Logic.(agent.Adjustable); d.Action == Switch {
			r.Logic = logic.WithImplementation(value)
		} else if eased, err := logic.WithParameter(d.Parameter.Name, d.Number(value)); err == nil {
			r.Logic = eased
		}
		adjusted.Rules[d.Rule] = &r
	}
	return &adjusted
}
