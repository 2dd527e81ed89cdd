package reference

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/expression"
)

type patternStep struct {
	name                         string
	branches                     []patternTest
	until                        *patternTest
	least, most                  int
	negated, optional, greedy    bool
	contiguity, repeatContiguity string
}

// namesOf lists the names for what a branch takes, its own first.
func (s patternStep) namesOf(branch int) []string {
	return slices.Compact([]string{s.branches[branch].name, cmp.Or(s.name, s.branches[branch].name)})
}

type patternTest struct {
	name      string
	operand   int
	condition *expression.Program
	// names is what the condition was compiled with. Those of inHand are the event that it tests.
	names  expression.Names
	inHand []string
}

type patternVariable struct {
	formula
	name string
	// programs has an expression for some of the names of steps and branches.
	programs map[string]*expression.Program
}

func (c *compiler) pattern() operator {
	p := &pattern{
		rule: c.rule, within: c.Horizon(), allTimeouts: c.source.choice("timeouts") == "every",
		resume: cmp.Or(c.source.choice("resume"), "pastlast"), resumeAt: c.source.text("resumeAt"),
	}
	for _, d := range c.Derivations {
		p.wantsTimeouts = p.wantsTimeouts || d.Outcome == 1
	}
	for _, source := range c.source.list("steps") {
		p.steps = append(p.steps, c.patternStep(source))
	}
	for _, source := range c.source.list("unless") {
		p.unless = append(p.unless, c.patternTest(source, source.text("event")))
	}
	for _, source := range c.source.list("computedVariables") {
		v := patternVariable{readFormula(source), source.text("name"), map[string]*expression.Program{}}
		for _, s := range p.steps {
			for i, branch := range s.branches {
				for _, name := range s.namesOf(i) {
					if text := source.text(name); text != "" {
						mixed := expression.EventName{Name: name, Type: c.Operands[branch.operand].Type, Mixed: true}
						v.programs[name] = c.program(text, expression.Names{Events: []expression.EventName{mixed}})
					}
				}
			}
		}
		p.variables = append(p.variables, v)
	}
	return p
}

func (c *compiler) patternStep(source object) patternStep {
	usual := cmp.Or(c.source.choice("contiguity"), "next")
	s := patternStep{name: source.text("name"), negated: source.text("not") != "", greedy: source.text("greedy") == "true"}
	if s.negated {
		usual = "next"
	}
	s.contiguity, s.repeatContiguity = cmp.Or(source.choice("contiguity"), usual), cmp.Or(source.choice("repeatContiguity"), usual)

	times, open := strings.CutSuffix(cmp.Or(source.text("times"), "1"), "+")
	least, most, _ := strings.Cut(times, "-")
	s.least, _ = strconv.Atoi(least)
	if s.most, _ = strconv.Atoi(cmp.Or(most, least)); open {
		s.most = math.MaxInt
	}
	s.optional = s.least == 0 || source.text("optional") == "true"

	for _, branch := range source.list("anyOf") {
		s.branches = append(s.branches, c.patternTest(branch, branch.text("event"), branch.text("name"), s.name))
	}
	if s.branches == nil {
		s.branches = []patternTest{c.patternTest(source, source.text("event")+source.text("not"), s.name)}
		s.name = s.branches[0].name
	}
	if until, given := source["until"].(map[string]any); given {
		own := c.Operands[s.branches[0].operand].Name
		operand, inHand := cmp.Or(object(until).text("event"), own), []string{s.name}
		if slices.ContainsFunc(s.branches, func(t patternTest) bool { return c.Operands[t.operand].Name != operand }) {
			inHand = nil
		}
		test := c.patternTest(until, operand, inHand...)
		s.until = &test
	}
	return s
}

func (c *compiler) patternTest(source object, operand string, inHand ...string) patternTest {
	t := patternTest{operand: max(0, slices.IndexFunc(c.Operands, func(o agent.Operand) bool { return o.Name == operand }))}
	o := c.Operands[t.operand]
	t.name, t.inHand, t.names = cmp.Or(source.text("name"), o.Name), slices.Concat(inHand, []string{o.Name}), c.Logic.Names()
	// The first name that fits wins, and the first slot is free.
	for _, name := range t.inHand {
		t.names.Events = slices.Insert(t.names.Events, 0, expression.EventName{Name: name, Type: o.Type})
	}
	t.condition = c.program(source.text("condition"), t.names)
	return t
}
