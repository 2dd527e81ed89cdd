package expression

import (
	"slices"
	"strings"
	"testing"
)

func FuzzProton(f *testing.F) { fuzz(f, Proton) }
func FuzzExpr(f *testing.F)   { fuzz(f, Expr) }

func fuzz(f *testing.F, syntax Syntax) {
	for _, path := range scripts(f) {
		for line := range strings.Lines(readFile(f, path)) {
			if syntaxOf(path) == syntax && isExpression(line) {
				f.Add(strings.TrimSpace(line))
			}
		}
	}
	scope := newScope(syntax)
	f.Fuzz(func(t *testing.T, text string) {
		p, problems := Compile(text, scope)
		if refused := slices.ContainsFunc(problems, func(p Problem) bool { return !p.Warning }); refused != (p == nil) {
			t.Fatalf("program %v with problems %v", p, problems)
		}
		for _, problem := range problems {
			if problem.From < 0 || problem.From > problem.To || problem.To > len(text) || problem.Message == "" {
				t.Fatalf("problem %+v", problem)
			}
		}
		if p != nil {
			checkAgreement(t, text, scope, p, newEnv())
		}
	})
}
