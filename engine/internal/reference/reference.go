// Package reference is a slow, obvious interpreter of the rule language, against
// which the engine is tested. It keeps whole events in lists, scans them, and
// runs one queue. Only tests import it.
//
// It shares the loader and the expressions with the engine, and nothing else. It
// has none of the engine's limits, and gives derived events no EventId.
package reference

import (
	"math"
	"slices"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/table"
)

const never = math.MinInt64

// Interpreter runs one network.
type Interpreter struct {
	// Derived lists every derived event so far, in order.
	Derived []*epn.Event
	// Budget is the work left, in about one unit for each item scanned. Once it is
	// negative the interpreter has given up, and its results mean nothing.
	Budget int

	network *model.Network
	rules   []*rule
	tables  []*table.Contents

	greatest  int64 // the greatest time of any input
	watermark int64
	held      []*event.Event // in order of time, then of arrival

	started bool
	clock   int64
	queue   []*event.Event
	timers  []*timer
	serial  int // orders all that opens or arrives
}

// New returns an interpreter for a network and the source that it was loaded from.
func New(network *epn.Network, source []byte) (*Interpreter, error) {
	in := &Interpreter{
		Budget:    math.MaxInt,
		network:   (*model.Sealed)(network).Open(),
		greatest:  never,
		watermark: never,
	}
	for _, t := range in.network.Tables {
		in.tables = append(in.tables, t.Inline)
	}
	return in, in.compile(source)
}

// Apply takes the next event to arrive, and reports whether it was late.
func (in *Interpreter) Apply(arrival *epn.Event) (late bool) {
	e := (*event.Event)(arrival).Clone()
	if _, ok := e.Time(); !ok {
		e.Set(event.OccurrenceSlot, event.DateValue(0))
		if latest := max(in.greatest, in.watermark); latest != never {
			e.Set(event.OccurrenceSlot, event.DateValue(latest))
		}
	}
	at := timeOf(e)
	if at < in.watermark {
		if !in.network.Time.RejectLate {
			in.input(e, in.watermark)
		}
		return true
	}
	place := len(in.held)
	for place > 0 && timeOf(in.held[place-1]) > at {
		place--
	}
	in.held = slices.Insert(in.held, place, e)
	in.greatest = max(in.greatest, at)
	in.AdvanceTo(in.greatest - in.network.Time.Lateness)
	return false
}

// AdvanceTo handles the held events and the timers up to t, inclusive.
func (in *Interpreter) AdvanceTo(t int64) {
	in.watermark = max(in.watermark, t)
	for len(in.held) > 0 && timeOf(in.held[0]) <= in.watermark {
		e := in.held[0]
		in.held = in.held[1:]
		in.input(e, timeOf(e))
	}
	in.fireTimers(in.watermark)
}

// Flush handles every held event.
func (in *Interpreter) Flush() { in.AdvanceTo(in.greatest) }

// Watermark returns the time before which an event is late.
func (in *Interpreter) Watermark() int64 { return in.watermark }

// Held counts the events that are waiting out the lateness.
func (in *Interpreter) Held() int { return len(in.held) }

// Count is what one rule has done and holds.
type Count struct {
	Events, Matches, Derived int64
	Windows                  int
}

// Counts has one entry for each rule, in order.
func (in *Interpreter) Counts() []Count {
	counts := make([]Count, len(in.rules))
	for i, r := range in.rules {
		counts[i] = r.count
		counts[i].Windows = len(r.windows)
	}
	return counts
}

func timeOf(e *event.Event) int64 {
	ms, _ := e.Time()
	return ms
}

func (in *Interpreter) nextSerial() int {
	in.serial++
	return in.serial
}

// spend reports whether the budget covers some more work.
func (in *Interpreter) spend(work int) bool {
	in.Budget -= work
	return in.Budget >= 0
}
