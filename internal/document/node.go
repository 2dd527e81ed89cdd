package document

import (
	"regexp"
	"slices"
	"strconv"
	"unicode/utf8"
)

// Node is a value in a checked document. Its accessors never fail: a member that
// is absent, or was reported as faulty, reads as its default. The exception is a
// plain typo in a Choice or in the name of a Required member, which after its
// error is read as it was meant, so that the checks can go on.
type Node struct {
	doc    *Document
	parent *Node
	// key and keySpan are a member's name. An item has an index instead.
	key     string
	keySpan span
	index   int
	// span holds a scalar, or the opening bracket of an object or an array.
	span
	shape shape
	// text is a string without its escapes, or any other scalar as written.
	text     string
	children []*Node

	field *Field
	// fields are those of an object, with the ones that its choices brought in.
	fields []Field
	state  state
	faulty bool
	// remarked is set once a problem has been reported at a member's name.
	remarked bool
}

// shape is the JSON type of a value.
type shape uint8

const (
	null shape = iota
	boolean
	number
	quoted
	array
	object
)

type state uint8

const (
	absent state = iota
	present
	// rejected values have had their error, and draw no further problems.
	rejected
)

// Get returns an object's member. It is never nil; problems with an absent member
// are shown at the object.
func (n *Node) Get(name string) *Node {
	if n.state != present {
		member := n.missing(name, nil)
		if n.field != nil {
			member.field = find(n.field.Fields, name)
		}
		member.state = n.state
		return member
	}
	for _, member := range n.children {
		if member.field != nil && member.Key() == name {
			return member
		}
	}
	return n.missing(name, find(n.fields, name))
}

func (n *Node) missing(name string, field *Field) *Node {
	return &Node{doc: n.doc, parent: n, key: name, keySpan: n.span, span: n.span, field: field}
}

// Present reports whether the value was given, not null, and passed the checks.
func (n *Node) Present() bool { return n.state == present }

// Faulty reports whether an error has been reported at the value or inside it.
func (n *Node) Faulty() bool { return n.faulty || n.state == rejected }

// Rejected reports whether the value, or an item of a List, was unreadable.
func (n *Node) Rejected() bool {
	return n.state == rejected || n.shape == array && slices.ContainsFunc(n.children, (*Node).Rejected)
}

// Unread returns a member that is filled in but that no field describes, or nil.
func (n *Node) Unread(name string) *Node {
	for _, member := range n.children {
		if member.key == name && member.field == nil && filledIn(member) && n.Get(name).field == nil {
			return member
		}
	}
	return nil
}

// Items returns a List's objects.
func (n *Node) Items() []*Node { return n.presentChildren(func(*Node) bool { return true }) }

// Each returns the values of a field that takes Many.
func (n *Node) Each() []*Node {
	if n.Present() && n.shape != array {
		return []*Node{n}
	}
	return n.Items()
}

// Others returns the members that the Field's Others describes, in written order.
func (n *Node) Others() []*Node { return n.presentChildren((*Node).isOther) }

func (n *Node) isOther() bool { return n.field == n.parent.field.Others }

func (n *Node) presentChildren(wanted func(*Node) bool) []*Node {
	if !n.Present() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.children), func(child *Node) bool { return !child.Present() || !wanted(child) })
}

// Key returns a member's name.
func (n *Node) Key() string {
	if n.field == nil || n.parent == nil || n.parent.field == nil || n.isOther() {
		return n.key
	}
	return n.field.Name
}

// Text returns a Text or an Expression, or a Choice as Choices spells it.
func (n *Node) Text() string {
	switch {
	case n.Present():
		return n.text
	case n.field != nil:
		return n.field.Default
	}
	return ""
}

// Int returns an Integer, or a Duration in milliseconds.
func (n *Node) Int() int64 {
	i, _ := parseInteger(n.Text())
	return i
}

// Float returns a Number.
func (n *Node) Float() float64 {
	x, _ := parseNumber(n.Text())
	return x
}

// Bool returns a Boolean.
func (n *Node) Bool() bool { return n.Text() == "true" }

// Errorf reports an error at the value.
func (n *Node) Errorf(format string, args ...any) { n.doc.reportf(n, n.span, false, format, args...) }

// Warnf reports a warning at the value.
func (n *Node) Warnf(format string, args ...any) { n.doc.reportf(n, n.span, true, format, args...) }

// KeyErrorf reports an error at a member's name.
func (n *Node) KeyErrorf(format string, args ...any) {
	n.remarked = true
	n.doc.reportf(n, n.keySpan, false, format, args...)
}

// KeyWarnf reports a warning at a member's name.
func (n *Node) KeyWarnf(format string, args ...any) {
	n.remarked = true
	n.doc.reportf(n, n.keySpan, true, format, args...)
}

// ReportWithin reports a problem at Text()[from:to].
func (n *Node) ReportWithin(from, to int, warning bool, message string) {
	spot := n.span
	if n.shape == quoted {
		written := n.doc.text[n.from+1 : n.to-1]
		spot = span{n.from + 1 + writtenLength(written, from), n.from + 1 + writtenLength(written, to)}
	}
	n.doc.reportf(n, spot, warning, "%s", message)
}

// Conceal keeps a secret value out of the source that problems show.
func (n *Node) Conceal() {
	if n.shape == quoted || n.shape == number {
		n.doc.concealed = append(n.doc.concealed, n.span)
	}
}

var plainKey = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)

// within names the declaration that the value is part of, as in `rule "Alarm"`.
func (n *Node) within() string {
	for ; n != nil && n.parent != nil; n = n.parent {
		if n.parent.shape == array && n.field != nil && n.field.Noun != "" && n.Get("name").Present() {
			return n.field.Noun + " " + Quote(n.Get("name").Text())
		}
	}
	return ""
}

// path returns the value's JSONPath.
func (n *Node) path() string {
	switch {
	case n == nil || n.parent == nil:
		return "$"
	case n.parent.shape == array:
		return n.parent.path() + "[" + strconv.Itoa(n.index) + "]"
	case utf8.RuneCountInString(n.key) <= 64 && plainKey.MatchString(n.key):
		return n.parent.path() + "." + n.key
	}
	return n.parent.path() + "[" + Quote(n.key) + "]"
}
