package loader

import (
	"maps"
	"math"
	"slices"

	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/spelling"
)

const (
	maxPriority = 1000
	// maxLevel is a day.
	maxLevel = 24 * 60 * 60 * 1000
)

var serviceField = document.Field{
	Name: "service", Form: document.Object, Vital: true, Doc: "What a server promises for the network, and what it may do to keep that; see [Service levels](service-levels.md).",
	Fields: []document.Field{
		{Name: "latency", Form: document.Duration, Min: 1, Max: maxLevel, Vital: true, Doc: "The longest time from the arrival of a batch until its results are out."},
		{Name: "lag", Form: document.Duration, Min: 1, Max: maxLevel, Vital: true, Doc: "The longest time from an event's `OccurrenceTime` until its results are out. It takes in the wait in a topic or at a sender."},
		{Name: "completeness", Form: document.Number, Vital: true, Doc: "The least share of each event type, from 0 to 1, that must reach the rules however great the load."},
		{Name: "memory", Vital: true, Doc: "The most that the rules' state should take, such as `512MB` or `2GiB`."},
		{Name: "priority", Form: document.Integer, Min: -maxPriority, Max: maxPriority, Default: "0", Doc: "Of a server's networks, those of a lower priority shed first."},
		{Name: "mode", Form: document.Choice, Choices: []string{"act", "advise"}, Default: "act", Vital: true, Doc: "Whether the server takes the actions, or only says which it would take."},
		{Name: "settle", Form: document.Duration, Min: 1000, Max: maxLevel, Default: "3000", Doc: "How long the server waits after an action before it takes another."},
		{Name: "actions", Form: document.List, Vital: true, Max: maxEntries, Doc: "What the server may do. It takes the least harmful first, whatever their order.", Fields: actionFields},
	},
}

// readService comes after the rules.
func (l *loader) readService(node *document.Node) {
	l.listDials()
	if !node.Present() {
		return
	}
	s := &model.Service{
		Latency: node.Get("latency").Int(), Lag: node.Get("lag").Int(), Memory: readSize(node.Get("memory")),
		Completeness: node.Get("completeness").Float(), Priority: int(node.Get("priority").Int()),
		Advises: node.Get("mode").Text() == "advise", Settle: node.Get("settle").Int(),
	}
	l.network.Service = s
	if !(s.Completeness >= 0 && s.Completeness <= 1) {
		node.Get("completeness").Errorf("this is a share from 0 to 1, such as 0.95")
		s.Completeness = 0
	}
	if s.Lag > 0 && s.Lag < s.Latency {
		node.Get("latency").Errorf(`the lag takes in the latency, so this cannot be more than the "lag" of %s`, document.FormatDuration(s.Lag))
	}
	if time := l.network.Time; s.Lag > 0 && time.Clock == "event" && s.Lag <= time.Lateness {
		node.Get("lag").Errorf(`events wait out a "lateness" of %s before any rule sees them, so this has to be more`, document.FormatDuration(time.Lateness))
	}
	for _, action := range node.Get("actions").Items() {
		l.readAction(action)
	}
	slices.SortStableFunc(l.network.Dials, func(a, b *model.Dial) int { return int(a.Action) - int(b.Action) })
	if actions := node.Get("actions"); !node.Faulty() && len(actions.Items()) > 0 && !l.network.Adapts() {
		actions.KeyWarnf(`the server takes none of these by itself, since there is no "latency", "lag" or "memory" to keep`)
	}
	node.WarnOfSlips()
}

func readSize(node *document.Node) int64 {
	if !node.Present() {
		return 0
	}
	size, ok := document.ParseSize(node.Text())
	if !ok || size == 0 || size > math.MaxInt64/2 {
		node.Errorf(`this has to be a size such as "512MB" or "2GiB"`)
		return 0
	}
	return size
}

// addMarks comes after the meanings, so that no rule reads a mark, and allowing a network to shed resets no rule.
func (l *loader) addMarks() {
	if !l.network.MayShed() {
		return
	}
	for t := range l.network.DerivedTypes() {
		t.Append(event.Attribute{Name: model.IncompleteAttribute, Kind: event.Bool, Default: event.BoolValue(false), HasDefault: true, BuiltIn: true})
	}
}

// checkWatching refuses what would let the server's own events move the clock of a stream, or keep it from idling.
func (l *loader) checkWatching(types *document.Node) {
	for _, node := range types.Items() {
		name := node.Get("name")
		sent, t := model.ServerEvents[name.Text()], l.network.Types.Lookup(name.Text())
		if sent == nil || t == nil {
			continue
		}
		if l.network.Time.Clock == "event" {
			name.Errorf(`the server sends its %s events by the wall clock, so they need a network without "clock": "event"`, t.Name)
		}
		for _, attribute := range node.Get("attributes").Items() {
			checkWatched(attribute, t, sent)
		}
	}
}

// checkWatched finds an attribute that would always have its default, or for which the server's events would be refused.
func checkWatched(node *document.Node, t *event.Type, sent map[string]event.Kind) {
	slot, declared := t.Slot(node.Get("name").Text())
	if !declared || node.Faulty() || t.Attributes[slot].BuiltIn {
		return
	}
	a, names := &t.Attributes[slot], slices.Sorted(maps.Keys(sent))
	switch kind, known := sent[a.Name]; {
	case !known:
		node.Get("name").Warnf("the server gives a %s only %s%s", t.Name, listNames(names), spelling.Hint(a.Name, names))
	case a.Dimension > 0 || a.Kind != kind && a.Kind != event.Object && (a.Kind != event.Double || kind != event.Int):
		node.Get("name").Warnf("the server gives %s here, so make that the attribute's type", aValue(kind, 0))
	}
}
