package plan

import (
	"fmt"
	"slices"
	"strings"
)

// String describes the plan for people.
func (p *Plan) String() string {
	var text strings.Builder
	for level, units := range p.Levels {
		fmt.Fprintf(&text, "stage %d\n", level+1)
		for _, u := range units {
			fmt.Fprintf(&text, "  %s\n", u.heading())
			for _, r := range u.Rules {
				fmt.Fprintf(&text, "    %s\n", r.flow())
				if r.Unsplit != "" {
					fmt.Fprintf(&text, "      not split: %s\n", r.Unsplit)
				}
			}
		}
	}
	return text.String()
}

func (u *Unit) heading() string {
	heading := "on one shard"
	switch u.Spread {
	case ByPosition:
		heading = "on all shards, with no state"
	case ByKey:
		var names []string
		for _, s := range u.Rules[0].Keys {
			names = append(names, s.Name)
		}
		heading = "on all shards, split by " + strings.Join(names, " and ")
	}
	if slices.ContainsFunc(u.Rules, func(r *Rule) bool { return r.Loop != nil }) {
		heading += ", in a loop"
	}
	if u.crowd {
		heading += ", found by " + strings.Join(u.indexed(), " or ")
	}
	return heading
}

func (r *Rule) flow() string {
	var inputs, outputs []string
	for _, t := range r.Spec.Inputs {
		inputs = append(inputs, t.Name)
	}
	for _, d := range r.Derivations {
		if !slices.Contains(outputs, d.Type.Name) {
			outputs = append(outputs, d.Type.Name)
		}
	}
	if outputs == nil {
		outputs = []string{"nothing"}
	}
	return fmt.Sprintf("%s (%s): %s -> %s", r.Name, r.Kind.Name, strings.Join(inputs, ", "), strings.Join(outputs, ", "))
}
