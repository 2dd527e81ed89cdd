package epn_test

import (
	"encoding/json"
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/epn"
)

var saleTime = time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)

func salesNetwork(t *testing.T) *epn.Network {
	t.Helper()
	network, problems := epn.Load([]byte(`{"epn": {"name": "sales", "time": {"zone": "Asia/Tokyo"}, "events": [{"name": "Sale", "attributes": [
		{"name": "shop", "type": "String", "required": true},
		{"name": "count", "type": "Integer", "defaultValue": "1"},
		{"name": "price", "type": "Double"},
		{"name": "due", "type": "Date"},
		{"name": "weights", "type": "Double", "dimension": 1},
		{"name": "extra", "type": "Object"}]}]}}`), agents.Builtin())
	if network == nil {
		t.Fatal(problems)
	}
	return network
}

func TestNewEventAndParseEventAgree(t *testing.T) {
	network := salesNetwork(t)
	made, err := network.NewEvent("Sale", saleTime, map[string]any{
		"shop": "north", "price": uint8(5), "due": nil, "weights": []float64{0.5, math.Inf(1)}, "extra": map[string]int{"a": 1},
	})
	if err != nil {
		t.Fatal(err)
	}
	line := []byte(`{"Name": "Sale", "OccurrenceTime": "2026-03-01 21:00:00", "shop": "north", "price": "5", "due": null,
		"weights": [0.5, "Infinity"], "extra": {"a": 1}}`)
	parsed, err := network.ParseEvent(line)
	if err != nil {
		t.Fatal(err)
	}
	// Neither event may depend on the caller's memory, or on the decoder's.
	clear(line)
	if _, err := network.ParseEvent([]byte(`{"Name": "Sale", "shop": "\tsouth", "weights": [1, 2], "extra": {"b": 2}}`)); err != nil {
		t.Fatal(err)
	}

	for _, e := range []*epn.Event{made, parsed} {
		want := map[string]any{
			"Name": "Sale", "OccurrenceTime": saleTime, "shop": "north", "count": int64(1), "price": 5.0, "due": nil,
			"weights": []any{0.5, math.Inf(1)}, "extra": json.RawMessage(`{"a":1}`),
		}
		for name, value := range want {
			if got, ok := e.Get(name); !ok || !cmp.Equal(got, value) {
				t.Errorf("%s is %#v, want %#v", name, got, value)
			}
		}
		if _, ok := e.Get("colour"); ok || e.Name() != "Sale" || !e.Time().Equal(saleTime) {
			t.Errorf("%s at %s has a colour: %t", e.Name(), e.Time(), ok)
		}
		const written = `{"Name":"Sale","EventId":"","OccurrenceTime":"2026-03-01T12:00:00.000Z","DetectionTime":null,"Certainty":1,` +
			`"shop":"north","count":1,"price":5,"due":null,"weights":[0.5,"Infinity"],"extra":{"a":1}}`
		if got, err := json.Marshal(e); string(got) != written {
			t.Errorf("written as %s, %v", got, err)
		}
	}
}

func TestNewEventRefusesMistakes(t *testing.T) {
	network := salesNetwork(t)
	for want, attributes := range map[string]map[string]any{
		`Sale has no attribute "prize"; did you mean "price"?`: {"shop": "a", "prize": 1},
		`Sale.shop is required, but missing`:                   {},
		`count: 1.5 is not a whole number`:                     {"shop": "a", "count": 1.5},
		`OccurrenceTime is given twice`:                        {"shop": "a", "OccurrenceTime": saleTime},
		`extra: json: unsupported type: chan int`:              {"shop": "a", "extra": make(chan int)},
	} {
		if _, err := network.NewEvent("Sale", saleTime, attributes); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if _, err := network.NewEvent("sale", saleTime, nil); err == nil || err.Error() != `the network has no event type "sale"; did you mean "Sale"?` {
		t.Errorf("got %v", err)
	}
	if e, err := network.NewEvent("Sale", time.Time{}, map[string]any{"shop": "a"}); err != nil || !e.Time().IsZero() {
		t.Errorf("an event without a time: %v", err)
	}
}
