package agents

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/spelling"
)

// patternReader fills in a patternLogic, and reports the rule's problems.
type patternReader struct {
	*patternLogic
	rule *agent.Draft
}

func (r patternReader) readStep(node *document.Node) patternStep {
	usual := r.rule.Node.Get("contiguity").Text()
	s := patternStep{
		name: strings.TrimSpace(node.Get("name").Text()), node: node, least: 1, most: 1,
		entry: contiguityOf(node.Get("contiguity"), usual), inner: contiguityOf(node.Get("repeatContiguity"), usual),
	}
	switch {
	case node.Get("not").Present():
		refuseFields(node, `a "not" step takes no event, so it has no %q`, "event", "anyOf", "times", "optional", "greedy", "until", "repeatContiguity")
		s.negated, s.entry = true, contiguityOf(node.Get("contiguity"), "Next")
		s.branches = []*probe{r.readProbe(node, node.Get("not"), -1)}
		s.name = s.branches[0].name
		return s
	case len(node.Get("anyOf").Items()) > 0:
		refuseFields(node, `a step with "anyOf" has no %q of its own; put it in each alternative`, "event", "condition")
		for _, branch := range node.Get("anyOf").Items() {
			s.branches = append(s.branches, r.readProbe(branch, branch.Get("event"), -1))
		}
	default:
		s.branches = []*probe{r.readProbe(node, node.Get("event"), -1)}
		s.name = s.branches[0].name
	}
	r.readRepetition(&s)
	return s
}

func contiguityOf(field *document.Node, otherwise string) contiguity {
	return contiguity(slices.Index(contiguityNames, cmp.Or(field.Text(), otherwise)))
}

func refuseFields(node *document.Node, format string, names ...string) {
	for _, name := range names {
		if field := node.Get(name); field.Present() && field.Text() != "false" {
			field.KeyErrorf(format, name)
		}
	}
}

var timesForm = regexp.MustCompile(`^\s*([0-9]{1,9})\s*(?:(\+)|-\s*([0-9]{1,9}))?\s*$`)

func (r patternReader) readRepetition(s *patternStep) {
	node := s.node
	if times := node.Get("times"); times.Present() {
		least, most, ok := parseTimes(times.Text())
		if !ok {
			times.Errorf(`"times" must be a number from 1 to %d, a range such as "2-4", or a least number such as "5+", not %s`,
				maxTimes, document.Quote(times.Text()))
			least, most = 1, unbounded
		}
		s.least, s.most, s.skippable = uint32(max(1, least)), uint32(most), least == 0
	}
	s.skippable = s.skippable || node.Get("optional").Bool()
	if s.most == 1 {
		refuseFields(node, `%q is for a step that repeats; give it "times", such as "1+"`, "until", "repeatContiguity")
	}
	if s.greedy = node.Get("greedy").Bool(); s.greedy && s.least == s.most && !s.skippable {
		node.Get("greedy").KeyWarnf(`"greedy" changes nothing in a step that takes a fixed number of events`)
	}
	if until := node.Get("until"); until.Present() {
		if s.until = r.readProbe(until, until.Get("event"), soleOperand(s.branches)); !until.Get("event").Present() && !until.Get("condition").Present() {
			until.Errorf(`"until" needs an "event" or a "condition"`)
		}
	}
}

// soleOperand returns -1 if the probes have several.
func soleOperand(probes []*probe) int {
	if slices.ContainsFunc(probes, func(p *probe) bool { return p.operand != probes[0].operand }) {
		return -1
	}
	return probes[0].operand
}

func parseTimes(text string) (least, most int, ok bool) {
	parts := timesForm.FindStringSubmatch(text)
	if parts == nil {
		return 0, 0, false
	}
	least, _ = strconv.Atoi(parts[1])
	if parts[2] != "" {
		return least, unbounded, least <= maxTimes
	}
	most, _ = strconv.Atoi(cmp.Or(parts[3], parts[1]))
	return least, most, max(1, least) <= most && most <= maxTimes
}

