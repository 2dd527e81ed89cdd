package loader

import (
	"slices"

	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/model"
)

var temporalFields = annotated(
	named("The context's name."),
	document.Field{
		Name: "type", Form: document.Choice, Choices: []string{"TemporalInterval", "SlidingTimeWindow"}, Required: true,
		Doc: "Whether an interval is one window or a series of panes.",
		Cases: map[string][]document.Field{"SlidingTimeWindow": {
			duration("duration", 1, "How long each pane is open.").Needed(),
			duration("slidingPeriod", 1, "The time from one pane's start to the next one's.").Needed(),
		}},
	},
	document.Field{Name: "atStartup", Form: document.Boolean, Default: "false", Doc: "Opens an interval, without a key, just before the first event."},
	document.Field{Name: "initiators", Form: document.List, Vital: true, Max: maxEntries, Doc: "What opens an interval.", Fields: initiatorFields, Misplaced: misplacedInTrigger},
	document.Field{Name: "terminators", Form: document.List, Vital: true, Max: maxEntries, Doc: "What closes one.", Fields: terminatorFields, Misplaced: misplacedInTrigger},
	unused("neverEnding"),
)

var (
	triggerFields = []document.Field{
		named("The event type."),
		{Name: "condition", Form: document.Expression, Doc: "Which events of that type count. It reads the event by its type's name."},
	}
	timeStampField = document.Field{
		Name: "timeStamp", Required: true,
		Doc: "The time, as `31/12/2026-23:30:00` or `2026-12-31 23:30:00` in the network's zone, or as RFC 3339. One that is past acts at startup.",
	}
	terminatorPolicies    = []string{model.First: "First", model.Last: "Last", model.Each: "Each"}
	terminatorPolicyField = document.Field{
		Name: "terminatorPolicy", Form: document.Choice, Choices: terminatorPolicies, Default: "First",
		Doc: "Which of a key's open intervals to close: the oldest, the newest or all.",
	}
)

var initiatorFields = []document.Field{
	{
		Name: "initiatorType", Form: document.Choice, Choices: []string{"Event", "AbsoluteTime"}, Required: true,
		Doc: "Whether an event or the clock opens the interval.",
		Cases: map[string][]document.Field{
			"Event":        triggerFields,
			"AbsoluteTime": {timeStampField, duration("repeatingInterval", 0, "Opens another interval this often; 0 is never.").Or("0")},
		},
	},
	{
		Name: "initiatorPolicy", Form: document.Choice, Choices: []string{"Ignore", "Add"}, Default: "Ignore",
		Doc: "What to do when an interval with the same key is open: nothing, or open one more.",
	},
}

var terminatorFields = []document.Field{
	{
		Name: "terminatorType", Form: document.Choice, Choices: []string{"Event", "RelativeTime", "AbsoluteTime"}, Required: true,
		Doc: "Whether an event, the interval's age or the clock closes it.",
		Cases: map[string][]document.Field{
			"Event":        slices.Concat(triggerFields, []document.Field{terminatorPolicyField}),
			"RelativeTime": {duration("relativeTime", 0, "Closes each interval this long after it opened.").Needed()},
			"AbsoluteTime": {timeStampField, terminatorPolicyField},
		},
	},
	{
		Name: "terminationType", Form: document.Choice, Choices: []string{"Terminate", "Discard"}, Default: "Terminate",
		Doc: "Whether Deferred rules evaluate the window as it closes, or it is dropped unseen.",
	},
}

func (l *loader) readTemporal(node *document.Node) *model.Temporal {
	t := &model.Temporal{Name: node.Get("name").Text(), AtStartup: node.Get("atStartup").Bool()}
	// The terminators may read the initiator, so what is in doubt there is in doubt for them.
	c := &compiler{loader: l}
	for _, initiator := range node.Get("initiators").Items() {
		c.addInitiator(t, initiator)
	}
	c.anyType = c.anyType || node.Get("initiators").Faulty()
	for _, terminator := range node.Get("terminators").Items() {
		c.addTerminator(t, terminator)
	}
	if node.Get("type").Text() == "SlidingTimeWindow" {
		t.Sliding = readSliding(node)
	} else if stray := node.Unread("duration"); stray != nil && !t.Ends() && !node.Faulty() {
		stray.KeyWarnf(`a TemporalInterval ignores "duration"; a RelativeTime terminator closes it after a time`)
	}
	return t
}

