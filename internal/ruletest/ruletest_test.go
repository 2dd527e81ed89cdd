package ruletest

import (
	"context"
	"encoding/xml"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	_ "time/tzdata"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/text/encoding/unicode"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/epn"
)

var update = flag.Bool("update", false, "rewrite the reports in testdata")

func shop(t testing.TB) *epn.Network {
	t.Helper()
	source, err := os.ReadFile("testdata/shop.json")
	network, problems := epn.Load(source, agents.Builtin())
	if err != nil || network == nil {
		t.Fatal(err, problems)
	}
	return network
}

func printed(r *Report) string {
	var text strings.Builder
	r.Print(&text, "t")
	fmt.Fprintf(&text, "%d of %d failed\n", r.Failed(), len(r.Cases))
	return text.String()
}

// Each archive is a test file, followed by its report.
func TestReports(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			got := printed(Read(archive.Comment).Run(t.Context(), shop(t), Options{}))
			if *update {
				archive.Files = []txtar.File{{Name: "report", Data: []byte(got)}}
				err = os.WriteFile(path, txtar.Format(archive), 0o600)
			}
			if diff := cmp.Diff(string(archive.Files[0].Data), got); diff != "" || err != nil {
				t.Error(diff, err)
			}
		})
	}
}

const passing = "case café\nSale id=é\nexpect Copy id=é\n"

func TestAFileAsPeopleSaveIt(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(passing)
	for text, want := range map[string]string{
		"\uFEFF" + passing: "0 of 1 failed", wide: "0 of 1 failed",
		strings.ReplaceAll(passing, "\n", " \t\r\n"): "0 of 1 failed", strings.ReplaceAll(passing, "\n", "\r"): "0 of 1 failed",
		strings.ReplaceAll(passing, " ", "\u00a0"): "0 of 1 failed",
		strings.ReplaceAll(passing, "é", "\xe9"):   "t:1: error: this line is not UTF-8",
		" \n":                          "t: error: the file is empty",
		"# only a comment":             "t: error: the file has no case",
		passing + "rules x.json":       "t:4: error: a file names its rules once",
		strings.Repeat(" ", MaxSize+1): "t: error: the file is larger than 4 MiB",
	} {
		if got := printed(Read([]byte(text)).Run(t.Context(), shop(t), Options{})); !strings.HasPrefix(got, want) {
			t.Errorf("%.60q: got %s", text, got)
		}
	}
}

func TestARunEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(errors.New("enough"))
	if got := printed(Read([]byte(passing)).Run(ctx, shop(t), Options{})); !strings.Contains(got, "the case was stopped: enough\n1 of 1 failed") {
		t.Error(got)
	}
}

func TestJUnitKeepsTextAsText(t *testing.T) {
	run := func(text string) FileReport {
		return FileReport{File: "a&b", Report: Read([]byte(text)).Run(t.Context(), shop(t), Options{})}
	}
	text, err := JUnit([]FileReport{run(passing + "case <b>\x1b]]>\nSale id=\"<\\u0001\"\nexpect nothing"), run("case x")})
	var got struct {
		junitCounts
		Suites []junitSuite `xml:"testsuite"`
	}
	if err := errors.Join(err, xml.Unmarshal(text, &got)); err != nil {
		t.Fatal(err)
	}
	failed := got.Suites[0].Cases[1]
	if got.junitCounts != (junitCounts{3, 1, 1}) || failed.Name != "<b>\uFFFD]]>" || !strings.Contains(failed.Failure.Text, `id="<\u0001"`) {
		t.Errorf("%s", text)
	}
}

func FuzzRun(f *testing.F) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		archive, _ := txtar.ParseFile(path)
		for text := range strings.SplitSeq(string(archive.Comment), "\n\n") {
			if !strings.Contains(text, "00000") {
				f.Add(text)
			}
		}
	}
	network := shop(f)
	f.Fuzz(func(t *testing.T, text string) {
		if r := Read([]byte(text)).Run(t.Context(), network, Options{}); r.Passed != (len(r.Problems)+r.Failed() == 0) || r.Passed && len(r.Cases) == 0 {
			t.Error(printed(r))
		}
	})
}
