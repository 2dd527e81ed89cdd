// Package form turns the notifications that Proton takes, NGSI and Hyperledger
// Composer's, into flat events: lines of JSON with Name and every field of the
// original. Its errors quote no value, since any may be sensitive.
package form

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/event"
)

// The attributes that name an NGSI entity.
const (
	EntityID   = "entityId"
	EntityType = "entityType"
)

type object = map[string]json.RawMessage

// entity is one item of an NGSI notification.
type entity struct {
	id         json.RawMessage
	kind       string
	attributes object
}

// flatten makes the event <type>ContextUpdate of each entity.
func flatten(entities []entity, types *event.Catalog) ([][]byte, error) {
	lines := make([][]byte, len(entities))
	for i, e := range entities {
		if e.kind == "" {
			return nil, fmt.Errorf("entity %d of the NGSI notification has no type", i+1)
		}
		name := e.kind + "ContextUpdate"
		for attribute, value := range e.attributes {
			// Brokers send "" for no value, whatever the type.
			if string(value) == `""` && !holdsText(types.Lookup(name), attribute) {
				e.attributes[attribute] = nil
			}
		}
		e.attributes["Name"], e.attributes[EntityID], e.attributes[EntityType] = quoted(name), e.id, quoted(e.kind)
		var err error
		if lines[i], err = line(e.attributes); err != nil {
			return nil, err
		}
	}
	return lines, nil
}

func holdsText(t *event.Type, attribute string) bool {
	if t == nil {
		return true
	}
	slot, ok := t.Slot(attribute)
	return !ok || t.Attributes[slot].Kind == event.String && t.Attributes[slot].Dimension == 0
}

var errUnnamed = errors.New("an attribute of the NGSI notification has no name")

func quoted(text string) json.RawMessage { return codec.AppendQuoted(nil, text) }

func line(members object) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(members)
	return bytes.TrimSpace(text.Bytes()), err
}
