package ruletext

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Tuning is a change to how one rule works.
type Tuning struct {
	Implementation *string `json:"implementation"`
	// Parameters replace those of their names. A null removes one.
	Parameters map[string]json.RawMessage `json:"parameters"`
}

// Parameters returns a rule's as they are written, or nil.
func Parameters(source []byte, rule string) (json.RawMessage, error) {
	text, node, err := findRule(source, rule)
	if err != nil || node.Get("parameters").Children == nil {
		return nil, err
	}
	return node.Get("parameters").In(text), nil
}

// Tune returns the network as strict JSON with one rule changed. It does not check the values.
func Tune(source []byte, rule string, t Tuning) ([]byte, error) {
	text, node, err := findRule(source, rule)
	if err != nil {
		return nil, err
	}
	var edits []Edit
	if t.Implementation != nil {
		edits = append(edits, node.set("implementation", Quote(*t.Implementation)))
	}
	if len(t.Parameters) > 0 {
		edits = append(edits, node.set("parameters", merge(text, node.Get("parameters"), t.Parameters)))
	}
	slices.SortStableFunc(edits, func(a, b Edit) int { return a.At.From - b.At.From })
	return Apply(text, edits), nil
}

func findRule(source []byte, name string) (text []byte, rule *Node, err error) {
	if text, err = Strict(source); err != nil {
		return nil, nil, err
	}
	for _, rule := range Parse(text).Get("epn").Get("epas").Children {
		if len(rule.Children) > 0 && strings.TrimSpace(rule.Get("name").Text) == strings.TrimSpace(name) {
			return text, rule, nil
		}
	}
	return nil, nil, fmt.Errorf("the text has no rule %q", name)
}

// set takes an object that has members.
func (n *Node) set(key string, value []byte) Edit {
	if member := n.Get(key); member.To > 0 {
		return Edit{member, value}
	}
	end := n.Children[len(n.Children)-1].To
	return Edit{&Node{From: end, To: end}, fmt.Appendf(nil, ", %s: %s", Quote(key), value)}
}

// merge writes an object afresh, on one line, with its members in their order and new ones last.
func merge(text []byte, object *Node, changes map[string]json.RawMessage) []byte {
	var members [][]byte
	add := func(key string, value []byte) {
		var compact bytes.Buffer
		if json.Compact(&compact, value) == nil && compact.String() != "null" {
			members = append(members, fmt.Appendf(nil, "%s: %s", Quote(key), &compact))
		}
	}
	for _, member := range object.Children {
		if value, changed := changes[member.Key]; changed {
			add(member.Key, value)
		} else {
			add(member.Key, member.In(text))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(changes)) {
		if object.Get(key).To == 0 {
			add(key, changes[key])
		}
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(", ")))
}
