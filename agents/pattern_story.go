package agents

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/mem"
)

// patternStory gathers what one event or timer does to all of a key's partial matches, and tells the Trace of each thing once.
type patternStory struct {
	*pattern
	remarks []remark
	// reasons has the conditions that have been passed on, each unmet one with what it read of the match.
	reasons []reason
}

type happening uint8

// The happenings, in the order in which they are told.
const (
	forbidden happening = iota
	ruledOut
	stopped
	broken
	extendedBy
	begunBy
	completed
	outlasted
	resumed
	expired
	overCapacity
	ignored
)

type remark struct {
	what happening
	name string
	// matches counts those that it happened to. Of them, the one that has got furthest in its step has so many events.
	matches      int
	taken, least uint32
}

type reason struct {
	test   *probe
	holds  bool
	values string
}

// maxReasons bounds how often one event is said not to meet one condition.
const maxReasons = 5

// note may be called on a nil story.
func (s *patternStory) note(what happening, name string, matches int) {
	if s != nil && matches > 0 {
		s.remark(what, name).matches += matches
	}
}

func (s *patternStory) remark(what happening, name string) *remark {
	i := slices.IndexFunc(s.remarks, func(r remark) bool { return r.what == what && r.name == name })
	if i < 0 {
		i, s.remarks = len(s.remarks), append(s.remarks, remark{what: what, name: name})
	}
	return &s.remarks[i]
}

func (s *patternStory) took(by *probe, k *link) {
	what := extendedBy
	if k.parent == 0 {
		what = begunBy
	}
	r := s.remark(what, by.name)
	r.matches, r.taken, r.least = r.matches+1, max(r.taken, k.taken), s.steps[by.step].least
}

// closed tells why a partial match, whose ways were those given, has lost some without taking the event.
func (s *patternStory) closed(m *partial, was ways, barrier *patternStep) {
	switch ended := m.open&^s.nots == 0; {
	case barrier != nil && ended:
		s.note(forbidden, s.operands[barrier.branches[0].operand].Name, 1)
	case barrier != nil:
		s.note(ruledOut, s.operands[barrier.branches[0].operand].Name, 1)
	case ended:
		s.note(broken, s.awaited(m, was), 1)
	}
}

func (s *patternStory) tell() {
	slices.SortStableFunc(s.remarks, func(a, b remark) int { return cmp.Compare(a.what, b.what) })
	for _, r := range s.remarks {
		s.host.Trace.Say("%s", s.clause(r))
	}
	s.remarks, s.reasons = s.remarks[:0], s.reasons[:0]
}

func (s *patternStory) clause(r remark) string {
	partials, progress := matchesText(r.matches, "partial match"), ""
	if r.taken < r.least || r.taken == r.least && r.least > 1 {
		progress = fmt.Sprintf(", %d of %d so far", r.taken, r.least)
	} else if r.taken > 1 {
		progress = fmt.Sprintf(", %d so far", r.taken)
	}
	switch r.what {
	case forbidden:
		return fmt.Sprintf("ended %s, as a forbidden %s", partials, r.name)
	case ruledOut:
		return fmt.Sprintf("kept %s from moving on, as a forbidden %s", partials, r.name)
	case stopped:
		return fmt.Sprintf("stopped the repetition of %s in %s", r.name, partials)
	case broken:
		return fmt.Sprintf("ended %s that needed %s next", partials, r.name)
	case extendedBy:
		return fmt.Sprintf("joined %s as %s%s", partials, r.name, progress)
	case begunBy:
		return fmt.Sprintf("began a match as %s%s", r.name, progress)
	case ignored:
		return "could not begin a match, and none was waiting for it"
	case completed:
		return "completed " + matchesText(r.matches, "match")
	case outlasted:
		return "the time was up, which completed " + matchesText(r.matches, "match")
	case resumed:
		return fmt.Sprintf("gave up %s, since resume is %s", partials, resumptionNames[s.resume])
	case expired:
		return fmt.Sprintf("%s timed out waiting for %s", partials, r.name)
	}
	return fmt.Sprintf("dropped %s, the oldest, since maxPartialMatches is %d", partials, s.capacity)
}

