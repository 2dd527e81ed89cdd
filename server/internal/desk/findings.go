package desk

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"

	"github.com/portent-cep/portent/server/internal/store"
)

// findings are what one transaction stores.
type findings struct {
	detections []detection
	totals     []store.Total
	touched    []subject
	verdict    *sentVerdict
	// missed is set if something was counted as missed or keyless.
	missed bool
}

func (f *findings) isEmpty() bool {
	return len(f.detections)+len(f.totals)+len(f.touched) == 0 && f.verdict == nil && !f.missed
}

// detection is a derived event on its way into a case.
type detection struct {
	store.Derived
	subject   subject
	label     string
	certainty float64
	ids       []string
	body      detectionBody
}

// detectionBody is stored as JSON; a change to these names is a change of format.
type detectionBody struct {
	EventID string `json:"eventId"`
	// Named counts the evidence that it names, and Places has those of the case's exhibits among them.
	Named  int               `json:"named"`
	Places []int64           `json:"places,omitempty"`
	Values map[string]string `json:"values,omitempty"`
}

// record is a derived event as it is stored, perhaps by an earlier version of the rules. Its numbers keep their digits.
type record map[string]json.RawMessage

func readRecord(text []byte) (r record) {
	_ = json.Unmarshal(text, &r) // an unreadable one has no attributes
	return r
}

func scalarText(value json.RawMessage) (text string) {
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

func (r record) text(name string) string { return scalarText(r[name]) }

// number is 0 for what is not one within bounds.
func (r record) number(name string) float64 {
	if x, err := strconv.ParseFloat(r.text(name), 64); err == nil && math.Abs(x) <= maxAmount {
		return x
	}
	return 0
}

func (r record) list(name string) []json.RawMessage {
	var items []json.RawMessage
	if value, has := r[name]; has && json.Unmarshal(value, &items) != nil {
		return []json.RawMessage{value}
	}
	return items
}

func (f *follower) readEvent(found *findings, e store.Derived) {
	r := readRecord(e.JSON)
	if e.Type == f.settings.Totals.Event {
		f.readTotal(found, e, r)
	}
	pattern, key := f.settings.Detection(e.Type), r.text(f.settings.Key)
	if pattern == nil {
		return
	}
	if key == "" {
		f.progress.Keyless++
		found.missed = true
		return
	}
	ids := r.list(pattern.IDs)
	d := detection{
		Derived: e, subject: subjectOf(f.secret, key), label: labelOf(f.settings, key), certainty: min(max(r.number("Certainty"), 0), 1),
		body: detectionBody{EventID: keepable(f.settings, key, r.text("EventId")), Named: len(ids), Values: map[string]string{}},
	}
	for _, id := range ids[max(len(ids)-maxExhibits, 0):] {
		d.ids = append(d.ids, keepable(f.settings, key, scalarText(id)))
	}
	for _, name := range pattern.Quoted {
		d.body.Values[name] = keepable(f.settings, key, r.text(name))
	}
	found.detections = append(found.detections, d)
}

const hour = 60 * 60 * 1000

func (f *follower) readTotal(found *findings, e store.Derived, r record) {
	// Totals are stamped with their window's end, so those on the hour belong to the hour before.
	last, names := e.Occurred-1, &f.settings.Totals
	start, country := last-(last%hour+hour)%hour, clip(r.text(names.Country))
	i := slices.IndexFunc(found.totals, func(t store.Total) bool { return t.Hour == start && t.Country == country })
	if i < 0 {
		i, found.totals = len(found.totals), append(found.totals, store.Total{Hour: start, Country: country})
	}
	t := &found.totals[i]
	t.Events, t.Amount, t.Received = t.Events+int64(r.number(names.Count)), t.Amount+r.number(names.Amount), e.Received
}
