package loader_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/decision"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/model"
)

var update = flag.Bool("update", false, "rewrite the expected problems, the rule reference and the schema")

// TestProblems runs testdata/problems, where each network is followed by all that is
// printed about it.
func TestProblems(t *testing.T) {
	for _, path := range glob(t, "testdata/problems/*.txtar") {
		archive := txtar.Parse([]byte(read(t, path)))
		for i := 0; i < len(archive.Files); i += 2 {
			network, want := archive.Files[i], &archive.Files[i+1]
			got := report(string(network.Data))
			if *update {
				want.Data = []byte(got)
			}
			if diff := cmp.Diff(string(want.Data), got); diff != "" {
				t.Errorf("%s, %s (-want +got):\n%s", path, network.Name, diff)
			}
		}
		if *update {
			requireCurrent(t, path, string(txtar.Format(archive)))
		}
	}
}

func report(source string) string {
	_, problems := epn.Load([]byte(source), agents.Builtin(), decision.Kinds())
	var text strings.Builder
	for _, p := range problems {
		text.WriteString(p.String() + "\n")
	}
	return text.String()
}

func errorsIn(source string) (messages []string) {
	_, problems := epn.Load([]byte(source), agents.Builtin(), decision.Kinds())
	for _, p := range problems {
		if !p.Warning {
			messages = append(messages, p.Message)
		}
	}
	return messages
}

func load(t *testing.T, source string) *model.Network {
	t.Helper()
	network, _ := epn.Load([]byte(source), agents.Builtin(), decision.Kinds())
	if network == nil {
		t.Fatalf("refused:\n%s", report(source))
	}
	return (*model.Sealed)(network).Open()
}

// shop returns a network, without problems, that uses every field.
func shop(t testing.TB) string { return read(t, "testdata/shop.json") }

// edit replaces the first occurrence of a text, which has to be there.
func edit(t *testing.T, source, old, replacement string) string {
	t.Helper()
	if !strings.Contains(source, old) {
		t.Fatalf("the network has no %s", old)
	}
	return strings.Replace(source, old, replacement, 1)
}

func read(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func glob(t testing.TB, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	return paths
}
