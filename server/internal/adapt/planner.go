package adapt

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/portent-cep/portent/internal/model"
)

// plan is where a network's dials should stand, and why.
type plan struct {
	*subject
	next model.Settings
	why  string
}

// turns returns the dials that the plan moves, with an empty value for the usual one.
func (p *plan) turns() map[string]string {
	turns := map[string]string{}
	for _, d := range p.network().Dials {
		if p.next[d.Name] != p.settings()[d.Name] {
			turns[d.Name] = p.next[d.Name]
		}
	}
	return turns
}

// planner is one second's decisions for the networks of a server.
type planner struct {
	// subjects go from the highest priority down.
	subjects []*subject
	plans    []*plan
}

// decide takes the subjects that have just been observed, and that have no turn under way. It gives each at most one plan.
func decide(subjects []*subject) []*plan {
	p := &planner{subjects: slices.DeleteFunc(slices.Clone(subjects), func(s *subject) bool { return s.service() == nil })}
	slices.SortStableFunc(p.subjects, func(a, b *subject) int { return cmp.Compare(b.service().Priority, a.service().Priority) })
	for _, s := range p.subjects {
		if !p.planned(s) {
			p.consider(s)
		}
	}
	return p.plans
}

func (p *planner) planned(s *subject) bool {
	return slices.ContainsFunc(p.plans, func(other *plan) bool { return other.subject == s })
}

func (p *planner) adopt(next *plan) bool {
	if next == nil || maps.Equal(next.next, next.settings()) {
		return false
	}
	p.plans = append(p.plans, next)
	return true
}

// outlookOf is a network's strain at present and a little later, if nothing is done.
type outlookOf struct {
	now, soon strain
	ahead     time.Duration
	// pressing is set if a busy engine really does harm.
	pressing bool
}

// maxAhead is as far as a trend is believed, in spans.
const maxAhead = 10

func (s *subject) look() outlookOf {
	o := outlookOf{ahead: s.settle() + min(s.reach(), maxAhead*s.span())}
	o.pressing = s.present().fallsBehind || worst(s.measured()).share() > high
	o.now = s.strainNow(true)
	o.soon = s.strainOf(s.estimate(question{settings: s.settings(), ahead: o.ahead}), true)
	return o
}

func (p *planner) consider(s *subject) {
	if !s.network().Adapts() {
		s.outlook = "It has no latency, lag or memory to keep."
		return
	}
	o, threshold := s.look(), high
	alarmed := s.Time.Sub(s.alarmed) < o.ahead
	if alarmed {
		threshold = target
	}
	if s.strained++; o.soon.share() <= threshold {
		s.strained = 0
	}
	s.shares = keep(s.shares, o.soon.share(), history)
	if s.strained > 0 || alarmed || p.holdsBack(s) || worst(s.measured()).share() > high && s.Busy >= saturated {
		s.calmSince = s.Time
	}
	switch {
	case s.still() < s.settle():
		s.outlook = "It waits for the last change to settle."
	case p.adopt(s.judge()) || p.adopt(s.keepFloor()):
	case alarmed && o.now.share() <= high && p.brace(s, o):
	case s.strained >= 2 || s.strained > 0 && (alarmed || o.now.share() > 1):
		p.relieve(s, o)
	default:
		p.restore(s, o)
	}
}

// holdsBack reports whether a network that sheds should go on with it for the sake of a higher one. Only a trial
// shows how much the two slow each other, so that is put off while the higher has less than half its room.
func (p *planner) holdsBack(s *subject) bool {
	const roomy = 0.5
	return s.sheds() && slices.ContainsFunc(p.subjects, func(higher *subject) bool {
		if higher.service().Priority <= s.service().Priority || higher.service().Advises || len(higher.shares) == 0 {
			return false
		}
		share := higher.shares[len(higher.shares)-1]
		return higher.sheds() || share > high || share > roomy && s.still() < patience*patience*s.calmNeeded()
	})
}

// brace switches as soon as the rate leaps, since the first windows that would show the cost may take very long.
// It fears the worst, that the new events are those of new series, which is reason enough for an action that does no harm.
func (p *planner) brace(s *subject, o outlookOf) bool {
	const least = 2
	leap := s.Rate / max(1, median(slices.Clone(s.volume.Recent[:])))
	if leap < least {
		return false
	}
	fear := func(settings model.Settings) (float64, bool) {
		e := s.estimate(question{settings: settings, hopeful: true, leap: leap})
		return s.strainOf(e, false).share(), e.guessed
	}
	next, _ := s.relieve(s.settings(), fear, model.Switch)
	feared := s.strainOf(s.estimate(question{settings: s.settings(), leap: leap}), false)
	why := fmt.Sprintf("the rate has leapt to %.0f times the usual, which may bring %s to %s; %s", leap, feared.level, feared.spell(feared.value), s.describeLoad())
	adopted := p.adopt(&plan{s, next, why})
	if adopted && !s.service().Advises {
		s.noteRelief(o.now, false)
	}
	return adopted
}

