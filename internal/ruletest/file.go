// Package ruletest runs the test files that docs/testing.md describes. It does no I/O.
//
// A file is cut into lines, compiled against a network into cases of timed steps, and
// run only if all of it compiles.
package ruletest

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	unicodeText "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Extension ends the name of a test file.
const Extension = ".tests"

// MaxSize bounds a file, in bytes.
const MaxSize = 4 << 20

const maxProblems = 100

// File is a test file that has not met its network yet.
type File struct {
	// Rules is the path that the file names, as written, on the line RulesLine. That is 0 if it names none.
	Rules     string
	RulesLine int

	lines    []line
	problems problems
}

type line struct {
	number int
	text   string
}

// Problem is an error in a test file. Line is 0 if it concerns the whole file.
type Problem struct {
	Line    int    `json:"line"`
	Message string `json:"message"`
}

type problems []Problem

func (p *problems) add(line int, format string, args ...any) {
	switch {
	case len(*p) < maxProblems:
		*p = append(*p, Problem{line, harmless(fmt.Sprintf(format, args...))})
	case len(*p) == maxProblems:
		*p = append(*p, Problem{line, "there are more errors than those listed"})
	}
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Read takes a file's bytes.
func Read(source []byte) *File {
	f := &File{}
	if len(source) > MaxSize {
		f.problems.add(0, "the file is larger than %d MiB; split it, or use repeat", MaxSize>>20)
		return f
	}
	decoded, _, err := transform.Bytes(unicodeText.BOMOverride(transform.Nop), source)
	if err != nil {
		f.problems.add(0, "the file is not text: %v", err)
		return f
	}
	if len(bytes.TrimSpace(decoded)) == 0 {
		f.problems.add(0, "the file is empty")
	}
	inCase := false
	for i, text := range strings.Split(lineEnds.Replace(string(decoded)), "\n") {
		s := &scanner{rest: text}
		if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
			f.problems.add(i+1, "this line is not UTF-8, or has a NUL character; save the file as UTF-8 text")
			return f
		}
		inCase = inCase || s.peek() == "case"
		switch {
		case s.done():
		case !s.take("rules"):
			f.lines = append(f.lines, line{i + 1, text})
		case inCase || f.RulesLine > 0:
			f.problems.add(i+1, "a file names its rules once, before the first case")
		default:
			if f.Rules, f.RulesLine = strings.Trim(s.remainder(), `"`), i+1; f.Rules == "" {
				f.problems.add(i+1, `rules needs a path, as in "rules fraud.json"`)
			}
		}
	}
	return f
}

// Problems lists those that show without a network. Run reports them too.
func (f *File) Problems() []Problem { return f.problems }

// harmless replaces the characters that would steer a terminal or reorder a line.
func harmless(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsGraphic(r):
			return r
		case unicode.IsSpace(r):
			return ' '
		}
		return unicode.ReplacementChar
	}, text)
}
