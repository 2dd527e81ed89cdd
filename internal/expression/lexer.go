package expression

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/expr-lang/expr/file"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	nameToken
	numberToken
	stringToken
	dateToken
	// signToken is an operator, a bracket or a keyword, with its text in one spelling.
	signToken
)

type token struct {
	kind tokenKind
	text string
	at   file.Location
}

func (t token) is(sign string) bool { return t.kind == signToken && t.text == sign }

// signs gives the one spelling of each operator, bracket and keyword.
var signs = map[string]string{
	"or": "or", "|": "or", "||": "or", "xor": "xor", "^": "xor", "and": "and", "&": "and", "&&": "and",
	"not": "not", "!": "not", "=": "==", "==": "==", "!=": "!=", "<": "<", "<=": "<=", ">": ">", ">=": ">=",
	"++": "++", "+": "+", "-": "-", "*": "*", "/": "/", "(": "(", ")": ")", "{": "{", "}": "}", ",": ",",
	"if": "if", "then": "then", "elseif": "elseif", "else": "else", "endif": "endif",
	"true": "true", "false": "false", "null": "null",
}

// foreign lists what people bring from other languages, with what to write instead.
var foreign = []struct{ text, advice string }{
	{"===", "write =="},
	{"!==", "write !="},
	{"<>", "write !="},
	{"=>", "write >="},
	{"=<", "write <="},
	{"**", "write Power(a, b)"},
	{"%", "write Mod(a, b)"},
	{"??", "write if IsNull(a) then b else a endif"},
	{"?", "write if c then a else b endif"},
	{"[", "write {1, 2} for an array and ArrayGet(a, i) for an element"},
	{"//", "it has no comments"},
	{"/*", "it has no comments"},
	{":", "a date is written 15/08/2021-06:30:00, with every digit"},
	{"‘", "write straight quotes"},
	{"’", "write straight quotes"},
	{"“", "write straight quotes"},
	{"”", "write straight quotes"},
	{".", "a dot joins two names, with no space around it"},
}

// lex splits Proton's syntax into tokens. It stops at the first error.
func (c *compiler) lex() []token {
	var tokens []token
	for offset := 0; !c.failed(); {
		offset = len(c.source) - len(strings.TrimLeftFunc(c.source[offset:], unicode.IsSpace))
		t := c.scan(offset)
		if tokens, offset = append(tokens, t), t.at.To; t.kind == endToken {
			break
		}
	}
	return tokens
}

func (c *compiler) scan(from int) token {
	rest := c.source[from:]
	first, _ := utf8.DecodeRuneInString(rest)
	switch {
	case rest == "":
		return c.token(endToken, from, 0)
	case hasShape(rest, dateShape):
		return c.token(dateToken, from, len(dateShape))
	case hasShape(rest, "0") || hasShape(rest, ".0"):
		return c.scanNumber(from)
	case first == '\'' || first == '"':
		return c.scanString(from)
	case unicode.IsLetter(first) || first == '_':
		t := c.token(nameToken, from, wordLength(rest))
		if keyword, ok := signs[strings.ToLower(t.text)]; ok {
			t.kind, t.text = signToken, keyword
		}
		return t
	}
	return c.scanSign(from)
}

func (c *compiler) token(kind tokenKind, from, length int) token {
	return token{kind, c.source[from : from+length], file.Location{From: from, To: from + length}}
}

func (c *compiler) scanNumber(from int) token {
	rest := c.source[from:]
	n := skipDigits(rest, 0)
	if hasShape(rest[n:], ".0") {
		n = skipDigits(rest, n+1)
	}
	for _, exponent := range []string{"e0", "E0", "e-0", "E-0", "e+0", "E+0"} {
		if hasShape(rest[n:], exponent) {
			n = skipDigits(rest, n+len(exponent))
			break
		}
	}
	// A keyword or a function may follow without a space, as in `1then` and `7mod 2`.
	word := rest[n : n+wordLength(rest[n:])]
	if strings.HasPrefix(rest[n:], ".") || word != "" && signs[strings.ToLower(word)] == "" && findFunction(word) == nil {
		t := c.token(numberToken, from, n+max(1, len(word)))
		c.errorf(t.at, "%q is not a number; numbers look like 5, 5.0, .5 and 5e3", clip(t.text))
		return t
	}
	return c.token(numberToken, from, n)
}

func (c *compiler) scanString(from int) token {
	quote := c.source[from]
	length := strings.IndexByte(c.source[from+1:], quote)
	if length < 0 {
		t := c.token(stringToken, from, len(c.source)-from)
		c.errorf(t.at, "this string has no closing %c", quote)
		return t
	}
	t := c.token(stringToken, from, length+2)
	t.text = t.text[1 : length+1]
	return t
}

func (c *compiler) scanSign(from int) token {
	rest := c.source[from:]
	for _, f := range foreign {
		if strings.HasPrefix(rest, f.text) {
			t := c.token(signToken, from, len(f.text))
			c.errorf(t.at, "%q is not in Proton's syntax; %s", f.text, f.advice)
			return t
		}
	}
	if tag := castTag(rest); tag != "" {
		t := c.token(signToken, from, len(tag)+2)
		c.errorf(t.at, "casts with tags are not supported; write %s(x)", clip(tag))
		return t
	}
	for length := min(2, len(rest)); length > 0; length-- {
		if sign, ok := signs[rest[:length]]; ok {
			t := c.token(signToken, from, length)
			t.text = sign
			return t
		}
	}
	_, length := utf8.DecodeRuneInString(rest)
	t := c.token(signToken, from, length)
	c.errorf(t.at, "unexpected character %q", t.text)
	return t
}

// castTag returns T if text starts with <T> and later has </T>.
func castTag(text string) string {
	if text[0] != '<' {
		return ""
	}
	tag := text[1 : 1+wordLength(text[1:])]
	if strings.HasPrefix(text[1+len(tag):], ">") && strings.Contains(text, "</"+tag+">") {
		return tag
	}
	return ""
}

// wordLength measures the letters, digits and joining dots at the start of text.
func wordLength(text string) int {
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || r == '_' }
	for i, r := range text {
		if r == '.' {
			r, _ = utf8.DecodeRuneInString(text[i+1:])
		}
		if !inWord(r) {
			return i
		}
	}
	return len(text)
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func skipDigits(text string, i int) int {
	for i < len(text) && isDigit(text[i]) {
		i++
	}
	return i
}
