package document

import (
	"slices"
	"strings"
)

// checkObject gives each member its field and checks it. Members that are left
// without a field mean nothing.
func (n *Node) checkObject() {
	if n.shape != object {
		n.mismatch("an object in { }")
		return
	}
	n.fields = n.field.Fields
	for i := 0; i < len(n.fields); i++ {
		f := &n.fields[i]
		if len(f.Cases) > 0 {
			n.claim(f)
			n.fields = extend(n.fields, f.Cases[n.Get(f.Name).Text()])
		}
	}
	for i := range n.fields {
		if f := &n.fields[i]; len(f.Cases) == 0 {
			n.claim(f)
		}
	}
	if n.field.Others != nil {
		n.claimOthers()
	}
	// Members beside a missing top object have had their error.
	if n.parent != nil || !slices.ContainsFunc(n.children, (*Node).Rejected) {
		n.warnOfMisplaced()
	}
}

// claim checks the member that f describes, or looks for the reason why there is none.
func (n *Node) claim(f *Field) {
	var first *Node
	for _, member := range n.children {
		switch {
		case member.key != f.Name:
		case first == nil:
			first, member.field = member, f
			member.checkMember()
		case f.Form != Unused:
			member.repeats(first)
		}
	}
	if f.Form == Unused || first != nil && (first.state != absent || f.Required) {
		return
	}
	switch typo := n.misspelling(f); {
	case typo != nil && (f.Required || f.Vital):
		n.doc.reportf(typo, typo.keySpan, false, "unknown member %s; did you mean %q?", Quote(typo.key), f.Name)
		typo.field = f
		typo.checkMember()
	case typo != nil:
		typo.KeyWarnf("unknown member %s is ignored; did you mean %q?", Quote(typo.key), f.Name)
	case f.Required:
		n.Errorf("%q is missing", f.Name)
		member := n.missing(f.Name, f)
		member.state = rejected
		n.children = append(n.children, member)
	}
}

// misspelling returns the unknown member that was most likely meant to be f, or nil.
func (n *Node) misspelling(f *Field) *Node {
	if n.field.Others != nil && !f.Required {
		return nil
	}
	for _, member := range n.children {
		if member.field != nil || member.blank() || n.field.names(member.key) || n.field.Misplaced[member.key] != "" {
			continue
		}
		if n.likeliestField(member.key) == f.Name {
			return member
		}
	}
	return nil
}

// likeliestField returns the name that key is a slip for, starts, or ends with:
// "filter" for "filterExpression", "timeZone" for "zone".
func (n *Node) likeliestField(key string) string {
	nearest, ok := n.doc.Nearest(key, func(yield func(string) bool) {
		for i := range n.fields {
			if !yield(n.fields[i].Name) {
				return
			}
		}
	})
	if ok {
		return nearest
	}
	for i := range n.fields {
		name := n.fields[i].Name
		rest, starts := strings.CutPrefix(name, key)
		if starts && rest != "" && 'A' <= rest[0] && rest[0] <= 'Z' || strings.HasSuffix(strings.ToLower(key), name) {
			return name
		}
	}
	return ""
}

func (n *Node) claimOthers() {
	seen := map[string]*Node{}
	for _, member := range n.children {
		if member.field != nil || find(n.fields, member.key) != nil {
			continue
		}
		if first := seen[member.key]; first != nil {
			member.repeats(first)
			continue
		}
		seen[member.key], member.field = member, n.field.Others
		member.checkMember()
	}
}

// repeats reports a member whose name came before. Readers of JSON differ on
// which of the two counts, so that is an error unless they are the same.
func (n *Node) repeats(first *Node) {
	text := n.doc.text
	same := n.shape < array && text[n.from:n.to] == text[first.from:first.to]
	n.remarked = true
	n.doc.reportf(n, n.keySpan, same, "%s is given twice in this object", Quote(n.key))
}
