package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/trace"
)

// Question asks what a rule did with a key's events from one time to another, inclusive.
type Question struct {
	Rule     *model.Rule
	Key      Selector
	From, To int64
}

// Key answers a Question. Other versions of the rule go by its name.
func Key(past Past, q Question, options Options) (*Story, error) {
	if q.From > q.To {
		return nil, QuestionError(fmt.Sprintf("the time asked about begins after it ends, at %s", event.FormatDate(q.To)))
	}
	f, err := q.Key.focus(q.Rule)
	if err != nil {
		return nil, err
	}
	s := &story{Question: q, pass: &Pass{From: q.From, To: q.To, options: &options}, limit: cmp.Or(options.Limit, DefaultSteps)}
	if err := s.pass.run(past, s); err != nil {
		return nil, err
	}
	return s.finish(f), nil
}

// story is the audience of a key's explanation.
type story struct {
	Question
	pass  *Pass
	limit int
	heard
}

type heard struct {
	steps   []*Step
	leftOut int
	// latest follows the last version of the rule. open is set once its state is no longer that of the range's end.
	latest *narrator
	open   *Holdings

	// fates counts the key's events by the kind of note that tells their end.
	fates                      map[string]int
	events, fired, held, noKey int
	firstFired, lastFired      int64
	lastOpened, lastClosed     *int64
	nearest                    *Step
	others                     int
	otherKeys                  map[string]bool
}

const (
	// maxUnkeyed bounds the events without a key that are shown, in case they were meant to have this one.
	maxUnkeyed   = 5
	maxOtherKeys = 10_000
)

func (s *story) reset() { s.heard = heard{fates: map[string]int{}, otherKeys: map[string]bool{}} }

func (s *story) done() bool { return s.open != nil }

func (s *story) derived(*event.Event, *trace.Maker) {}

func (s *story) want(needs *Needs) {
	r, err := FindRule(needs.network, s.Rule.Name)
	if err != nil {
		return
	}
	switch f, err := s.Key.focus(r); {
	case err != nil:
	case keepsNothing(r) && len(f.where) > 0 && f.where[0].Name != "":
		needs.passing(r, f.where[0].Name, f.where[0].Value)
	default:
		needs.key(r, f.key)
		needs.unkeyed = true
	}
}

func (s *story) observe(r *trace.Rule) trace.Observer {
	if s.latest != nil && s.latest.traced.Network != r.Network {
		if s.latest.traced.Clock() > s.To {
			s.takeStock()
		}
		s.latest = nil
	}
	if r.Name != s.Rule.Name {
		return nil
	}
	f, err := s.Key.focus(r.Rule)
	if err != nil {
		return nil
	}
	s.latest = &narrator{story: s, voice: s.pass.voice(r), traced: r, focus: f}
	return s.latest
}

// takeStock notes what is open, before the rule hears of anything past the range.
func (s *story) takeStock() {
	if n := s.latest; s.open == nil && n != nil {
		now := min(s.To, n.traced.Clock())
		held, more := n.traced.Holdings(n.focus.key, now, maxOpen)
		s.open = new(n.holdings(held, more, now))
	}
}

func (s *story) add(step *Step) {
	if s.steps = append(s.steps, step); len(s.steps) >= 2*s.limit {
		s.trim()
	}
}

// trim sorts, since the intake rejects late events before the rules see their batch.
func (s *story) trim() {
	rank := map[bool]int{true: 1}
	slices.SortStableFunc(s.steps, func(a, b *Step) int { return cmp.Or(cmp.Compare(a.Time, b.Time), rank[a.rejected]-rank[b.rejected]) })
	extra := max(0, len(s.steps)-s.limit)
	s.steps, s.leftOut = slices.Delete(s.steps, 0, extra), s.leftOut+extra
}

func (s *story) finish(f focus) *Story {
	p := s.pass
	v := p.options.newVoice(s.Rule, nil, p.options.secretsOf(p.options.Network))
	told := &Story{Subject: v.subject(f.key), Events: s.events, Fired: s.fired, Holdings: Holdings{Open: []Open{}}, Caveats: p.options.caveats()}
	for _, term := range f.where {
		part := v.term(term)
		if f.series && term.Name == "" {
			part.Name = "series"
		}
		told.Key = append(told.Key, part)
	}
	if s.From != Earliest {
		told.From = new(Time(s.From))
	}
	if s.To != Latest {
		told.To = new(Time(s.To))
	}
	if p.Begins != nil {
		told.gap("History goes back only to %s: what came before is pruned, and shows only in the state that it left.", p.options.showMoment(*p.Begins))
	}
	if p.Restarted {
		told.gap("The network started afresh, and its event clock with it. What came before that shows only if you ask by the cursor of an alert from then.")
	}
	running := true
	for _, c := range p.changes {
		if c.Rule != "" && c.Rule != s.Rule.Name || c.Time > s.To {
			continue
		}
		if running = !c.Halts; c.Time < s.From {
			continue
		}
		s.add(&Step{Time: Time(c.Time), Cause: byChange, Version: c.version, Notes: []Note{{Kind: changed, Text: c.Text}}})
		if c.CaughtUp {
			told.gap("Version %d caught the rule up at %s. From then on its windows hold earlier events as the new rule read them, which no step shows.", c.version, p.options.showMoment(c.Time))
		}
	}
	if s.takeStock(); s.open != nil && running {
		told.Holdings = *s.open
	}
	s.trim()
	told.Steps, told.LeftOut = append([]*Step{}, s.steps...), s.leftOut
	var pr printer
	for _, step := range slices.Backward(told.Steps) {
		pr.print(step.Event, p)
		for _, note := range step.Notes {
			pr.print(note.Alert, p)
		}
	}
	pr.finish(&told.Caveats)
	told.Verdict = strings.Join(s.verdict(told, v, f), " ")
	return told
}

// term shows a pick by attribute.
func (v *voice) term(term Term) KeyPart {
	for _, t := range v.rule.Inputs() {
		if slot, known := t.Slot(term.Name); known && v.secrets[&t.Attributes[slot]] || term.Name == "" && v.secrets.inType(t) {
			return KeyPart{cmp.Or(term.Name, anyAttribute), event.Mask(term.Value)}
		}
	}
	return KeyPart{cmp.Or(term.Name, anyAttribute), term.Value}
}

const anyAttribute = "any attribute"
