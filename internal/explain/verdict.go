package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/spelling"
	"github.com/portent-cep/portent/internal/trace"
)

// dropped is the one fate that is no kind of Note.
const dropped = "dropped"

// fateWords ends "2 …", in the order of an event's way through a rule.
var fateWords = []struct{ kind, words string }{
	{late, "came too late"}, {shed, "had to be shed"}, {failed, "failed the filter"}, {noWindow, "found no window open"},
	{spent, "came after the window had fired"}, {ignored, "served only to open or close windows"},
	{dropped, "could not be used"}, {progress, "took part"},
}

func (s *story) verdict(told *Story, v *voice, f focus) (sentences []string) {
	say := func(format string, args ...any) { sentences = append(sentences, fmt.Sprintf(format, args...)) }
	name, forKey := s.Rule.Name, ""
	if len(told.Key) > 0 {
		forKey = " for " + showKey(told.Key)
	}
	switch s.fired {
	case 0:
		say("%s did not fire%s.", name, forKey)
	case 1:
		say("%s fired once%s, at %s.", name, forKey, v.showMoment(s.firstFired))
	default:
		say("%s fired %s%s, first at %s and last at %s.", name, times(s.fired), forKey, v.showMoment(s.firstFired), v.showTime(s.lastFired, s.firstFired))
	}
	var fates []string
	matching := s.Rule.Kind.Has("steps")
	for _, fate := range fateWords {
		if fate.kind == progress && matching {
			fate.words = "reached the pattern"
		}
		if n := s.fates[fate.kind]; n == s.events && n > 0 {
			say("%s %s.", cmp.Or(map[int]string{1: "Its one event", 2: "Both events"}[n], fmt.Sprintf("All %d events", n)), fate.words)
		} else if n > 0 {
			fates = append(fates, fmt.Sprint(n, " ", fate.words))
		}
	}
	if s.events == 0 {
		say("%s", s.nothingCame(v, f))
	} else if fates != nil {
		say("Of %d events, %s.", s.events, listed(fates, "and"))
	}
	if s.held > 0 {
		say("It was suppressed %s.", times(s.held))
	}
	if s.noKey > 0 {
		say("%s had no key, and may have been meant to have this one.", count(s.noKey, "other event"))
	}
	if s.fired == 0 && s.nearest != nil {
		say("The last reason, at %s: %s.", v.showMoment(int64(s.nearest.Time)), s.nearest.lastWord().Text)
	}
	windows := told.OpenLeftOut
	for _, open := range told.Open {
		if open.Suppressed == "" {
			windows++
		}
	}
	switch {
	case matching && windows > 0:
		say("Matching is still under way.")
	case matching && s.events > 0:
		say("No match is under way.")
	case windows == 1:
		say("1 window is still open.")
	case windows > 1:
		say("%d windows are still open.", windows)
	case !keepsNothing(s.Rule) && s.events > 0:
		say("Nothing is open.")
	}
	return sentences
}

// lastWord returns the last note that says why there was no alert, if there is one.
func (step *Step) lastWord() Note {
	for _, note := range slices.Backward(step.Notes) {
		if slices.Contains([]string{progress, failed, broken, overLimit, suppressed, discarded, evicted, shed}, note.Kind) {
			return note
		}
	}
	return Note{}
}

func (s *story) nothingCame(v *voice, f focus) string {
	var types []string
	for _, t := range s.Rule.Inputs() {
		types = append(types, t.Name)
	}
	text := fmt.Sprintf("No %s event with this key reached it", listed(types, "or"))
	if len(s.Key) == 0 || s.pass.Survey && s.others == 0 {
		text = fmt.Sprintf("No %s event reached it at all", listed(types, "or"))
	}
	if s.From != Earliest || s.To != Latest {
		text += " in this time"
	}
	if s.others == 0 {
		return text + "."
	}
	keys := slices.Sorted(maps.Keys(s.otherKeys))
	nearest, near := spelling.Nearest(f.text(), keys)
	if near {
		keys = []string{nearest}
	}
	keys = keys[:min(len(keys), 3)]
	secret := slices.ContainsFunc(f.key, func(part trace.Part) bool { return v.secrets.inKey(partNamed(s.Rule, part.Name), s.Rule) }) ||
		slices.ContainsFunc(f.where, func(term Term) bool { return v.term(term).Value != term.Value })
	for i, key := range keys {
		if secret {
			key = event.Mask(key)
		}
		keys[i] = showValue(event.StringValue(key))
	}
	switch text += fmt.Sprintf(", though %s did", count(s.others, "other")); {
	case near:
		return fmt.Sprintf("%s. Did you mean %s?", text, keys[0])
	case len(keys) > 0:
		return fmt.Sprintf("%s, with keys such as %s.", text, listed(keys, "and"))
	}
	return text + "."
}

// text writes the focus as --key takes it.
func (f *focus) text() string {
	var texts []string
	for _, part := range f.key {
		texts = append(texts, part.Text)
	}
	for _, term := range f.where {
		texts = append(texts, term.Value)
	}
	return strings.Join(texts, ",")
}

// textOf writes what a step has in place of the focus, as text does.
func (f *focus) textOf(step *trace.Step) string {
	var texts []string
	for _, part := range f.key {
		text, _ := step.Key.Text(part.Name)
		texts = append(texts, text)
	}
	for _, term := range f.where {
		if slot, known := step.Event.Type().Slot(term.Name); known {
			texts = append(texts, step.Event.Get(slot).String())
		}
	}
	return strings.Clone(strings.Join(texts, ","))
}
