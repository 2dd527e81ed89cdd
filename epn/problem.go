package epn

import (
	"fmt"

	"github.com/portent-cep/portent/internal/document"
)

// Problem is an error or a warning about one spot in a network's source.
type Problem struct {
	Warning bool
	// Lines and columns count from 1, columns in characters. The spot lies on one
	// line and ends before EndColumn.
	Line, Column, EndColumn int
	// Path is a JSONPath, such as $.epn.epas[0].context.
	Path    string
	Message string

	within, source, carets string
}

func newProblem(p document.Problem) Problem {
	return Problem{
		Warning: p.Warning, Line: p.Line, Column: p.Column, EndColumn: p.EndColumn, Path: p.Path, Message: p.Message,
		within: p.Within, source: p.Source, carets: p.Carets,
	}
}

// Severity returns "error" or "warning".
func (p Problem) Severity() string {
	if p.Warning {
		return "warning"
	}
	return "error"
}

// String gives "line:column: error: message", the path, and the source with a caret under the spot.
func (p Problem) String() string {
	text := fmt.Sprintf("%d:%d: %s: %s\n  at %s", p.Line, p.Column, p.Severity(), p.Message, p.Path)
	if p.within != "" {
		text += ", in " + p.within
	}
	if p.source != "" {
		text += "\n    " + p.source + "\n    " + p.carets
	}
	return text
}
