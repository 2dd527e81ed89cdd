package explain

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/spelling"
	"github.com/portent-cep/portent/internal/trace"
)

// Selector is a key as a user gave it.
type Selector []Term

// Term has the name of a part of the key or of an attribute, or else stands for the next part.
type Term struct{ Name, Value string }

// QuestionError is for a question that does not fit the rules.
type QuestionError string

// NotFoundError is for a question about something that is not there.
type NotFoundError string

func (e QuestionError) Error() string { return string(e) }
func (e NotFoundError) Error() string { return string(e) }

// FindRule suggests a name in place of one that the network lacks.
func FindRule(network *model.Network, name string) (*model.Rule, error) {
	var names []string
	for _, r := range network.Rules {
		if names = append(names, r.Name); r.Name == name {
			return r, nil
		}
	}
	hint := spelling.Hint(name, names)
	if hint == "" && len(names) > 0 {
		hint = "; its agents are " + some(names)
	}
	for _, r := range network.Rules {
		if slices.ContainsFunc(r.Derivations, func(d model.Derivation) bool { return d.Type.Name == name }) {
			hint = fmt.Sprintf("; that is an event, which the agent %q derives", r.Name)
		}
	}
	return nil, NotFoundError(fmt.Sprintf("the network has no agent %q%s", clip(name), hint))
}

// some lists the first few.
func some(items []string) string {
	if len(items) > maxElements {
		items = append(items[:maxElements:maxElements], "others")
	}
	return listed(items, "and")
}

// partsOf lists the segmentations of a rule's windows, and then those of its partitions.
func partsOf(r *model.Rule) []*model.Segmentation {
	parts := slices.Clone(r.Context.Segmentations)
	for _, s := range r.Internal {
		if !slices.Contains(parts, s) {
			parts = append(parts, s)
		}
	}
	return parts
}

// keySlot returns the attribute that is a type's whole entry in a segmentation, if there is one.
func keySlot(s *model.Segmentation, t *event.Type) (slot int, plain bool) {
	if s.Keys[t] == nil {
		return 0, false
	}
	read, plain := s.Keys[t].Plain()
	slot, known := t.Slot(read.Attribute)
	return slot, plain && known
}

// focus is a Selector as one version of a rule reads it.
type focus struct {
	key trace.Key
	// where picks events by attributes, or with no Name by any attribute.
	where []Term
	// series is set if where names series that the rule pairs. An event is then picked by any one term.
	series bool
}

// ParseSelector reads the values of --key: VALUE, NAME=VALUE, or the parts of a key with commas between.
func ParseSelector(r *model.Rule, texts []string) (s Selector) {
	parts := partsOf(r)
	if len(texts) == 1 && len(parts) > 1 && strings.Count(texts[0], ",") == len(parts)-1 {
		texts = strings.Split(texts[0], ",")
	}
	names := namesIn(r)
	for _, text := range texts {
		name, value, named := strings.Cut(text, "=")
		// A value may hold = too, as base 64 does. A near miss is a name, so that it draws a hint.
		if _, near := spelling.Nearest(name, names); named && value != "" && near || named && slices.Contains(names, name) {
			s = append(s, Term{name, value})
		} else {
			s = append(s, Term{Value: text})
		}
	}
	return s
}

func namesIn(r *model.Rule) (names []string) {
	for _, s := range partsOf(r) {
		names = append(names, s.Name)
	}
	for _, t := range r.Inputs() {
		names = append(names, t.Names()...)
	}
	return names
}

// partNamed also knows a part by the attribute that it is read from.
func partNamed(r *model.Rule, name string) *model.Segmentation {
	parts := partsOf(r)
	if i := slices.IndexFunc(parts, func(s *model.Segmentation) bool { return s.Name == name }); i >= 0 {
		return parts[i]
	}
	for _, s := range parts {
		for _, t := range r.Inputs() {
			if slot, plain := keySlot(s, t); plain && t.Attributes[slot].Name == name {
				return s
			}
		}
	}
	return nil
}

