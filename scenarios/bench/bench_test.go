//go:build unix

package main

import (
	"bytes"
	"encoding/xml"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/portent-cep/portent/scenarios/internal/score"
)

func TestThePageAndTheChartShowTheRecordedFigures(t *testing.T) {
	const docs = "../../docs"
	all, err := readResults(docs)
	if err != nil {
		t.Fatal(err)
	}
	files, err := render(docs, all)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range files {
		if got, err := os.ReadFile(filepath.Join(docs, name)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("docs/%s is stale; run: go run ./scenarios/bench -redraw", name)
		}
	}
}

func row(work string, lead, target float64) score.Row {
	return score.Row{Work: work, Beside: "X", Unit: "ns", Portent: []float64{1}, Other: []float64{lead}, Target: target}
}

func TestOnlyTheMarkedPlacesAreRewritten(t *testing.T) {
	docs := t.TempDir()
	page := filepath.Join(docs, pageFile)
	if err := os.WriteFile(page, []byte("one\n<!-- bench targets -->\nold\n<!-- end -->\ntwo\n<!-- bench engines --><!-- end -->\nthree\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	all := results{
		"firehose": {"M1", "2026-01-01", []score.Row{{Work: "F", Beside: "C", Skipped: "no reference"}}},
		"rules":    {"M2", "2026-01-02", []score.Row{row("$1", 0.6, 0.5), row("side", 1, 0)}},
		"keys":     {"M2", "2026-01-02", []score.Row{row("K", 0.4, 0.5)}},
	}
	if err := publish(docs, all); err != nil {
		t.Fatal(err)
	}
	// A run without parts must keep what an earlier run recorded.
	var said strings.Builder
	if err := benchmark(config{docs: docs}, &said, io.Discard); err != nil || !strings.Contains(said.String(), "Not measured in this run: firehose, peers,") {
		t.Fatal(err, &said)
	}
	want := `one
<!-- bench targets -->
| Work | Beside | Portent | The other | In | Portent's lead | Target |
|---|---|---|---|---|---|---|
| F | C |  |  |  |  | **skipped**: no reference |
| $1 | X | 1 | 0.6 | ns | 0.60× | 0.5×, met |
| side | X | 1 | 1 | ns | 1.00× | none |
| K | X | 1 | 0.4 | ns | 0.40× | 0.5×, **missed** |

Targets met: 1. Missed: 1. Rows skipped: 1.
Measured 2026-01-01, on M1: firehose.
Measured 2026-01-02, on M2: rules, keys.
Not yet measured: peers.
Not yet measured: fraud.
Not yet measured: correlation.
<!-- end -->
two
<!-- bench engines -->
<!-- end -->
three
`
	if got, _ := os.ReadFile(page); string(got) != want {
		t.Errorf("got\n%s", got)
	}

	if err := os.WriteFile(page, []byte("no markers"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := benchmark(config{docs: docs, parts: parts}, io.Discard, io.Discard); err == nil || !strings.Contains(err.Error(), "has no place") {
		t.Error(err)
	}
}

func TestBarsRunFromOneToTheLead(t *testing.T) {
	var svg struct {
		Rects []struct {
			Class string  `xml:"class,attr"`
			X     float64 `xml:"x,attr"`
			Width float64 `xml:"width,attr"`
		} `xml:"rect"`
		Texts []string `xml:"text"`
	}
	rows := []score.Row{row("a < b", 4, 2), row("slow", 0.25, 0.5), row("side", 9, 0), {Work: "absent", Target: 1, Skipped: "why"}}
	if err := xml.Unmarshal(chart([]group{{"G", rows}}), &svg); err != nil {
		t.Fatal(err)
	}
	if !slices.Contains(svg.Texts, "a < b") || !slices.Contains(svg.Texts, "skipped") || slices.Contains(svg.Texts, "side") {
		t.Errorf("the texts are %q", svg.Texts)
	}
	const half = (plotRight - plotLeft) / 2
	bars := svg.Rects[len(svg.Rects)-4:]
	met, mark, missed := bars[0], bars[1], bars[2]
	if met.Class != "met" || met.X != plotLeft+half || met.Width != half || mark.X+mark.Width/2 != met.X+half/2 ||
		missed.Class != "missed" || missed.X != plotLeft || missed.Width != half {
		t.Errorf("the bars and marks are %+v", bars)
	}
}

func TestAPartMustGiveSoundRows(t *testing.T) {
	const sound = `echo '{"work":"W","portent":[1],"other":[2]}'`
	if rows, err := readRows(exec.Command("sh", "-c", sound), io.Discard); err != nil || len(rows) != 1 || rows[0].Lead().Median != 2 {
		t.Error(rows, err)
	}
	for script, want := range map[string]string{
		sound + "; exit 1": "exit status 1",
		"true":             "no rows",
		"echo progress":    "in progress",
		`echo '{"work":"W","portent":[1,1],"other":[2]}'`: "two figures",
		`echo '{"work":"W","portent":[0],"other":[2]}'`:   "above 0",
	} {
		if _, err := readRows(exec.Command("sh", "-c", script), io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", script, err, want)
		}
	}
}

func TestPartsAreChosenByName(t *testing.T) {
	if got, err := choose([]string{"correlation"}); err != nil || len(got) != 1 || got[0].name != "correlation" {
		t.Error(got, err)
	}
	if got, _ := choose(nil); len(got) == 0 || slices.ContainsFunc(got, func(p part) bool { return p.onRequest }) {
		t.Error(got)
	}
	if _, err := choose([]string{"keys", "-quick"}); err == nil {
		t.Error("a flag was taken for a part")
	}
}
