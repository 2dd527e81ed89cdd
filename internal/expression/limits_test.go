package expression

import (
	"errors"
	"strings"
	"testing"
)

func nest(open, inner, shut string, depth int) string {
	return strings.Repeat(open, depth) + inner + strings.Repeat(shut, depth)
}

func TestLimitsAtLoad(t *testing.T) {
	const (
		deep = "the expression is nested more than 256 deep, which is the limit"
		big  = "the expression has more than 20000 parts, which is the limit"
	)
	both, proton, expr := []Syntax{Proton, Expr}, []Syntax{Proton}, []Syntax{Expr}
	for name, c := range map[string]struct {
		syntaxes   []Syntax
		text, want string
	}{
		"blank":          {both, " \n", "the expression is empty"},
		"longest":        {both, nest("", "1", " ", maxLength-1), ""},
		"too long":       {both, nest("", "1", " ", maxLength), "the expression has 65537 bytes, and the limit is 65536"},
		"deepest":        {both, nest("(", "1", ")", maxNesting), ""},
		"too deep":       {both, nest("(", "1", ")", maxNesting+1), deep},
		"never closed":   {both, nest("Abs(", "", "", 10_000), deep},
		"signs":          {proton, nest("-", "Count", "", 10_000), deep},
		"nots":           {proton, nest("!", "true", "", 10_000), deep},
		"ifs":            {proton, nest("if true then ", "1", " else 0 endif", 300), deep},
		"arrays":         {proton, nest("{", "1", "}", 10_000), deep},
		"many elseifs":   {proton, "if Src.no then 0" + strings.Repeat(" elseif Src.no then 0", 1000) + " else 1 endif", ""},
		"many ors":       {both, "Src.no" + strings.Repeat(" || Src.i == 1", 3000), ""},
		"too many parts": {both, "1" + strings.Repeat("+1", maxParts/2), big},
		"doubling":       {both, nest("1 < (", "1", ") < 1", 100), big},
		"long pattern":   {both, "Split('', '" + strings.Repeat("a", maxPattern+1) + "')", "the pattern is longer than 4096 bytes, which is the limit"},
		"long chain":     {expr, "Src.o" + strings.Repeat("?.a", 3000), ""},
	} {
		for _, syntax := range c.syntaxes {
			p, problems := Compile(c.text, newScope(syntax))
			var got []string
			for _, problem := range problems {
				got = append(got, problem.Message)
			}
			if strings.Join(got, "\n") != c.want || (p == nil) != (c.want != "") {
				t.Errorf("%s in syntax %d: got %q, want %q", name, syntax, got, c.want)
			} else if p != nil {
				if _, err := p.Eval(newEnv()); err != nil {
					t.Errorf("%s in syntax %d: %v", name, syntax, err)
				}
			}
		}
	}
}

func TestProblemsAreCapped(t *testing.T) {
	if _, problems := Compile(strings.Repeat("nope + ", 1000)+"1", newScope(Proton)); len(problems) != maxProblems {
		t.Errorf("got %d problems", len(problems))
	}
}

func TestMemoryLimit(t *testing.T) {
	const large = "Pad(Src.s, 'x', 6000000)"
	for syntax, texts := range map[Syntax][]string{
		Proton: {
			"Pad(Src.s, 'x', 9000000000000)",
			"Pad(Src.s, 'xx', 67000000) ++ 1",
			"Split(" + large + ", 'x')",
			"ReplaceAll(Src.s, '', " + large + ")",
			nest("", large, " ++ "+large, 6),
		},
		Expr: {
			"len(1..9000000000)",
			"repeat(repeat(Src.s, 10000), 100000)",
			"reduce(1..100, #acc + #acc, Src.s)",
			"string(reduce(1..100, [#acc, #acc], 0))",
			"len(reduce(1..100, concat(#acc, #acc), [Src.s]))",
			"let s = repeat('x', 999999); all(1..999, all(1..999, len([s]) > 0))",
		},
	} {
		for _, text := range texts {
			env := newEnv()
			if _, err := mustCompile(t, text, newScope(syntax)).Eval(env); !errors.Is(err, errMemory) {
				t.Errorf("%s: got %v", text, err)
			}
			// The next evaluation starts afresh.
			checkOutcomes(t, newScope(syntax), env, map[string]string{"EndsWith(Pad(Src.s, 'x', 2000000), 'x')": "true"})
		}
	}
}
