package replay

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/backtest"
	"github.com/portent-cep/portent/internal/model"
)

// Version is one side of a backtest. Its name labels the messages that are its own.
type Version struct {
	Name    string
	Network *epn.Network
	Options Options
}

// Backtest replays the inputs through two versions of a network, each as Run would, and
// prints what goes wrong. It is not clean if either did not handle all the input.
func Backtest(current, draft Version, inputs []string, streams Streams, options backtest.Options) (result *backtest.Result, clean bool, err error) {
	var frozen []*frozenInput
	for _, name := range inputs {
		input, err := freeze(name, streams.In)
		if err != nil {
			return nil, false, CannotRead(name, err)
		}
		defer input.remove()
		frozen = append(frozen, input)
	}
	runs := [2]*comparedRun{{Version: current}, {Version: draft}}
	result, err = backtest.Compare(current.Network, draft.Network, options, func(side *backtest.Side) error {
		if side.Draft {
			return runs[1].run(side, frozen)
		}
		return runs[0].run(side, frozen)
	})
	printMessages(streams.Messages, runs)
	return result, !runs[0].failed && !runs[1].failed, err
}

// comparedRun is the last stage of one side.
type comparedRun struct {
	Version
	*applier
	side     *backtest.Side
	messages messages
	failed   bool
}

func (r *comparedRun) run(side *backtest.Side, inputs []*frozenInput) error {
	network := (*model.Sealed)(side.Network).Open()
	report := newReport(Streams{Messages: &r.messages})
	out := newOutput(io.Discard, &network.Types)
	defer out.close()
	r.side, r.applier = side, newApplier(side.Network, out, startConsumers(nil, report), report, r.Options)
	defer r.consumers.close()
	r.emit = func(derived []*epn.Event) error {
		report.Derived += int64(len(derived))
		return side.Take(r.engine, derived)
	}
	first, closeStages := newStages(r, report, network, r.Options.Sort)
	defer closeStages()
	reader := inputReader{network: network, options: r.Options.Source, next: first, report: report}
	var err error
	for i := 0; i < len(inputs) && err == nil; i++ {
		err = inputs[i].read(&reader)
	}
	if err == nil {
		err = first.end()
	}
	r.messages.close()
	r.failed = report.finish(r.engine.Stats(), nil).Failed()
	return err
}

func (r *comparedRun) take(s span) error {
	for i := range s.events {
		t, _ := s.events[i].Time()
		r.side.Saw(t)
	}
	if err := r.applier.take(s); err != nil {
		return err
	}
	return r.side.Rest(r.engine)
}

func (r *comparedRun) end() error {
	if err := r.engine.Flush(r.emit); err != nil {
		return err
	}
	end := int64(math.MinInt64)
	if until := r.Options.Until; until != nil && until.UnixMilli() < r.latest {
		_ = r.applier.end() // It only warns that the time has passed.
	} else if until != nil {
		end = until.UnixMilli()
	} else if deadline, ok := r.engine.LastDeadline(); ok {
		end = deadline.UnixMilli()
	}
	return r.side.Finish(r.engine, end, r.emit)
}

// frozenInput gives both sides the same bytes: a file as far as it went at the start, or a copy of a pipe.
type frozenInput struct {
	name, path string
	size       int64
}

func freeze(name string, stdin io.Reader) (*frozenInput, error) {
	in := stdin
	if name != StandardInput {
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
			return &frozenInput{name, name, info.Size()}, nil
		}
		pipe, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer pipe.Close()
		in = pipe
	}
	spool, err := os.CreateTemp("", "portent-backtest-")
	if err != nil {
		return nil, fmt.Errorf("both networks must read it, and it cannot be copied to %s: %w", os.TempDir(), withoutPath(err))
	}
	input := &frozenInput{name: name, path: spool.Name()}
	input.size, err = io.Copy(spool, in)
	if err = errors.Join(err, spool.Close()); err != nil {
		input.remove()
	}
	return input, err
}

func (f *frozenInput) remove() {
	if f.path != f.name {
		_ = os.Remove(f.path)
	}
}

func (f *frozenInput) read(r *inputReader) error {
	file, err := os.Open(f.path)
	if err != nil {
		r.report.unreadable(f.name, err)
		return nil
	}
	defer file.Close()
	return r.readStream(f.name, io.LimitReader(file, f.size))
}

// messages keeps the first that a run writes, and after close its summary.
type messages struct {
	kept    []string
	dropped int
	closed  bool
}

const maxMessages = 50

func (m *messages) Write(text []byte) (int, error) {
	if m.closed || len(m.kept) < maxMessages {
		m.kept = append(m.kept, string(text))
	} else {
		m.dropped++
	}
	return len(text), nil
}

func (m *messages) close() {
	if m.closed = true; m.dropped > 0 {
		m.kept = append(m.kept, fmt.Sprintf("%s left out; portent run prints them all\n", plural(int64(m.dropped), "message")))
	}
}

// printMessages prints once what both sides have said, and all else after the name of its side.
func printMessages(w io.Writer, runs [2]*comparedRun) {
	var text strings.Builder
	for i, r := range runs {
		for _, message := range r.messages.kept {
			if !slices.Contains(runs[1-i].messages.kept, message) {
				text.WriteString("with " + r.Name + ": " + message)
			} else if i == 0 {
				text.WriteString(message)
			}
		}
	}
	_, _ = io.WriteString(w, text.String())
}

func newStages(last stage, report *report, network *model.Network, sorted bool) (first stage, closeStages func()) {
	if !sorted {
		return newJumpGuard(&stamper{next: last, report: report}, report, network.Time.Lateness), func() {}
	}
	sorter := newSorter(newJumpGuard(last, report, network.Time.Lateness), &network.Types, sortMemory)
	return &stamper{next: sorter, report: report}, sorter.close
}
