package loader

import "github.com/portent-cep/portent/internal/document"

var casesField = document.Field{
	Name: "cases", Form: document.Object, Doc: "Gives the network a desk on a server, where analysts work on its detections as cases.",
	Fields: annotated(
		document.Field{Name: "key", Required: true, Doc: "The attribute that a case is about. The evidence, each detection and the verdict have it."},
		document.Field{Name: "noun", Default: "key", Doc: "What the screens call it, such as `card`."},
		document.Field{
			Name: "detections", Form: document.List, Required: true, Min: 1, Max: maxEntries, Noun: "detection", Fields: detectionFields,
			Doc: "The derived types whose events open or join a case.",
		},
		document.Field{Name: "evidence", Form: document.Object, Required: true, Doc: "The input events of which a case keeps copies.", Fields: evidenceFields},
		document.Field{Name: "totals", Form: document.Object, Doc: "The derived events that sum up all traffic by country.", Fields: totalsFields},
		document.Field{Name: "verdict", Form: document.Object, Doc: "The input event that closing or reopening a case sends.", Fields: verdictFields},
		duration("keep", 0, "How long a closed case and an hour's totals are kept; 0 is for ever.").Or("31536000000"),
	),
}

var detectionFields = []document.Field{
	named("The event type."),
	{Name: "ids", Required: true, Doc: "Its attribute with the id, or the array of ids, of the evidence behind it."},
	{Name: "title", Doc: "The pattern's name on screen, if not the type's."},
	{Name: "sentence", Doc: "What happened, in words, with placeholders such as `{count}`."},
	{
		Name: "view", Form: document.Choice, Choices: []string{"None", "Steps", "Places", "Expiry"}, Default: "None",
		Doc: "The picture: a staircase of amounts, the countries with the time between them, or the days to expiry.",
	},
}

var evidenceFields = []document.Field{
	{Name: "event", Required: true, Doc: "The event type."},
	{Name: "id", Required: true, Doc: "The attribute by which detections name an event."},
	{Name: "amount", Required: true, Doc: "The attribute that is summed as the amount at risk."},
	{Name: "currency", Doc: "The amounts' ISO 4217 code, such as `EUR`."},
	{Name: "country", Doc: "The attribute with the country."},
	{
		Name: "countryCodes", Form: document.Choice, Choices: []string{"ISO", "Calling"}, Default: "ISO",
		Doc: "How countries are written, in the totals too: by ISO 3166-1 (276 or `DE`), or by telephone calling code (49).",
	},
	{Name: "terminal", Doc: "The attribute that links the cases of different keys."},
	{Name: "expiry", Doc: "The attribute with the expiry date."},
	{Name: "columns", Form: document.List, Max: 8, Doc: "Further attributes to keep and show.", Fields: []document.Field{
		named("The attribute."),
		{Name: "title", Doc: "The column's heading, if not the attribute's name."},
		{Name: "labels", Form: document.Object, Doc: "Words to show in place of values.", Others: &document.Field{Name: "(a value)", Doc: "The words for it."}},
		{Name: "otherwise", Doc: "The words for any other value."},
	}},
	{
		Name: "held", Form: document.Integer, Min: 1000, Max: 20_000_000, Default: "500000",
		Doc: "How many of the latest events wait in memory for a detection. It should cover the rules' longest window.",
	},
}

var totalsFields = []document.Field{
	{Name: "event", Required: true, Doc: "The event type."},
	{Name: "country", Required: true, Doc: "Its attribute with the country."},
	{Name: "count", Required: true, Doc: "Its attribute with the number of events."},
	{Name: "amount", Required: true, Doc: "Its attribute with their amount."},
}

var verdictFields = []document.Field{
	{Name: "event", Required: true, Doc: "The event type."},
	{Name: "outcome", Required: true, Doc: "Its attribute for `fraud`, `genuine` or `reopened`."},
	{Name: "case", Doc: "Its attribute for the case's number."},
	{Name: "analyst", Doc: "Its attribute for the name of who decided."},
	{Name: "amount", Doc: "Its attribute for the amount at risk."},
	{Name: "patterns", Doc: "Its array for the types of the case's detections."},
	{Name: "ids", Doc: "Its array for the ids of the contributing evidence."},
}
