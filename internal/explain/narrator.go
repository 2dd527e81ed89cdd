package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/trace"
)

// narrator turns what one version of a rule does into a story's steps.
type narrator struct {
	*story
	*voice
	traced *trace.Rule
	focus  focus
	telling
}

// telling is what is known of the step in hand.
type telling struct {
	cause *trace.Step
	// step is nil until there is something to tell.
	step *Step
	// inRange and mine are for the step, and listening for the calls that come now.
	inRange, mine, listening bool
	// in is when the window in hand opened.
	in *Time
	// fate is the kind of note that tells how far the event got.
	fate              string
	roles             []string
	closing, ignoring bool
	unmet             map[string]int
}

func (n *narrator) Begin(s *trace.Step) {
	if s.Time > n.To {
		n.takeStock()
	}
	n.meet(s)
	if !n.mine {
		return
	}
	if s.Unkeyed != nil {
		n.note(noKey, "had no key, so the rule passed it over: %v", s.Unkeyed)
	} else if at, _ := s.Event.Time(); s.Maker == nil && !n.pass.OnArrival && at < s.Time {
		n.note(late, "was late: its own time is %s, %s behind the clock, so it was handled out of order", n.showTime(at, s.Time), showDuration(s.Time-at))
	}
}

func (n *narrator) meet(s *trace.Step) {
	n.telling = telling{cause: s, inRange: n.From <= s.Time && s.Time <= n.To}
	switch {
	case !n.inRange || s.Event == nil:
	case s.Unkeyed != nil:
		if n.focus.mayOwn(s.Event, n.rule) && n.focus.picks(s.Event) {
			n.noKey++
			n.mine = n.noKey <= maxUnkeyed
		}
	case s.Key.Agrees(n.focus.key) && n.focus.picks(s.Event):
		n.events++
		n.mine, n.listening = true, true
	case n.pass.Survey:
		if n.others++; n.events == 0 && len(n.otherKeys) < maxOtherKeys {
			if text := n.focus.textOf(s); text != "" {
				n.otherKeys[text] = true
			}
		}
	}
}

func (n *narrator) Rejected(s *trace.Step) {
	if n.meet(s); n.mine && s.Shed != "" {
		n.note(shed, "was shed under load, and the rule never saw it: %s", s.Shed)
		n.fate, n.step.rejected = shed, true
	} else if n.mine {
		at, _ := s.Event.Time()
		n.note(late, "was rejected as late: its own time is %s, %s behind the clock", n.showTime(at, s.Time), showDuration(s.Time-at))
		n.fate, n.step.rejected = late, true
	}
	n.End()
}

func (n *narrator) End() {
	if n.mine && n.cause.Unkeyed == nil {
		n.in = nil
		n.conclude()
		n.fates[n.fate]++
	}
	if n.step == nil {
		return
	}
	notes := n.step.Notes
	n.step.Roles = n.roles
	if !slices.ContainsFunc(notes, func(a Note) bool {
		return a.Window != nil && slices.ContainsFunc(notes, func(b Note) bool { return b.Window != nil && *a.Window != *b.Window })
	}) {
		for i := range notes {
			notes[i].Window = nil
		}
	}
	if n.add(n.step); n.outranks(n.nearest) {
		n.nearest = n.step
	}
}

// outranks reports whether the step in hand says better than an earlier one why the rule is silent.
func (n *narrator) outranks(earlier *Step) bool {
	switch kind := n.step.lastWord().Kind; {
	case kind == "" || earlier == nil:
		return kind != ""
	case kind == evicted:
		return earlier.lastWord().Kind == progress
	case n.step.Cause == byTimer:
		// The first to time out began first, and so got furthest.
		return earlier.Cause != byTimer || !n.rule.Kind.SelfTimed
	}
	return n.fate != failed || n.fates[progress] == 0
}

// conclude tells of an event that got nowhere.
func (n *narrator) conclude() {
	if n.fate != "" {
		if n.step == nil {
			n.note(progress, "entered the window")
		}
		return
	}
	n.fate = ignored
	switch {
	case slices.ContainsFunc(n.rule.Operands, func(o agent.Operand) bool { return o.Type == n.cause.Event.Type() }):
		if n.fate = noWindow; n.closing || n.lastClosed == nil {
			n.note(noWindow, "no window was open")
		} else {
			n.note(noWindow, "no window was open: %s", n.afterClose())
		}
	case n.step != nil:
	case n.ignoring:
		n.note(ignored, "opened no window, since one was open already")
	default:
		n.note(noWindow, "no window was open for it to close")
	}
}

