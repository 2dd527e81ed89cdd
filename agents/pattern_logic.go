package agents

import (
	"math"
	"slices"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/expression"
)

// ways is a set of the ways in which a partial match may go on. It has a bit for each step
// that may take an event, for each "not" that still watches, and for the end of the pattern.
type ways = uint32

const (
	theEnd    ways = 1 << maxSteps
	unbounded      = math.MaxInt32
)

// patternStep is one entry of steps.
type patternStep struct {
	name     string
	node     *document.Node
	branches []*probe
	// until is nil if nothing stops the repetition.
	until *probe
	// A step that is not skipped takes from least to most events, and least is not 0.
	least, most                uint32
	negated, skippable, greedy bool
	entry, inner               contiguity
	// onward is the ways that open once the step has its least.
	onward ways
	// supersedes is set if a repetition's longer form leaves its shorter one nothing to derive.
	supersedes bool
}

// probe is a test of the event in hand: a step's or a branch's, an until or an unless.
type probe struct {
	// id is its position among the rule's probes.
	id, step, operand int
	name              string
	node              *document.Node
	// part names the condition in a fault or a trace.
	part      string
	condition *expression.Program
	needs     needs
}

type patternLogic struct {
	operands  []agent.Operand
	steps     []patternStep
	unless    []*probe
	probes    []*probe
	labels    []label
	variables []*patternVariable

	// starts is the steps that may take a match's first event.
	starts ways
	// nots is the negated steps. Those and the greedy ones are delaying: a match waits while one is open.
	nots, delaying ways

	within   int64
	resume   resumption
	resumeAt int
	capacity int
	// Timeouts are only worked out if some event is derived from them.
	timeouts, everyTimeout bool
}

func newPatternLogic(rule *agent.Draft) agent.Logic {
	l := &patternLogic{
		operands:     rule.Operands,
		within:       rule.Node.Get("within").Int(),
		resume:       resumption(slices.Index(resumptionNames, rule.Node.Get("resume").Text())),
		capacity:     int(rule.Node.Get("maxPartialMatches").Int()),
		everyTimeout: rule.Node.Get("timeouts").Text() == "Every",
	}
	r := patternReader{l, rule}
	for _, node := range rule.Node.Get("steps").Items() {
		l.steps = append(l.steps, r.readStep(node))
	}
	for _, node := range rule.Node.Get("unless").Items() {
		l.unless = append(l.unless, r.readProbe(node, node.Get("event"), -1))
	}
	l.connect()
	r.readLabels()
	r.readVariables()
	r.addEnds()
	r.readConditions()
	r.readResumeAt()
	r.readTimeouts()
	if !rule.Node.Get("steps").Faulty() {
		r.checkOrder()
	}
	for i := range l.steps {
		l.steps[i].supersedes = l.supersedes(i)
	}
	return l
}

// connect finds the ways from each step.
func (l *patternLogic) connect() {
	ahead := theEnd
	for i := len(l.steps) - 1; i >= 0; i-- {
		s, way := &l.steps[i], ways(1)<<i
		if s.onward = ahead; !s.skippable && !s.negated {
			ahead = 0
		}
		if ahead |= way; s.negated {
			l.nots |= way
		}
		if s.negated || s.greedy {
			l.delaying |= way
		}
	}
	l.starts = ahead &^ l.nots &^ theEnd
}

// waysAfter returns those of a match whose last step has taken so many events.
func (l *patternLogic) waysAfter(step int, taken uint32) (open ways) {
	s := &l.steps[step]
	if taken < s.most {
		open = 1 << step
	}
	if taken >= s.least {
		open |= s.onward
	}
	return open
}

// supersedes reports whether a partial match may be forgotten once a step repeats in it. That
// holds if what follows cannot tell the shorter from the longer, so that they would end together,
// and if only the longer would then be reported. It keeps "5+" from squaring the partial matches.
func (l *patternLogic) supersedes(step int) bool {
	if l.resume > pastFirst || l.timeouts && l.everyTimeout || l.steps[step].inner == tillAny {
		return false
	}
	for _, later := range l.steps[step+1:] {
		if later.greedy || later.negated && later.entry == strictly {
			return false
		}
	}
	return !slices.ContainsFunc(l.probes, func(p *probe) bool { return p.step > step && p.needs.steps>>step&1 == 1 })
}

func (l *patternLogic) Horizon() int64 { return l.within }

// Grows holds unless every partial match must take the very next event, and so soon ends.
func (l *patternLogic) Grows([]expression.Read) bool {
	for i, s := range l.steps {
		if i > 0 && !s.negated && s.entry != strictly || s.most > 1 && s.inner != strictly || s.most == unbounded {
			return true
		}
	}
	return false
}
