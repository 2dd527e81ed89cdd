package reference

import (
	"slices"

	"github.com/portent-cep/portent/internal/event"
)

// judge defines what a pattern means over one key's events. A step's number may be one past
// the last, for the pattern's end. An empty sequence is a match that is yet to begin.
type judge struct {
	*pattern
	events []*occurrence
}

// mayFollow reports whether the steps' counts let an event in a step come next.
func (j judge) mayFollow(s sequence, step int) bool {
	if step < len(j.steps) && j.steps[step].negated {
		return false
	}
	from := 0
	if len(s) > 0 {
		own, count := s.last().step, 0
		for _, c := range s {
			if c.step == own {
				count++
			}
		}
		if step == own {
			return count < j.steps[own].most
		}
		if from = own + 1; step < own || count < j.steps[own].least {
			return false
		}
	}
	return !slices.ContainsFunc(j.steps[from:step], func(between patternStep) bool { return !between.optional && !between.negated })
}

// open reports whether every event between a sequence's last and a position may be passed over on the way to a step.
func (j judge) open(s sequence, step, before int) bool {
	if !j.mayFollow(s, step) {
		return false
	}
	if len(s) == 0 {
		return true
	}
	for at := s.last().at + 1; at < before; at++ {
		if !j.in.spend(1) || j.bars(s, step, at) || step < len(j.steps) && !j.skips(s, step, at) {
			return false
		}
	}
	return true
}

// skips reports whether a step's own contiguity lets it pass over an event.
func (j judge) skips(s sequence, step, at int) bool {
	target := j.steps[step]
	contiguity := target.contiguity
	if s.last().step == step {
		if contiguity = target.repeatContiguity; j.stops(s, step, at) {
			return false
		}
	}
	return contiguity == "any" || contiguity == "next" && j.branch(s, step, at) < 0
}

// bars reports whether an event forbids going on to a step, with it or after it.
func (j judge) bars(s sequence, step, at int) bool {
	from := 0
	if len(s) > 0 {
		from = s.last().step
		if slices.ContainsFunc(j.unless, func(t patternTest) bool { return j.fits(s, t, at) }) {
			return true
		}
	}
	for k := from; k < step; k++ {
		between := j.steps[k]
		if between.negated && j.watches(s, k, at) && j.fits(s, between.branches[0], at) || between.greedy && j.takes(s, k, at) >= 0 {
			return true
		}
	}
	return false
}

func (j judge) watches(s sequence, not, at int) bool {
	return len(s) > 0 && (j.steps[not].contiguity != "strict" || at == s.last().at+1)
}

// takes returns the branch by which a step can add an event to a sequence, or -1.
func (j judge) takes(s sequence, step, at int) int {
	if !j.mayFollow(s, step) {
		return -1
	}
	if branch := j.branch(s, step, at); branch >= 0 && j.open(s, step, at) && !j.bars(s, step, at) {
		return branch
	}
	return -1
}

func (j judge) branch(s sequence, step, at int) int {
	if j.stops(s, step, at) {
		return -1
	}
	return slices.IndexFunc(j.steps[step].branches, func(t patternTest) bool { return j.fits(s, t, at) })
}

func (j judge) stops(s sequence, step, at int) bool {
	until := j.steps[step].until
	return until != nil && j.fits(s, *until, at)
}

// complete reports whether the events before a position make a sequence a match, without the help of time.
func (j judge) complete(s sequence, before int) bool {
	if before <= s.last().at || !j.open(s, len(j.steps), before) {
		return false
	}
	for k := s.last().step; k < len(j.steps); k++ {
		if j.steps[k].negated && j.watches(s, k, before) || j.steps[k].greedy && j.open(s, k, before) {
			return false
		}
	}
	return true
}

// alive reports whether a sequence could yet grow, or become a match.
func (j judge) alive(s sequence, before int) bool {
	for step := range j.steps {
		if j.open(s, step, before) {
			return true
		}
	}
	return j.open(s, len(j.steps), before) && !j.complete(s, before)
}

func (j judge) fits(s sequence, t patternTest, at int) bool {
	o := j.events[at]
	if !slices.Contains(o.operands, t.operand) || t.condition == nil {
		return slices.Contains(o.operands, t.operand)
	}
	m := j.bind(s)
	for _, name := range t.inHand {
		m.events[name] = o.event
	}
	// An event is judged again and again, so a table that a condition reads must not change meanwhile.
	env := m.env(t.names, o.time)
	env.Tables = j.in.tables
	return holds(t.condition, env)
}

func (j judge) bind(s sequence) match {
	j.in.spend(2)
	m := newMatch()
	for _, name := range j.Logic.Names().Events {
		nulls := event.Make(name.Type, slices.Repeat([]event.Value{event.NullValue()}, len(name.Type.Attributes)))
		m.events[name.Name] = &nulls
	}
	if len(s) > 0 {
		last := j.events[s.last().at].event
		m.events["first"], m.events["previous"], m.events["last"] = j.events[s[0].at].event, last, last
	}
	for _, c := range s {
		for _, name := range j.steps[c.step].namesOf(c.branch) {
			m.events[name] = j.events[c.at].event
			m.groups[name] = append(m.groups[name], j.events[c.at].event)
		}
	}
	for _, v := range j.variables {
		var samples []sample
		for _, c := range s {
			samples = append(samples, sample{j.contribution(v, c), j.events[c.at].time})
		}
		m.variables[v.name] = v.over(samples)
	}
	return m
}

func (j judge) contribution(v patternVariable, c choice) event.Value {
	for _, name := range j.steps[c.step].namesOf(c.branch) {
		if program := v.programs[name]; program != nil {
			return v.contribution(j.in, program, j.events[c.at].event)
		}
	}
	if len(v.programs) == 0 {
		return event.DoubleValue(1)
	}
	return event.NullValue()
}
