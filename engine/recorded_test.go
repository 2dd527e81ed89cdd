package engine_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/engine/internal/reference"
	"github.com/portent-cep/portent/epn"
)

// testdata/README.md describes the cases.
func TestRecordedCases(t *testing.T) {
	eachArchive(t, "testdata/operators", runRecording)
	eachArchive(t, "testdata/expressions", runRecording)
}

func eachArchive(t *testing.T, folder string, test func(*testing.T, fs.FS)) {
	paths, err := filepath.Glob(folder + "/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases in %s: %v", folder, err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) { test(t, openArchive(t, path)) })
	}
}

func openArchive(t failer, path string) fs.FS {
	archive, err := txtar.ParseFile(path)
	must(t, err)
	files := fstest.MapFS{}
	for _, f := range archive.Files {
		files[f.Name] = &fstest.MapFile{Data: f.Data}
	}
	return files
}

func readFile(t failer, files fs.FS, name string) []byte {
	t.Helper()
	data, err := fs.ReadFile(files, name)
	must(t, err)
	return data
}

func TestProtonAndSpeeddNetworks(t *testing.T) {
	paths, err := filepath.Glob("../../shared/real/*/case.json")
	must(t, err)
	if len(paths) == 0 {
		t.Skip("no ../shared/real beside the repository; other people's data is kept out of it")
	}
	for _, path := range paths {
		folder := filepath.Dir(path)
		t.Run(filepath.Base(folder), func(t *testing.T) { runRecording(t, os.DirFS(folder)) })
	}
}

func runRecording(t *testing.T, files fs.FS) {
	read := func(name string) []byte { return readFile(t, files, name) }
	about := struct {
		Until   int64
		Ordered bool
	}{Ordered: true}
	must(t, json.Unmarshal(read("case.json"), &about))
	network := load(t, read("rules.json"))
	var input []*epn.Event
	for line := range bytes.Lines(read("input.jsonl")) {
		e, err := network.ParseEvent(line)
		must(t, err)
		input = append(input, e)
	}

	t.Run("interpreter", func(t *testing.T) {
		in, err := reference.New(network, read("rules.json"))
		must(t, err)
		for _, e := range input {
			in.Apply(e)
		}
		in.AdvanceTo(about.Until)
		compareRecorded(t, in.Derived, read("expected.jsonl"), about.Ordered)
	})
	for _, shards := range []int{1, 4} {
		t.Run(fmt.Sprint(shards, " shards"), func(t *testing.T) {
			r := rig{Engine: engine.New(network, engine.Options{Shards: shards})}
			_, err := r.Apply(input, r.emit)
			must(t, err)
			must(t, r.AdvanceTo(time.UnixMilli(about.Until), r.emit))
			compareRecorded(t, r.derived, read("expected.jsonl"), about.Ordered)
		})
	}
}

func compareRecorded(t *testing.T, derived []*epn.Event, expected []byte, ordered bool) {
	t.Helper()
	for line := range bytes.Lines(expected) {
		var want map[string]any
		decoder := json.NewDecoder(bytes.NewReader(line))
		decoder.UseNumber()
		must(t, decoder.Decode(&want))
		if len(derived) == 0 {
			t.Fatalf("the derived events end before %s", line)
		}
		i := slices.IndexFunc(derived, func(e *epn.Event) bool { return hasRecorded(e, want) })
		if i < 0 || ordered && i > 0 {
			t.Fatalf("the next derived event is %s, want %s", describe(derived[0]), line)
		}
		derived = slices.Delete(derived, i, i+1)
	}
	if len(derived) > 0 {
		t.Fatalf("%d derived events too many, from %s", len(derived), describe(derived[0]))
	}
}

func hasRecorded(e *epn.Event, want map[string]any) bool {
	for name, value := range want {
		if got, ok := e.Get(name); !ok || !isRecorded(got, value) {
			return false
		}
	}
	return true
}

// isRecorded compares what Event.Get returns with decoded JSON.
func isRecorded(got, want any) bool {
	number, isNumber := want.(json.Number)
	x, _ := number.Float64()
	switch got := got.(type) {
	case []any:
		list, ok := want.([]any)
		return ok && slices.EqualFunc(got, list, isRecorded)
	case time.Time:
		return isRecorded(got.UnixMilli(), want)
	case int64:
		if n, err := number.Int64(); err == nil {
			return got == n
		}
		return isNumber && float64(got) == x
	case float64:
		if isNumber {
			return near(got, x)
		}
		return want == strings.NewReplacer("+Inf", "Infinity", "Inf", "Infinity").Replace(fmt.Sprint(got))
	}
	return got == want
}

func near(a, b float64) bool {
	return math.Abs(a-b) <= max(1e-12, 1e-9*min(math.Abs(a), math.Abs(b)))
}
