package source

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
)

func roadNetwork() *model.Network {
	attributes := func(kind event.Kind, names ...string) (all []event.Attribute) {
		for _, name := range names {
			all = append(all, event.Attribute{Name: name, Kind: kind})
		}
		return all
	}
	network := &model.Network{Time: model.Time{Zone: time.UTC}}
	network.Types.Add(event.NewType("AverageDensityAndSpeedPerLocation", append(attributes(event.String, "sensorId", "lane"),
		attributes(event.Double, "average_flow", "average_density", "average_occupancy")...)))
	network.Types.Add(event.NewType("AggregatedSensorRead", append(attributes(event.Double, "occupancy", "median_speed", "average_speed"),
		event.Attribute{Name: "vehicles", Kind: event.Int}, event.Attribute{Name: "speed_histogram", Kind: event.Int, Dimension: 1})))
	return network
}

func declaredValues(e *event.Event) string {
	at, _ := e.Time()
	text := event.FormatDate(at)
	for slot, a := range e.Type().Attributes {
		if a.Declared {
			text += " " + e.Get(slot).String()
		}
	}
	return text
}

func TestTheFormsOfLoopReadings(t *testing.T) {
	const (
		aimsun   = "2026-03-02 08:00:15,7,40,2,2,1000,0,0,25"
		enriched = "2026-03-02T08:00:15.000Z 7 onramp 4.0 5.75 0.25"
		grenoble = `2026-03-02,08:00:15,north,slow,6.5,4,\N,68`
		station  = "2026-03-02T08:00:15.000Z 6.5 null 68.0 4 "
	)
	table := Options{Sensors: Sensors{"7": {"north", "one", "onramp"}}}
	for _, c := range []struct {
		about, input string
		options      Options
		want         string
	}{
		{"AIMSUN with its table", aimsun + "\r\n\r\n", table, enriched},
		{"an unlisted sensor", "2026-03-02 08:00:15,8,40,2,2,20,0,0,25\n" + aimsun, table, enriched + "|line 1: the sensor table lacks this sensor; the readings of all that it lacks are dropped"},
		{"from a spreadsheet", "\uFEFFtime;id;a;b;c;d;e;f;g\n\"2026-03-02 08:00:15\";7;40,5;2;2;1000,0;0;0;25;\n;;;;;;;;", table, enriched},
		{"an id as a number", "sep=,\n2026/03/02 08:00:15, 7.0, 40, 2, 2, 1000, 0, 0, 25", table, enriched},
		{"a comma for thousands", `2026-03-02 08:00:15,7,40,2,2,"1,000",0,0,25`, table, "1: field 6, the density, is not a number"},
		{"no vehicles", "2026-03-02 08:00:15,7,0,0,0,13190,0,0,0", table, "2026-03-02T08:00:15.000Z 7 onramp 0.0 0.0 0.0"},
		{"AIMSUN by its looks", aimsun, Options{}, "2026-03-02T08:00:15.000Z 7  4.0 5.75 0.25|without a sensor table, AIMSUN's readings have no location or lane"},
		{"Grenoble by its looks", grenoble + ",1,,3", Options{}, station + "[1, 0, 3" + strings.Repeat(", 0", 17) + "]"},
		{"a short row", "2026-03-02 08:00:15,7,40", table, "1: the row has 3 fields, but the format aimsun has 9"},
		{"a long row", aimsun + ",1", table, "1: the row has 10 fields, but the format aimsun has at most 9"},
		{"no number", "2026-03-02 08:00:15,7,40,two,2,20,0,0,25", table, "1: field 4, the count of cars, is not a number"},
		{"no time", ",,north,slow,6.5,4,60,68", Options{Format: "grenoble"}, "1: the row has no time"},
	} {
		body, err := Decode("loops.csv", []byte(c.input), roadNetwork(), c.options)
		if err != nil {
			t.Errorf("%s: %v", c.about, err)
			continue
		}
		var got []string
		for i := range body.Events {
			got = append(got, declaredValues(&body.Events[i]))
		}
		for _, r := range body.Refused {
			got = append(got, fmt.Sprint(r.Line, ": ", r.Cause))
		}
		if text := strings.Join(append(got, body.Warnings...), "|"); text != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.about, text, c.want)
		}
	}

	reader := NewTopicReader(Topic{Format: FormatAimsun, Sensors: table.Sensors}, roadNetwork())
	if e, err := reader.Read([]byte(aimsun + "\r\n")); err != nil || declaredValues(&e) != enriched {
		t.Errorf("a record gives %v", err)
	}
	if _, err := reader.Read([]byte(strings.Replace(aimsun, ",7,", ",8,", 1))); !errors.Is(err, codec.ErrNoEvent) {
		t.Errorf("an unlisted record gives %v", err)
	}
	if err := NewTopicReader(Topic{Format: FormatGrenoble}, payments()).Check(); err == nil {
		t.Error("a network without the type may read the topic")
	}
}

func TestTheSensorTable(t *testing.T) {
	for input, want := range map[string]string{
		"n,7,one,slow,,45.2\r\nn,7,one,fast\r\n":             "map[7:[n one fast]] <nil>",
		"location;sensorId;dmPartition;lane\rn;7;one;fast\r": "map[7:[n one fast]] <nil>",
		"sensorId,location,dmPartition,lane\n7,n,one,fast":   "line 1: the columns must be in the order",
		"n,7,one,slow\nn,8\n":                                "line 2: a row needs",
		"\n":                                                 "it lists no sensor",
		"G\xe8res,7,one,slow":                                "not UTF-8",
	} {
		if got := fmt.Sprint(readSensors([]byte(input))); !strings.Contains(got, want) {
			t.Errorf("%q gives %s, want %s", input, got, want)
		}
	}
}
