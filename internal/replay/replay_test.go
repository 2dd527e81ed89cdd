package replay

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"
)

var standardInput = []string{StandardInput}

// slowReader gives a line an hour, on the clock of a synctest bubble.
type slowReader struct{ lines []string }

func (r *slowReader) Read(p []byte) (int, error) {
	if len(r.lines) == 0 {
		return 0, io.EOF
	}
	<-time.After(time.Hour)
	n := copy(p, r.lines[0])
	if r.lines[0] = r.lines[0][n:]; r.lines[0] == "" {
		r.lines = r.lines[1:]
	}
	return n, nil
}

func TestAFastAndASlowReplayAreTheSame(t *testing.T) {
	network, lines := countingNetwork(t), ticks(60)
	replay := func(in io.Reader, shards int) string {
		var out, messages strings.Builder
		Run(network, standardInput, Streams{In: in, Out: &out, Messages: &messages}, Options{Shards: shards})
		return out.String() + messages.String()
	}
	fast := replay(joined(lines), 1)
	synctest.Test(t, func(t *testing.T) {
		if slow := replay(&slowReader{lines}, 4); slow != fast {
			t.Errorf("fast:\n%s\nslow:\n%s", fast, slow)
		}
	})
	first, _, _ := strings.Cut(fast, "\n")
	if !strings.HasSuffix(first, `"n":5,"now":"2015-03-01T00:00:05.000Z"}`) {
		t.Errorf("the window from startup gave %s", first)
	}
	if !strings.HasSuffix(fast, "}\n60 events read, 0 refused, 0 late, 16 derived, 0 windows left open\n") {
		t.Errorf("the run gave:\n%s", fast)
	}
	for _, date := range regexp.MustCompile(`"(\d{4}-\d\d-\d\d)T`).FindAllStringSubmatch(fast, -1) {
		if date[1] != "2015-03-01" {
			t.Fatalf("the output has the date %s", date[1])
		}
	}
}

func TestAnEventIsAnsweredBeforeTheInputEnds(t *testing.T) {
	network := countingNetwork(t)
	// In a bubble, waiting for output that is stuck in a buffer fails at once.
	synctest.Test(t, func(t *testing.T) {
		in, producer := io.Pipe()
		consumer, out := io.Pipe()
		go func() {
			Run(network, standardInput, Streams{In: in, Out: out, Messages: io.Discard}, Options{})
			out.Close()
		}()
		if _, err := io.Copy(producer, joined(ticks(6))); err != nil {
			t.Fatal(err)
		}
		derived := bufio.NewReader(consumer)
		if line, err := derived.ReadString('\n'); err != nil || !strings.Contains(line, `"n":5`) {
			t.Errorf("got %q, %v", line, err)
		}
		producer.Close()
		if rest, err := io.ReadAll(derived); err != nil || strings.Count(string(rest), "\n") != 3 {
			t.Errorf("after the end: %q, %v", rest, err)
		}
	})
}

// endlessTicks has a new key on each line.
type endlessTicks struct{ n int }

func (r *endlessTicks) Read(p []byte) (int, error) {
	text := p[:0]
	for ; len(p)-len(text) > 100; r.n++ {
		text = fmt.Appendf(text, `{"Name":"Tick","OccurrenceTime":%d,"key":"k%d"}`+"\n", 1000*r.n, r.n)
	}
	if len(text) == 0 {
		return copy(p, "\n"), nil
	}
	return len(text), nil
}

func TestAStalledOutputStallsTheInputAndAClosedOneEndsIt(t *testing.T) {
	network := countingNetwork(t)
	synctest.Test(t, func(t *testing.T) {
		consumer, out := io.Pipe()
		var messages strings.Builder
		done := make(chan *Summary)
		go func() {
			done <- Run(network, standardInput, Streams{In: new(endlessTicks), Out: out, Messages: &messages}, Options{})
		}()
		synctest.Wait() // It would never return if any queue had no bound.
		consumer.CloseWithError(errors.New("broken pipe"))
		if summary := <-done; !summary.Failed() || !strings.HasPrefix(messages.String(), "portent: stopped: cannot write the output: broken pipe\n") {
			t.Errorf("failed: %t, with:\n%s", summary.Failed(), &messages)
		}
	})
}

func TestAnInputThatBreaksKeepsWhatWasRead(t *testing.T) {
	var out, messages strings.Builder
	in := io.MultiReader(joined(ticks(2)), iotest.ErrReader(errors.New("input/output error")))
	summary := Run(countingNetwork(t), standardInput, Streams{In: in, Out: &out, Messages: &messages}, Options{})
	const want = `stdin: input/output error
2 events read, 0 refused, 0 late, 3 derived, 0 windows left open
  1 input could not be read to the end
`
	if !summary.Failed() || messages.String() != want {
		t.Errorf("failed: %t, with:\n%s", summary.Failed(), &messages)
	}
}

// screen returns what a terminal shows in the end.
func screen(written string) string {
	return regexp.MustCompile(`(?m)^.*`+regexp.QuoteMeta(eraseLine)).ReplaceAllString(written, "")
}

func TestProgressGivesWayToAllOtherText(t *testing.T) {
	input := filepath.Join(t.TempDir(), "ticks.jsonl")
	if err := os.WriteFile(input, []byte(strings.Join(ticks(30), "")), 0o600); err != nil {
		t.Fatal(err)
	}
	network := countingNetwork(t)
	var out, messages, terminal strings.Builder
	Run(network, []string{input}, Streams{Out: &out, Messages: &messages}, Options{})

	var clock time.Time
	tick := func() time.Time {
		clock = clock.Add(progressInterval)
		return clock
	}
	Run(network, []string{input}, Streams{Out: &terminal, Messages: &terminal, Terminal: &Terminal{Now: tick, ShowsOutput: true}}, Options{})
	if want := eraseLine + "100%: 30 read, 30 handled, 7 derived"; !strings.Contains(terminal.String(), want) {
		t.Errorf("no %q in %q", want, &terminal)
	}
	want := regexp.QuoteMeta(out.String()+strings.TrimSuffix(messages.String(), "\n")) + ` \(\d+\.\d\d s\)\n`
	if got := screen(terminal.String()); !regexp.MustCompile("^" + want + "$").MatchString(got) {
		t.Errorf("the screen is left with:\n%s", got)
	}
}

func TestSummaryBoundsAndQuotesUnknownNames(t *testing.T) {
	s := Summary{Unknown: map[string]int64{"A.\x1b[2J": 3, "A." + strings.Repeat("x", 1000): 2}}
	for i := range listedAttributes {
		s.Unknown[fmt.Sprintf("A.n%02d", i)] = 1
	}
	start := `  unknown: "A.\x1b[2J" (3), "A.` + strings.Repeat("x", nameLength-2) + `" (2), A.n00 (1), `
	if _, got, _ := strings.Cut(s.String(), "\n"); !strings.HasPrefix(got, start) || !strings.HasSuffix(got, "A.n37 (1), and 2 more\n") {
		t.Errorf("got %q", got)
	}
}
