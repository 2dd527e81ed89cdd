package loader

import (
	"slices"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/model"
)

// checkLoops reports each group of rules that read what they derive.
func (l *loader) checkLoops() {
	refused := map[*model.Deadline]bool{}
	for _, c := range model.Components(l.network.Rules) {
		if !c.Loop {
			continue
		}
		if !slices.ContainsFunc(c.Rules, steers) {
			l.warnOfLoop(c.Rules)
		}
		for _, r := range c.Rules {
			for _, t := range r.Context.Temporals {
				// Each timer starts the count of feedback afresh, so no limit would end this.
				if d := t.Deadline; d != nil && d.After == 0 && !refused[d] {
					refused[d] = true
					l.sources[d].Errorf("%s is in a cycle of rules, which a window of no length could keep turning while the clock stands still; use at least 1",
						document.Quote(r.Name))
				}
			}
		}
	}
}

func steers(r *model.Rule) bool {
	_, is := r.Logic.(agent.Steering)
	return is
}

// warnOfLoop points at a derived event by which the first rule feeds the loop.
func (l *loader) warnOfLoop(rules []*model.Rule) {
	var names []string
	read := map[string]bool{}
	for _, r := range rules {
		names = append(names, r.Name)
		for _, t := range r.Inputs() {
			read[t.Name] = true
		}
	}
	derived := l.sources[rules[0]].Get("derivedEvents").Items()
	at := derived[slices.IndexFunc(derived, func(d *document.Node) bool { return read[d.Get("name").Text()] })].Get("name")
	cycle := "the rules " + listNames(names) + " feed each other"
	if len(rules) == 1 {
		cycle = "the rule " + listNames(names) + " feeds itself"
	}
	at.Warnf("%s in a cycle, through %s; feedback that does not end is cut off at the depth limit", cycle, at.Text())
}