func (n *narrator) note(kind, format string, args ...any) {
	n.tell(Note{Kind: kind, Text: fmt.Sprintf(format, args...)})
}

func (n *narrator) tell(note Note) {
	if s := n.cause; n.step == nil {
		switch n.step = (&Step{Time: Time(s.Time), Cause: byEvent, Version: n.pass.Version}); {
		case s.Startup:
			n.step.Cause = byStartup
		case s.Event == nil:
			n.step.Cause = byTimer
		case n.mine:
			n.step.Event = n.event(s)
		}
	}
	note.Window = n.in
	for i, earlier := range n.step.Notes {
		// An expression that fails is heard of twice, and once with its values.
		switch sameWindow := earlier.Window == nil || note.Window == nil || *earlier.Window == *note.Window; {
		case sameWindow && note.Alert == nil && earlier.Text == note.Text:
			return
		case sameWindow && note.failure != "" && earlier.failure == note.failure:
			if strings.Contains(note.Text, "`") {
				n.step.Notes[i] = note
			}
			return
		}
	}
	if len(n.step.Notes) < maxNotes || note.Kind == fired && len(n.step.Notes) < 2*maxNotes {
		n.step.Notes = append(n.step.Notes, note)
	} else {
		n.step.NotesLeftOut++
	}
}

func (n *narrator) Visit(w *trace.Window, key trace.Key) {
	n.listening = n.inRange && key.Agrees(n.focus.key) && (n.mine || n.closing || n.cause.Event == nil)
	if n.in = nil; n.listening && w != nil {
		n.in = new(Time(w.Start))
	}
}

func (n *narrator) Filtered(operands uint32) {
	if !n.mine {
		return
	}
	in := n.in
	n.in = nil
	for i, o := range n.rule.Operands {
		if operands>>i&1 == 1 {
			n.roles = append(n.roles, o.Name)
		} else if o.Type == n.cause.Event.Type() {
			n.tell(n.condition(n.filterName(o), o.Filter))
		}
	}
	if n.in = in; operands == 0 {
		n.fate = failed
	}
}

func (n *narrator) Offered(isSpent bool) {
	switch {
	case !n.listening:
	case !isSpent:
		n.fate = progress
	default:
		n.fate = cmp.Or(n.fate, spent)
		n.note(spent, "was ignored: this window has fired already, and the rule's cardinalityPolicy is Single")
	}
}

func (n *narrator) Dropped() {
	if n.listening {
		n.fate = dropped
	}
}

func (n *narrator) Say(format string, args ...any) {
	if n.listening {
		n.tell(Note{Kind: progress, Text: n.say(format, args)})
	}
}

var plainParts = map[string]string{"initiator": "needed to open a window", "terminator": "needed to close the window"}

func (n *narrator) Unmet(part string, condition *expression.Program) {
	if !n.listening || condition == nil {
		return
	}
	part = cmp.Or(plainParts[part], part)
	if n.unmet == nil {
		n.unmet = map[string]int{}
	}
	// An agent may tell of one test twice, so only those that are told count.
	if n.unmet[part] < maxUnmet {
		before := n.told()
		n.tell(n.condition(part, condition))
		n.unmet[part] += n.told() - before
	} else {
		n.step.NotesLeftOut++
	}
}

func (n *narrator) told() int {
	if n.step == nil {
		return 0
	}
	return len(n.step.Notes) + n.step.NotesLeftOut
}

func (n *narrator) Fired(e *event.Event, _ *model.Derivation) {
	if !n.listening {
		return
	}
	if n.fired++; n.fired == 1 {
		n.firstFired = n.cause.Time
	}
	n.lastFired = n.cause.Time
	n.tell(Note{Kind: fired, Text: "fired " + e.Type().Name, Alert: n.voice.derived(e)})
}

func (n *narrator) Suppressed(d *model.Derivation, until int64) {
	if n.listening {
		n.held++
		n.note(suppressed, "matched, but %s is suppressed until %s", d.Type.Name, n.showTime(until, n.cause.Time))
	}
}

func (n *narrator) Failed(part string, program *expression.Program, err error) {
	if !n.listening {
		return
	}
	if program != nil {
		part += ", so nothing was derived"
	}
	n.tell(n.failure(part, program, err))
}

func (n *narrator) Exceeded(message string) {
	if n.listening {
		n.note(overLimit, "met a limit: %s", message)
	}
}

// A story needs no marks, and leaves the conditions that held to an alert's explanation.

func (*narrator) Mark() agent.Mark                { return 0 }
func (*narrator) Behind(string, agent.Mark)       {}
func (*narrator) Bind()                           {}
func (*narrator) Met(string, *expression.Program) {}
