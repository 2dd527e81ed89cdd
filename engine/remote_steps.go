package engine

import (
	"github.com/portent-cep/portent/internal/window"
	"github.com/portent-cep/portent/internal/wire"
)

// stepBook carries steps between a lane and its mirror. Steps are compared by way of
// their ancestors, and by address, so each is written once and then by its number.
// Both sides number alike, so a result can name the steps of its order.
type stepBook struct {
	steps   []*step
	numbers map[*step]int
}

func (b *stepBook) reset() {
	if b.numbers == nil {
		b.numbers = map[*step]int{}
	}
	clear(b.numbers)
	b.steps = b.steps[:0]
}

func (b *stepBook) add(s *step) {
	b.steps = append(b.steps, s)
	b.numbers[s] = len(b.steps)
}

// write gives a step's place in the serial order.
func (b *stepBook) write(w *wire.Writer, s *step) {
	number := b.numbers[s]
	if w.Count(number); number > 0 {
		return
	}
	if w.Bool(s.parent != nil); s.parent != nil {
		b.write(w, s.parent)
		w.Count(int(s.rule))
		w.Uint(uint64(s.ordinal))
	} else {
		w.Int(s.time)
		w.Uint(s.input)
		if w.Bool(s.timer != nil); s.timer != nil {
			s.timer.write(w)
		}
	}
	b.add(s)
}

// read returns a step that lasts for the lane's round.
func (b *stepBook) read(from *wire.Reader, l *lane) (s *step) {
	if number := from.Below(len(b.steps) + 1); number > 0 {
		return b.steps[number-1]
	}
	if from.Bool() {
		parent := b.read(from, l)
		s = l.steps.New()
		*s = step{
			time: parent.time, input: parent.input, timer: parent.timer, parent: parent, depth: parent.depth + 1,
			rule: int32(from.Below(len(l.engine.rules))), ordinal: uint32(from.Uint()),
		}
	} else if root := (step{time: from.Int(), input: from.Uint()}); from.Bool() {
		fired := l.firings.New()
		fired.firing, root.timer = readFiring(from), &fired.firing
		s, fired.step = &fired.step, root
	} else {
		s = l.steps.New()
		*s = root
	}
	b.add(s)
	return s
}

// write allows for a provisional rank, which a saved opening never has.
func (f *firing) write(w *wire.Writer) {
	w.Count(f.rule)
	w.Int(f.Due)
	w.Int(f.Time)
	for _, n := range [...]uint64{uint64(f.Action), f.Input, uint64(f.Rank), uint64(f.Nth), f.Opener} {
		w.Uint(n)
	}
}

func readFiring(from *wire.Reader) (f firing) {
	f.rule, f.Due, f.Time = int(from.Uint()), from.Int(), from.Int()
	f.Action, f.Input, f.Rank, f.Nth, f.Opener = window.Action(from.Uint()), from.Uint(), uint32(from.Uint()), uint32(from.Uint()), from.Uint()
	return f
}

// writeEvent gives a step with its id and its event.
func (b *stepBook) writeEvent(w *wire.Writer, s *step) {
	b.write(w, s)
	w.Uint(s.id.Hi)
	w.Uint(s.id.Lo)
	w.Count(s.event.Type().Index)
	w.Count(len(s.event.Slots()))
	for _, v := range s.event.Slots() {
		w.Value(v)
	}
}

// readEvent returns a step whose event borrows from the reader's bytes.
func (b *stepBook) readEvent(from *wire.Reader, l *lane) *step {
	s, types := b.read(from, l), l.engine.network.Types.Types
	s.id = id{Hi: from.Uint(), Lo: from.Uint()}
	t := types[from.Below(len(types))]
	s.event = l.output.NewEvent(t, from.Below(len(t.Attributes)+1))
	for slot := range s.event.Slots() {
		s.event.Set(slot, from.Value())
	}
	return s
}
