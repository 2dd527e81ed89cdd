package document

import (
	"slices"
	"strings"
)

// maxHomes sets apart a field as common as "name", which people put anywhere as a label.
const maxHomes = 4

// warnOfMisplaced finds the members that mean nothing here, but are fields elsewhere.
// One that the object has under another choice is left alone, since editors write those.
func (n *Node) warnOfMisplaced() {
	for _, member := range n.children {
		if member.field != nil || member.remarked || !filledIn(member) || n.field.names(member.key) {
			continue
		}
		if advice := n.field.Misplaced[member.key]; advice != "" {
			member.KeyWarnf("%s is ignored here; %s", Quote(member.key), advice)
		} else if homes := n.homes()[member.key]; 0 < len(homes) && len(homes) <= maxHomes && !slices.Contains(homes, Quote(n.field.Name)) {
			member.KeyWarnf("%s is ignored here; it belongs in %s", Quote(member.key), strings.Join(homes, " or "))
		}
	}
}

// homes has, for each field of the format, the quoted names of the objects that have it.
func (n *Node) homes() map[string][]string {
	if n.doc.homes == nil {
		root := n
		for root.parent != nil {
			root = root.parent
		}
		n.doc.homes = map[string][]string{}
		for _, f := range root.field.Fields {
			addHomes(n.doc.homes, Quote(f.Name), f.Fields)
		}
	}
	return n.doc.homes
}

func addHomes(homes map[string][]string, home string, fields []Field) {
	for _, f := range fields {
		if f.Form != Unused && !slices.Contains(homes[f.Name], home) {
			homes[f.Name] = append(homes[f.Name], home)
		}
		addHomes(homes, Quote(f.Name), f.Fields)
		for _, choice := range f.Choices {
			addHomes(homes, home, f.Cases[choice])
		}
	}
}
