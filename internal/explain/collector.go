package explain

import (
	"cmp"
	"slices"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/trace"
	"github.com/portent-cep/portent/internal/window"
)

// collector keeps what one version of a rule meets, until it derives a hunt's targets.
type collector struct {
	*hunt
	*file
	*voice

	// For the step in hand. Its record is nil until it is needed.
	cause  *trace.Step
	record *record
	closes []window.Opening
	// For the partition in hand, and the match that is bound.
	window          window.Span
	key             trace.Key
	wanted, binding bool
	behind          []part
	said            []Note
}

type part struct {
	role string
	mark agent.Mark
}

func (c *collector) Begin(s *trace.Step) {
	c.cause, c.record, c.wanted, c.binding = s, nil, false, false
	c.last++
}

func (c *collector) End() {
	for _, opening := range c.closes {
		delete(c.openers, opening)
	}
	c.closes = c.closes[:0]
}

func (c *collector) Mark() agent.Mark { return c.last }

// inTime reports whether the step in hand can be behind a target.
func (c *collector) inTime() bool {
	return c.times[c.cause.Time] || c.file.pinned[c.last] || !keepsNothing(c.rule) && c.pass.From <= c.cause.Time && c.cause.Time <= c.pass.To
}

// current returns nil for a timer.
func (c *collector) current() *record {
	if s := c.cause; c.record == nil && s.Event != nil {
		c.record = &record{mark: c.last, time: s.Time, event: c.event(s), maker: s.Maker}
		c.record.id = idOf(c.record.event.event)
		c.keep(c.record)
	}
	return c.record
}

func (c *collector) Filtered(operands uint32) {
	if operands == 0 || !c.inTime() || !c.wants(c.cause.Key) && !c.wanted {
		return
	}
	r := c.current()
	for i, o := range c.rule.Operands {
		if operands>>i&1 == 1 && o.Filter != nil {
			r.notes, r.operands = append(r.notes, c.condition(c.filterName(o), o.Filter)), append(r.operands, o.Name)
		}
	}
}

// hasOpeners reports whether what opens and closes the rule's windows is worth naming.
func (c *collector) hasOpeners() bool { return c.rule.Keyed == nil && !c.windowless() }

func (c *collector) Opened(w *trace.Window) {
	if c.hasOpeners() && w.Interval == "" && c.inTime() && c.wants(w.Key) {
		c.openers[w.Opening] = c.current()
	}
}

func (c *collector) Closed(w *trace.Window, _ window.Ending) { c.closes = append(c.closes, w.Opening) }

func (c *collector) Visit(w *trace.Window, key trace.Key) {
	c.key, c.wanted, c.binding, c.window = key, c.wants(key), false, window.Span{Start: c.cause.Time}
	if w != nil {
		c.window = w.Span
	}
}

func (c *collector) Offered(bool) {
	if c.wanted && c.inTime() {
		c.current()
	}
}

func (c *collector) Bind() {
	c.binding, c.behind, c.said = true, c.behind[:0], nil
	c.wanted = c.wanted && c.times[c.cause.Time]
}

func (c *collector) Behind(role string, mark agent.Mark) {
	if c.wanted {
		c.behind = append(c.behind, part{role, mark})
	}
}

func (c *collector) Say(format string, args ...any) {
	if c.wanted && c.binding {
		c.said = append(c.said, Note{Kind: progress, Text: c.say(format, args)})
	}
}

func (c *collector) Met(part string, condition *expression.Program) {
	if c.wanted && c.binding {
		c.said = append(c.said, c.condition(part, condition))
	} else if r := c.record; c.wanted && r != nil && len(r.notes) < maxNotes {
		if note := c.condition(part, condition); !slices.Contains(r.notes, note) {
			r.notes, r.operands = append(r.notes, note), append(r.operands, "")
		}
	}
}

func (c *collector) Fired(e *event.Event, d *model.Derivation) {
	id := idOf(e)
	if !c.wanted || !c.ids[id] || c.found[id] != nil {
		return
	}
	now := c.cause.Time
	f := &firing{pass: c.pass, time: now, key: c.key.Clone(), event: c.voice.derived(e), since: c.window.Start}
	if reach := c.rule.Reach(); reach != agent.Never {
		f.since = max(f.since, now-(reach-c.rule.Suppress))
	}
	f.Derivation = Derivation{Subject: c.subject(c.key), Version: c.pass.Version, Text: c.occasion(), Notes: append([]Note{}, c.said...)}
	if d.Condition != nil {
		f.Notes = append(f.Notes, c.condition("condition of "+d.Type.Name, d.Condition))
	}
	c.call(f)
	c.found[id] = f
}

func (c *collector) closing() bool { return slices.Contains(c.closes, c.window.Opening) }

func (c *collector) occasion() string {
	now := c.cause.Time
	text, since := "fired at "+c.showTime(now, now), "the window that opened at "+c.showTime(c.window.Start, now)
	switch {
	case c.closing() && !c.windowless():
		return text + ", as " + since + " closed"
	case c.cause.Event == nil:
		return text + ", when its time was up"
	case c.windowless():
		return text
	}
	return text + ", in " + since
}

// call lists the witnesses of the match that is bound: the first and the last, if there are too many.
func (c *collector) call(f *firing) {
	var marks []agent.Mark
	roles := map[agent.Mark][]string{}
	cast := func(role string, mark agent.Mark) {
		if roles[mark] == nil {
			marks = append(marks, mark)
		}
		if !slices.Contains(roles[mark], role) {
			roles[mark] = append(roles[mark], role)
		}
	}
	for _, p := range c.behind {
		if p.mark == 0 {
			f.Unknown++
		} else {
			cast(p.role, p.mark)
		}
	}
	opener, seen := c.openers[c.window.Opening]
	if f.noOpener = c.hasOpeners() && !seen; opener != nil {
		cast(openerRole, opener.mark)
	}
	if c.hasOpeners() && c.closing() && c.current() != nil {
		cast(closerRole, c.last)
	}
	slices.SortStableFunc(marks, cmp.Compare)
	if f.LeftOut = max(0, len(marks)-c.limit); f.LeftOut > 0 {
		marks = slices.Delete(marks, c.limit/2, c.limit/2+f.LeftOut)
	}
	for _, mark := range marks {
		r := c.kept[mark]
		if opener != nil && mark == opener.mark {
			r = opener
		}
		if r == nil {
			f.Unknown, f.dropped = f.Unknown+1, append(f.dropped, pin{c.rule.Name, mark})
		} else {
			f.witnesses = append(f.witnesses, witness{r, roles[mark]})
		}
	}
}

// What did not lead to an alert is no part of its explanation.

func (*collector) Rejected(*trace.Step)                      {}
func (*collector) Ignored()                                  {}
func (*collector) Unmet(string, *expression.Program)         {}
func (*collector) Suppressed(*model.Derivation, int64)       {}
func (*collector) Failed(string, *expression.Program, error) {}
func (*collector) Exceeded(string)                           {}
