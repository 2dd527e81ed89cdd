package document

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/portent-cep/portent/internal/spelling"
)

// Problem is an error or a warning about one spot, which lies on one line.
type Problem struct {
	Warning bool
	// Lines and columns count from 1, columns in characters. EndColumn follows the spot.
	Line, Column, EndColumn int
	Path, Message           string
	// Within names the declaration around the spot, if there is one.
	Within string
	// Source is the spot's line or a part of it, and Carets is the line to put under that.
	Source, Carets string
}

type finding struct {
	span
	node    *Node
	warning bool
	message string
}

func (d *Document) reportf(n *Node, at span, warning bool, format string, args ...any) {
	if n != nil && n.state == rejected {
		return
	}
	count, what := &d.warnings, "warnings"
	if !warning {
		count, what = &d.errors, "errors"
		for around := n; around != nil; around = around.parent {
			around.faulty = true
		}
	}
	switch *count++; {
	case *count <= maxProblems:
		d.findings = append(d.findings, finding{at, n, warning, fmt.Sprintf(format, args...)})
	case *count == maxProblems+1:
		end := span{len(d.text), len(d.text)}
		d.findings = append(d.findings, finding{end, nil, warning, fmt.Sprintf("there are more %s than the %d that are listed", what, maxProblems)})
	}
}

// Problems lists the problems in the order of the text.
func (d *Document) Problems() []Problem {
	slices.SortStableFunc(d.findings, func(a, b finding) int { return cmp.Compare(a.from, b.from) })
	var problems []Problem
	at, line, column := 0, 1, 1
	for _, f := range d.findings {
		passed := d.text[at:f.from]
		if i := strings.LastIndexByte(passed, '\n'); i >= 0 {
			line, column, passed = line+strings.Count(passed, "\n"), 1, passed[i+1:]
		}
		at, column = f.from, column+utf8.RuneCountInString(passed)
		p := Problem{
			Warning: f.warning, Path: f.node.path(), Within: f.node.within(),
			Message: strings.Map(harmless, shorten(f.message, maxMessage)),
			Line:    line, Column: column, EndColumn: column + max(1, utf8.RuneCountInString(d.text[f.from:f.to])),
		}
		p.Source, p.Carets = d.excerpt(f.span)
		problems = append(problems, p)
	}
	return problems
}

// The characters that a message may have, and that it may quote of one text.
const (
	maxMessage = 600
	maxQuoted  = 80
)

// Quote returns a user's text as a message shows it.
func Quote(text string) string { return strconv.Quote(shorten(text, maxQuoted)) }

func shorten(text string, characters int) string {
	for i := range text {
		if characters--; characters < 0 {
			return text[:i] + "…"
		}
	}
	return text
}

// maxCompared bounds the work on typos, which would else grow with the square of
// the document. A document that passes it gets its further problems without hints.
const maxCompared = 500_000

// Nearest returns the known name that name is most likely a typo of.
func (d *Document) Nearest(name string, known iter.Seq[string]) (string, bool) {
	if d.compared > maxCompared {
		return "", false
	}
	candidates := slices.Sorted(known)
	d.compared += len(candidates) * (1 + len(name)/16)
	return spelling.Nearest(name, candidates)
}

// Hint returns `; did you mean "x"?` to end a message with, or nothing.
func (d *Document) Hint(name string, known iter.Seq[string]) string {
	if nearest, ok := d.Nearest(name, known); ok {
		return "; did you mean " + Quote(nearest) + "?"
	}
	return ""
}