func readSliding(node *document.Node) *model.Sliding {
	s := &model.Sliding{Duration: node.Get("duration").Int(), Period: node.Get("slidingPeriod").Int()}
	if s.Period > 0 {
		if panes := (s.Duration + s.Period - 1) / s.Period; panes > model.MaxPanes {
			node.Get("slidingPeriod").Errorf("this period keeps %d panes open at once, and the limit is %d", panes, model.MaxPanes)
		}
	}
	return s
}

func (c *compiler) readTrigger(node *document.Node) model.Trigger {
	t := c.eventType(node.Get("name"), "")
	return model.Trigger{Type: t, Condition: c.Condition(node.Get("condition"), only(t))}
}

func (c *compiler) addInitiator(t *model.Temporal, node *document.Node) {
	warnOfTimedCondition(node)
	ignore := node.Get("initiatorPolicy").Text() == "Ignore"
	switch node.Get("initiatorType").Text() {
	case "Event":
		t.Initiators = append(t.Initiators, model.Initiator{Trigger: c.readTrigger(node), Ignore: ignore})
	case "AbsoluteTime":
		at, every := c.readTimeStamp(node.Get("timeStamp")), node.Get("repeatingInterval").Int()
		t.AbsoluteInitiators = append(t.AbsoluteInitiators, model.AbsoluteInitiator{At: at, Every: every, Ignore: ignore})
	}
}

func (c *compiler) addTerminator(t *model.Temporal, node *document.Node) {
	warnOfTimedCondition(node)
	discard := node.Get("terminationType").Text() == "Discard"
	policy := model.Policy(max(0, slices.Index(terminatorPolicies, node.Get("terminatorPolicy").Text())))
	switch node.Get("terminatorType").Text() {
	case "Event":
		trigger, readsOpener := c.readClosingTrigger(t, node)
		t.Terminators = append(t.Terminators, model.Terminator{Trigger: trigger, Policy: policy, Discard: discard, ReadsOpener: readsOpener})
	case "AbsoluteTime":
		at := c.readTimeStamp(node.Get("timeStamp"))
		t.AbsoluteTerminators = append(t.AbsoluteTerminators, model.AbsoluteTerminator{At: at, Policy: policy, Discard: discard})
	case "RelativeTime":
		after := node.Get("relativeTime")
		if after.Present() && (t.Deadline == nil || after.Int() < t.Deadline.After) {
			t.Deadline = &model.Deadline{After: after.Int(), Discard: discard}
			c.sources[t.Deadline] = after
		}
	}
}

// readClosingTrigger lets the condition read the opening event where there can be
// only one for a key: a single initiator, of another type, with Ignore.
func (c *compiler) readClosingTrigger(t *model.Temporal, node *document.Node) (trigger model.Trigger, readsOpener bool) {
	trigger.Type = c.eventType(node.Get("name"), "")
	names := only(trigger.Type)
	if len(t.Initiators) == 1 && len(t.AbsoluteInitiators) == 0 && t.Initiators[0].Ignore && t.Initiators[0].Type != trigger.Type {
		opener := t.Initiators[0].Type
		names.Events = append(names.Events, expression.EventName{Name: opener.Name, Type: opener, Index: 1})
	}
	if trigger.Condition = c.Condition(node.Get("condition"), names); trigger.Condition == nil {
		return trigger, false
	}
	return trigger, slices.ContainsFunc(trigger.Condition.Reads(), func(r expression.Read) bool { return r.Name != trigger.Type.Name })
}
