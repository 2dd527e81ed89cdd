package main

import (
	"os"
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
	for _, page := range []string{"first-rule.md", "command-line.md"} {
		t.Run(page, func(t *testing.T) {
			blocks := fenced.FindAllStringSubmatch(readFile(t, "../../docs/"+page), -1)
			dir := t.TempDir()
			if err := os.CopyFS(dir+"/rules", os.DirFS("../../rules")); err != nil {
				t.Fatal(err)
			}
			t.Chdir(dir)
			commands := 0
			for _, block := range blocks {
				switch file, kind, text := block[1], block[2], block[3]; kind {
				case "console":
					commands += followSession(t, text)
				case "diff":
					writeFile(t, file, patch(t, readFile(t, file), text))
				default:
					writeFile(t, file, text)
				}
			}
			if commands == 0 {
				t.Error("the page has no commands")
			}
		})
	}
}

// followSession expects a command's output to be shown before its messages.
func followSession(t *testing.T, session string) (commands int) {
	t.Helper()
	for _, exchange := range strings.Split("\n"+session, "\n$ portent ")[1:] {
		command, want, _ := strings.Cut(exchange, "\n")
		var out, messages strings.Builder
		execute(strings.Fields(command), nil, &out, &messages)
		if diff := cmp.Diff(strings.TrimSpace(want), strings.TrimSpace(out.String()+messages.String())); diff != "" {
			t.Errorf("portent %s (-shown +printed):\n%s", command, diff)
		}
		commands++
	}
	return commands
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
