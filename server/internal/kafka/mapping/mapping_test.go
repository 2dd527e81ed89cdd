package mapping

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/source"
)

func TestOptions(t *testing.T) {
	m, err := Parse([]string{"b", "a?network=x+y&network=z&type=T&columns=p,,q&delimiter=%09&dateFormat=yyyy MM&start=latest&shared=true"}, nil, "")
	want := []In{
		{source.Topic{Name: "a", EventType: "T", Columns: []string{"p", "", "q"}, Delimiter: "\t", DateFormat: "yyyy MM", Shared: true}, Networks{"x", "y", "z"}, true},
		{Topic: source.Topic{Name: "b"}},
	}
	if err != nil || !cmp.Equal(m.In, want) {
		t.Fatalf("got %+v, %v", m, err)
	}
}

func TestWrongMappings(t *testing.T) {
	for _, c := range []struct{ in, out, dead, want string }{
		{"a,b", "", "", "repeat the flag"},
		{"a?typ=T", "", "", `there is no option "typ"; did you mean "type"?`},
		{"a?type", "", "", "type needs a value"},
		{"a?type=T&type=U", "", "", "type is given twice"},
		{"a?network=x,", "", "", "network has an empty name"},
		{"a?format=xml", "", "", "format must be json or csv or aimsun or grenoble"},
		{"a?sensors=no-such.csv", "", "", "no-such.csv"},
		{"a?format=aimsun&columns=a", "", "", "are for CSV"},
		{"a?format=json&columns=p", "", "", "are for CSV"},
		{"a?delimiter=%", "", "", "invalid URL escape"},
		{"a?dateFormat=YYYY", "", "", "YYYY"},
		{"a a?network=x", "", "", "would read this topic twice"},
		{"a", "b?form=avro", "", "form must be json or envelope or speedd"},
		{"a", "b", "..", "--kafka-dead-letters ..: a topic's name"},
		{"a", "a", "", "a -> a"},
		{"a", "", "a", "a -> a"},
		{"a?network=x b?network=y", "b?network=x a?network=y", "", "a -> b -> a"},
		{"a?network=x b", "b?network=x", "", "b -> b"},
	} {
		if _, err := Parse(strings.Fields(c.in), strings.Fields(c.out), c.dead); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestRouting(t *testing.T) {
	loaded, problems := epn.Load([]byte(`{"epn": {"name": "n",
		"events": [{"name": "In", "attributes": [{"name": "id", "type": "Long"}]},
			{"name": "Out", "attributes": [{"name": "id", "type": "Long"}, {"name": "times", "type": "Date", "dimension": 1}]}],
		"epas": [{"name": "R", "epaType": "Basic", "inputEvents": [{"name": "In"}], "derivedEvents": [{"name": "Out", "expressions": {"id": "In.id"}}]}]}}`),
		agents.Builtin())
	m, err := Parse(nil, []string{"all?key=id", "in?type=In+Inn&key=di", "old?form=speedd"}, "")
	if loaded == nil || err != nil {
		t.Fatal(problems, err)
	}
	network := (*model.Sealed)(loaded).Open()
	router, reader := NewRouter(m.Out, network), source.NewTopicReader(source.Topic{}, network)
	route := func(text string, derived bool) (got, last string) {
		e, err := reader.Read([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		router.Route(&e, derived, func(_ int, r Record) {
			got, last = got+fmt.Sprintf("%s:%s:%t ", r.Topic, r.Key, r.Key == nil), string(r.Value)
		})
		return got, last
	}
	for _, c := range []struct {
		text    string
		derived bool
		want    string
	}{
		{`{"Name":"Out","id":9007199254740993}`, true, "all:9007199254740993:false old:1:false "},
		{`{"Name":"Out","id":null}`, true, "all::true old:1:false "},
		{`{"Name":"Out","id":1}`, false, ""},
		{`{"Name":"In","id":1}`, false, "in::true "},
	} {
		if got, _ := route(c.text, c.derived); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
	if _, envelope := route(`{"Name":"Out","times":[1,2]}`, true); !strings.Contains(envelope, `"times":[1,2]`) {
		t.Errorf("dates are not milliseconds in %s", envelope)
	}
	if got := strings.Join(router.Warnings, "\n"); !strings.Contains(got, `no event type "Inn"`) || !strings.Contains(got, `In has no attribute "di"`) {
		t.Errorf("the warnings are %s", got)
	}
}
