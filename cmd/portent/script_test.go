package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite the expected output in the scripts and the manual")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"portent": main})
}

// TestScripts runs testdata/script. A script finds the repository at $REPO, and
// testdata/orders.json at $ORDERS.
func TestScripts(t *testing.T) {
	repository, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:           "testdata/script",
		UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			env.Setenv("REPO", repository)
			env.Setenv("ORDERS", filepath.Join(repository, "cmd", "portent", "testdata", "orders.json"))
			// The race detector would otherwise wait a second at each exit.
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status":  scriptStatus,
			"gzip":    scriptGzip,
			"brief":   scriptBrief,
			"replace": scriptReplace,
			"cut":     scriptCut,
		},
	})
}

// scriptStatus is "status N COMMAND…", which demands exactly that exit status.
func scriptStatus(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: status N COMMAND…")
	}
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// scriptGzip is "gzip FILE", which writes FILE.gz.
func scriptGzip(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 1 {
		ts.Fatalf("usage: gzip FILE")
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte(ts.ReadFile(args[0])))
	ts.Check(errors.Join(err, w.Close()))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]+".gz"), packed.Bytes(), 0o600))
}

// preamble is the start of a derived event, up to its own attributes.
var preamble = regexp.MustCompile(`(?m)^\{"Name":"(\w+)","EventId":"[-0-9a-f]{36}","OccurrenceTime":"([^"]+)","DetectionTime":"[^"]+","Certainty":1,`)

// scriptBrief is "brief", which shortens the derived events in stdout to name, time and attributes.
func scriptBrief(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 0 {
		ts.Fatalf("usage: brief")
	}
	short := preamble.ReplaceAllString(ts.ReadFile("stdout"), "$1 $2 {")
	_, err := io.WriteString(ts.Stdout(), short)
	ts.Check(err)
}

// scriptReplace is "replace FILE OLD NEW", for text that is there exactly once.
func scriptReplace(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 3 || strings.Count(ts.ReadFile(args[0]), args[1]) != 1 {
		ts.Fatalf("usage: replace FILE OLD NEW, where FILE has OLD once")
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Replace(ts.ReadFile(args[0]), args[1], args[2], 1)), 0o600))
}

// scriptCut is "cut FILE N", which drops the last N bytes.
func scriptCut(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 2 {
		ts.Fatalf("usage: cut FILE N")
	}
	n, err := strconv.Atoi(args[1])
	ts.Check(err)
	ts.Check(os.Truncate(ts.MkAbs(args[0]), int64(len(ts.ReadFile(args[0]))-n)))
}
