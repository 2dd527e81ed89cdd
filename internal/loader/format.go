package loader

import (
	"slices"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/document"
)

// Limits on the lists of a network.
const (
	// maxDeclarations bounds the event types, the rules, and each sort of context and adapter.
	maxDeclarations = 10_000
	maxAttributes   = 2_000
	// maxEntries bounds a rule's derived events and a context's initiators and terminators.
	maxEntries = 100
)

// Format describes the file of a network that may use the given kinds of agent.
func Format(kinds []*agent.Kind) *document.Field {
	return &document.Field{Form: document.Object, Required: true, Fields: []document.Field{{
		Name: "epn", Form: document.Object, Required: true, Doc: "The event processing network.",
		Fields: annotated(
			document.Field{Name: "name", Doc: "The network's name, which goes into the id of each derived event."},
			declarations("events", "event type", "The event types, derived ones included.", typeFields).Needed(),
			advised(declarations("epas", "rule", "The rules. They see each event in this order.", ruleFields(kinds)), misplacedInRule),
			document.Field{Name: "contexts", Form: document.Object, Vital: true, Doc: "The contexts.", Fields: []document.Field{
				declarations("temporal", "temporal context", "Contexts that say when a window is open.", temporalFields),
				declarations("segmentation", "segmentation", "Contexts that give each event a key.", segmentationFields),
				declarations("composite", "composite context", "Contexts that combine the other two sorts.", compositeFields),
			}},
			tablesField,
			casesField,
			serviceField,
			document.Field{Name: "time", Form: document.Object, Doc: "The clock, the allowed disorder and the time zone.", Fields: timeFields},
			document.Field{
				Name: "expressions", Form: document.Choice, Vital: true, Choices: []string{"proton", "expr"}, Default: "proton",
				Doc: "The syntax of every expression in the network: Proton's or expr-lang's.",
			},
			declarations("producers", "producer", "Where Proton read events.", adapterFields),
			declarations("consumers", "consumer", "Where Proton wrote events.", adapterFields),
		),
	}}}
}

func declarations(name, noun, doc string, fields []document.Field) document.Field {
	return document.Field{Name: name, Form: document.List, Vital: true, Max: maxDeclarations, Noun: noun, Doc: doc, Fields: fields}
}

// references describes a list of {"name": …}.
func references(name string, most int64, doc string) document.Field {
	return document.Field{Name: name, Form: document.List, Vital: true, Max: most, Doc: doc, Fields: []document.Field{named("The context's name.")}}
}

func named(doc string) document.Field {
	return document.Field{Name: "name", Required: true, Doc: doc}
}

func unused(name string) document.Field { return document.Field{Name: name, Form: document.Unused} }

// annotated adds the members that Proton's authoring tool puts on every declaration.
func annotated(fields ...document.Field) []document.Field {
	return slices.Concat(fields, []document.Field{
		{Name: "description", Form: document.Unused, Doc: "A note for readers."}, unused("createdDate"), unused("createdBy"),
	})
}
