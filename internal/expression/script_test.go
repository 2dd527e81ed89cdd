package expression

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the results in testdata and the functions in the manual")

// TestScripts runs testdata/*.txt against newEnv. A line is an expression, and the indented
// lines below it are its problems and its value. A file named expr-* is in expr-lang's syntax.
func TestScripts(t *testing.T) {
	for _, path := range scripts(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			scope := newScope(syntaxOf(path))
			var got strings.Builder
			for line := range strings.Lines(readFile(t, path)) {
				if strings.HasPrefix(line, "\t") {
					continue
				}
				got.WriteString(line)
				if !isExpression(line) {
					continue
				}
				for result := range strings.SplitSeq(runLine(t, strings.TrimSpace(line), scope), "\n") {
					got.WriteString("\t" + result + "\n")
				}
			}
			compareFile(t, path, got.String())
		})
	}
}

func runLine(t *testing.T, text string, scope *Scope) string {
	p, problems := Compile(text, scope)
	results := showProblems(text, problems)
	if p != nil {
		results += "\n" + outcome(p, newEnv())
		checkAgreement(t, text, scope, p, newEnv())
	}
	return strings.TrimSpace(results)
}

func scripts(t testing.TB) []string {
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scripts: %v", err)
	}
	return paths
}

func syntaxOf(path string) Syntax {
	if strings.HasPrefix(filepath.Base(path), "expr-") {
		return Expr
	}
	return Proton
}

func isExpression(line string) bool { return !isBlank(line) && !hasAnyPrefix(line, "# ", "\t") }

func readFile(t testing.TB, path string) string {
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func compareFile(t *testing.T, path, got string) {
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(readFile(t, path), got); diff != "" {
		t.Errorf("%s is out of date; -update rewrites it (-file +now):\n%s", path, diff)
	}
}
