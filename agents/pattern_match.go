package agents

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/mem"
)

// pattern offers each event to each of its key's partial matches.
type pattern struct {
	*patternLogic
	matchStore
	host agent.Host
	// derived is what the derived events read.
	derived needs
	// story is nil unless the rule is traced.
	story *patternStory

	// The event in hand, the operands that it entered, and its copy once a step has taken it.
	inHand  *event.Event
	entered uint32
	stored  mem.Ref
	// verdicts has, by probe, the result of each condition that reads only the event in hand.
	verdicts []verdict
	turn     uint64

	// Each entry of these is a user of its link. Those in complete await the resumption's choice.
	waiting, complete []partial
	results           []patternResult
	links             []mem.Ref
}

type verdict struct {
	turn  uint64
	holds bool
}

func (l *patternLogic) New(host agent.Host, reads []expression.Read) agent.Agent {
	p := &pattern{patternLogic: l, host: host, derived: l.needsOf(reads), verdicts: make([]verdict, len(l.probes))}
	p.memory, p.kept = host.Memory, newShapes(l.operands)
	p.prepareCells()
	p.keepFor(&p.derived, reads)
	for _, test := range l.probes {
		if test.condition != nil {
			p.keepFor(&test.needs, test.condition.Reads())
		}
	}
	if host.Trace != nil {
		p.story = &patternStory{pattern: p}
	}
	return p
}

func (p *pattern) keepFor(n *needs, reads []expression.Read) {
	for _, b := range n.labels {
		for _, kept := range p.kept {
			if slices.Contains(b.types, kept.typ) {
				kept.keep(b.name, reads)
			}
		}
	}
}

func (p *pattern) Enter(state *mem.Ref, e *event.Event, operands uint32) bool {
	// An event that another rule's timer derived may come before this rule's timer of the same instant.
	if *state != 0 && p.Due(*state) <= p.host.Env.Now {
		p.Wake(state)
	}
	p.inHand, p.entered, p.stored = e, operands, 0
	p.turn++
	p.waiting = p.waiting[:0]
	for _, m := range p.partials(*state) {
		p.advance(m)
	}
	p.offer(&partial{open: p.starts, step: noStep})
	if len(p.complete) > 0 {
		p.report(completed)
	}
	if excess := len(p.waiting) - p.capacity; excess > 0 {
		p.host.Exceed(fmt.Sprintf("a key had more than %d partial matches, so the oldest were dropped; see maxPartialMatches", p.capacity))
		p.story.note(overCapacity, "", excess)
		p.forget(excess)
	}
	if p.story != nil && len(p.story.remarks)+len(p.story.reasons) == 0 {
		p.story.note(ignored, "", 1)
	}
	p.settle(state)
	return true
}

// advance puts what becomes of a partial match among the waiting and the complete.
func (p *pattern) advance(m partial) {
	for _, test := range p.unless {
		if p.fits(test, &m) {
			p.story.note(forbidden, test.name, 1)
			p.release(m.link)
			return
		}
	}
	p.offer(&m)
	p.place(m)
}

// offer extends a partial match in each way that takes the event in hand, and closes the ways that the event rules out.
func (p *pattern) offer(m *partial) {
	was, extended, superseded := m.open, false, false
	var barrier *patternStep
	for rest := m.open &^ theEnd; rest != 0; rest &= (rest - 1) & m.open {
		i := bits.TrailingZeros32(rest)
		s, way := &p.steps[i], ways(1)<<i
		how, repeats := s.entry, int(m.step) == i
		if repeats {
			how = s.inner
		}
		if how == strictly {
			m.open &^= way
		}
		switch {
		case s.negated:
			if p.fits(s.branches[0], m) {
				m.open, barrier = m.open&(way-1), s
			}
		case s.until != nil && p.fits(s.until, m):
			if repeats {
				if m.open &^= way; p.story != nil {
					p.story.note(stopped, s.title(), 1)
				}
			}
		default:
			by := p.branchFor(s, m)
			if by == nil {
				continue
			}
			if repeats && p.full(m) {
				m.open &^= way
				continue
			}
			p.take(m, by)
			extended, superseded = true, superseded || repeats && s.supersedes
			if how != tillAny {
				m.open &^= way
			}
			if s.greedy {
				m.open &= way<<1 - 1
			}
		}
	}
	if superseded {
		m.open = 0
	}
	if p.story != nil && m.link != 0 && !extended {
		p.story.closed(m, was, barrier)
	}
}

func (p *pattern) branchFor(s *patternStep, m *partial) *probe {
	for _, test := range s.branches {
		if p.fits(test, m) {
			return test
		}
	}
	return nil
}

// fits tests the event in hand on behalf of a partial match. A condition that fails is counted, and does not hold.
func (p *pattern) fits(test *probe, m *partial) bool {
	if p.entered>>test.operand&1 == 0 {
		return false
	}
	if test.condition == nil {
		return true
	}
	known := &p.verdicts[test.id]
	if !test.needs.none() {
		p.bind(&test.needs, m)
	} else if known.turn == p.turn {
		return known.holds
	}
	p.host.Env.Events[0] = p.inHand
	ok, err := test.condition.Test(p.host.Env)
	if err != nil {
		p.host.Fail(test.part, err)
	}
	if *known = (verdict{p.turn, ok && err == nil}); p.story != nil {
		p.story.tested(test, known.holds)
	}
	return known.holds
}

func (p *pattern) full(m *partial) bool {
	if int(p.link(m.link).taken) < p.host.Limits.Waiting {
		return false
	}
	p.host.Exceed(fmt.Sprintf("%s had taken %d events in one match, so its repetition was stopped", p.steps[m.step].title(), p.host.Limits.Waiting))
	return true
}

// take makes the partial match that is m and then the event in hand.
func (p *pattern) take(m *partial, by *probe) {
	if p.stored == 0 {
		head := takenEvent{operand: uint32(by.operand), time: p.host.Env.Now}
		if p.story != nil {
			head.mark = p.host.Trace.Mark()
		}
		p.stored = p.keep(p.inHand, head)
	}
	ref, k := p.extend(m.link, p.stored, by)
	k.users = 1
	p.fillCells(ref, m.link, by)
	longer := partial{link: ref, start: m.start, open: p.waysAfter(by.step, k.taken), step: uint8(by.step), matched: m.matched}
	if m.link == 0 {
		longer.start = p.stored
	}
	if p.story != nil {
		p.story.took(by, k)
	}
	p.place(longer)
}

// place hands on the use of a partial match's link: it may be complete, wait for more, or both.
func (p *pattern) place(m partial) {
	if m.open&(theEnd|p.delaying) == theEnd {
		p.complete = append(p.complete, m)
		p.link(m.link).users++
		m.open &^= theEnd
	}
	if m.open&^p.nots == 0 {
		p.release(m.link)
	} else {
		p.waiting = append(p.waiting, m)
	}
}

// forget drops the oldest of the waiting.
func (p *pattern) forget(n int) {
	for _, m := range p.waiting[:n] {
		p.release(m.link)
	}
	p.waiting = slices.Delete(p.waiting, 0, n)
}

// settle makes the waiting a key's state.
func (p *pattern) settle(state *mem.Ref) {
	if p.setPartials(state, p.waiting); *state != 0 {
		p.head(*state).due = p.deadline(p.waiting[0])
	}
	if p.story != nil {
		p.story.tell()
	}
}
