package document

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// quoted reads the string that starts at the parser's place.
func (p *parser) quoted(n *Node) (text string, whole span, ok bool) {
	start, escaped, misescaped := p.at, false, false
	for p.at++; p.peek() != '"'; {
		r, size, valid := character(p.text[p.at:])
		switch spot, first := (span{p.at, p.at + size}), p.peek(); {
		case p.atEnd() || first == '\n':
			return "", spot, p.unclosed(n, span{start, p.at})
		case first == '\\':
			if !valid && !misescaped {
				p.fail(n, spot, `this backslash starts no JSON escape; write \\ for a backslash`)
			}
			escaped, misescaped = true, misescaped || !valid
		case !valid:
			return "", spot, p.fail(n, spot, notUTF8)
		case r < ' ' && r != '\t':
			return "", spot, p.fail(n, spot, `a string cannot hold this control character; write \u%04x`, r)
		}
		p.at += size
	}
	p.at++
	if text = p.text[start+1 : p.at-1]; escaped {
		text = unescape(text)
	}
	return text, span{start, p.at}, true
}

func (p *parser) unclosed(n *Node, written span) bool {
	cause := ""
	if strings.ContainsAny(p.text[written.from:written.to], "“”") {
		cause = `; a smart quote does not close it, only a plain "`
	}
	return p.fail(n, span{written.from, written.from + 1}, "this string is not closed on its line%s", cause)
}

// character reads one character of a string, which may be an escape. A backslash
// that starts no escape stands for itself.
func character(written string) (r rune, size int, valid bool) {
	r, size = utf8.DecodeRuneInString(written)
	if r != '\\' {
		return r, size, r != utf8.RuneError || size > 1
	}
	if len(written) > 1 {
		if i := strings.IndexByte(`"\/bfnrt`, written[1]); i >= 0 {
			return rune("\"\\/\b\f\n\r\t"[i]), 2, true
		}
	}
	unit, ok := codeUnit(written)
	switch {
	case !ok:
		return '\\', 1, false
	case !utf16.IsSurrogate(unit):
		return unit, unitLength, true
	}
	low, _ := codeUnit(written[unitLength:])
	if r = utf16.DecodeRune(unit, low); r == utf8.RuneError {
		return '\\', 1, false
	}
	return r, 2 * unitLength, true
}

const unitLength = len(`\u0000`)

func codeUnit(written string) (rune, bool) {
	if len(written) < unitLength || !strings.HasPrefix(written, `\u`) {
		return 0, false
	}
	unit, err := strconv.ParseUint(written[2:unitLength], 16, 16)
	return rune(unit), err == nil
}

func unescape(written string) string {
	var text strings.Builder
	for written != "" {
		r, size, _ := character(written)
		text.WriteRune(r)
		written = written[size:]
	}
	return text.String()
}

// writtenLength returns how much of a string as written gives its first n bytes.
func writtenLength(written string, n int) int {
	at := 0
	for n > 0 && at < len(written) {
		r, size, _ := character(written[at:])
		n, at = n-utf8.RuneLen(r), at+size
	}
	return at
}
