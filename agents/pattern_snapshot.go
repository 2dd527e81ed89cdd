package agents

import (
	"cmp"
	"slices"

	"github.com/portent-cep/portent/agents/internal/summary"
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/wire"
)

// A saved state is three lists, each of which refers to the one before by position:
//
//	events, oldest first:  operand, time, attributes
//	links, parents first:  parent plus one or 0, event, probe, the cells that hold its own value
//	partial matches:       link, open ways, matched, its link's other cells

func (p *pattern) Save(state mem.Ref, w *wire.Writer) {
	var links, events []mem.Ref
	place := map[mem.Ref]int{}
	for _, m := range p.partials(state) {
		from := len(links)
		for ref := m.link; ref != 0 && place[ref] == 0; ref = p.link(ref).parent {
			links = append(links, ref)
		}
		slices.Reverse(links[from:])
		for i, ref := range links[from:] {
			place[ref] = from + i + 1
			if taken := p.link(ref).event; place[taken] == 0 {
				place[taken], events = 1, append(events, taken)
			}
		}
	}
	slices.SortFunc(events, func(a, b mem.Ref) int { return cmp.Compare(p.taken(a).serial, p.taken(b).serial) })

	w.Count(len(events))
	for i, ref := range events {
		place[ref] = i
		head := p.taken(ref)
		w.Count(int(head.operand))
		if w.Int(head.time); agent.Carrying(p.host.Trace) {
			w.Uint(uint64(head.mark))
		}
		p.events.reset()
		p.kept[head.operand].save(p.event(ref), w)
	}
	w.Count(len(links))
	for _, ref := range links {
		k := p.link(ref)
		w.Count(place[k.parent])
		w.Count(place[k.event])
		w.Count(int(k.probe))
		p.eachCell(ref, true, func(running summary.Running, cell []byte) { running.Save(cell, w) })
	}
	w.Count(len(p.partials(state)))
	for _, m := range p.partials(state) {
		w.Count(place[m.link] - 1)
		w.Uint(uint64(m.open))
		w.Bool(m.matched)
		p.eachCell(m.link, false, func(running summary.Running, cell []byte) { running.Save(cell, w) })
	}
}

// eachCell visits those of a link's cells that hold its own value, or else the others. Only
// a partial match's last link needs the others, and it is the last link of no other.
func (p *pattern) eachCell(ref mem.Ref, own bool, visit func(summary.Running, []byte)) {
	for i := range p.cells {
		if c := &p.cells[i]; own == (c.whole != nil) {
			visit(c.running, p.cell(c, ref))
		}
	}
}

// Load leaves what it has read of a damaged state in the memory, which is then thrown away whole.
func (p *pattern) Load(r *wire.Reader) (state mem.Ref) {
	events := p.loadEvents(r)
	fresh := p.loadLinks(r, events)
	p.waiting = p.waiting[:0]
	for range r.Count() {
		i, open, matched := r.Below(len(fresh)), r.Uint(), r.Bool()
		if r.Err != nil {
			break
		}
		m := fresh[i]
		inOrder := len(p.waiting) == 0 || p.began(p.waiting[len(p.waiting)-1]) <= p.began(m)
		if !r.Require(inOrder && open&^uint64(m.open) == 0 && ways(open)&^p.nots != 0) {
			break
		}
		m.open, m.matched, fresh[i].open = ways(open), matched, 0
		p.eachCell(m.link, false, func(running summary.Running, cell []byte) { running.Load(cell, r) })
		p.link(m.link).users++
		p.waiting = append(p.waiting, m)
	}
	unused := slices.ContainsFunc(events, func(ref mem.Ref) bool { return p.taken(ref).users == 0 }) ||
		slices.ContainsFunc(fresh, func(m partial) bool { return p.link(m.link).users == 0 })
	if r.Require(!unused && len(p.waiting) > 0 && len(p.waiting) <= p.capacity) {
		p.settle(&state)
	}
	return state
}

func (p *pattern) loadEvents(r *wire.Reader) (events []mem.Ref) {
	for range r.Count() {
		head := takenEvent{operand: uint32(r.Below(len(p.operands))), time: r.Int()}
		if agent.Carrying(p.host.Trace) {
			head.mark = agent.Mark(r.Uint())
		}
		e := p.kept[head.operand].load(r)
		if !r.Require(head.time <= p.host.Env.Now && (len(events) == 0 || p.taken(events[len(events)-1]).time <= head.time)) {
			break
		}
		events = append(events, p.keep(e, head))
	}
	return events
}

// loadLinks returns for each link the partial match that ends in it, as that was when it was made.
func (p *pattern) loadLinks(r *wire.Reader, events []mem.Ref) (fresh []partial) {
	for range r.Count() {
		parent, at, id := r.Below(len(fresh)+1), r.Below(len(events)), r.Below(len(p.probes))
		if r.Err != nil {
			break
		}
		taken, by := events[at], p.probes[id]
		m := partial{start: taken, open: p.starts}
		if parent > 0 {
			m = fresh[parent-1]
			r.Require(p.taken(p.link(m.link).event).serial < p.taken(taken).serial)
		}
		if !r.Require(p.takes(by) && m.open>>by.step&1 == 1 && p.kept[by.operand] == p.kept[p.taken(taken).operand]) {
			break
		}
		ref, k := p.extend(m.link, taken, by)
		p.eachCell(ref, true, func(running summary.Running, cell []byte) { running.Load(cell, r) })
		fresh = append(fresh, partial{link: ref, start: m.start, open: p.waysAfter(by.step, k.taken), step: uint8(by.step)})
	}
	return fresh
}

// takes reports whether the events that fit a probe become part of a match.
func (l *patternLogic) takes(test *probe) bool {
	return test.step < len(l.steps) && !l.steps[test.step].negated && l.steps[test.step].until != test
}
