package engine

import (
	"github.com/portent-cep/portent/engine/internal/plan"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/table"
	"github.com/portent-cep/portent/internal/warm"
)

// understudy runs rules of a later version on the stream of another engine, its lead.
// That stream is whole and in order, so one lane serves all its rules and nothing is
// fed back. All that is left to decide is where their own timers fall.
type understudy struct {
	part warm.Part
	own  *Engine
	lane *lane
	err  error

	lead *Engine
	// types has, by the Index of the lead's, the type that the rules read under that name, or nil.
	types []*event.Type
	// ahead has, for each of the lead's rules, how many of the understudy's come before it in epas.
	ahead []int
	// tables are the lead's, when the understudy last took them.
	tables *table.Set

	readings readings
	// step is the one in hand.
	step step
	// work counts the steps and timers since the last pause.
	work int
}

func (e insider) Understudy(part warm.Part) warm.Understudy {
	network := *part.Network
	network.Rules = nil
	for i, r := range part.Rules {
		renumbered := *r
		renumbered.Index = i
		network.Rules = append(network.Rules, &renumbered)
	}
	u := &understudy{part: part, own: newEngine(&network, plan.Undivided(&network), Options{Shards: 1, Limits: e.limits})}
	u.lane = u.own.lanes[0]
	u.readings = newReadings(&network, u.lane.unit.Unit, &e.intake)
	u.follow(e.Engine)
	if e.started {
		u.start(&step{time: e.intake.watermark, input: e.intake.numbered})
		u.take(nil, e.intake.watermark)
	}
	return u
}

func (u *understudy) follow(lead *Engine) {
	u.lead, lead.intake.understudy, u.types = lead, u, nil
	for _, t := range lead.network.Types.Types {
		own := u.own.network.Types.Lookup(t.Name)
		if own != nil && len(u.lane.unit.Takers(own)) == 0 {
			own = nil
		}
		u.types = append(u.types, own)
	}
	u.placeTimers()
}

func (u *understudy) Reread(batch []*event.Event) { u.readings.expect(batch, u.lead.intake.arrived) }

func (u *understudy) Err() error { return u.err }

func (u *understudy) start(startup *step) {
	u.act(func() { u.own.start(startup, u.own.plan.Rules) })
}

// take handles a stretch of the lead's stream, and the timers due by until.
func (u *understudy) take(stream []*step, until int64) {
	u.act(func() {
		if u.err = u.own.checkJump(until); u.err != nil {
			return
		}
		var last *step
		for _, s := range stream {
			// No timer comes between an input or a timer and what that led to.
			if last == nil || s.time != last.time || s.input != last.input || s.timer != last.timer {
				u.fireTimersBefore(s)
			}
			if last = s; u.err != nil {
				return
			}
			if u.step = u.recast(s); u.step.event != nil {
				u.lane.offer(&delivery{step: &u.step})
				u.worked()
			}
		}
		u.fireTimers(until, nil)
		u.own.intake.watermark = until
		u.own.endSuppressions()
	})
}

// act keeps the understudy's faults from its lead.
func (u *understudy) act(do func()) {
	if u.err != nil {
		return
	}
	if u.tables != u.lead.tables {
		u.tables = u.lead.tables
		u.own.SetTables((*epn.Tables)(u.tables))
	}
	if err := guarded(u.own.lanes, func(*lane) { do() }); err != nil {
		u.err = err
	}
	u.pause()
}

// recast returns a step of the lead's as the rules would have met it, without an event if they would not.
func (u *understudy) recast(s *step) step {
	if s.depth == 0 {
		return u.readings.next(s, &u.own.intake)
	}
	if u.types[s.event.Type().Index] == nil {
		return step{}
	}
	return step{event: retype(s.event, u.own.network), id: s.id, time: s.time, input: s.input, depth: s.depth}
}

func (u *understudy) worked() {
	if u.work++; u.work >= roundWork {
		u.pause()
	}
}

// pause drops what the rules have derived, and sees whether they may go on.
func (u *understudy) pause() {
	u.work, u.lane.feedback = 0, u.lane.feedback[:0]
	u.lane.endRound()
	if u.err == nil {
		u.err = u.own.checkWindows(u.own.limits.Windows)
	}
	if u.err == nil && u.part.Interruption != nil {
		u.err = u.part.Interruption()
	}
}
