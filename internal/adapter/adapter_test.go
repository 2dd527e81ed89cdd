package adapter

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	at "github.com/portent-cep/portent/internal/adapter/adaptertest"
	"github.com/portent-cep/portent/internal/source"
)

func TestReasonsToBeInactive(t *testing.T) {
	const choices = "choose tag, csv, multi_csv, json, json_ngsi, json_composer or xml"
	for want, c := range map[string]struct{ role, kind, properties string }{
		"Portent has no adapter of this type":     {"consumer", "Mail", "senderPassword=hunter2"},
		"it has no filename":                      {"producer", "Timed", "formatter=tag"},
		"it has no formatter; " + choices:         {"producer", "File", "filename=a"},
		`there is no formatter "yml"; ` + choices: {"consumer", "File", "filename=a formatter=yml"},
		"it has no csvAttributeNames":             {"consumer", "File", "filename=a formatter=csv"},
		"it has no csvEventType":                  {"producer", "File", "filename=a formatter=csv csvAttributeNames=id"},
		"eventTypeNameIndex must be from 0 to 1":  {"producer", "File", "filename=a formatter=multi_csv csvAttributeNames=a,b eventTypeNameIndex=2"},

		`the formatter "json_ngsi" is for Rest consumers`:                  {"consumer", "File", "filename=a formatter=json_ngsi"},
		"sendingDelay must be whole milliseconds, up to a year":            {"producer", "File", "filename=a formatter=tag sendingDelay=1s"},
		`the date format "'x'" has no field, such as yyyy`:                 {"consumer", "File", "filename=a formatter=tag dateFormat='x'"},
		"its URL is not of the form http://host/path or https://host/path": {"producer", "Rest", "URL=file://me:hunter2@x/a formatter=tag"},
		"its AuthToken has a line break or another control character":      {"consumer", "Rest", "URL=http://127.0.0.1 AuthToken=a\r\nX:b"},
	} {
		declared := at.Adapter("a", c.kind, strings.Split(c.properties, " ")...)
		network := load(t, declared, declared)
		got := Producers(network)[0].Inactive
		if c.role == "consumer" {
			got = Consumers(network)[0].Inactive
		}
		at.Same(t, fmt.Sprint(got), want)
	}
	twin := at.Adapter("a", "File", "filename=a", "formatter=tag")
	twins := Consumers(load(t, "", twin+","+twin))
	at.Same(t, fmt.Sprint(twins[0].Inactive, twins[1].Inactive), "<nil> an earlier one has the same name")
}

func TestWindowsPaths(t *testing.T) {
	if got, err := localPath(`.\sample\in.txt`); got != filepath.Join("sample", "in.txt") || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	for _, name := range []string{`D:\EP\out.txt`, `d:/EP/in.csv`, `\\host\share\a`} {
		if _, err := localPath(name); filepath.Separator == '/' {
			at.Same(t, fmt.Sprint(err), "its filename, `"+name+"`, is a place on a Windows machine")
		}
	}
}

func TestProducersReadAsTheySay(t *testing.T) {
	const notification = `<notifyContextRequest><contextResponseList><contextElementResponse><contextElement>
<entityId type="Room"><id>r1</id></entityId></contextElement></contextElementResponse></contextResponseList></notifyContextRequest>`
	for _, c := range []struct{ kind, properties, text, want string }{
		{"File", "formatter=tag|delimiter=,|tagDataSeparator=:", "Name:Order,id:a;b\r\n\nName=Order", "1:Order/a;b 3:tag 1 is not of the form name:value"},
		{"File", "formatter=csv|csvEventType=Order|csvAttributeNames=id,amount", "id,amount\namount,1\na\n", `2:Order/amount 3:the row has no "," between fields, but csvAttributeNames has 2 columns`},
		{"File", "formatter=multi_csv|csvAttributeNames=id,kind,amount|eventTypeNameIndex=1", "a,Order,5\nb,Payment,", "1:Order/a 2:Payment/b"},
		{"File", "formatter=json|+Payment|+Order Order.amount < 5", `{"Name":"Payment"}` + "\n" + `{"Name":"Order","amount":"1"}` + "\n" + `{"Name":"Order","id":"c","amount":5}`, "3:Order/c"},
		{"Rest", "formatter=json", `[{"Name":"Order","id":"a"},{"$class":"x.Payment","id":"b"}]` + "\n{\n\"Name\":\"Order\"}", "1:Order/a 1:Payment/b 2:Order/"},
		{"File", "formatter=json_ngsi", `{"data":[{}]}` + "\n" + `{"data":[{"type":"Room"},{"type":"Room"}]}`, "2:RoomContextUpdate/null 2:RoomContextUpdate/null 1:entity 1 of the NGSI notification has no type"},
		{"Rest", "formatter=xml", notification, "1:RoomContextUpdate/null"},
		{"Rest", "formatter=xml", strings.Repeat(" ", 2<<20), "1:the record is longer than the limit of 1 MiB"},
	} {
		// Another producer of the same file must play no part.
		other := at.Adapter("other", "File", "filename=in", "formatter=tag", "delimiter=#", "+Order")
		network := load(t, other+","+at.Adapter("p", c.kind, append(strings.Split(c.properties, "|"), "filename=in", "URL=http://127.0.0.1/")...), "")
		body, err := source.Decode(Producers(network)[1].Input(), []byte(c.text), network, source.Options{})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for i := range body.Events {
			got = append(got, fmt.Sprintf("%d:%s/%s", body.Lines[i], body.Events[i].Type().Name, valueOf(&body.Events[i], "id")))
		}
		for _, refusal := range body.Refused {
			got = append(got, fmt.Sprintf("%d:%s", refusal.Line, refusal.Cause))
		}
		at.Same(t, strings.Join(got, " "), c.want)
	}
}
