package ruletest

import (
	"fmt"
	"io"
	"strings"
)

// Report is what came of one file.
type Report struct {
	// Passed is set if there is no problem, and every case passed.
	Passed   bool      `json:"passed"`
	Problems []Problem `json:"problems"`
	Cases    []*Case   `json:"cases"`
	// Silent lists the rules that no case made fire.
	Silent []string `json:"silentRules"`
}

// NewReport returns that of a file which has not passed.
func NewReport(problems ...Problem) *Report {
	return &Report{Problems: append([]Problem{}, problems...), Cases: []*Case{}, Silent: []string{}}
}

// Case is what came of one case.
type Case struct {
	Name     string    `json:"name"`
	Line     int       `json:"line"`
	Passed   bool      `json:"passed"`
	Failures []Failure `json:"failures"`
}

// Failure is one way in which a case went wrong. Events and values are written as a test has them.
type Failure struct {
	Line int `json:"line"`
	// Kind is "missing", "unexpected", "forbidden", "fault" or "stopped".
	Kind     string `json:"kind"`
	Message  string `json:"message"`
	Expected string `json:"expected,omitempty"`
	// Actual is the event at fault, or for a missing one the nearest. Rule derived it.
	Actual      string       `json:"actual,omitempty"`
	Rule        string       `json:"rule,omitempty"`
	Differences []Difference `json:"differences,omitempty"`
}

// Difference is an attribute in which the nearest event is not as expected.
type Difference struct {
	Attribute string `json:"attribute"`
	Expected  string `json:"expected"`
	Actual    string `json:"actual"`
}

// A case lists maxFailures. Once a file has maxFileFailures, each further case gives one, without its events.
const (
	maxFailures     = 20
	maxFileFailures = 1000
)

func (c *Case) fail(f Failure) {
	switch f.Message, f.Rule = shorten(harmless(f.Message)), harmless(f.Rule); {
	case len(c.Failures) < maxFailures:
		c.Failures = append(c.Failures, f)
	case len(c.Failures) == maxFailures:
		c.Failures = append(c.Failures, Failure{Line: f.Line, Kind: f.Kind, Message: "there are more failures than those listed"})
	}
}

// Failed counts the cases that did not pass.
func (r *Report) Failed() (n int) {
	for _, c := range r.Cases {
		if !c.Passed {
			n++
		}
	}
	return n
}

// Print writes the problems and the failures of the file at a path, for people.
func (r *Report) Print(w io.Writer, path string) {
	for _, p := range r.Problems {
		fmt.Fprintln(w, p.at(path))
	}
	for _, c := range r.Cases {
		if !c.Passed {
			fmt.Fprintf(w, "%s: FAILED: %s\n%s", place(path, c.Line), c.Name, c.details(path))
		}
	}
}

func (p Problem) at(path string) string { return place(path, p.Line) + ": error: " + p.Message }

func place(path string, line int) string {
	if line == 0 {
		return harmless(path)
	}
	return fmt.Sprintf("%s:%d", harmless(path), line)
}

func (c *Case) details(path string) string {
	var text strings.Builder
	for _, f := range c.Failures {
		fmt.Fprintf(&text, "  %s: %s\n", place(path, f.Line), f.Message)
		if f.Expected != "" {
			fmt.Fprintf(&text, "    - %s\n", f.Expected)
		}
		if f.Actual != "" {
			fmt.Fprintf(&text, "    + %s  # from %s\n", f.Actual, f.Rule)
		}
		for _, d := range f.Differences {
			fmt.Fprintf(&text, "      %s is %s, not %s\n", d.Attribute, d.Actual, d.Expected)
		}
	}
	return text.String()
}
