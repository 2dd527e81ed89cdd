package document

import (
	"slices"
	"strings"
)

// maxListed is the most fields that a message lists.
const maxListed = 12

// IsNote reports whether a member is one of those that people and editors put anywhere, for readers.
func (n *Node) IsNote() bool {
	return n.key == "description" || n.key == "createdDate" || n.key == "createdBy"
}

// WarnOfSlips finds, at any depth, the members that mean nothing and have drawn no problem yet, and the durations
// that seem to lack their unit. It suits the parts of a document that Proton's editor, which writes both, cannot have made.
func (n *Node) WarnOfSlips() {
	for _, child := range n.children {
		switch {
		case child.Present() && child.field.Form == Duration:
			child.WarnOfMissingUnit()
		case child.Present():
			child.WarnOfSlips()
		case n.shape == object && child.field == nil && !child.remarked && filledIn(child) && !child.IsNote():
			n.warnOfUnknown(child)
		}
	}
}

func (n *Node) warnOfUnknown(member *Node) {
	for holder := n; holder != nil; holder = holder.parent {
		for _, f := range holder.fields {
			if slices.ContainsFunc(f.Choices, func(choice string) bool { return hasField(f.Cases[choice], holder, n, member.key) }) {
				member.KeyWarnf("%s is ignored, since the %q is %s", Quote(member.key), f.Name, holder.Get(f.Name).Text())
				return
			}
		}
	}
	var names []string
	for _, f := range n.fields {
		if f.Form != Unused {
			names = append(names, f.Name)
		}
	}
	if len(names) > maxListed {
		member.KeyWarnf(`unknown member %s is ignored; a note goes in "description"`, Quote(member.key))
	} else {
		member.KeyWarnf("unknown member %s is ignored; the members here are %s", Quote(member.key), strings.Join(names, ", "))
	}
}

// hasField reports whether fields that a choice gives its holder have a member for an object, which is the holder or just inside it.
func hasField(fields []Field, holder, object *Node, name string) bool {
	if holder == object {
		return find(fields, name) != nil
	}
	inner := find(fields, object.field.Name)
	return inner != nil && find(inner.Fields, name) != nil
}

// WarnOfMissingUnit is for a duration.
func (n *Node) WarnOfMissingUnit() {
	millis, bare := parseInteger(strings.Trim(n.doc.text[n.from:n.to], `"`))
	if bare && 0 < millis && millis < 1000 {
		n.Warnf(`a bare number is milliseconds; write "%ds" or "%[1]dm" if you mean those, and else "%[1]dms"`, millis)
	}
}
