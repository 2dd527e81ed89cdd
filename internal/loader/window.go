package loader

import (
	"slices"
	"strings"
	"time"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/model"
)

const maxWindowCount = 1_000_000

var (
	windowShapes  = []string{model.Rolling: "Rolling", model.Tumbling: "Tumbling", model.Session: "Session", model.Calendric: "Calendar"}
	calendarUnits = []string{model.Day: "Day", model.Week: "Week", model.Month: "Month"}
	weekdays      = []string{"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"}
)

func count(name string, most int64, doc string) document.Field {
	return document.Field{Name: name, Form: document.Integer, Min: 1, Max: most, Doc: doc}
}

var windowField = document.Field{
	Name: "window", Form: document.Object, Vital: true, Doc: "The window that each key has, in place of a `context`.",
	Misplaced: map[string]string{"slide": `a Rolling window moves with each event; for one that moves in steps, name a SlidingTimeWindow as the "context"`},
	Fields: []document.Field{{
		Name: "type", Form: document.Choice, Choices: windowShapes[1:], Required: true, Doc: "The sort of window.",
		Cases: map[string][]document.Field{
			"Rolling": {
				duration("duration", 1, "Holds the events that are less than this old."),
				count("count", maxWindowCount, "Holds the last so many events."),
				{
					Name: "excludeCurrent", Form: document.Boolean, Default: "false",
					Doc: "Evaluates before the new event joins the window, to compare it with those before it.",
				},
			},
			"Tumbling": {
				duration("duration", 1, "The length of each window. They start at its multiples since 1970 in UTC."),
				count("count", maxWindowCount, "Ends each window with this many events, in place of a `duration`."),
				duration("offset", 0, "Starts the windows this much later.").Or("0"),
			},
			"Session": {
				duration("gap", 1, "Ends the window this long after its last event.").Needed(),
				duration("duration", 1, "Ends it this long after its first event, if that is sooner."),
			},
			"Calendar": {
				{Name: "unit", Form: document.Choice, Choices: calendarUnits, Required: true, Doc: "The length of each window."},
				{Name: "zone", Doc: "The IANA time zone, if it is not the network's."},
				{Name: "startsAt", Default: "00:00", Doc: "The time of day at which each window starts."},
				{Name: "startsOn", Form: document.Choice, Choices: weekdays, Default: "Monday", Doc: "The first day of a week."},
			},
		},
	}},
}

func (r *ruleReader) readWindow(node *document.Node) *model.Keyed {
	k := &model.Keyed{
		Shape:    model.Shape(slices.Index(windowShapes, node.Get("type").Text())),
		Duration: node.Get("duration").Int(), Count: int(node.Get("count").Int()),
		Offset: node.Get("offset").Int(), Gap: node.Get("gap").Int(),
	}
	if k.Shape == model.Calendric {
		k.Calendar = r.readCalendar(node)
	}
	if node.Present() && !node.Faulty() {
		r.checkWindow(node, k)
	}
	return k
}

func (r *ruleReader) checkWindow(node *document.Node, k *model.Keyed) {
	shape := node.Get("type")
	for _, name := range []string{"duration", "count", "excludeCurrent", "offset", "gap", "unit", "zone", "startsAt", "startsOn"} {
		if stray := node.Unread(name); stray != nil {
			stray.KeyErrorf("a %s window has no %q", shape.Text(), name)
		}
	}
	switch {
	case node.Faulty():
	case (k.Shape == model.Rolling || k.Shape == model.Tumbling) && k.Duration == 0 && k.Count == 0:
		shape.Errorf(`a %s window needs a "duration" or a "count"`, shape.Text())
	case k.Shape == model.Tumbling && k.Duration > 0 && k.Count > 0:
		node.Get("count").Errorf(`a Tumbling window has a "duration" or a "count", not both`)
	case k.Shape == model.Tumbling && k.Offset > 0 && k.Count > 0:
		node.Get("offset").Errorf(`an "offset" needs a "duration"`)
	case k.Shape == model.Rolling && !r.Kind.Rolls:
		shape.Errorf(`%s rules cannot have a Rolling window; for events within some time of each other, use a Pattern with "within"`, r.Kind.Name)
	case k.Shape == model.Rolling && r.Deferred:
		r.node.Get("evaluationPolicy").Errorf("a Rolling window never ends, so the rule must be Immediate")
	}
}

func (l *loader) readCalendar(node *document.Node) *model.Calendar {
	c := &model.Calendar{
		Unit:     model.Unit(max(0, slices.Index(calendarUnits, node.Get("unit").Text()))),
		StartsOn: time.Weekday(slices.Index(weekdays, node.Get("startsOn").Text())),
		StartsAt: readTimeOfDay(node.Get("startsAt")),
		Zone:     l.network.Time.Zone,
	}
	if zone := node.Get("zone"); zone.Present() {
		c.Zone = readZone(zone)
	}
	if first := node.Get("startsOn"); first.Present() && c.Unit != model.Week {
		first.KeyWarnf(`"startsOn" is ignored, since the unit is not Week`)
	}
	return c
}

func readTimeOfDay(node *document.Node) int64 {
	for _, layout := range []string{"15:04", time.TimeOnly} {
		if t, err := time.Parse(layout, strings.TrimSpace(node.Text())); err == nil {
			return t.AddDate(1970, 0, 0).UnixMilli()
		}
	}
	node.Errorf(`%s is not a time of day; write it as "02:30" or "17:45:30"`, document.Quote(node.Text()))
	return 0
}

// rolling returns what an agent needs to know of a Rolling window, or nil.
func (r *ruleReader) rolling() *agent.Rolling {
	if r.Keyed == nil || r.Keyed.Shape != model.Rolling {
		return nil
	}
	return &agent.Rolling{Duration: r.Keyed.Duration, Count: r.Keyed.Count, ExcludeCurrent: r.node.Get("window").Get("excludeCurrent").Bool()}
}