func (p *planner) relieve(s *subject, o outlookOf) {
	weigher := func(countEvents bool) func(model.Settings) (float64, bool) {
		return func(settings model.Settings) (float64, bool) {
			e := s.estimate(question{settings: settings, ahead: o.ahead, hopeful: true})
			return s.strainOf(e, countEvents).share(), e.guessed
		}
	}
	gentle, guessed := s.relieve(s.settings(), weigher(true), model.Switch, model.Reshard)
	next, weigh := gentle, weigher(o.pressing)
	short := func() bool {
		share, _ := weigh(next)
		return !guessed && share > high && o.now.share() > remote && s.service().HasLevels()
	}
	if short() {
		next, guessed = s.relieve(next, weigh, model.Ease)
	}
	if short() && !p.makeWay(s, o) {
		next, _ = s.relieve(next, weigh, model.Shed)
	}
	after := s.strainOf(s.estimate(question{settings: next, ahead: o.ahead, hopeful: true}), true)
	why := fmt.Sprintf("%s. This should bring %s to %s", o.describe(s), after.level, after.spell(after.value))
	if s.outlook = "No action that is allowed would help enough: " + o.describe(s) + "."; p.adopt(&plan{s, next, why}) && !s.service().Advises {
		s.noteRelief(o.now, !maps.Equal(next, gentle))
	} else if share, _ := weigh(next); share <= high || o.now.share() <= remote {
		s.outlook = "The load is high, but no level is in danger yet: " + o.describe(s) + "."
	}
}

func (o outlookOf) describe(s *subject) string {
	st := o.soon
	text := fmt.Sprintf("%s is about %s", st.level, st.spell(st.value))
	if now := st.spell(o.now.value); o.now.level != st.level {
		text = fmt.Sprintf("%s is forecast at %s in %s", st.level, st.spell(st.value), spellTime(o.ahead))
	} else if now != st.spell(st.value) {
		text = fmt.Sprintf("%s is about %s and is forecast at %s in %s", st.level, now, st.spell(st.value), spellTime(o.ahead))
	}
	if st.level == capacity {
		return text + "; " + s.describeLoad()
	}
	return fmt.Sprintf("%s, against a level of %s; %s", text, st.spell(st.limit), s.describeLoad())
}

// makeWay has the lowest network that can shed more do so for another, and reports whether that one should wait for it.
func (p *planner) makeWay(s *subject, o outlookOf) bool {
	// A network that takes less of its engine's time than this is in nobody's way.
	const inTheWay = 0.1
	if s.service().Advises || o.soon.level == memory {
		return false
	}
	for _, lower := range slices.Backward(p.subjects) {
		if lower.service().Priority >= s.service().Priority {
			break
		}
		next := lower.giveWay()
		switch {
		case lower.service().Advises:
		case p.planned(lower) || lower.sheds() && lower.still() < lower.settle():
			return true
		case lower.meanBusy() < inTheWay:
		case p.adopt(&plan{lower, next, fmt.Sprintf("the network %s has a higher priority, and there %s", s.name, o.describe(s))}):
			lower.noteRelapse()
			lower.trial, lower.calmSince, lower.outlook = nil, s.Time, "It sheds for the sake of "+s.name+"."
			return true
		}
	}
	return false
}

func (s *subject) meanBusy() (mean float64) {
	recent := s.recent[max(0, len(s.recent)-max(window, int(s.span()/interval))):]
	for _, r := range recent {
		mean += r.Busy / float64(len(recent))
	}
	return cmp.Or(mean, s.Busy)
}

func (p *planner) restore(s *subject, o outlookOf) {
	if !slices.ContainsFunc(s.free(), func(d *model.Dial) bool { return s.settings()[d.Name] != "" }) {
		if s.outlook = "The levels hold, and no dial needs turning."; len(s.broken()) > 0 {
			s.outlook = "A level is broken, but not by a load that a dial could ease."
		}
		return
	}
	s.outlook = "It restores more when the load allows."
	if worst(s.measured()).share() > 1 && s.strainNow(false).share() > remote {
		return
	}
	calm := min(s.Time.Sub(s.calmSince), s.still()-s.reach())
	fits := func(limit float64, hopeful bool) func(model.Settings) bool {
		return func(settings model.Settings) bool {
			return s.strainOf(s.estimate(question{settings: settings, ahead: o.ahead, hopeful: hopeful}), true).share() <= limit
		}
	}
	next := s.settings()
	if calm >= s.calmNeeded() {
		next = s.restore(fits(target/s.peak(s.calmNeeded()), false), false)
	}
	if maps.Equal(next, s.settings()) && calm >= patience*s.calmNeeded() {
		next = s.restore(fits(bearable/s.peak(patience*s.calmNeeded()), true), true)
	}
	// While the load plunges, a small step would only put off a large one.
	const plunge = 2
	if s.peak(s.calmNeeded()) > plunge && !maps.Equal(next, s.restore(fits(target, false), false)) && calm < patience*s.calmNeeded() {
		return
	}
	after := s.strainOf(s.estimate(question{settings: next, ahead: o.ahead}), true)
	why := fmt.Sprintf("there is room again: %s. With this, %s should be about %s", o.describe(s), after.level, after.spell(after.value))
	if p.adopt(&plan{s, next, why}) && !s.service().Advises {
		s.restored, s.restoredRate = s.Time, s.volume.Level
	}
}
