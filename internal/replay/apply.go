package replay

import (
	"cmp"
	"math"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
)

// applier is the last stage: it drives the engine.
type applier struct {
	engine     *engine.Engine
	emit       engine.Emit
	out        *output
	consumers  *consumers
	report     *report
	options    Options
	rejectLate bool

	batch []*epn.Event
	// latest is the greatest time of any event so far.
	latest int64
}

func newApplier(network *epn.Network, out *output, consumers *consumers, report *report, options Options) *applier {
	a := &applier{
		engine: engine.New(network, engine.Options{
			Shards: options.Shards, OnFault: report.fault, Echo: consumers.router.Types(), OnEcho: consumers.take,
		}),
		consumers:  consumers,
		out:        out,
		report:     report,
		options:    options,
		rejectLate: (*model.Sealed)(network).Open().Time.RejectLate,
		latest:     math.MinInt64,
	}
	a.engine.SetTables(options.Tables)
	a.emit = func(derived []*epn.Event) error {
		report.Derived += int64(len(derived))
		report.progress()
		return cmp.Or(out.send(derived), consumers.take(derived))
	}
	return a
}

func (a *applier) take(s span) error {
	if len(s.events) == 0 {
		return nil
	}
	late, err := a.engine.Apply(a.pointers(s.events), a.emit)
	if a.consumers.flush(); s.times.All && len(late) == 0 {
		a.latest = max(a.latest, s.times.Greatest)
	} else {
		a.followTimes(s, late)
	}
	if err != nil {
		return err
	}
	a.report.applied += int64(len(s.events))
	a.report.progress()
	return a.out.failure()
}

// pointers returns one to each event. A reader that reuses its batch needs no new ones.
func (a *applier) pointers(events []event.Event) []*epn.Event {
	if len(a.batch) > 0 && a.batch[0] != (*epn.Event)(&events[0]) {
		a.batch = a.batch[:0]
	}
	for i := len(a.batch); i < len(events); i++ {
		a.batch = append(a.batch, (*epn.Event)(&events[i]))
	}
	return a.batch[:len(events)]
}

func (a *applier) followTimes(s span, late []int) {
	for i := range s.events {
		t, _ := s.events[i].Time()
		if len(late) > 0 && late[0] == i {
			a.reportLate(s.place(i), a.latest-t)
			late = late[1:]
		}
		a.latest = max(a.latest, t)
	}
}

func (a *applier) reportLate(at place, behind int64) {
	a.report.FurthestLate = max(a.report.FurthestLate, behind)
	if a.rejectLate {
		a.report.Late++
		a.report.refuse(at, "late by %s, and this network rejects late events", formatDuration(behind))
		return
	}
	// A file may be late throughout, and the wording would then cost more than the events.
	if a.report.Late++; a.report.Late <= fewWarnings {
		a.report.warn(at, "late by %s, so it is handled out of order; use --sort, or set epn.time.lateness", formatDuration(behind))
	}
}

// end lets the time after the last event pass.
func (a *applier) end() error {
	if err := a.engine.Flush(a.emit); err != nil {
		return err
	}
	if until := a.options.Until; until != nil {
		if until.UnixMilli() >= a.latest {
			return a.engine.AdvanceTo(*until, a.emit)
		}
		a.report.warn(place{}, "--until %s is before the last event, so the clock stops at that event, %s",
			event.FormatDate(until.UnixMilli()), event.FormatDate(a.latest))
		return nil
	}
	if deadline, ok := a.engine.LastDeadline(); ok {
		return a.engine.AdvanceTo(deadline, a.emit)
	}
	return nil
}