func (s Selector) focus(r *model.Rule) (f focus, err error) {
	parts := partsOf(r)
	var names []string
	for _, part := range parts {
		names = append(names, part.Name)
	}
	var unnamed []string
	for _, term := range s {
		switch part := partNamed(r, term.Name); {
		case term.Name == "" && len(parts) > 0:
			unnamed = append(unnamed, term.Value)
		case part != nil:
			f.key = append(f.key, trace.Part{Name: part.Name, Text: keyText(part, r, term.Value)})
		case term.Name == "" || slices.Contains(namesIn(r), term.Name):
			f.where = append(f.where, term)
		default:
			return f, QuestionError(fmt.Sprintf("%s has no key and reads no attribute named %q%s", r.Name, clip(term.Name), spelling.Hint(term.Name, namesIn(r))))
		}
	}
	parts = slices.DeleteFunc(parts, func(s *model.Segmentation) bool { _, named := f.key.Text(s.Name); return named })
	if len(s) == 0 && len(parts) > 0 {
		return f, QuestionError(fmt.Sprintf("%s is keyed by %s; give the key", r.Name, listed(names, "and")))
	}
	if unnamed != nil && len(unnamed) != len(parts) {
		return f, QuestionError(fmt.Sprintf("the key of %s has %s, %s; give a value for each, or name the parts that you give",
			r.Name, count(len(names), "part"), listed(names, "and")))
	}
	for i, value := range unnamed {
		f.key = append(f.key, trace.Part{Name: parts[i].Name, Text: keyText(parts[i], r, value)})
	}
	f.series = areSeries(f.where, r)
	return f, nil
}

// keyText writes a typed value as the engine writes such a key: 7 is "7.0" in a Double.
func keyText(s *model.Segmentation, r *model.Rule, typed string) string {
	for _, t := range r.Inputs() {
		if program := s.Keys[t]; program != nil {
			kind, _ := program.Type()
			return canonical(typed, kind)
		}
	}
	return typed
}

func canonical(typed string, kind event.Kind) string {
	if n, err := strconv.ParseInt(strings.TrimSpace(typed), 10, 64); err == nil && kind == event.Int {
		return event.IntValue(n).String()
	}
	if x, ok := event.ParseDouble(typed); ok && kind == event.Double {
		return event.DoubleValue(x).String()
	}
	if t, err := time.Parse(time.RFC3339, typed); err == nil && kind == event.Date {
		return event.DateValue(t.UnixMilli()).String()
	}
	return typed
}

// picks applies where. An event of a type without the attribute is not left out, since it may open or close a window.
func (f *focus) picks(e *event.Event) bool {
	t := e.Type()
	has := func(slot int, value string) bool {
		return e.Get(slot).String() == canonical(value, t.Attributes[slot].Kind)
	}
	misses := func(term Term) bool {
		if term.Name != "" {
			slot, known := t.Slot(term.Name)
			return known && !has(slot, term.Value) || !known && f.series
		}
		for slot := range t.Attributes {
			if slot > event.DetectionSlot && !e.Given(slot).IsAbsent() && has(slot, term.Value) {
				return false
			}
		}
		return true
	}
	if f.series {
		return slices.ContainsFunc(f.where, func(term Term) bool { return !misses(term) })
	}
	return !slices.ContainsFunc(f.where, misses)
}

// mayOwn reports whether an event without a whole key has no part that rules the focus out.
func (f *focus) mayOwn(e *event.Event, r *model.Rule) bool {
	return !slices.ContainsFunc(partsOf(r), func(s *model.Segmentation) bool {
		text, has := f.key.Text(s.Name)
		slot, plain := keySlot(s, e.Type())
		return has && plain && !lacks(e, slot) && e.Get(slot).String() != text
	})
}

// lacks reports whether an attribute gives no key.
func lacks(e *event.Event, slot int) bool {
	return e.Get(slot).Is(event.Null) || e.Given(slot).IsAbsent() && !e.Type().Attributes[slot].HasDefault
}
