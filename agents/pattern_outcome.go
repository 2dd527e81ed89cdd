package agents

import (
	"cmp"
	"slices"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/mem"
)

// patternResult is a match or a timeout.
type patternResult struct {
	partial
	outcome int
	// A match gives up the partial matches whose starts have serials from its own up to but not including resumes.
	resumes uint64
}

func (p *pattern) began(m partial) uint64 { return p.taken(m.start).serial }

func (p *pattern) deadline(m partial) int64 {
	if p.within == 0 {
		return agent.Never
	}
	return p.taken(m.start).time + p.within
}

// report goes through the complete matches in order, and each gives up those, complete or waiting, that its resumption rules out.
func (p *pattern) report(how happening) {
	if len(p.complete) > 1 {
		slices.SortStableFunc(p.complete, func(a, b partial) int {
			return cmp.Or(cmp.Compare(p.began(a), p.began(b)), cmp.Compare(p.link(b.link).length, p.link(a.link).length))
		})
	}
	from, resumes := len(p.results), uint64(0)
	for _, m := range p.complete {
		if p.began(m) < resumes {
			p.release(m.link)
			continue
		}
		p.results = append(p.results, patternResult{m, onMatch, p.resumesAfter(m)})
		resumes = max(resumes, p.results[len(p.results)-1].resumes)
	}
	p.complete = p.complete[:0]
	p.story.note(how, "", len(p.results)-from)

	// PastLast alone also gives up what began before the match, so that no two overlap.
	if p.resume != pastLast {
		resumes = 0
	}
	matches, kept, matchedStart := p.results[from:], p.waiting[:0], mem.Ref(0)
	for _, m := range p.waiting {
		began := p.began(m)
		for ; len(matches) > 0 && p.began(matches[0].partial) <= began; matches = matches[1:] {
			resumes, matchedStart = max(resumes, matches[0].resumes), matches[0].start
		}
		if began < resumes {
			p.release(m.link)
			continue
		}
		m.matched = m.matched || m.start == matchedStart
		kept = append(kept, m)
	}
	p.story.note(resumed, "", len(p.waiting)-len(kept))
	p.waiting = kept
}

// resumesAfter returns the serial of the first event that may begin another match, or 0 for any.
func (p *pattern) resumesAfter(m partial) uint64 {
	switch p.resume {
	case pastLast:
		return p.taken(p.link(m.link).event).serial + 1
	case pastFirst:
		return p.began(m) + 1
	case everywhere:
		return 0
	}
	ref := p.lastOf(m.link, p.resumeAt)
	if ref == 0 {
		return 0
	}
	k := p.link(ref)
	for p.resume == atFirstOf && k.taken > 1 {
		k = p.link(k.parent)
	}
	return p.taken(k.event).serial
}

func (p *pattern) Due(state mem.Ref) int64 { return p.head(state).due }

// Wake ends the partial matches whose time is up. Those that waited only for that are complete.
func (p *pattern) Wake(state *mem.Ref) bool {
	p.waiting = p.waiting[:0]
	for _, m := range p.partials(*state) {
		if m.open&theEnd != 0 && p.deadline(m) <= p.host.Env.Now {
			p.complete = append(p.complete, m)
		} else {
			p.waiting = append(p.waiting, m)
		}
	}
	if len(p.complete) > 0 {
		p.report(outlasted)
	}
	overdue := p.overdue()
	for rest := p.waiting[:overdue]; len(rest) > 0 && (p.timeouts || p.story != nil); {
		n := 1
		for n < len(rest) && rest[n].start == rest[0].start {
			n++
		}
		if !rest[0].matched {
			p.abandon(rest[:n])
		}
		rest = rest[n:]
	}
	p.forget(overdue)
	p.settle(state)
	return len(p.results) > 0
}

// overdue counts the waiting whose time is up, which come first.
func (p *pattern) overdue() (n int) {
	for n < len(p.waiting) && p.deadline(p.waiting[n]) <= p.host.Env.Now {
		n++
	}
	return n
}

// abandon reports the timeout of the partial matches that have one start.
func (p *pattern) abandon(partials []partial) {
	slices.SortStableFunc(partials, func(a, b partial) int { return cmp.Compare(p.link(b.link).length, p.link(a.link).length) })
	if p.story != nil {
		p.story.note(expired, p.awaited(&partials[0], partials[0].open), 1)
	}
	if !p.timeouts {
		return
	}
	if !p.everyTimeout {
		partials = partials[:1]
	}
	for _, m := range partials {
		p.link(m.link).users++
		p.results = append(p.results, patternResult{partial: m, outcome: onTimeout})
	}
}

func (p *pattern) Evaluate(mem.Ref) int { return len(p.results) }

func (p *pattern) Outcome(match int) int { return p.results[match].outcome }

func (p *pattern) Bind(match int) {
	result := &p.results[match]
	if p.bind(&p.derived, &result.partial); p.story != nil {
		p.story.behind(result)
	}
}

func (p *pattern) Consume(*mem.Ref) {
	for _, result := range p.results {
		p.release(result.link)
	}
	p.results = p.results[:0]
}

// bind puts into the Env what some expressions read of a match.
func (p *pattern) bind(n *needs, m *partial) {
	p.events.reset()
	env := p.host.Env
	for _, v := range n.variables {
		env.Variables[v.index] = p.valueOf(&p.cells[v.index], m.link)
	}
	for _, b := range n.labels {
		if b.repeated {
			group := env.Groups[b.index][:0]
			for ref := p.lastOf(m.link, b.step); ref != 0 && int(p.link(ref).step) == b.step; ref = p.link(ref).parent {
				if k := p.link(ref); b.covers(k) {
					group = append(group, p.event(k.event))
				}
			}
			slices.Reverse(group)
			env.Groups[b.index] = group
		} else if taken := p.single(b, m); taken != 0 {
			env.Events[b.index] = p.event(taken)
		} else {
			env.Events[b.index] = b.nothing
		}
	}
}

// single returns the takenEvent of a label that is not repeated, or zero.
func (p *pattern) single(b *label, m *partial) mem.Ref {
	ref := m.link
	if b.step == firstEvent {
		return m.start
	} else if b.step != lastEvent {
		ref = p.lastOf(ref, b.step)
	}
	if ref == 0 || !b.covers(p.link(ref)) {
		return 0
	}
	return p.link(ref).event
}

// covers reports whether a link of the label's step is one of its own.
func (b *label) covers(k *link) bool { return b.branch == nil || b.branch.id == int(k.probe) }
