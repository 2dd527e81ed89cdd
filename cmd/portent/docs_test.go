package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// fenced matches a block of a page, with the last file that was named before it.
var fenced = regexp.MustCompile("(?ms)(?:`([-\\w]+\\.\\w+)`(?:[^`]|`\\w+`)*)?^```(\\w*)\n(.*?)^```$")

// TestTheManualsExamples follows each page as a reader would. A console block is run,
// a diff is applied to the file named before it, and any other block is saved as that file.
func TestTheManualsExamples(t *testing.T) {
	for _, page := range []string{"first-rule.md", "command-line.md", "testing.md", "backtest.md", "explain.md", "correlation.md", "graphs.md", "kalman.md", "volume.md"} {
		t.Run(page, func(t *testing.T) {
			path, err := filepath.Abs("../../docs/" + page)
			if err != nil {
				t.Fatal(err)
			}
			shown := readFile(t, path)
			dir := t.TempDir()
			if err := os.CopyFS(dir+"/rules", os.DirFS("../../rules")); err != nil {
				t.Fatal(err)
			}
			t.Chdir(dir)
			printed := fenced.ReplaceAllStringFunc(shown, func(block string) string { return follow(t, block) })
			if *update {
				writeFile(t, path, printed)
			} else if diff := cmp.Diff(strings.Split(shown, "\n"), strings.Split(printed, "\n")); diff != "" {
				t.Errorf("-shown +printed:\n%s", diff)
			}
			if !strings.Contains(printed, "```console\n$ portent ") {
				t.Error("the page has no commands")
			}
		})
	}
}

// follow does what a block says, and returns the block as it should read.
func follow(t *testing.T, block string) string {
	t.Helper()
	parts := fenced.FindStringSubmatch(block)
	switch file, kind, text := parts[1], parts[2], parts[3]; kind {
	case "console":
		command, _, _ := strings.Cut(text, "\n")
		// Output is shown before messages, since on a terminal their order is open.
		var out, messages strings.Builder
		execute(strings.Fields(strings.TrimPrefix(command, "$ portent ")), nil, &out, &messages)
		return strings.Replace(block, text, command+"\n"+out.String()+messages.String(), 1)
	case "diff":
		writeFile(t, file, patch(t, readFile(t, file), text))
	default:
		writeFile(t, file, text)
	}
	return block
}

// patch applies one hunk, which has no header.
func patch(t *testing.T, text, hunk string) string {
	t.Helper()
	var before, after string
	for line := range strings.Lines(hunk) {
		if line[0] != '+' {
			before += line[1:]
		}
		if line[0] != '-' {
			after += line[1:]
		}
	}
	if n := strings.Count(text, before); n != 1 {
		t.Fatalf("this fits the file %d times:\n%s", n, hunk)
	}
	return strings.Replace(text, before, after, 1)
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}
