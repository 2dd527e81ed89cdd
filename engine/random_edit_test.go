package engine_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// An edit's oracle runs each new rule beside the old ones, under its name with nextSuffix,
// and has it derive copies of its types, with mutedSuffix, that nothing reads.
const (
	nextSuffix  = "Next"
	mutedSuffix = "Muted"
)

// randomEdit is a network's versions: the first, one that is saved during the catch-up, and the edit.
type randomEdit struct {
	versions [3][]byte
	// oracles are the first two versions with the edit's new rules beside them.
	oracles [2][]byte
	// renewed names the rules that the edit adds or changes.
	renewed []string
}

func newRandomEdit(n *randomNetwork, roll dice) randomEdit {
	n.roll = roll
	var edit randomEdit
	var versions [3][]object
	var oracles [2][]object
	added := false
	order := some(roll, len(n.rules), roll.upTo(len(n.rules))...)
	for place, i := range order {
		old := [2]object{n.rules[i], n.rules[i]}
		if roll.oneIn(5) {
			old[1] = n.rule(i)
		}
		fate := pick(roll, "changed", "kept", "changed", "kept", "added", "removed")
		// Where a removed rule stands beside an added one is anyone's choice, and no version may be empty.
		if place == 0 || fate == "removed" && added {
			fate = "changed"
		}
		if added = fate == "added"; !added {
			for v := range old {
				versions[v], oracles[v] = append(versions[v], old[v]), append(oracles[v], old[v])
			}
		}
		switch fate {
		case "kept":
			versions[2] = append(versions[2], old[1])
		case "changed", "added":
			next := n.rules[i]
			if !added {
				next = n.rule(i)
			}
			versions[2], edit.renewed = append(versions[2], next), append(edit.renewed, next["name"].(string))
			for v := range oracles {
				oracles[v] = append(oracles[v], muted(next))
			}
		}
	}
	for v, rules := range versions {
		// The text of events that are held when a catch-up begins is gone, so those must read alike.
		edit.versions[v] = n.sourceWith(rules, v == 2 && n.lateness == 0)
	}
	for v, rules := range oracles {
		edit.oracles[v] = n.sourceWith(rules, false)
	}
	return edit
}

func (dice) upTo(n int) (all []int) {
	for i := range n {
		all = append(all, i)
	}
	return all
}

func muted(rule object) object {
	rule = maps.Clone(rule)
	derived := slices.Clone(rule["derivedEvents"].([]object))
	for i := range derived {
		derived[i] = maps.Clone(derived[i])
		derived[i]["name"] = derived[i]["name"].(string) + mutedSuffix
	}
	rule["name"], rule["derivedEvents"] = rule["name"].(string)+nextSuffix, derived
	return rule
}

// sourceWith returns the network with other rules, and if asked with its types and their attributes in another order.
func (n *randomNetwork) sourceWith(rules []object, reversed bool) []byte {
	var tree struct {
		EPN object `json:"epn"`
	}
	decoder := json.NewDecoder(bytes.NewReader(n.source))
	decoder.UseNumber()
	if err := decoder.Decode(&tree); err != nil {
		panic(err)
	}
	types := tree.EPN["events"].([]any)
	for _, t := range types {
		twin := maps.Clone(t.(object))
		if twin["name"] = twin["name"].(string) + mutedSuffix; reversed {
			slices.Reverse(twin["attributes"].([]any))
		}
		types = append(types, twin)
	}
	if reversed {
		slices.Reverse(types)
	}
	segmentations := slices.SortedFunc(maps.Values(n.segmentations), func(a, b object) int {
		return strings.Compare(a["name"].(string), b["name"].(string))
	})
	tree.EPN["events"], tree.EPN["epas"] = types, rules
	tree.EPN["contexts"] = object{"temporal": n.temporals, "segmentation": segmentations, "composite": n.composites}
	source, err := json.Marshal(tree)
	if err != nil {
		panic(err)
	}
	return source
}
