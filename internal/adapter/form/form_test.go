package form

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/event"
)

func notify(elements string) string {
	return `<notifyContextRequest><subscriptionId>1</subscriptionId><contextResponseList>` + elements + `</contextResponseList></notifyContextRequest>`
}

func element(id, attributes string) string {
	return `<contextElementResponse><contextElement><entityId type="Room" isPattern="false"><id>` + id + `</id></entityId><contextAttributeList>` +
		attributes + `</contextAttributeList></contextElement><statusCode><code>200</code></statusCode></contextElementResponse>`
}

func attribute(name, value string) string {
	return `<contextAttribute><name>` + name + `</name><type>x</type><contextValue>` + value + `</contextValue></contextAttribute>`
}

const r1 = `{"Name":"RoomContextUpdate","entityId":"r1","entityType":"Room"`

var examples = map[string]string{
	`{"Name":"A","data":[1],"$class":"x.B"}`: `{"Name":"A","data":[1],"$class":"x.B"}`,
	`{"data":[`:                              `{"data":[`,
	`{"$class":"org.acme.Order", "id":9007199254740993, "note":"<a>"}`: `{"Name":"Order","id":9007199254740993,"note":"<a>"}`,
	`{"$class":7}`: "$class is not text",

	`{"subscriptionId":"1","contextResponses":[
	  {"contextElement":{"type":"Room","id":"r1","attributes":[{"name":"heat","type":"float","value":"21.5"},{"name":"more","value":{"a":
	  [1]}}]}},
	  {"contextElement":{"type":"Room","id":"r1","attributes":[{"name":"heat","value":""},{"name":"note","value":""},{"name":"Name","value":"B"}]}}]}`: r1 +
		`,"heat":"21.5","more":{"a":[1]}}` + "\n" + r1 + `,"heat":null,"note":""}`,
	`{"contextResponses":[{"contextElement":{"type":"Room","attributes":[{}]}}]}`: "an attribute of the NGSI notification has no name",
	`{"contextResponses":{}}`: `NGSI's contextResponses must be a list of {"contextElement": {"type", "id", "attributes": [{"name", "value"}]}}`,

	`{"data":[{"id":"r1","type":"Room","heat":{"type":"Number","value":21.5,"metadata":{}},"note":{"value":null}},
	  {"id":"r1","type":"Room","heat":3,"more":{"a":1}}]}`: r1 + `,"heat":21.5,"note":null}` + "\n" + r1 + `,"heat":3,"more":{"a":1}}`,
	`{"data":[]}`:     "",
	`{"data":[null]}`: "entity 1 of the NGSI notification has no type",
	`{"data":"x"}`:    `the event has no Name, and its data is not NGSI's list of {"id", "type", …}`,

	notify(element(" r1 ", attribute("heat", " 21.5\n")+attribute("note", "a&amp;<![CDATA[<b>]]>")) + element("r1", attribute("heat", "")+attribute("more", "<a>1</a>"))): r1 +
		`,"heat":"21.5","note":"a&<b>"}` + "\n" + r1 + `,"heat":null,"more":"<a>1</a>"}`,
	`<?xml version="1.0" encoding="ISO-8859-1"?>` + notify(element("r1", attribute("note", "caf\xe9"))): r1 + `,"note":"café"}`,
	`<!DOCTYPE a [<!ENTITY e "text">]>` + "\n" + notify(element("&e;", "")):                             "the XML is not well formed at its line 2",
	`<updateContextRequest/>`: "the text is not an NGSI notification, whose root element is notifyContextRequest",
	`<notifyContextRequest>`:  "the XML is not well formed at its line 1",
}

func catalog() *event.Catalog {
	var types event.Catalog
	types.Add(event.NewType("RoomContextUpdate", []event.Attribute{{Name: "heat", Kind: event.Double}, {Name: "note", Kind: event.String}}))
	return &types
}

func TestForms(t *testing.T) {
	for text, want := range examples {
		read := JSON
		if strings.HasPrefix(text, "<") {
			read = XML
		}
		lines, err := read([]byte(text), catalog())
		got := string(bytes.Join(lines, []byte("\n")))
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s\ngives %s\n want %s", text, got, want)
		}
	}
}

// FuzzForms demands, of whatever is rewritten, single lines of JSON with a Name.
func FuzzForms(f *testing.F) {
	for text := range examples {
		f.Add([]byte(text))
	}
	types := catalog()
	f.Fuzz(func(t *testing.T, text []byte) {
		fromJSON, _ := JSON(text, types)
		fromXML, _ := XML(text, types)
		for _, line := range append(fromJSON, fromXML...) {
			_, _ = codec.NewDecoder(codec.Settings{Types: types}).JSON(line)
			if bytes.Equal(line, text) {
				continue
			}
			var members object
			if err := json.Unmarshal(line, &members); err != nil || !bytes.HasPrefix(members["Name"], []byte(`"`)) || bytes.ContainsAny(line, "\r\n") {
				t.Errorf("got %s, %v", line, err)
			}
		}
	})
}
