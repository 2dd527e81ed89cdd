package expression

import (
	"errors"
	"fmt"
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/portent-cep/portent/internal/event"
)

var (
	errPatternLength = fmt.Errorf("the pattern is longer than %d bytes, which is the limit", maxPattern)
	errNoGroup       = errors.New(`the replacement has a $ that names no group of the pattern; write \$ for a dollar sign`)
	errLoneBackslash = errors.New("the replacement ends in a backslash")
)

// pattern is a regular expression that was written for Java.
type pattern struct {
	*regexp.Regexp
	// literal is the text to find, if the pattern is no more than that.
	literal string
	// looksBack is set if a match may depend on the text before it.
	looksBack bool
}

func compilePattern(java string) (*pattern, error) {
	if len(java) > maxPattern {
		return nil, errPatternLength
	}
	translated, err := translatePattern(java)
	if err != nil {
		return nil, err
	}
	re, err := regexp.Compile(translated)
	if invalid, ok := errors.AsType[*syntax.Error](err); ok {
		// The code alone, since the pattern may have come from an event.
		return nil, fmt.Errorf("the pattern is not valid: %s", invalid.Code)
	}
	tree, err := syntax.Parse(translated, syntax.Perl)
	if err != nil {
		return nil, err
	}
	p := &pattern{Regexp: re, looksBack: looksBack(tree)}
	if tree.Op == syntax.OpLiteral && tree.Flags&syntax.FoldCase == 0 {
		p.literal = string(tree.Rune)
	}
	return p, nil
}

func looksBack(tree *syntax.Regexp) bool {
	switch tree.Op {
	case syntax.OpBeginLine, syntax.OpBeginText, syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return true
	}
	return slices.ContainsFunc(tree.Sub, looksBack)
}

// preparePattern compiles a constant pattern, and checks a constant replacement against it.
func preparePattern(c *compiler, k *callee, _ *term, args []*term) {
	if args[1].constant.Kind() != event.String {
		return
	}
	var err error
	if k.pattern, err = compilePattern(args[1].constant.Str()); err != nil {
		c.errorf(args[1].at, "%v", err)
		return
	}
	if c.general {
		k.pattern.literal = ""
	}
	if len(args) > 2 && args[2].constant.Kind() == event.String {
		if _, err := k.pattern.expand(nil, args[2].constant.Str(), "", make([]int, 2*k.pattern.NumSubexp()+2)); err != nil {
			c.warnf(args[2].at, "this fails at each match: %v", err)
		}
	}
}

func (in call) compiledPattern() (*pattern, error) {
	if in.pattern != nil {
		return in.pattern, nil
	}
	return compilePattern(in.text(1))
}

// matches yields the positions of each match and its groups, or nil when there are too
// many to hold. Java, unlike Go, finds an empty match right after another; searching the
// rest of the text does the same, but is wrong for a pattern that looks back.
func (p *pattern) matches(s string) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		if p.looksBack {
			most := maxMemory / (valueSize * (p.NumSubexp() + 3))
			all := p.FindAllStringSubmatchIndex(s, most)
			if len(all) == most {
				all = [][]int{nil}
			}
			slices.Values(all)(yield)
			return
		}
		for from := 0; from <= len(s); {
			match := p.FindStringSubmatchIndex(s[from:])
			for i := range match {
				if match[i] >= 0 {
					match[i] += from
				}
			}
			if match == nil || !yield(match) {
				return
			}
			if from = match[1]; match[0] == match[1] {
				_, size := utf8.DecodeRuneInString(s[from:])
				from += max(1, size)
			}
		}
	}
}

func split(in call) (event.Value, error) {
	p, err := in.compiledPattern()
	if err != nil {
		return fail(err)
	}
	var parts []event.Value
	if p.literal != "" {
		parts, err = splitAtText(in.env, in.text(0), p.literal)
	} else {
		parts, err = splitAtMatches(in.env, in.text(0), p)
	}
	if in.text(0) == "" {
		return array([]event.Value{event.StringValue("")})
	}
	for len(parts) > 0 && parts[len(parts)-1].Str() == "" {
		parts = parts[:len(parts)-1]
	}
	return event.ArrayValue(parts), err
}

func splitAtText(env *Env, s, separator string) ([]event.Value, error) {
	n := strings.Count(s, separator) + 1
	if err := env.spend(n * valueSize); err != nil {
		return nil, err
	}
	parts := make([]event.Value, n)
	for i := range parts {
		var part string
		part, s, _ = strings.Cut(s, separator)
		parts[i] = event.StringValue(part)
	}
	return parts, nil
}

func splitAtMatches(env *Env, s string, p *pattern) ([]event.Value, error) {
	var (
		parts []event.Value
		from  int
	)
	for match := range p.matches(s) {
		if match == nil || env.spend(valueSize) != nil {
			return nil, errMemory
		}
		if match[1] > 0 { // an empty match at the start makes no part
			parts, from = append(parts, event.StringValue(s[from:match[0]])), match[1]
		}
	}
	return append(parts, event.StringValue(s[from:])), nil
}

func replaceAll(in call) (event.Value, error) {
	p, err := in.compiledPattern()
	if err != nil {
		return fail(err)
	}
	var (
		s, from = in.text(0), 0
		result  []byte
	)
	for match := range p.matches(s) {
		if match == nil {
			return fail(errMemory)
		}
		result = append(result, s[from:match[0]]...)
		before := len(result)
		if result, err = p.expand(result, in.text(2), s, match); err != nil {
			return fail(err)
		}
		if err := in.env.spend(len(result) - before); err != nil {
			return fail(err)
		}
		from = match[1]
	}
	return text(string(result) + s[from:])
}

// expand appends a replacement in Java's form.
func (p *pattern) expand(dst []byte, with, s string, match []int) ([]byte, error) {
	for with != "" {
		switch {
		case len(dst) > maxMemory:
			return nil, errMemory
		case with == `\`:
			return nil, errLoneBackslash
		case with[0] == '\\':
			dst, with = append(dst, with[1]), with[2:]
		case with[0] == '$':
			var group int
			if group, with = p.group(with[1:]); group < 0 {
				return nil, errNoGroup
			}
			if from := match[2*group]; from >= 0 {
				dst = append(dst, s[from:match[2*group+1]]...)
			}
		default:
			dst, with = append(dst, with[0]), with[1:]
		}
	}
	return dst, nil
}

// group reads what follows a $: a name in braces, or as many digits as still name a group.
func (p *pattern) group(text string) (group int, rest string) {
	if braced, ok := strings.CutPrefix(text, "{"); ok {
		if name, rest, closed := strings.Cut(braced, "}"); closed {
			return p.SubexpIndex(name), rest
		}
	}
	for group = -1; text != "" && isDigit(text[0]); text = text[1:] {
		longer := max(group, 0)*10 + int(text[0]-'0')
		if longer > p.NumSubexp() {
			break
		}
		group = longer
	}
	return group, text
}
