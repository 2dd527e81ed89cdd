package ruletest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/portent-cep/portent/internal/event"
)

// check is a run of expect and forbid lines. It judges what was derived since the check before it.
type check struct {
	expected, forbidden, ignored []*pattern
	faults                       []expectedFault
	// complete is set if the check lists all that may come, as any expect line makes it.
	complete bool
	nothing  bool
}

type expectedFault struct {
	line int
	text string
}

// pattern picks out events by their type and some of their attributes.
type pattern struct {
	line int
	// text is as it was written, without the count.
	text  string
	count int
	typ   *event.Type
	wants []wanted
}

func (p *pattern) fits(e *event.Event) bool {
	return e.Type() == p.typ && !slices.ContainsFunc(p.wants, func(w wanted) bool { return !w.fits(e.Get(w.slot)) })
}

// openCheck returns the check that the line in hand belongs to.
func (c *compiler) openCheck() (*check, error) {
	steps := c.current.steps
	if n := len(steps); n > 0 && steps[n-1].check != nil {
		steps[n-1].check.ignored = c.ignored
		return steps[n-1].check, c.spend(1)
	}
	if !c.clock.running && !c.faulty {
		return nil, errors.New("nothing has happened yet, so there is nothing to check; a check follows the events that it is about")
	}
	opened := &check{ignored: c.ignored}
	return opened, c.add(step{check: opened})
}

var errContradiction = errors.New(`"expect nothing" and an expected event stand in one check; put an event or a wait between them`)

func (c *compiler) expect(s *scanner) error {
	k, err := c.openCheck()
	if err != nil {
		return err
	}
	switch k.complete = true; {
	case s.take("nothing"):
		if k.nothing = true; c.ignoresAll() {
			return errors.New("this cannot fail, because every derived type is ignored; use forbid")
		}
		err = s.end()
	case s.take("fault"):
		var text string
		if s.at(`"`) {
			text, err = s.quoted()
		} else {
			text = s.remainder()
		}
		k.faults = append(k.faults, expectedFault{c.line, text})
		err = cmp.Or(err, s.end())
	default:
		err = c.expectEvents(s, k)
	}
	if err == nil && k.nothing && len(k.expected) > 0 {
		k.nothing = false
		return errContradiction
	}
	return err
}

func (c *compiler) expectEvents(s *scanner, k *check) error {
	count, err := strconv.Atoi(s.peek())
	if err != nil {
		count = 1
	} else if s.word(); count < 1 {
		return errors.New(`a count is 1 or more; for none, write "forbid TYPE"`)
	}
	p, err := c.pattern(s, "nothing", "fault")
	if err == nil {
		p.count, k.expected = count, append(k.expected, p)
	}
	return err
}

func (c *compiler) ignoresAll() bool {
	for t := range c.derived {
		if !slices.ContainsFunc(c.ignored, func(p *pattern) bool { return p.typ == t && len(p.wants) == 0 }) {
			return false
		}
	}
	return len(c.derived) > 0
}

func (c *compiler) forbid(s *scanner) error {
	k, err := c.openCheck()
	if err != nil {
		return err
	}
	p, err := c.pattern(s)
	if err == nil {
		k.forbidden = append(k.forbidden, p)
	}
	return err
}

const maxIgnored = 100

func (c *compiler) ignore(s *scanner) error {
	if len(c.ignored) == maxIgnored {
		return fmt.Errorf("a case may have %d ignore lines", maxIgnored)
	}
	p, err := c.pattern(s)
	if err == nil {
		c.ignored = append(c.ignored, p)
	}
	return err
}

// pattern takes [TIME] TYPE ATTRIBUTES.
func (c *compiler) pattern(s *scanner, words ...string) (p *pattern, err error) {
	s.done()
	p = &pattern{line: c.line}
	whole := s.rest
	if s.atTime() {
		at, err := c.pastTime(s)
		if err != nil {
			return nil, err
		}
		p.wants = []wanted{{slot: event.DetectionSlot, value: event.DateValue(at)}}
	}
	if p.typ, err = c.eventType(s, words...); err != nil {
		return nil, err
	}
	if !c.derived[p.typ] {
		return nil, fmt.Errorf("no rule derives %s, so it can never come", p.typ.Name)
	}
	if p.typ.Internal {
		return nil, fmt.Errorf("%s is internal, so only other rules see it; check what they derive", p.typ.Name)
	}
	pairs, err := s.pairs()
	if err != nil {
		return nil, err
	}
	for _, pair := range pairs {
		slot, err := slotOf(p.typ, pair.name)
		if err != nil {
			return nil, err
		}
		w, err := c.wanted(p.typ.Attributes[slot], slot, pair)
		if err != nil {
			return nil, err
		}
		p.wants = append(p.wants, w)
	}
	p.text = shorten(harmless(strings.TrimSpace(whole[:len(whole)-len(s.rest)])))
	return p, nil
}

// pastTime takes a time of day to be yesterday's if the case has been through that and not through today's.
func (c *compiler) pastTime(s *scanner) (int64, error) {
	yesterday, _ := c.clock.daysAgo(s.peek(), 1)
	isOfDay := timeOfDay.MatchString(s.peek())
	at, err := c.time(s)
	first := slices.IndexFunc(c.current.steps, func(s step) bool { return s.clock.running })
	switch {
	case err != nil || at <= c.clock.now:
		return at, err
	case isOfDay && first >= 0 && yesterday >= c.current.steps[first].clock.now:
		return yesterday, nil
	}
	return 0, fmt.Errorf(`the clock is only at %s; put "wait until %s" before this line`, c.clock.format(c.clock.now), c.clock.format(at))
}
