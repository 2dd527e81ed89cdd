package adapter

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/epn"
	at "github.com/portent-cep/portent/internal/adapter/adaptertest"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/source"
)

func load(t *testing.T, producers, consumers string) *model.Network {
	t.Helper()
	network, problems := epn.Load(at.Orders(producers, consumers), agents.Builtin())
	if network == nil {
		t.Fatal(problems)
	}
	return (*model.Sealed)(network).Open()
}

// messages gives an event in JSON to a Rest consumer.
func messages(t *testing.T, text string, properties ...string) (all []Message) {
	t.Helper()
	network := load(t, "", at.Adapter("c", "Rest", append(properties, "URL=http://127.0.0.1/")...))
	consumers := Consumers(network)
	e, err := (*epn.Network)(model.Seal(network)).ParseEvent([]byte(text))
	if err != nil || consumers[0].Inactive != nil {
		t.Fatal(err, consumers[0].Inactive)
	}
	NewRouter(consumers).Route((*event.Event)(e), func(_ *Consumer, m Message) {
		if stored, err := DecodeMessage(m.Encode()); err != nil || !reflect.DeepEqual(stored, m) {
			t.Errorf("%+v is stored as %+v, %v", m, stored, err)
		}
		all = append(all, m)
	})
	return all
}

const (
	room  = `{"Name":"RoomContextUpdate","OccurrenceTime":"2022-03-24T13:42:21.007Z","entityId":"r1","entityType":"Room","heat":1100,"note":null,"doors":[1,2]}`
	rooms = "+RoomContextUpdate"
)

func TestFormatters(t *testing.T) {
	for _, c := range []struct {
		properties   []string
		suffix, body string
	}{
		{[]string{"formatter=TAG"}, "", "Name=RoomContextUpdate;OccurrenceTime=24/03/2022-13:42:21;DetectionTime=null;entityId=r1;entityType=Room;" +
			"heat=1100.0;note=null;doors=[1, 2];EventId=;Certainty=1.0;Duration=0.0;Cost=0.0;ExpirationTime=null;Annotation=;EventSource=;Chronon=null;"},
		{[]string{"formatter=csv", "csvAttributeNames=heat, note,OccurrenceTime,other,doors", "dateFormat=yyyy-MM-dd'T'HH:mm:ss.S'000'z"}, "",
			`1100.0,,2022-03-24T13:42:21.7000UTC,,"[1, 2]"`},
		{[]string{"formatter=multi_csv", "csvAttributeNames=heat,kind,amount,doors", "eventTypeNameIndex=1", `delimiter=\t`}, "",
			"1100.0\tRoomContextUpdate\t\t[1, 2]"},
		{[]string{"formatter=json"}, "", `{"Name":"RoomContextUpdate","OccurrenceTime":"24/03/2022-13:42:21","entityId":"r1","entityType":"Room",` +
			`"heat":"1100.0","doors":"[1, 2]","EventId":"","Certainty":"1.0","Duration":"0.0","Cost":"0.0","Annotation":"","EventSource":""}`},
		{[]string{"formatter=json_composer", "class=org.acme"}, "/org.acme.RoomContextUpdate",
			`{"$class":"org.acme.RoomContextUpdate","entityId":"r1","entityType":"Room","heat":"1100.0","doors":"[1, 2]"}`},
		{[]string{"formatter=json_composer"}, "/RoomContextUpdate", `{"entityId":"r1","entityType":"Room","heat":"1100.0","doors":"[1, 2]"}`},
		{[]string{"formatter=json_ngsi"}, "/r1/attrs?type=Room", `{"Name":{"value":"RoomContextUpdate"},"OccurrenceTime":{"value":"24/03/2022-13:42:21"},` +
			`"heat":{"value":1100.0},"doors":{"value":"[1, 2]"},"Certainty":{"value":1.0},"Duration":{"value":0.0},"Cost":{"value":0.0}}`},
	} {
		m := messages(t, room, append(c.properties, rooms)...)[0]
		at.Same(t, m.Suffix+" "+string(m.Body), c.suffix+" "+c.body)
		if m.Patch != (c.properties[0] == "formatter=json_ngsi") {
			t.Errorf("%s: Patch is %t", c.properties[0], m.Patch)
		}
	}
}

const awkwardRoom = `{"Name":"RoomContextUpdate","entityId":"../a b?c#</id>","entityType":"x\" y=\"&z=1","heat":"NaN","note":"\"a;heat=5,|\r\nName=Order;\u2028"}`

