package replay

import (
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/source"
)

// fewWarnings is how many warnings of one kind are shown.
const fewWarnings = 5

// report tells the user what happens, and keeps count of it.
type report struct {
	Summary
	console *console
	jumps   int64

	// These serve progress alone. totalBytes is 0 if unknown.
	applied    int64
	totalBytes int64
	bytesRead  atomic.Int64
}

func newReport(streams Streams) *report {
	return &report{
		Summary: Summary{Defaulted: map[string]int64{}, Unknown: map[string]int64{}},
		console: newConsole(streams.Messages, streams.Terminal),
	}
}

// place is a line of an input. Without a line it is the whole input, and without
// an input the whole run.
type place struct {
	input string
	line  int
}

func (p place) String() string {
	name := p.input
	switch name {
	case "":
		return "portent"
	case StandardInput:
		name = "stdin"
	}
	if p.line == 0 {
		return name
	}
	return name + ":" + strconv.Itoa(p.line)
}

func (r *report) say(at place, format string, args ...any) {
	r.console.print(at.String() + ": " + fmt.Sprintf(format, args...) + "\n")
}

func (r *report) warn(at place, format string, args ...any) {
	r.say(at, "warning: "+format, args...)
}

// warnFew adds one to count, and warns unless that kind of warning has had its turn.
func (r *report) warnFew(count *int64, at place, format string, args ...any) {
	if *count++; *count <= fewWarnings {
		r.warn(at, format, args...)
	}
}

// refuse reports a record that no rule will see.
func (r *report) refuse(at place, format string, args ...any) {
	r.Refused++
	r.say(at, format, args...)
}

// unreadable reports an input that was given up, at its start or part way.
func (r *report) unreadable(input string, err error) {
	r.Unreadable++
	r.say(place{input: input}, "%v", withoutPath(err))
}

func (r *report) fault(f engine.Fault) {
	level := "warning"
	if f.Limit {
		level, r.PassedLimit = "error", true
	}
	r.say(place{}, "%s: rule %q at %s: %s", level, f.Rule, event.FormatDate(f.Time.UnixMilli()), f.Message)
}

func (r *report) addCounts(tally source.Tally, packets source.Packets) {
	r.Packets.Read += packets.Read
	r.Packets.Lost += packets.Lost
	for name, n := range tally.Defaulted {
		r.Defaulted[name] += n
	}
	for name, n := range tally.Unknown {
		r.Unknown[name] += n
	}
}

// progress is called between batches.
func (r *report) progress() {
	if !r.console.progressDue() {
		return
	}
	line := fmt.Sprintf("%d read, %d handled, %d derived", r.Read, r.applied, r.Derived)
	if r.totalBytes > 0 {
		line = fmt.Sprintf("%d%%: %s", min(100, 100*r.bytesRead.Load()/r.totalBytes), line)
	}
	r.console.showProgress(line)
}

// finish prints the summary of a run that ended with err.
func (r *report) finish(stats engine.Stats, err error) *Summary {
	if err != nil {
		r.say(place{}, "stopped: %v", err)
	}
	r.Rules, r.Err, r.Elapsed = stats.Rules, err, r.console.elapsed()
	r.console.print(r.String())
	return &r.Summary
}

// formatDuration counts long spans in days, since a time.Duration ends at 292 years.
func formatDuration(ms int64) string {
	if ms >= 2*day {
		return fmt.Sprintf("%d days", ms/day)
	}
	return (time.Duration(ms) * time.Millisecond).String()
}
