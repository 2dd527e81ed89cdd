package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/trace"
	"github.com/portent-cep/portent/internal/window"
)

// voice words the values of one version of one rule. Nothing sensitive gets past it unmasked.
type voice struct {
	*Options
	rule    *model.Rule
	env     *expression.Env
	secrets secrets

	outlines map[*expression.Program]*expression.Outline
	secret   map[*expression.Program]bool
}

func (o *Options) newVoice(rule *model.Rule, env *expression.Env, s secrets) *voice {
	return &voice{o, rule, env, s, map[*expression.Program]*expression.Outline{}, map[*expression.Program]bool{}}
}

func (v *voice) outline(p *expression.Program) *expression.Outline {
	if v.outlines[p] == nil {
		v.outlines[p] = p.Outline()
	}
	return v.outlines[p]
}

func (v *voice) value(of event.Value, from *expression.Program) string {
	secret, known := v.secret[from]
	if !known {
		secret = v.secrets.shownBy(from, v.rule)
		v.secret[from] = secret
	}
	return showUnless(secret, of)
}

func showUnless(secret bool, v event.Value) string {
	if secret {
		return showMasked(v.Masked())
	}
	return showValue(v)
}

// showMasked drops the quotes, since what is hidden may be no text.
func showMasked(v event.Value) string { return strings.ReplaceAll(showValue(v), `"`, "") }

func (v *voice) say(format string, args []any) string {
	args = slices.Clone(args)
	for i, arg := range args {
		if quote, ok := arg.(agent.Quote); ok && quote.From == nil {
			args[i] = showUnless(v.secrets.inVariable(quote.Variable, v.rule), quote.Value)
		} else if ok {
			args[i] = v.value(quote.Value, quote.From)
		}
	}
	return fmt.Sprintf(format, args...)
}

// readings begins with lead, unless there are none.
func (v *voice) readings(lead string, readings []expression.Reading) string {
	var said []string
	for _, r := range readings {
		text := r.Of.Text() + " is " + v.value(r.Value, r.Of)
		if r.Defaulted {
			text += " (its default, since the event lacks it)"
		}
		if !slices.Contains(said, text) {
			said = append(said, text)
		}
	}
	if said == nil {
		return ""
	}
	return lead + listed(said, "and")
}

// maxClauses bounds the false parts of a condition that are named.
const maxClauses = 4

// condition says how a condition stands in the Env as it is now, and why.
func (v *voice) condition(part string, p *expression.Program) Note {
	holds, clauses, err := v.outline(p).Why(v.env)
	switch {
	case err != nil:
		return v.failure(part, clauses[0].Program, err)
	case holds:
		var readings []expression.Reading
		for _, c := range clauses {
			readings = append(readings, c.Readings...)
		}
		return Note{Kind: passed, Text: fmt.Sprintf("met `%s`%s (%s)", p.Text(), v.readings(": ", readings), part)}
	}
	var said []string
	for _, c := range clauses[:min(len(clauses), maxClauses)] {
		said = append(said, "`"+c.Program.Text()+"`"+v.readings(": ", c.Readings))
	}
	if more := len(clauses) - len(said); more > 0 {
		said = append(said, fmt.Sprint(more, " more"))
	}
	return Note{Kind: failed, Text: fmt.Sprintf("failed %s (%s)", strings.Join(said, "; and "), part)}
}

// failure takes a nil program for one that is not known.
func (v *voice) failure(part string, p *expression.Program, err error) Note {
	text := fmt.Sprintf("could not work out the %s: %v", part, err)
	if p != nil {
		// An error begins with the expression, or with a part of it.
		cause := strings.TrimPrefix(strings.TrimPrefix(err.Error(), p.Text()+": "), p.Text()+", ")
		text = fmt.Sprintf("could not work out `%s`: %s%s (%s)", p.Text(), cause, v.readings(", where ", v.outline(p).Readings(v.env)), part)
	}
	return Note{Kind: broken, Text: text, failure: err.Error()}
}

// filterName names an operand only if there are others.
func (v *voice) filterName(o agent.Operand) string {
	if len(v.rule.Operands) == 1 {
		return "filter"
	}
	return "filter of " + o.Name
}

func (v *voice) key(key trace.Key) []KeyPart {
	shown := []KeyPart{}
	for _, s := range partsOf(v.rule) {
		if text, has := key.Text(s.Name); has && v.secrets.inKey(s, v.rule) {
			shown = append(shown, KeyPart{s.Name, event.Mask(text)})
		} else if has {
			shown = append(shown, KeyPart{s.Name, strings.Clone(text)})
		}
	}
	return shown
}

func (v *voice) subject(key trace.Key) Subject {
	return Subject{v.rule.Name, v.rule.Kind.Name, v.key(key)}
}

// event keeps a step's event.
func (v *voice) event(s *trace.Step) *Event {
	e := &Event{Type: s.Event.Type().Name, event: s.Event.Clone(), voice: v, arrival: s.Arrival}
	if s.Maker != nil {
		e.DerivedBy = s.Maker.Rule.Name
	}
	return e
}

// derived keeps an event that the rule has derived.
func (v *voice) derived(e *event.Event) *Event {
	return v.event(&trace.Step{Event: e, Maker: &trace.Maker{Rule: v.rule}})
}

// windowless reports whether people would see no window in the rule, however the engine runs it.
func (v *voice) windowless() bool {
	k := v.rule.Keyed
	return k == nil && v.rule.Context.Endless() || k != nil && (k.Shape == model.Shapeless || k.Shape == model.Rolling)
}

func (v *voice) holdings(held []trace.Holding, more int, now int64) Holdings {
	all := Holdings{Open: []Open{}, OpenLeftOut: more}
	secret := slices.ContainsFunc(v.rule.Logic.Names().Variables, func(of expression.Variable) bool { return v.secrets.inVariable(of.Name, v.rule) })
	for _, h := range held {
		open := Open{Key: v.key(h.Key), Since: Time(h.Start), Text: h.State}
		if secret {
			open.Text, _, _ = strings.Cut(open.Text, ": ")
		}
		switch {
		case h.Suppressed != nil:
			open.Suppressed = h.Suppressed.Type.Name
			open.Text = fmt.Sprintf("%s is suppressed for another %s", open.Suppressed, showDuration(h.Until-now))
		case h.Spent:
			open.Text = "it has fired, and being Single will not fire again"
		case h.Empty && v.rule.Kind.Stateless:
			open.Text = "an event that passes the filter will fire"
		case h.Empty:
			open.Text = "it holds no event"
		case h.State == "":
			open.Text = "it holds events"
		}
		if h.Until != window.Never {
			open.Until = new(Time(h.Until))
		}
		all.Open = append(all.Open, open)
	}
	return all
}
