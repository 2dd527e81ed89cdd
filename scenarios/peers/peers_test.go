//go:build unix

package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/portent-cep/portent/scenarios/internal/process"
	"github.com/portent-cep/portent/scenarios/internal/score"
)

// These tests start no JVM. `go run ./scenarios/peers -quick` checks the peers themselves.

func TestPortentsSide(t *testing.T) {
	dir := t.TempDir()
	b := &bench{log: io.Discard, root: "../..", input: filepath.Join(dir, "in.jsonl"), output: filepath.Join(dir, "out.jsonl")}
	b.Workload, b.rounds = shortStream(1), 1
	b.Events /= 2
	var err error
	if b.portent, err = process.Build(dir); err != nil {
		t.Fatal(err)
	}
	if said, err := process.Command(b.portent, "test", "networks").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, said)
	}
	if err := b.WriteFile(b.input); err != nil {
		t.Fatal(err)
	}
	for _, w := range workloads {
		c := &contest{bench: b, workload: w}
		if err := c.weighPortent(); err != nil {
			t.Fatal(err)
		}
		if c.want, err = readAlerts(c.expected()); err != nil || len(c.want) < 50 || c.portentMB < 1 {
			t.Fatalf("%s: %d alerts in %v MB: %v", w.name, len(c.want), c.portentMB, err)
		}
		// The second pass has events that the engine has seen before.
		own := c.newPortent()
		for range 2 {
			if err := c.verify(own, fromMemory); err != nil {
				t.Errorf("%s: %v", w.name, err)
			}
		}
	}
}

// scripted writes its outputs in turn, and then repeats the last. Pass n takes n seconds.
type scripted struct {
	path               string
	outputs            []string
	coldPasses, passes int
}

func (s *scripted) pass(string) (cost, error) {
	text := s.outputs[min(s.passes, len(s.outputs)-1)]
	s.passes++
	spent := cost{Wall: time.Duration(s.passes) * time.Second, CPU: time.Second}
	if s.passes <= s.coldPasses {
		spent.Compiling = time.Second
	}
	return spent, os.WriteFile(s.path, []byte(text), 0o600)
}

const (
	portentsAlerts = `{"Name":"A","EventId":"1","DetectionTime":"1970-01-01T00:00:09.000Z","Certainty":1,"at":["1970-01-01T00:00:01.500Z"],"n":2}
{"Name":"B","Certainty":0.5}
`
	alertA = `{"n":2.0,"at":[1500],"Name":"A"}` + "\n"
	alertB = `{"Name":"B","Certainty":0.5}` + "\n"
)

func scriptedDuel(t *testing.T, other *scripted) (duel, error) {
	t.Helper()
	c := &contest{bench: &bench{log: io.Discard, output: filepath.Join(t.TempDir(), "out")}}
	c.warmUps, c.rounds, other.path = 4, 2, c.output
	own := &scripted{path: c.output, outputs: []string{portentsAlerts}}
	_, err := own.pass(fromFile)
	if err == nil {
		c.want, err = readAlerts(c.output)
	}
	if err != nil {
		t.Fatal(err)
	}
	return c.alternate(own, other, fromFile)
}

func TestAPeerIsTimedOnlyWhenWarm(t *testing.T) {
	for coldPasses, firstTimed := range map[int]time.Duration{0: 2, 2: 4, 99: 5} {
		d, err := scriptedDuel(t, &scripted{outputs: []string{alertB + alertA}, coldPasses: coldPasses})
		if err != nil || len(d.other) != 2 || d.other[0].Wall != firstTimed*time.Second {
			t.Errorf("after %d cold passes: %v, %v", coldPasses, d, err)
		}
	}
}

func TestAPeerWithOtherAlertsIsNotTimed(t *testing.T) {
	for want, outputs := range map[string][]string{
		`1 alerts where portent run has 2, and this one is missing: {"Certainty":0.5`: {alertA},
		`3 alerts where portent run has 2, and this one is extra: {"Certainty":1`:     {alertA + alertA + alertB},
		`is extra: {"Certainty":1,"Name":"A","at":[1499]`:                             {strings.Replace(alertA, "1500", "1499", 1) + alertB},
		`is missing: {"Certainty":0.5,"Name":"B"}`:                                    {alertA + `{"Name":"B"}`},
		"a timed pass gave 1 alerts, not 2":                                           {alertA + alertB, alertA},
		"in the alert {":                                                              {"{"},
	} {
		if _, err := scriptedDuel(t, &scripted{outputs: outputs}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestOnlyTheRateFromAFileAndTheSizeAreJudged(t *testing.T) {
	c := &contest{bench: &bench{}, workload: workload{title: "W"}, portentMB: 10}
	c.Events = 1000
	d := duel{own: []cost{{Wall: time.Second, CPU: time.Millisecond}}, other: []cost{{Wall: 4 * time.Second, CPU: 2 * time.Millisecond}}}
	c.record(peer{title: "P", faster: 3, smaller: 5}, d, duel{d.other, d.own}, 30)
	want := `| W, from JSON Lines | P | 1,000 | 250 | events a second | 4.0× | 3×, met |
| W, from JSON Lines | P | 10 | 30 | MB at the peak | 3.0× | 5×, **missed** |
`
	if got := score.Table(c.rows); !strings.HasSuffix(got, "-|\n"+want) {
		t.Error(got)
	}
	if got := score.Details(c.rows); !strings.HasSuffix(got, "| P | 250 (4.0×) | 2,000 (2.0×) | 30 (3.0×) | 1,000 (0.25×) | 1,000 (0.50×) |\n") {
		t.Error(got)
	}
}

func TestWithoutJavaTheRowsSaySo(t *testing.T) {
	t.Setenv("JAVA_HOME", t.TempDir())
	got, err := measure(config{workloads: workloads[:1]}, io.Discard)
	want := []score.Row{{Work: "The filter", Beside: "Flink and Esper", Skipped: "Java is not installed"}}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(err, diff)
	}
}
