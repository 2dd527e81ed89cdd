package document

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// parser reads JSON, and also takes a comma before a closing bracket. It goes on
// after a mistake only where it is sure of what follows; otherwise its methods
// report the mistake and return false.
type parser struct {
	*Document
	at     int
	values int
}

func parse(d *Document) *Node {
	p, root := parser{Document: d}, &Node{doc: d}
	if p.skipSpace(root); p.atEnd() {
		p.fail(root, span{}, "the file holds no JSON")
		return nil
	}
	if !p.value(root, 0) {
		return nil
	}
	if p.skipSpace(root); p.peek() == '{' {
		p.fail(root, p.word(), "a second JSON object starts here; a file of rules has one, and a file of events has many")
		return nil
	} else if !p.atEnd() {
		p.fail(root, p.word(), "there is more text after the end of the JSON; look for a bracket that closes too early")
		return nil
	}
	return root
}

func (p *parser) value(n *Node, depth int) bool {
	n.span = span{p.at, p.at + 1}
	if p.values++; p.values > maxValues {
		return p.fail(n, p.word(), "the file has more than %d values", maxValues)
	}
	switch p.peek() {
	case '{':
		n.shape = object
		return p.children(n, '}', depth+1)
	case '[':
		n.shape = array
		return p.children(n, ']', depth+1)
	case '"':
		var ok bool
		n.shape = quoted
		n.text, n.span, ok = p.quoted(n)
		return ok
	}
	return p.bare(n)
}

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$`)

func (p *parser) bare(n *Node) bool {
	n.span = p.word()
	switch n.text = p.text[n.from:n.to]; {
	case n.text == "null":
		n.shape, n.text = null, ""
	case n.text == "true" || n.text == "false":
		n.shape = boolean
	case jsonNumber.MatchString(n.text):
		n.shape = number
	case strings.IndexFunc(n.text, inWord) == 0:
		return p.fail(n, n.span, "%s is no JSON value; text goes in double quotes", Quote(n.text))
	default:
		return p.expected(n, "a value")
	}
	p.at = n.to
	return true
}

// children reads the members of an object or the items of an array.
func (p *parser) children(n *Node, closer byte, depth int) bool {
	if depth > maxDepth {
		return p.fail(nil, n.span, "values are nested more than %d deep", maxDepth)
	}
	p.at++
	for p.skipSpace(n); p.peek() != closer; p.skipSpace(n) {
		if p.atEnd() {
			return p.fail(n, n.span, "this %c is never closed", p.text[n.from])
		}
		child := &Node{doc: p.Document, parent: n, index: len(n.children)}
		if n.shape == object && !p.key(child) || !p.value(child, depth) {
			return false
		}
		n.children = append(n.children, child)
		if p.skipSpace(n); p.peek() == ',' {
			p.at++
		} else if p.peek() != closer && !p.atEnd() {
			return p.unseparated(child, closer)
		}
	}
	p.at++
	return true
}

func (p *parser) key(member *Node) (ok bool) {
	if p.peek() != '"' {
		return p.expected(member.parent, "a member's name in double quotes")
	}
	if member.key, member.keySpan, ok = p.quoted(member.parent); !ok {
		return false
	}
	if p.skipSpace(member); p.peek() != ':' {
		return p.expected(member, "a colon after "+Quote(member.key))
	}
	p.at++
	p.skipSpace(member)
	return true
}

// unseparated explains why neither a comma nor a closing bracket follows a value.
func (p *parser) unseparated(last *Node, closer byte) bool {
	switch next := p.peek(); {
	case next == '}' || next == ']':
		line := 1 + strings.Count(p.text[:last.parent.from], "\n")
		return p.fail(last.parent, p.word(), "expected %c to close the %c of line %d, found %c", closer, p.text[last.parent.from], line, next)
	case next == '"' || next == '{' || next == '[':
		return p.fail(last.parent, p.word(), "a comma is missing before this")
	case last.shape == quoted && p.at == last.to:
		return p.fail(last, span{p.at - 1, p.at}, `this quote ends the string; inside one, write \" or use single quotes`)
	}
	return p.expected(last.parent, "a comma or "+string(closer))
}

func (p *parser) expected(n *Node, what string) bool {
	spot := p.word()
	switch r, size := utf8.DecodeRuneInString(p.text[p.at:]); {
	case p.atEnd():
		return p.fail(n, spot, "expected %s, but the file ends", what)
	case r == 0 || r == utf8.RuneError && size == 1:
		return p.fail(n, spot, notUTF8)
	case invisible(r):
		return p.fail(n, spot, "JSON does not allow the invisible character %U, which comes with pasted text; type a plain space", r)
	case strings.HasPrefix(p.text[p.at:], "```"):
		return p.fail(n, spot, "this is the fence of a Markdown code block; remove it and the one at the end")
	case r == '\'':
		return p.fail(n, spot, "JSON needs double quotes, not single ones")
	case strings.ContainsRune("“”„‘’«»", r):
		return p.fail(n, spot, `%c is a smart quote, as word processors type; JSON needs a plain "`, r)
	}
	return p.fail(n, spot, "expected %s, found %s", what, Quote(p.text[spot.from:spot.to]))
}

func invisible(r rune) bool { return unicode.In(r, unicode.Z, unicode.Cf) }

const notUTF8 = "this is not UTF-8 text; save the file as UTF-8"

func (p *parser) fail(n *Node, at span, format string, args ...any) bool {
	p.reportf(n, at, false, format, args...)
	return false
}

// skipSpace also skips comments, reporting each.
func (p *parser) skipSpace(within *Node) {
	for {
		rest := strings.TrimLeft(p.text[p.at:], " \t\n")
		p.at = len(p.text) - len(rest)
		opener, closer := "", "\n"
		switch {
		case strings.HasPrefix(rest, "/*"):
			opener, closer = "/*", "*/"
		case strings.HasPrefix(rest, "//"):
			opener = "//"
		case strings.HasPrefix(rest, "#"):
			opener = "#"
		default:
			return
		}
		p.fail(within, span{p.at, p.at + len(opener)}, `JSON has no comments; put a note in a "description" member`)
		_, rest, _ = strings.Cut(rest[len(opener):], closer)
		p.at = len(p.text) - len(rest)
	}
}

func (p *parser) atEnd() bool { return p.at == len(p.text) }

func (p *parser) peek() byte {
	if p.atEnd() {
		return 0
	}
	return p.text[p.at]
}

// word returns the run of letters and digits that comes next, or else one character.
func (p *parser) word() span {
	rest := p.text[p.at:]
	length := len(rest) - len(strings.TrimLeftFunc(rest, inWord))
	if length == 0 {
		_, length = utf8.DecodeRuneInString(rest)
	}
	return span{p.at, p.at + length}
}

func inWord(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("+-._", r)
}