func matchesText(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ses", n, noun)
}

// tested passes on a condition that has just been tested, unless it already was on the same values.
// Nobody needs to hear that an event was not a forbidden one.
func (s *patternStory) tested(test *probe, holds bool) {
	if !holds && !s.takes(test) {
		return
	}
	this, told := reason{test: test, holds: holds}, 0
	if !holds {
		this.values = s.valuesRead(test)
	}
	for _, r := range s.reasons {
		if r == this {
			return
		} else if r.test == test && r.holds == holds {
			told++
		}
	}
	if told == maxReasons {
		return
	}
	if s.reasons = append(s.reasons, this); holds {
		agent.Met(s.host.Trace, test.part, test.condition)
	} else {
		s.host.Trace.Unmet(test.part, test.condition)
	}
}

func (s *patternStory) valuesRead(test *probe) string {
	var text strings.Builder
	env := s.host.Env
	for _, v := range test.needs.variables {
		fmt.Fprintf(&text, "%q", env.Variables[v.index].String())
	}
	for _, read := range test.condition.Reads() {
		b := s.label(read.Name)
		if !slices.Contains(test.needs.labels, b) {
			continue
		}
		var events []*event.Event
		if b.repeated {
			events = env.Groups[b.index]
		} else {
			events = env.Events[b.index : b.index+1]
		}
		for _, e := range events {
			if slot, has := e.Type().Slot(read.Attribute); has {
				fmt.Fprintf(&text, "%q", e.Get(slot).String())
			}
			text.WriteByte(',')
		}
		text.WriteByte(';')
	}
	return text.String()
}

// behind tells what a result is made of, and what did not come.
func (s *patternStory) behind(result *patternResult) {
	if result.outcome == onTimeout {
		s.host.Trace.Say("the match still lacked %s", s.awaited(&result.partial, result.open))
	} else {
		for i := range each(result.open & s.nots) {
			s.host.Trace.Say("%s", s.missed(s.steps[i].branches[0]))
		}
	}
	s.links = s.chain(result.link, s.links)
	for _, ref := range s.links {
		k := s.link(ref)
		s.host.Trace.Behind(s.probes[k.probe].name, s.taken(k.event).mark)
	}
}

func (s *patternStory) missed(test *probe) string {
	o := s.operands[test.operand]
	var conditions []string
	for _, condition := range []*expression.Program{o.Filter, test.condition} {
		if condition != nil {
			conditions = append(conditions, "`"+condition.Text()+"`")
		}
	}
	if conditions == nil {
		return fmt.Sprintf("no %s followed", o.Type.Name)
	}
	return fmt.Sprintf("no %s followed that met %s", o.Type.Name, strings.Join(conditions, " and "))
}

// awaited names what a partial match with some open ways most needs: a later step if it may move on, else more of its own.
func (p *pattern) awaited(m *partial, open ways) string {
	var names []string
	for i := range each(open &^ p.nots &^ theEnd &^ (1 << m.step)) {
		names = append(names, p.steps[i].title())
	}
	switch s, taken := &p.steps[m.step], p.link(m.link).taken; {
	case open&theEnd != 0 && open&p.nots != 0:
		return "the time to pass"
	case open&theEnd != 0:
		return "the end of " + s.title()
	case len(names) > 0:
		return strings.Join(names, " or ")
	case taken < s.least:
		return fmt.Sprintf("%s (%d of %d so far)", s.title(), taken, s.least)
	default:
		return "more of " + s.title()
	}
}

func (p *pattern) Describe(state mem.Ref) string {
	partials := p.partials(state)
	longest := slices.MaxFunc(partials, func(a, b partial) int { return cmp.Compare(p.link(a.link).length, p.link(b.link).length) })
	text := "1 partial match waits for "
	if len(partials) > 1 {
		text = fmt.Sprintf("%d partial matches, of which the longest waits for ", len(partials))
	}
	if text += p.awaited(&longest, longest.open); p.within > 0 {
		text += ", with " + document.FormatDuration(max(0, p.deadline(longest)-p.host.Env.Now)) + " left"
	}
	return text
}
