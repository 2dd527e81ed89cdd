package document

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Describe returns a text that is the same for two values that mean the same,
// however they were written. It asks meaning about each Expression, which is left
// out if the answer is empty.
func (n *Node) Describe(meaning func(expression *Node) string) string {
	if n.field == nil || n.field.Form == Unused {
		return ""
	}
	var parts []string
	switch {
	case n.field.Form == Expression:
		return meaning(n)
	case n.field.Form == Integer:
		return strconv.FormatInt(n.Int(), 10)
	case n.field.Form == Number:
		return fmt.Sprint(n.Float())
	case n.field.Form == Boolean:
		return strconv.FormatBool(n.Bool())
	case n.field.Form == Object || n.shape == object:
		parts = n.describeMembers(meaning)
	case n.field.Form == List:
		for _, item := range n.Items() {
			parts = append(parts, item.Describe(meaning))
		}
	default:
		return n.Text()
	}
	return "(" + strings.Join(parts, " ") + ")"
}

func (n *Node) describeMembers(meaning func(*Node) string) []string {
	members, fields := n.Others(), n.fields
	if !n.Present() {
		fields = n.field.Fields
	}
	for _, f := range fields {
		members = append(members, n.Get(f.Name))
	}
	var parts []string
	for _, member := range members {
		if text := member.Describe(meaning); text != "" {
			parts = append(parts, fmt.Sprintf("%q=%q", member.Key(), text))
		}
	}
	slices.Sort(parts)
	return parts
}
