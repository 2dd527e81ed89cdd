package api

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/replay"
)

func TestRecordedCasesGiveWhatRunGives(t *testing.T) {
	s := newServer(t, setup{})
	runCases(t, s, "../../../engine/testdata/[eo]*/*.txtar", func(path string) map[string]string {
		files := map[string]string{}
		for _, file := range must(txtar.ParseFile(path)).Files {
			files[file.Name] = string(file.Data)
		}
		return files
	})
}

func TestOutsideCasesGiveWhatRunGives(t *testing.T) {
	for _, pattern := range []string{"conformance/*/*", "real/*"} {
		t.Run(filepath.Dir(pattern), func(t *testing.T) {
			const beside = "../../../../shared/"
			if _, err := os.Stat(beside + strings.TrimRight(pattern, "/*")); err != nil {
				t.Skip("these cases lie beside the checkout, and are absent:", err)
			}
			runCases(t, newServer(t, setup{}), beside+pattern+"/case.json", func(path string) map[string]string {
				files := map[string]string{}
				for _, name := range []string{"case.json", "rules.json", "input.jsonl"} {
					files[name] = readFile(filepath.Join(filepath.Dir(path), name))
				}
				return files
			})
		})
	}
}

func runCases(t *testing.T, s *server, pattern string, read func(path string) map[string]string) {
	t.Helper()
	derived := 0
	for i, path := range must(filepath.Glob(pattern)) {
		t.Run(filepath.Base(strings.TrimSuffix(filepath.ToSlash(path), "/case.json")), func(t *testing.T) {
			files, here := read(path), *s
			var c struct{ Until int64 }
			check(json.Unmarshal([]byte(files["case.json"]), &c))
			here.t = t
			want := runCommand(t, files["rules.json"], files["input.jsonl"], c.Until)
			equal(t, here.serveCase(files["rules.json"], files["input.jsonl"], c.Until, 1+i%3), want)
			derived += len(want)
		})
	}
	if derived == 0 {
		t.Error("no case derived anything")
	}
}

func runCommand(t *testing.T, rules, input string, until int64) []string {
	t.Helper()
	network, problems := epn.Load([]byte(rules), agents.Builtin())
	if network == nil {
		t.Fatal(problems)
	}
	var out, messages bytes.Buffer
	streams := replay.Streams{In: strings.NewReader(input), Out: &out, Messages: &messages}
	if replay.Run(network, []string{replay.StandardInput}, streams, replay.Options{Until: new(time.UnixMilli(until)), Shards: 1}).Failed() {
		t.Fatal(messages.String())
	}
	return slices.Collect(strings.Lines(out.String()))
}

// serveCase posts the input in some batches, and reads the output in pages.
func (s *server) serveCase(rules, input string, until int64, batches int) (events []string) {
	s.t.Helper()
	const path = "/api/v1/networks/case"
	_, inside, _ := strings.Cut(rules, `"epn"`)
	rules = strings.Replace(rules, inside, strings.Replace(inside, "{", `{"time": {"clock": "event", "idle": 0},`, 1), 1)
	s.do("PUT "+path, rules).is(http.StatusCreated)
	defer func() { s.do("DELETE "+path, "").is(http.StatusNoContent) }()
	lines := slices.Collect(strings.Lines(input))
	for batch := range slices.Chunk(lines, 1+len(lines)/batches) {
		s.do("POST "+path+"/events", strings.Join(batch, ""), "Content-Type: application/x-ndjson").is(http.StatusOK).has(`{"refused": 0}`)
	}
	s.do("POST "+path+"/clock", fmt.Sprintf(`{"until": %d}`, until)).is(http.StatusOK)
	for next := int64(0); ; {
		var page struct {
			Events []json.RawMessage
			Next   int64
		}
		s.do(fmt.Sprintf("GET %s/derived?limit=50&after=%d", path, next), "").is(http.StatusOK).into(&page)
		if next = page.Next; len(page.Events) == 0 {
			return events
		}
		for _, e := range page.Events {
			events = append(events, string(e)+"\n")
		}
	}
}

func readFile(path string) string { return string(must(os.ReadFile(path))) }
