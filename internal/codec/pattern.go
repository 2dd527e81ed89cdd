package codec

import (
	"errors"
	"fmt"
	"strings"
)

// Pattern reads dates as Java's SimpleDateFormat does in English, but only when it
// takes the whole text and every field is in range.
type Pattern struct {
	source string
	parts  []part
}

// part is a run of one pattern letter or, if letter is 0, literal text.
type part struct {
	letter  byte
	count   int
	literal string
	// abuts is set when a number follows with nothing between, so that count gives the width.
	abuts bool
	// spare is how many digits of the following literal a number must leave.
	spare int
}

const patternLetters = "yMLdDEuaHkKhmsSzZX"

// CompilePattern reads a SimpleDateFormat pattern.
func CompilePattern(source string) (*Pattern, error) {
	p := &Pattern{source: source}
	for rest := source; rest != ""; {
		var err error
		if rest, err = p.addPart(rest); err != nil {
			return nil, fmt.Errorf("the date format %s %w", p, err)
		}
	}
	fields := 0
	for i := range p.parts {
		if p.parts[i].letter != 0 {
			fields++
		}
		if i > 0 {
			p.parts[i-1].abuts = p.parts[i].numeric()
			_, p.parts[i-1].spare = addDigits(0, p.parts[i].literal, 0)
		}
	}
	if fields == 0 {
		return nil, fmt.Errorf("the date format %s has no field, such as yyyy", p)
	}
	return p, nil
}

func mustCompile(source string) *Pattern {
	p, err := CompilePattern(source)
	if err != nil {
		panic(err)
	}
	return p
}

// String gives the pattern in quotes.
func (p *Pattern) String() string { return quote(p.source) }

func (p *Pattern) addPart(text string) (rest string, err error) {
	switch c := text[0]; {
	case strings.HasPrefix(text, "''"):
		p.addLiteral("'")
		return text[2:], nil
	case c == '\'':
		return p.addQuoted(text[1:])
	case c == '%':
		return "", errors.New("is not a Java pattern, such as yyyy-MM-dd HH:mm:ss")
	case c == 'Y':
		return "", errors.New("has Y, the year of the week; write y for the year")
	case strings.IndexByte(patternLetters, c) >= 0:
		rest = strings.TrimLeft(text, text[:1])
		p.parts = append(p.parts, part{letter: c, count: len(text) - len(rest)})
		return rest, nil
	case 'a' <= c|0x20 && c|0x20 <= 'z':
		return "", fmt.Errorf("has the letter %c, which is not supported; put plain text in single quotes", c)
	}
	p.addLiteral(text[:1])
	return text[1:], nil
}

func (p *Pattern) addQuoted(text string) (rest string, err error) {
	for {
		literal, rest, closed := strings.Cut(text, "'")
		if !closed {
			return "", errors.New("has a quote that is not closed")
		}
		p.addLiteral(literal)
		if !strings.HasPrefix(rest, "'") {
			return rest, nil
		}
		p.addLiteral("'")
		text = rest[1:]
	}
}

func (p *Pattern) addLiteral(text string) {
	if n := len(p.parts); n == 0 || p.parts[n-1].letter != 0 {
		p.parts = append(p.parts, part{})
	}
	p.parts[len(p.parts)-1].literal += text
}

func (p *part) numeric() bool {
	switch p.letter {
	case 0, 'E', 'a', 'z', 'Z', 'X':
		return false
	case 'M', 'L':
		return p.count < 3
	}
	return true
}
