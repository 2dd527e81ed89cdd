package adapter

import (
	"encoding/xml"
	"fmt"
	"iter"
	"math"
	"net/url"
	"strings"

	"github.com/portent-cep/portent/internal/adapter/form"
	"github.com/portent-cep/portent/internal/event"
)

// entity returns the NGSI entity that an event updates.
func (s style) entity(e *event.Event) (id, kind string, err error) {
	read := func(attribute string) string {
		v := valueOf(e, attribute)
		if isEmpty(v) {
			err = fmt.Errorf("the event has no %s, which NGSI needs", attribute)
		}
		return s.text(v)
	}
	kind, id = read(form.EntityType), read(form.EntityID)
	return id, kind, err
}

func isEmpty(v event.Value) bool {
	return v.Is(event.Null) || v.Kind() == event.String && v.Str() == "" || v.Kind() == event.Array && len(v.Elements()) == 0
}

// updates yields the attributes that the entity is given.
func updates(e *event.Event) iter.Seq2[string, event.Value] {
	return func(yield func(string, event.Value) bool) {
		for a, v := range attributes(e) {
			if a.Name != form.EntityID && a.Name != form.EntityType && !isEmpty(v) && !yield(a.Name, v) {
				return
			}
		}
	}
}

func (s style) ngsiJSON(e *event.Event) (Message, error) {
	id, kind, err := s.entity(e)
	if err != nil {
		return Message{}, err
	}
	members := object("{")
	for name, v := range updates(e) {
		value := quoted(s.text(v))
		if v.Is(event.Int) || v.Is(event.Double) && !math.IsNaN(v.Double()) && !math.IsInf(v.Double(), 0) {
			value = v.AppendText(nil)
		}
		members.add(name, fmt.Appendf(nil, `{"value":%s}`, value))
	}
	path, err := segment(form.EntityID, id)
	return Message{Body: members.closed(), Suffix: path + "/attrs?type=" + url.QueryEscape(kind), Patch: true}, err
}

const (
	xmlOpening = `<?xml version="1.0" encoding="UTF-8"?>
<updateContextRequest>
  <contextElementList>
    <contextElement>
      <entityId type="%s" isPattern="false">
        <id>%s</id>
      </entityId>
      <contextAttributeList>
`
	xmlAttribute = `        <contextAttribute>
          <name>%s</name>
          <contextValue>%s</contextValue>
        </contextAttribute>
`
	xmlClosing = `      </contextAttributeList>
    </contextElement>
  </contextElementList>
  <updateAction>UPDATE</updateAction>
</updateContextRequest>`
)

func (s style) ngsiXML(e *event.Event) (Message, error) {
	id, kind, err := s.entity(e)
	body := fmt.Appendf(nil, xmlOpening, xmlText(kind), xmlText(id))
	for name, v := range updates(e) {
		body = fmt.Appendf(body, xmlAttribute, xmlText(name), xmlText(s.text(v)))
	}
	return Message{Body: append(body, xmlClosing...)}, err
}

func xmlText(text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text)) // a Builder never fails
	return escaped.String()
}
