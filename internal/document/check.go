package document

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// checkMember checks a member of an object against its field.
func (n *Node) checkMember() {
	if n.field.Form == Unused {
		return
	}
	if !n.blank() || n.field.Form == Text && n.text != "" {
		n.checkValue()
	} else if n.field.Required {
		n.rejectf("%s needs a value", Quote(n.key))
	}
}

func (n *Node) blank() bool {
	return n.shape == null || n.shape == quoted && strings.TrimSpace(n.text) == ""
}

func (n *Node) checkValue() {
	n.state = present
	switch f := n.field; {
	case f.Form == Object:
		n.checkObject()
	case f.Form == List:
		n.checkList()
	case f.Form == Integer:
		n.checkInteger()
	case f.Form == Duration:
		n.checkDuration()
	case f.Many && n.shape == array:
		n.checkMany()
	case f.Form == Number:
		if _, ok := parseNumber(n.text); !ok {
			n.mismatch("a number")
		}
	case f.Form == Boolean:
		word := strings.ToLower(strings.TrimSpace(n.text))
		if word != "true" && word != "false" {
			n.mismatch("true or false")
		}
		n.text = word
	case n.shape == array || n.shape == object:
		n.mismatch("a string")
	case f.Form == Choice:
		n.checkChoice()
	}
}

func (n *Node) checkList() {
	if n.shape != array {
		n.mismatch("a list in [ ]")
		return
	}
	var length int64
	for _, item := range n.children {
		if item.blank() || item.shape == object && !slices.ContainsFunc(item.children, filledIn) {
			continue
		}
		if length++; n.field.Max > 0 && length > n.field.Max {
			n.rejectf("%s has more than %d entries", Quote(n.key), n.field.Max)
			return
		}
		item.field, item.state = n.field, present
		item.checkObject()
	}
	if length < n.field.Min {
		n.rejectf("%s has too few entries; it needs at least %d", Quote(n.key), n.field.Min)
	}
}

func (n *Node) checkMany() {
	if int64(len(n.children)) > n.field.Max {
		n.rejectf("%s has more than %d entries", Quote(n.key), n.field.Max)
		return
	}
	for _, item := range n.children {
		if item.field, item.state = n.field, present; item.blank() || item.shape >= array {
			item.mismatch("a string")
		}
	}
}

func filledIn(n *Node) bool { return !n.blank() && (n.shape != array || len(n.children) > 0) }

func (n *Node) checkInteger() {
	i, ok := parseInteger(n.text)
	f, wanted := n.field, "a whole number"
	switch {
	case !ok:
		n.mismatch(wanted)
	case f.Max > 0 && (i < f.Min || i > f.Max):
		n.mismatch(fmt.Sprintf("%s from %d to %d", wanted, f.Min, f.Max))
	}
}

func (n *Node) checkChoice() {
	choices, word := n.field.Choices, strings.TrimSpace(n.text)
	if i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, word) }); i >= 0 {
		n.text = choices[i]
	} else if nearest, ok := n.doc.Nearest(word, slices.Values(choices)); ok {
		n.Errorf("%s cannot be %s; did you mean %q?", Quote(n.key), n.found(), nearest)
		n.text = nearest
	} else {
		n.mismatch("one of " + strings.Join(choices, ", "))
	}
}

func (n *Node) mismatch(wanted string) {
	subject := Quote(n.key)
	if n.parent == nil {
		subject = "the file"
	} else if n.parent.shape == array {
		subject = "each entry of " + Quote(n.parent.key)
	}
	n.rejectf("%s must be %s, not %s", subject, wanted, n.found())
}

// found describes the value for a message.
func (n *Node) found() string {
	switch n.shape {
	case null:
		return "null"
	case array:
		return "a list"
	case object:
		return "an object"
	case quoted:
		return Quote(n.text)
	}
	return shorten(n.text, maxQuoted)
}

func (n *Node) rejectf(format string, args ...any) {
	n.Errorf(format, args...)
	n.state = rejected
}

// decimal is a number as people write it in a string. The schema uses it too.
const decimal = `[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?`

var looseNumber = regexp.MustCompile("^" + decimal + "$")

func parseNumber(text string) (float64, bool) {
	text = strings.TrimSpace(text)
	x, err := strconv.ParseFloat(text, 64)
	return x, err == nil && looseNumber.MatchString(text)
}

// parseInteger also takes 2500.0 and 6e4.
func parseInteger(text string) (int64, bool) {
	if i, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64); err == nil {
		return i, true
	}
	x, ok := parseNumber(text)
	if !ok || x != math.Trunc(x) || math.Abs(x) > 1<<53 {
		return 0, false
	}
	return int64(x), true
}
