package explain

import (
	"fmt"
	"slices"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/trace"
	"github.com/portent-cep/portent/internal/window"
)

// maxKept bounds the events that one rule's collector keeps, in case they turn out to be behind a target.
const maxKept = 50_000

// hunt is the audience of a replay that finds how some events were derived.
type hunt struct {
	pass    *Pass
	targets []target
	// pinned are kept whatever their age. Marks repeat from one replay to the next.
	pinned []pin
	limit  int

	// ids are those of the targets.
	ids   map[string]bool
	found map[string]*firing
	files map[string]*file
}

type pin struct {
	rule string
	mark agent.Mark
}

// file is what is known of one rule, through all its versions.
type file struct {
	keys  []trace.Key
	times map[int64]bool

	last agent.Mark
	// kept has the records of the marks in queue, and of those that are pinned.
	kept   map[agent.Mark]*record
	queue  []agent.Mark
	pinned map[agent.Mark]bool
	// openers has nil for a window that no event opened.
	openers map[window.Opening]*record
}

// record is an event that a rule has met.
type record struct {
	mark  agent.Mark
	time  int64
	id    string
	event *Event
	maker *trace.Maker
	// notes has the conditions that it met, and operands for each the operand whose filter that is, if any.
	notes    []Note
	operands []string
}

// notesFor leaves out the filters of operands that the event did not stand for.
func (r *record) notesFor(roles []string) (notes []Note) {
	byOperand := slices.ContainsFunc(r.operands, func(name string) bool { return slices.Contains(roles, name) })
	for i, note := range r.notes {
		if r.operands[i] == "" || !byOperand || slices.Contains(roles, r.operands[i]) {
			notes = append(notes, note)
		}
	}
	if !slices.ContainsFunc(roles, func(role string) bool { return role != openerRole && role != closerRole }) {
		return nil
	}
	return notes
}

const (
	openerRole = "opened the window"
	closerRole = "closed the window"
)

type witness struct {
	*record
	roles []string
}

// firing is a target that was found.
type firing struct {
	Derivation
	pass      *Pass
	time      int64
	key       trace.Key
	event     *Event
	witnesses []witness
	// since is the earliest time of any event behind it.
	since int64
	// dropped lists the events that were met and not kept.
	dropped  []pin
	noOpener bool
}

func (f *firing) lacking() bool { return f.Unknown > 0 || f.noOpener }

func (f *firing) whyLacking() string {
	what := fmt.Sprintf("%s of %s is missing %s", f.event.Type, f.pass.options.showMoment(f.time), count(f.Unknown, "event"))
	if f.Unknown == 0 {
		what = fmt.Sprintf("%s of %s is missing what opened its window", f.event.Type, f.pass.options.showMoment(f.time))
	}
	for _, c := range slices.Backward(f.pass.changes) {
		if c.CaughtUp && c.Rule == f.Agent && c.Time <= f.time {
			return fmt.Sprintf("%s: version %d caught %s up at %s, and its state from before then names no events.", what, c.version, f.Agent, f.pass.options.showMoment(c.Time))
		}
	}
	if begins := f.pass.Begins; begins != nil {
		return fmt.Sprintf("%s: history before %s is pruned.", what, f.pass.options.showMoment(*begins))
	}
	return what + ": that part of the rule's state came from a snapshot, which names no events."
}

func (h *hunt) reset() {
	h.ids, h.found, h.files = map[string]bool{}, map[string]*firing{}, map[string]*file{}
	for _, t := range h.targets {
		f := h.files[t.rule.Name]
		if f == nil {
			f = &file{times: map[int64]bool{}, kept: map[agent.Mark]*record{}, pinned: map[agent.Mark]bool{}, openers: map[window.Opening]*record{}}
			h.files[t.rule.Name] = f
		}
		if !slices.ContainsFunc(f.keys, func(key trace.Key) bool { return slices.Equal(key, t.key) }) {
			f.keys = append(f.keys, t.key)
		}
		h.ids[t.id], f.times[t.time] = true, true
	}
	for _, p := range h.pinned {
		h.files[p.rule].pinned[p.mark] = true
	}
}

func (h *hunt) done() bool { return len(h.found) == len(h.ids) }

func (h *hunt) derived(*event.Event, *trace.Maker) {}

func (h *hunt) want(needs *Needs) {
	for _, r := range needs.network.Rules {
		if f := h.files[r.Name]; f != nil {
			for _, key := range f.keys {
				needs.key(r, key)
			}
		}
	}
}

func (h *hunt) observe(r *trace.Rule) trace.Observer {
	if f := h.files[r.Name]; f != nil {
		return &collector{hunt: h, file: f, voice: h.pass.voice(r)}
	}
	return nil
}

func (f *file) wants(key trace.Key) bool { return slices.ContainsFunc(f.keys, key.Agrees) }

func (f *file) keep(r *record) {
	f.kept[r.mark] = r
	if f.queue = append(f.queue, r.mark); len(f.queue) > maxKept {
		if oldest := f.queue[0]; !f.pinned[oldest] {
			delete(f.kept, oldest)
		}
		f.queue = f.queue[1:]
	}
}
