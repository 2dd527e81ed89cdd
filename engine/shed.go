package engine

import (
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/portent-cep/portent/internal/backstage"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/model"
)

// shedder leaves events out of the stream, as the network's settings ask. It works on one goroutine, in
// the serial order and before any routing, so neither the shards nor the rounds matter, and lanes know nothing of it.
//
// A shed input still moves the clock and takes its position, so the ids of what remains do not change.
type shedder struct {
	engine  *Engine
	sluices []*sluice
	// doubts is that of backstage.Losses, and is never changed in place. earlier has the same by the rules' indexes.
	doubts  map[string]int64
	earlier []int64
	// remembers is each rule's Remembers.
	remembers []bool
	env       expression.Env
	text      []byte
}

// sluice is one dial that sheds.
type sluice struct {
	*model.Shedding
	name    string
	percent int64
	backstage.Flow
	// last is the time of the last loss that mark has come to, or model.NoDoubt.
	last int64
	// lost has the round's steps that it has shed, and passed is the memory of those that it let through.
	lost, passed []*step
}

// maxOwed lets a condition that holds only now and then make up for the thousand events before.
const maxOwed = 1000 * 100

// newShedder returns nil if the network may not shed.
func newShedder(e *Engine) *shedder {
	if !e.network.MayShed() {
		return nil
	}
	s := &shedder{engine: e}
	for _, r := range e.network.Rules {
		s.remembers = append(s.remembers, r.Remembers())
	}
	s.env.Events = make([]*event.Event, 1)
	for _, d := range e.network.Dials {
		if d.Shedding != nil {
			s.sluices = append(s.sluices, &sluice{Shedding: d.Shedding, name: d.Name, percent: d.Number(e.network.Settings.Value(d))})
		}
	}
	return s
}

// sift returns what is left of a stream for a rule, or with no name for all of them.
func (s *shedder) sift(stream []*step, rule string) []*step {
	if s == nil {
		return stream
	}
	for _, at := range s.sluices {
		if at.percent == 0 || at.At != rule {
			continue
		}
		at.passed, s.env.Tables = at.passed[:0], s.engine.tables.All()
		for _, next := range stream {
			if next.event.Type() == at.Type && s.drops(at, next) {
				at.lost, at.Shed = append(at.lost, next), at.Shed+1
			} else {
				at.passed = append(at.passed, next)
			}
		}
		if stream = at.passed; s.engine.tracer != nil {
			s.engine.tracer.shed(s.engine, at)
		}
	}
	return stream
}

// drops keeps an event for which the key or the condition fails.
func (s *shedder) drops(at *sluice, next *step) bool {
	at.Seen++
	s.env.Now, s.env.Events[0] = next.time, next.event
	switch at.By {
	case model.ByChance:
		s.text = binary.LittleEndian.AppendUint64(append(s.text[:0], at.name...), uint64(at.Seen))
		return xxh3.Hash(s.text)%100 < uint64(at.percent)
	case model.ByKey:
		// A key that is shed at one share is shed at all greater ones, so that a change of the share breaks as few as can be.
		key, err := at.Choice.Eval(&s.env)
		s.text = key.AppendText(s.text[:0])
		return err == nil && xxh3.Hash(s.text)%100 < uint64(at.percent)
	}
	if at.Owed = min(at.Owed+at.percent, maxOwed); at.Owed < 100 {
		return false
	}
	if at.By == model.ByExpression {
		if holds, err := at.Choice.Test(&s.env); err != nil || !holds {
			return false
		}
	}
	at.Owed -= 100
	return true
}

// mark ends a round. It marks each derived event whose rule has gone without something lately, or whose cause is marked.
func (s *shedder) mark(derived []*step) {
	if s == nil {
		return
	}
	for _, d := range derived {
		s.feel(d)
		if d.time <= s.doubt(int(d.rule)) && (s.remembers[d.rule] || d.parent.depth > 0 && isMarked(d.parent.event)) {
			slot, _ := d.event.Type().Slot(model.IncompleteAttribute)
			d.event.Set(slot, event.BoolValue(true))
		}
	}
	s.feel(nil)
}

func isMarked(e *event.Event) bool {
	slot, _ := e.Type().Slot(model.IncompleteAttribute)
	return !e.Given(slot).IsAbsent()
}

// feel takes account of the losses that came before a step, or of all.
func (s *shedder) feel(before *step) {
	for _, at := range s.sluices {
		for len(at.lost) > 0 && (before == nil || at.lost[0].compare(before) < 0) {
			at.last, at.lost = at.lost[0].time, at.lost[1:]
		}
	}
}

// doubt returns the time up to which a rule's results are touched.
func (s *shedder) doubt(rule int) int64 {
	until := s.earlier[rule]
	for _, at := range s.sluices {
		until = max(until, model.Prolong(at.last, at.Doubts[rule]))
	}
	return until
}

func (s *shedder) losses() (all backstage.Losses) {
	if s == nil {
		return all
	}
	all = backstage.Losses{Flows: map[string]backstage.Flow{}, Last: map[string]int64{}, Doubts: s.doubts}
	for _, at := range s.sluices {
		if all.Flows[at.name] = at.Flow; at.last != model.NoDoubt {
			all.Last[at.name] = at.last
		}
	}
	return all
}

// lossesFor returns them for another version. A rule that is new or changed there starts empty, or is caught up with the
// shed inputs too, so it is in doubt only through the rules that feed it.
func (s *shedder) lossesFor(next *model.Network) backstage.Losses {
	if s == nil {
		return backstage.Losses{}
	}
	doubts := slices.Repeat([]int64{model.NoDoubt}, len(next.Rules))
	for _, rule := range model.Successions(s.engine.network.Rules, next.Rules) {
		if rule.Unchanged() {
			doubts[rule.After.Index] = s.doubt(rule.Before.Index)
		}
	}
	model.SpreadDoubts(doubts, model.Components(next.Rules))
	all := backstage.Losses{Flows: s.losses().Flows, Doubts: map[string]int64{}}
	for i, until := range doubts {
		if until != model.NoDoubt {
			all.Doubts[next.Rules[i].Name] = until
		}
	}
	return all
}

func (s *shedder) resume(earlier backstage.Losses) {
	if s == nil {
		return
	}
	orNone := func(times map[string]int64, name string) int64 {
		if time, is := times[name]; is {
			return time
		}
		return model.NoDoubt
	}
	for _, at := range s.sluices {
		if at.Flow, at.last = earlier.Flows[at.name], orNone(earlier.Last, at.name); at.percent == 0 {
			at.Owed = 0
		}
	}
	s.doubts, s.earlier = earlier.Doubts, nil
	for _, r := range s.engine.network.Rules {
		s.earlier = append(s.earlier, orNone(s.doubts, r.Name))
	}
}

func (e insider) SetShedding(settings model.Settings) {
	for i := 0; e.shedder != nil && i < len(e.shedder.sluices); i++ {
		at := e.shedder.sluices[i]
		d := e.network.Dial(at.name)
		if at.percent = d.Number(settings.Value(d)); at.percent == 0 {
			at.Owed = 0
		}
	}
}

func (e insider) Losses() backstage.Losses { return e.shedder.losses() }
