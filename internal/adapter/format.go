package adapter

import (
	"cmp"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/source"
)

const defaultDateFormat = "dd/MM/yyyy-HH:mm:ss"

// formatter writes an event in one of Proton's forms.
type formatter func(*event.Event) (Message, error)

func newFormatter(declared model.Adapter, zone *time.Location) (formatter, error) {
	given := properties(declared.Properties)
	pattern, err := codec.CompilePattern(cmp.Or(given.get("dateFormat"), defaultDateFormat))
	if err != nil {
		return nil, err
	}
	s := style{pattern, cmp.Or(zone, time.UTC)}
	name := strings.ToLower(given.get("formatter"))
	if strings.HasPrefix(name, "json_") && declared.Type != "Rest" {
		return nil, fmt.Errorf("the formatter %q is for Rest consumers", name)
	}
	switch name {
	case "tag":
		return s.tags(source.Tags(declared)), nil
	case "csv", "multi_csv":
		columns, nameColumn, err := source.Columns(declared)
		return s.row(columns, nameColumn, source.Delimiter(declared)), err
	case "json":
		return s.json, nil
	case "json_composer":
		return s.composer(given.get("class")), nil
	case "json_ngsi":
		return s.ngsiJSON, nil
	case "xml":
		return s.ngsiXML, nil
	}
	return nil, source.NoSuchFormatter(name)
}

// style is how a consumer writes values.
type style struct {
	dates *codec.Pattern
	zone  *time.Location
}

func (s style) text(v event.Value) string {
	if v.Is(event.Date) {
		return string(s.dates.Append(nil, time.UnixMilli(v.Int()).In(s.zone)))
	}
	return v.String()
}

// attributes yields Name, and then the others in the order of their slots.
func attributes(e *event.Event) iter.Seq2[*event.Attribute, event.Value] {
	return func(yield func(*event.Attribute, event.Value) bool) {
		t := e.Type()
		name, _ := t.Slot("Name")
		if !yield(&t.Attributes[name], event.StringValue(t.Name)) {
			return
		}
		for slot := range t.Attributes {
			if slot != name && !yield(&t.Attributes[slot], e.Get(slot)) {
				return
			}
		}
	}
}

// valueOf is null for an attribute that the event's type lacks.
func valueOf(e *event.Event, attribute string) event.Value {
	if slot, ok := e.Type().Slot(attribute); ok {
		return e.Get(slot)
	}
	return event.NullValue()
}
