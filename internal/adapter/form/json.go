package form

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"

	"github.com/portent-cep/portent/internal/event"
)

// The members that mark each form.
const (
	classKey = "$class"
	v1Key    = "contextResponses"
	v2Key    = "data"
)

// JSON returns the events of one value. Anything but a notification comes back as
// it is, for the decoder of flat events to read or to refuse.
func JSON(text []byte, types *event.Catalog) ([][]byte, error) {
	members := candidate(text)
	var entities []entity
	var err error
	switch {
	case members[classKey] != nil:
		return composer(members)
	case members[v1Key] != nil:
		entities, err = version1(members[v1Key])
	case members[v2Key] != nil:
		entities, err = version2(members[v2Key])
	default:
		return [][]byte{text}, nil
	}
	if err != nil {
		return nil, err
	}
	return flatten(entities, types)
}

// candidate returns the members of what may be a notification. It spares most flat events a second parse.
func candidate(text []byte) (members object) {
	has := func(key string) bool { return bytes.Contains(text, []byte(key)) }
	if !has(classKey) && !has(v1Key) && !has(v2Key) || json.Unmarshal(text, &members) != nil || members["Name"] != nil {
		return nil
	}
	return members
}

func composer(members object) ([][]byte, error) {
	var class string
	if json.Unmarshal(members[classKey], &class) != nil {
		return nil, errors.New("$class is not text")
	}
	delete(members, classKey)
	members["Name"] = quoted(class[strings.LastIndexByte(class, '.')+1:])
	flat, err := line(members)
	return [][]byte{flat}, err
}

func version1(list json.RawMessage) ([]entity, error) {
	var responses []struct {
		ContextElement struct {
			ID         json.RawMessage
			Type       string
			Attributes []struct {
				Name  string
				Value json.RawMessage
			}
		}
	}
	if json.Unmarshal(list, &responses) != nil {
		return nil, errors.New(`NGSI's contextResponses must be a list of {"contextElement": {"type", "id", "attributes": [{"name", "value"}]}}`)
	}
	entities := make([]entity, len(responses))
	for i, response := range responses {
		element := response.ContextElement
		entities[i] = entity{element.ID, element.Type, object{}}
		for _, a := range element.Attributes {
			if a.Name == "" {
				return nil, errUnnamed
			}
			entities[i].attributes[a.Name] = a.Value
		}
	}
	return entities, nil
}

func version2(list json.RawMessage) ([]entity, error) {
	var items []object
	if json.Unmarshal(list, &items) != nil {
		return nil, errors.New(`the event has no Name, and its data is not NGSI's list of {"id", "type", …}`)
	}
	entities := make([]entity, len(items))
	for i, item := range items {
		e := &entities[i]
		e.id, e.attributes = item["id"], item
		_ = json.Unmarshal(item["type"], &e.kind) // flatten reports an entity without one
		delete(item, "id")
		delete(item, "type")
		for name, attribute := range item {
			// A subscription with attrsFormat keyValues sends bare values.
			if parts := (object{}); json.Unmarshal(attribute, &parts) == nil && parts["value"] != nil {
				item[name] = parts["value"]
			}
		}
	}
	return entities, nil
}
