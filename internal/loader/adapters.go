package loader

import (
	"regexp"
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/model"
)

var adapterFields = annotated(
	named("The adapter's name."),
	document.Field{
		Name: "type", Form: document.Choice, Choices: []string{"File", "Timed", "Rest", "Mail", "JMS", "DB", "Custom"}, Required: true,
		Doc: "The transport. The last three are only names, and load with a warning.",
	},
	document.Field{
		Name: "properties", Form: document.List, Max: maxEntries, Doc: "Settings, such as `formatter` and `dateFormat`.",
		Fields: []document.Field{named("The property's name, in any case."), {Name: "value", Doc: "Its value."}},
	},
	document.Field{
		Name: "events", Form: document.List, Max: maxDeclarations, Fields: triggerFields,
		Doc: "The events that a consumer takes, or that a producer drops.",
	},
)

// secretName matches the properties whose values may hold a password or a token.
const secretName = `(?i:password|token|secret|url)`

var (
	secretProperty = regexp.MustCompile(secretName)
	// writtenSecret finds those values in a text that could not be parsed.
	writtenSecret = regexp.MustCompile(secretName + `\W{1,200}value\W?\s*:?\s*([^\n}]*)`)
)

func (l *loader) readAdapters(list *document.Node) []model.Adapter {
	var adapters []model.Adapter
	for _, node := range list.Items() {
		a := model.Adapter{Name: node.Get("name").Text(), Type: node.Get("type").Text(), Properties: readProperties(node.Get("properties"))}
		if slices.Contains([]string{"JMS", "DB", "Custom"}, a.Type) {
			node.Get("type").Warnf("there is no %s adapter, so this one is inactive", a.Type)
		}
		for _, item := range node.Get("events").Items() {
			c := compiler{loader: l, noTables: "a producer or a consumer"}
			a.Events = append(a.Events, c.readTrigger(item))
		}
		adapters = append(adapters, a)
	}
	return adapters
}

func (l *loader) warnOfUnsent(consumers *document.Node) {
	for _, consumer := range consumers.Items() {
		for _, item := range consumer.Get("events").Items() {
			if t := l.network.Types.Lookup(item.Get("name").Text()); t != nil && t.Internal {
				item.Get("name").Warnf("%s is internal, so the consumer gets none that a rule derives", document.Quote(t.Name))
			}
		}
	}
}

func readProperties(list *document.Node) map[string]string {
	properties := map[string]string{}
	for _, item := range list.Items() {
		name, value := strings.ToLower(strings.TrimSpace(item.Get("name").Text())), item.Get("value")
		if secretProperty.MatchString(name) {
			value.Conceal()
		}
		if earlier, ok := properties[name]; ok && value.Present() && earlier != value.Text() {
			item.Get("name").Warnf("this property is given twice, and the last value counts")
		}
		if value.Present() {
			properties[name] = value.Text()
		}
	}
	return properties
}
