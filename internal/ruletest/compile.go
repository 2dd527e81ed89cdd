package ruletest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/spelling"
	"github.com/portent-cep/portent/internal/table"
)

// testCase is a list of steps for a fresh engine.
type testCase struct {
	name  string
	line  int
	steps []step
}

// step sends an event, or else brings the engine to its clock and then does what it has.
type step struct {
	line  int
	clock clock
	// startup starts the network at the clock.
	startup bool
	event   *event.Event
	change  *table.Change
	check   *check
}

// setting is what a line hands on to those after it. Each case begins with that of the lines before the first.
type setting struct {
	clock    clock
	defaults map[*event.Type][]pair
	ignored  []*pattern
	// sent counts the case's events.
	sent int
}

type compiler struct {
	setting
	network *model.Network
	decoder *codec.Decoder
	// derived has the types that some rule derives.
	derived map[*event.Type]bool

	// head holds the steps, and headSetting the setting, of the lines before the first case.
	head        *testCase
	headSetting setting
	cases       []*testCase
	current     *testCase
	named       map[string]int
	line        int
	// faulty is set once a line of the current case has an error.
	faulty   bool
	problems problems
	// steps and bytes count towards the limits on a file.
	steps, bytes int
}

// Limits on a file, with its repeats spelt out.
const (
	maxSteps = 200_000
	maxBytes = 128 << 20
)

var errTooMuch = errors.New("a file may have 200,000 steps and 128 MiB of events, counting repeats; split it")

var keywords = []string{"rules", "start", "default", "ignore", "case", "send", "late", "repeat", "wait", "table", "expect", "forbid"}

func compile(f *File, network *model.Network) ([]*testCase, problems) {
	if len(f.problems) > 0 {
		return nil, f.problems
	}
	c := &compiler{
		setting: setting{clock: newClock(network.Time.Zone), defaults: map[*event.Type][]pair{}},
		network: network, decoder: codec.NewDecoder(codec.Settings{Types: &network.Types, Zone: network.Time.Zone}),
		derived: map[*event.Type]bool{}, head: &testCase{}, named: map[string]int{},
	}
	for _, r := range network.Rules {
		for _, d := range r.Derivations {
			c.derived[d.Type] = true
		}
	}
	c.current = c.head
	for _, l := range f.lines {
		c.line = l.number
		if err := c.compileLine(&scanner{rest: l.text}); err != nil {
			c.faulty = true
			if c.problems.add(c.line, "%v", err); errors.Is(err, errTooMuch) || len(c.problems) > maxProblems {
				return nil, c.problems
			}
		}
	}
	if c.endCase(); len(c.cases) == 0 && len(c.problems) == 0 {
		c.problems.add(0, `the file has no case; begin one with a line such as "case a large payment"`)
	}
	return c.cases, c.problems
}

func (c *compiler) compileLine(s *scanner) error {
	switch {
	case s.take("case"):
		return c.beginCase(harmless(s.remainder()))
	case s.take("start"):
		return c.start(s)
	case s.take("default"):
		return c.setDefaults(s)
	case s.take("ignore"):
		return c.ignore(s)
	case s.take("table"):
		return c.changeTable(s)
	case c.current == c.head:
		return fmt.Errorf(`only rules, start, default, ignore and table may come before the first "case NAME"%s`, spelling.Hint(s.peek(), keywords))
	case s.take("wait"):
		return c.wait(s)
	case s.take("expect"):
		return c.expect(s)
	case s.take("forbid"):
		return c.forbid(s)
	}
	return c.send(s)
}

func (c *compiler) add(s step) error {
	s.line, s.clock = c.line, c.clock
	c.current.steps = append(c.current.steps, s)
	return c.spend(1)
}

func (c *compiler) spend(steps int) error {
	if c.steps += steps; c.steps > maxSteps || c.bytes > maxBytes {
		return errTooMuch
	}
	return nil
}

func (c *compiler) beginCase(name string) error {
	if c.endCase(); c.current == c.head {
		c.headSetting = c.setting
	}
	c.setting, c.faulty = c.headSetting, false
	c.defaults, c.ignored = maps.Clone(c.defaults), slices.Clip(c.ignored)
	c.current = &testCase{name: name, line: c.line, steps: slices.Clone(c.head.steps)}
	c.cases = append(c.cases, c.current)
	earlier, taken := c.named[name]
	switch c.named[name] = c.line; {
	case name == "":
		return errors.New("a case needs a name, which says what it shows")
	case taken:
		return fmt.Errorf("the case on line %d has this name too", earlier)
	}
	return c.spend(len(c.head.steps) + 1)
}

// endCase holds what follows the last check to be nothing, so that no output goes unseen.
func (c *compiler) endCase() {
	steps := c.current.steps
	switch {
	case c.current == c.head || c.faulty:
	case !slices.ContainsFunc(steps, func(s step) bool { return s.check != nil }):
		c.problems.add(c.current.line, `this case checks nothing; add "expect TYPE", "expect nothing" or "forbid TYPE"`)
	case steps[len(steps)-1].check == nil:
		last := step{line: steps[len(steps)-1].line, clock: c.clock, check: &check{complete: true, ignored: c.ignored}}
		c.current.steps = append(c.current.steps, last)
	}
}

func (c *compiler) start(s *scanner) error {
	if slices.ContainsFunc(c.current.steps, func(s step) bool { return !s.startup && s.change == nil }) {
		return errors.New(`start must come before the case's first event; later, write "wait until TIME"`)
	}
	at, err := c.time(s)
	if err != nil {
		return err
	}
	// A case's own start replaces the file's.
	c.current.steps = slices.DeleteFunc(c.current.steps, func(s step) bool { return s.startup })
	c.clock.now, c.clock.running = at, true
	return cmp.Or(s.end(), c.add(step{startup: true}))
}

func (c *compiler) wait(s *scanner) (err error) {
	if !c.clock.running {
		c.clock.running = true
		c.current.steps = append(c.current.steps, step{line: c.line, clock: c.clock, startup: true})
	}
	var at int64
	if s.take("until") {
		at, err = c.time(s)
	} else if at, err = duration(s.remainder()); err == nil {
		at, err = c.clock.after(at)
	}
	if err != nil {
		return err
	}
	return cmp.Or(s.end(), c.clock.moveTo(at), c.add(step{}))
}

// eventType takes a type's name, or says what was probably meant: one of the types, or one of the words that may stand there.
func (c *compiler) eventType(s *scanner, words ...string) (*event.Type, error) {
	name, err := s.name()
	switch t := c.network.Types.Lookup(name); {
	case t != nil || err != nil:
		return t, err
	case name == "":
		return nil, errors.New("an event type is missing")
	}
	return nil, fmt.Errorf("the network has no event type %s%s", document.Quote(name), spelling.Hint(name, slices.Concat(c.network.Types.Names(), words)))
}

func slotOf(t *event.Type, name string) (int, error) {
	slot, known := t.Slot(name)
	if !known {
		return 0, fmt.Errorf("%s has no attribute %s%s", t.Name, document.Quote(name), spelling.Hint(name, t.Names()))
	}
	return slot, nil
}
