package explain

import (
	"fmt"
	"strings"
	"time"
)

// maxShownAttributes bounds those on an event's line. The JSON has them all.
const maxShownAttributes = 12

// page is text for a terminal.
type page struct {
	strings.Builder
	*Options
}

func (p *page) line(format string, args ...any) {
	p.WriteString(strings.TrimRight(printable(fmt.Sprintf(format, args...)), " ") + "\n")
}

func (p *page) caveats(c Caveats) {
	for _, gap := range c.Gaps {
		p.line("%s", gap)
	}
}

// heading gives an event's type, where it came from, and its own attributes.
func (e *Event) heading() string {
	words := []string{e.Type}
	t := e.event.Type()
	for slot, a := range t.Attributes {
		switch v := e.event.Given(slot); {
		case a.BuiltIn || v.IsAbsent():
		case len(words) > maxShownAttributes:
			words = append(words[:maxShownAttributes+1], "…")
		case e.voice.secrets[&t.Attributes[slot]]:
			words = append(words, a.Name+"="+showMasked(v))
		default:
			words = append(words, a.Name+"="+showValue(v))
		}
	}
	switch {
	case e.File != "":
		words = append(words, fmt.Sprintf(" (%s:%d)", e.File, e.Line))
	case e.DerivedBy != "":
		words = append(words, fmt.Sprintf(" (id %s)", e.ID))
	}
	return strings.Join(words, " ")
}

func (s Subject) heading() string {
	if len(s.Key) == 0 {
		return fmt.Sprintf("%s (%s)", s.Agent, s.EpaType)
	}
	return fmt.Sprintf("%s (%s) for %s", s.Agent, s.EpaType, showKey(s.Key))
}

// Text is the story for a terminal.
func (s *Story) Text() string {
	p := page{Options: s.options}
	p.line("%s", s.heading())
	if s.LeftOut > 0 {
		p.line("")
		p.line("%s left out; see --limit, --from and --to", count(s.LeftOut, "earlier step"))
	}
	layout, day := time.TimeOnly, ""
	for _, step := range s.Steps {
		if step.Time%1000 != 0 {
			layout = time.TimeOnly + ".000"
		}
	}
	for _, step := range s.Steps {
		at := p.local(int64(step.Time))
		if at.Format(dayLayout) != day {
			day = at.Format(dayLayout)
			p.line("")
			p.line("%s (%s)", day, at.Location())
		}
		step.write(&p, at.Format(layout))
	}
	p.line("")
	p.line("%s", s.Verdict)
	for _, open := range s.Open {
		span := "since " + p.showMoment(int64(open.Since))
		if open.Until != nil {
			span += ", until " + p.showTime(int64(*open.Until), int64(open.Since))
		}
		if len(open.Key) > len(s.Key) {
			span += ", for " + showKey(open.Key)
		}
		p.line("  %s: %s", span, open.Text)
	}
	if s.OpenLeftOut > 0 {
		p.line("  and %d more", s.OpenLeftOut)
	}
	p.caveats(s.Caveats)
	return p.String()
}

func (step *Step) write(p *page, lead string) {
	blank := strings.Repeat(" ", len(lead)) + "  "
	if step.Event != nil {
		p.line("%s  %s", lead, step.Event.heading())
		lead = blank
	} else {
		blank = blank[2:]
	}
	for _, note := range step.Notes {
		text := note.Text
		if note.Alert != nil {
			text = "FIRED " + note.Alert.heading()
		}
		if note.Window != nil {
			text = fmt.Sprintf("in the window of %s: %s", p.showTime(int64(*note.Window), int64(step.Time)), text)
		}
		p.line("%s  %s", lead, text)
		lead = blank
	}
	if step.NotesLeftOut > 0 {
		p.line("%s  and %d more such", lead, step.NotesLeftOut)
	}
}

// Text is the tree for a terminal.
func (t *Tree) Text() string {
	p := page{Options: t.options}
	p.line("%s (%s)  %s", p.showMoment(int64(t.Alert.Time)), p.Network.Time.Zone, t.Alert.Event.heading())
	t.Alert.write(&p, "", int64(t.Alert.Time))
	if len(t.Gaps) > 0 {
		p.line("")
	}
	p.caveats(t.Caveats)
	return p.String()
}

// write gives what lies below an event's own line.
func (e *Evidence) write(p *page, margin string, now int64) {
	for _, note := range e.Notes {
		p.line("%s%s", margin, note.Text)
	}
	d := e.Derivation
	if d == nil {
		return
	}
	p.line("%s%s %s", margin, d.heading(), d.Text)
	for _, note := range d.Notes {
		p.line("%s%s", margin, note.Text)
	}
	for i, behind := range d.Behind {
		if d.LeftOut > 0 && i == len(d.Behind)/2 {
			p.line("%s├─ %s left out; see --limit", margin, count(d.LeftOut, "event"))
		}
		twig, below := "├─ ", "│    "
		if i == len(d.Behind)-1 {
			twig, below = "└─ ", "     "
		}
		roles := strings.Join(behind.Roles, ", ") + ": "
		if roles == behind.Event.Type+": " {
			roles = ""
		}
		p.line("%s%s%s  %s%s", margin, twig, p.showTime(int64(behind.Time), now), roles, behind.Event.heading())
		behind.write(p, margin+below, now)
	}
}