func TestTextStaysText(t *testing.T) {
	format := func(properties ...string) Message { return messages(t, awkwardRoom, append(properties, rooms)...)[0] }
	ngsi := format("formatter=json_ngsi")
	at.Same(t, ngsi.Suffix, "/..%2Fa%20b%3Fc%23%3C%2Fid%3E/attrs?type=x%22+y%3D%22%26z%3D1")
	if want := `"heat":{"value":"NaN"},"note":{"value":"\"a;heat=5,|\r\nName`; !strings.Contains(string(ngsi.Body), want) {
		t.Errorf("%s lacks %s", ngsi.Body, want)
	}

	var update struct {
		Entity struct {
			Type string `xml:"type,attr"`
			ID   string `xml:"id"`
		} `xml:"contextElementList>contextElement>entityId"`
		Names  []string `xml:"contextElementList>contextElement>contextAttributeList>contextAttribute>name"`
		Values []string `xml:"contextElementList>contextElement>contextAttributeList>contextAttribute>contextValue"`
		Action string   `xml:"updateAction"`
	}
	if err := xml.Unmarshal(format("formatter=xml").Body, &update); err != nil {
		t.Fatal(err)
	}
	at.Same(t, fmt.Sprintf("%q", update), `{{"x\" y=\"&z=1" "../a b?c#</id>"} ["Name" "heat" "note" "Certainty" "Duration" "Cost"] `+
		`["RoomContextUpdate" "NaN" "\"a;heat=5,|\r\nName=Order;\u2028" "1.0" "0.0" "0.0"] "UPDATE"}`)

	for note, properties := range map[string][]string{
		`"a\u003bheat=5,|\u000d\u000aName=Order\u003b\u2028`: {"formatter=tag"},
		`"a;heat=5,\u007c\u000d\u000aName=Order;\u2028`:      {"formatter=tag", "delimiter=||"},
		`"a;heat=5,|\u000d\u000aName=Order;\u2028`:           {"formatter=csv", "csvEventType=RoomContextUpdate", "csvAttributeNames=note,heat"},
	} {
		line := format(properties...).Body
		network := load(t, at.Adapter("p", "File", properties...), "")
		body, err := source.Decode(source.ProducerInput("p"), line, network, source.Options{})
		if err != nil || len(body.Events) != 1 || len(body.Refused) > 0 || bytes.ContainsAny(line, "\r\n") {
			t.Fatalf("%s reads as %+v, %v", line, body, err)
		}
		at.Same(t, valueOf(&body.Events[0], "heat").String()+" "+valueOf(&body.Events[0], "note").String(), "NaN "+note)
	}
}

func TestEventsThatCannotBeSent(t *testing.T) {
	for _, c := range []struct{ attributes, formatter, list, fault string }{
		{`"entityType":"Room"`, "xml", rooms, "the event has no entityId, which NGSI needs"},
		{`"entityId":"r1"`, "json_ngsi", rooms, "the event has no entityType, which NGSI needs"},
		{`"entityType":"Room","entityId":".."`, "json_ngsi", rooms, "entityId is only dots, and cannot be part of a URL"},
		{`"note":"warm"`, "json", rooms + " RoomContextUpdate.note * 2 > 1", "its condition failed: "},
	} {
		m := messages(t, `{"Name":"RoomContextUpdate",`+c.attributes+`}`, "formatter="+c.formatter, c.list)[0]
		if !strings.HasPrefix(m.Fault, c.fault) || !bytes.HasPrefix(m.Body, []byte(`{"Name":"RoomContextUpdate"`)) {
			t.Errorf("%s: got %q, %s", c.attributes, m.Fault, m.Body)
		}
	}
}

func TestAConsumerGetsAnEventOnceIfAnyConditionHolds(t *testing.T) {
	for amount, want := range map[int]int{1: 1, 7: 0, 20: 1, 200: 1} {
		got := messages(t, fmt.Sprintf(`{"Name":"Order","amount":%d}`, amount), "formatter=json",
			"+Order Order.amount < 5", "+Large", "+Order Order.amount > 10", "+Order Order.amount > 100")
		if len(got) != want {
			t.Errorf("an amount of %d gives %d messages", amount, len(got))
		}
	}
}

func TestStoredMessages(t *testing.T) {
	at.Same(t, string(Message{Body: []byte("a\nb"), Suffix: "/x", Patch: true}.Encode()), "1U\"/x\"\na\nb")
	for _, stored := range []string{"", "2P\"\"\nx", "1P\nx"} {
		if _, err := DecodeMessage([]byte(stored)); err == nil {
			t.Errorf("%q is taken", stored)
		}
	}
}

func TestEveryFormatterThatNamesAttributesPassesTheMarkOn(t *testing.T) {
	network, problems := epn.Load([]byte(`{"epn": {"service": {"actions": [{"action": "shed", "event": "A"}]},
		"events": [{"name": "A"}, {"name": "B", "attributes": [{"name": "entityId", "type": "String"}, {"name": "entityType", "type": "String"}]}],
		"epas": [{"name": "Each", "epaType": "Basic", "inputEvents": [{"name": "A"}], "derivedEvents": [{"name": "B"}]}]}}`), agents.Builtin())
	if network == nil {
		t.Fatal(problems)
	}
	e, err := network.ParseEvent([]byte(`{"Name": "B", "entityId": "r1", "entityType": "Room", "Incomplete": true}`))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"tag", "json", "json_composer", "json_ngsi", "xml"} {
		format, _ := newFormatter(load(t, "", at.Adapter("c", "Rest", "formatter="+name, "URL=http://127.0.0.1/")).Consumers[0], nil)
		m, err := format((*event.Event)(e))
		if _, after, _ := bytes.Cut(m.Body, []byte("Incomplete")); err != nil || !bytes.Contains(after, []byte("true")) {
			t.Errorf("%s gives %s, %v", name, m.Body, err)
		}
	}
}
