package expression

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/expr-lang/expr/file"

	"github.com/portent-cep/portent/internal/mem"
)

// maxProblems caps the errors, and apart from them the warnings, of one expression.
const maxProblems = 50

// compiler holds what is gathered while one expression is compiled. Its locations
// are in bytes.
type compiler struct {
	source string
	syntax Syntax
	zone   *time.Location
	scope  *Scope
	// general turns off every short cut, so that tests can hold them to the long way.
	general bool

	problems         []Problem
	errors, warnings int

	reads []Read
	// wholes are the groups read as arrays of events, and inside the attributes that
	// are taken from such events.
	wholes []*GroupName
	inside []string
	clock  bool
	// columns describes the types of what is read from tables.
	columns string

	footprint mem.Fetcher

	// folding evaluates constants. All of them share one allowance of memory.
	folding Env
}

func newCompiler(text string, scope *Scope) *compiler {
	return &compiler{source: text, syntax: scope.Syntax, zone: cmp.Or(scope.Zone, time.UTC), scope: scope}
}

func (c *compiler) failed() bool { return c.errors > 0 }

func (c *compiler) errorf(at file.Location, format string, args ...any) {
	c.report(Problem{From: at.From, To: at.To, Message: fmt.Sprintf(format, args...)}, &c.errors)
}

func (c *compiler) warnf(at file.Location, format string, args ...any) {
	c.report(Problem{From: at.From, To: at.To, Message: fmt.Sprintf(format, args...), Warning: true}, &c.warnings)
}

// report drops repeats, which arise because the middle of `a < b < c` is compiled twice.
func (c *compiler) report(p Problem, count *int) {
	if *count < maxProblems && !slices.Contains(c.problems, p) {
		*count++
		c.problems = append(c.problems, p)
	}
}

func (c *compiler) everything() file.Location { return file.Location{To: len(c.source)} }

// site returns the excerpt that names a part of the expression in its failures.
func (c *compiler) site(at file.Location) site {
	excerpt := func(text string) string { return strings.Join(strings.Fields(clip(text)), " ") }
	part := excerpt(c.source[at.From:at.To])
	if c.syntax == Proton {
		return site(part)
	}
	// expr-lang locates a part by a single token, which says little alone.
	whole := excerpt(c.source)
	if part == "" || part == whole {
		return site(whole)
	}
	return site(whole + `, at "` + part + `"`)
}

func span(first, last file.Location) file.Location {
	return file.Location{From: first.From, To: last.To}
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// clip shortens text for a message.
func clip(text string) string {
	end := 60
	if len(text) <= end {
		return text
	}
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + "…"
}

func quote(text string) string { return strconv.Quote(clip(text)) }

// site is a part of an expression, as written.
type site string

// fail says where a failure arose. No cause holds a value from an event, so an
// expression fails with only a few different texts, which can be counted.
func (s site) fail(cause error) error { return &failure{s, cause} }

type failure struct {
	at    site
	cause error
}

func (f *failure) Error() string { return string(f.at) + ": " + f.cause.Error() }
func (f *failure) Unwrap() error { return f.cause }
