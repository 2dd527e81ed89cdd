package document

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Describe returns a text that is the same for two values that mean the same,
// however they were written. It asks meaning about each Expression, which is left
// out if the answer is empty. So is whatever is absent or has its default: a field
// that a later release adds leaves the text as it was.
func (n *Node) Describe(meaning func(expression *Node) string) string {
	if n.field == nil || n.field.Form == Unused || n.field.Tuning {
		return ""
	}
	var parts []string
	switch {
	case n.field.Many && n.shape == array:
		for _, item := range n.Items() {
			parts = append(parts, item.Describe(meaning))
		}
		return strings.Join(parts, "\n")
	case n.field.Form == Expression:
		return meaning(n)
	case !n.Present():
		return ""
	case n.field.Form == Integer || n.field.Form == Duration:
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
	if len(parts) == 0 {
		return ""
	}
	return "(" + strings.Join(parts, " ") + ")"
}

func (n *Node) describeMembers(meaning func(*Node) string) []string {
	members := n.Others()
	for _, f := range n.fields {
		members = append(members, n.Get(f.Name))
	}
	var parts []string
	for _, member := range members {
		if text := member.Describe(meaning); text != "" && !member.atDefault() {
			parts = append(parts, fmt.Sprintf("%q=%q", member.Key(), text))
		}
	}
	slices.Sort(parts)
	return parts
}

func (n *Node) atDefault() bool {
	switch f := n.field; {
	case f.Default == "":
		return false
	case f.Form == Integer || f.Form == Duration || f.Form == Number:
		otherwise, _ := parseNumber(f.Default)
		return n.Float() == otherwise
	default:
		return n.Text() == f.Default
	}
}