// readProbe reads all but the condition. The operand is -1 if it is unknown, and so is the one implied if there is none.
func (r patternReader) readProbe(node, operand *document.Node, implied int) *probe {
	p := &probe{id: len(r.probes), step: len(r.steps), operand: implied, node: node, name: strings.TrimSpace(node.Get("name").Text())}
	r.probes = append(r.probes, p)
	names, typed := make([]string, len(r.operands)), strings.TrimSpace(operand.Text())
	for i, o := range r.operands {
		names[i] = o.Name
	}
	switch {
	case operand.Present():
		if p.operand = slices.Index(names, typed); p.operand < 0 {
			operand.Errorf("the rule has no operand %s%s", document.Quote(typed), cmp.Or(operandHint(r.rule, typed, ""), `; list it in "inputEvents"`))
		}
	case len(names) == 1:
		p.operand = 0
	case implied < 0 && !node.Faulty():
		node.Errorf(`"event" is missing; it is one of %s`, strings.Join(names, ", "))
	}
	if p.name == "" && p.operand >= 0 {
		p.name = names[p.operand]
	}
	return p
}

func (r patternReader) readResumeAt() {
	at, resume := r.rule.Node.Get("resumeAt"), r.rule.Node.Get("resume")
	var names []string
	for _, s := range r.steps {
		if names = append(names, s.name); s.negated {
			names[len(names)-1] = ""
		}
	}
	name := strings.TrimSpace(at.Text())
	switch r.resumeAt = slices.Index(names, name); {
	case resume.Faulty():
	case r.resume != atFirstOf && r.resume != atLastOf:
		refuseFields(r.rule.Node, `%q goes with a "resume" of AtFirstOf or AtLastOf`, "resumeAt")
	case name == "":
		resume.Errorf(`%s needs "resumeAt", the name of a step`, resume.Text())
	case r.resumeAt < 0 && !r.rule.Node.Get("steps").Faulty():
		at.Errorf("no step that takes events is named %s%s", document.Quote(name), spelling.Hint(name, names))
	}
}

func (r patternReader) readTimeouts() {
	for _, derived := range r.rule.Node.Get("derivedEvents").Items() {
		if on := derived.Get("on"); on.Text() == patternOutcomes[onTimeout] {
			if r.timeouts = true; r.endless() {
				on.Errorf(`nothing times out unless the rule has "within"`)
			}
		}
	}
}

func (r patternReader) endless() bool { return r.within == 0 && !r.rule.Node.Get("within").Faulty() }

// checkOrder finds the steps that cannot work where they stand.
func (r patternReader) checkOrder() {
	for i, s := range r.steps {
		last := s.onward&theEnd != 0
		switch {
		case s.negated && i == 0:
			s.node.Get("not").KeyErrorf(`a pattern cannot begin with "not"; put first the event after which it must not come`)
		case s.negated && last && s.entry != strictly && r.endless():
			s.node.Get("not").KeyErrorf(`a "not" at the end needs "within" on the rule, to say how long to wait`)
		case s.greedy && last && s.most == unbounded && s.inner != strictly && s.until == nil && r.endless():
			s.node.Get("greedy").KeyErrorf(`a greedy step at the end matches when its repetition is over, and nothing ends this one; give it "until", or the rule "within"`)
		case s.negated || s.skippable || r.starts>>i&1 == 1:
		case r.steps[i-1].negated && r.steps[i-1].entry != strictly && shutsOut(r.steps[i-1].branches, s):
			r.steps[i-1].node.Get("not").Warnf(`this rule never matches: every event that the next step could take is forbidden here; give the "not" a "condition"`)
		case shutsOut(r.unless, s):
			s.node.Warnf(`this rule never matches: "unless" forbids every event that this step could take`)
		}
	}
}

// shutsOut reports whether some probes forbid all of a step's operands outright.
func shutsOut(forbidden []*probe, s patternStep) bool {
	return !slices.ContainsFunc(s.branches, func(branch *probe) bool {
		return !slices.ContainsFunc(forbidden, func(p *probe) bool { return p.operand == branch.operand && !p.node.Get("condition").Present() })
	})
}
