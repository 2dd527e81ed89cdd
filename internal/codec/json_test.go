package codec

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/portent-cep/portent/internal/event"
)

const jsonCases = `
{"Name":"A","s":"x","i":-3,"x":12.5,"b":false,"d":1772366400000}
	A s="x" i=-3 x=12.5 b=false d="2026-03-01T12:00:00.000Z"
{ "s" : "x" , "Name" : "A" }
	A s="x"
{"Name":"A","s":null,"i":null,"is":null}
	A s=null i=null is=null
{"Name":"A","i":"12","x":"12.5","b":"TRUE","d":"1772366400000","s":12.50}
	A s="12.50" i=12 x=12.5 b=true d="2026-03-01T12:00:00.000Z"
{"Name":"A","i":true,"b":0,"x":"-Infinity"}
	A i=1 x="-Infinity" b=false
{"Name":"A","i":9007199254740993,"s":9007199254740993}
	A s="9007199254740993" i=9007199254740993
{"Name":"A","i":9.007199254740993e15,"d":1.7723664e12}
	A i=9007199254740993 d="2026-03-01T12:00:00.000Z"
{"Name":"A","i":-9223372036854775808}
	A i=-9223372036854775808
{"N\u0061me":"\u0041","s":"\"\\\/\n\u00e9é\ud83d\ude00\u0001"}
	A s="\"\\/\néé😀\u0001"
{"Name":"A","o":{ "a b" : [1, 2] },"is":[1,"2",3.5,null],"ss":["a",1],"xss":[[1],[]]}
	A o={"a b":[1,2]} is=[1,2,3.5,null] ss=["a","1"] xss=[[1],[]]
{"Name":"A","o":[1,2.5,"a",true,{}],"is":"[1, 2]","ss":"[a, b c]","xss":"[[1.5, NaN], [2]]"}
	A o=[1,2.5,"a",true,{}] is=[1,2] ss=["a","b c"] xss=[[1.5,"NaN"],[2]]
{"Name":"A","EventId":"e1","Certainty":0.5,"other":{"deep":[1]}}
	A EventId="e1" Certainty=0.5

{"name":"A","timestamp":1000,"attributes":{"i":1,"Name":"A"}}
	A OccurrenceTime="1970-01-01T00:00:01.000Z" i=1
{"name":"A","timestamp":1000,"attributes":{"OccurrenceTime":2000}}
	A OccurrenceTime="1970-01-01T00:00:02.000Z"
{"name":"A","timestamp":1000,"attributes":{"OccurrenceTime":null}}
	A OccurrenceTime="1970-01-01T00:00:01.000Z"
{"attributes":{"pay":{"sum":5}},"name":"Nested"}
	Nested amount=5
{"Name":"Person","name":"A","attributes":{"age":7}}
	Person name="A" attributes={"age":7} age=7

{"Name":"Nested","meta":{"at":1000},"pay":{"sum":5,"fee":1},"items":[{"id":"a"},{"id":"b"}]}
	Nested OccurrenceTime="1970-01-01T00:00:01.000Z" amount=5 item="b"
{"Name":"Nested","amount":4,"meta":null,"items":[]}
	Nested amount=4
{"Name":"Nested","amount":4,"meta":{"at":0},"items":[]}
	Nested OccurrenceTime="1970-01-01T00:00:00.000Z" amount=4
{"Name":"Nested","amount":4,"pay":{"sum":5}}
	Nested amount=5
{"Name":"Nested","pay":{"sum":5}}
	Nested amount=5
{"Name":"Nested","pay":{"sum":null}}
	error: Nested.amount is required, but has no value
{"Name":"Nested","pay":7}
	error: Nested.amount is required, but missing
{"Name":"Nested","amount":1,"pin":"12a4"}
	error: pin: the value is not a number

{"Name":"A","x":"abc"}
	error: x: "abc" is not a number
{"Name":"A","x":"1,234.5"}
	error: x: "1,234.5" is not a plain number; write it as 1234.5, with a decimal point and no thousands separator
{"Name":"A","x":1e999}
	error: x: 1e999 is too large for a Double
{"Name":"A","i":12.5}
	error: i: 12.5 is not a whole number
{"Name":"A","i":9223372036854775808}
	error: i: 9223372036854775808 does not fit a 64-bit integer
{"Name":"A","b":"yes"}
	error: b: "yes" is not true, false, 1 or 0
{"Name":"A","d":1772366400.5}
	error: d: 1772366400.5 is not a date: a number must be whole milliseconds since 1970
{"Name":"A","d":1772366400000000}
	error: d: 1772366400000000 is not a date in the years 0 to 9999, if taken as milliseconds since 1970
{"Name":"A","s":["aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"]}
	error: s: ["aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa... is not a single value
{"Name":"A","is":5}
	error: is: 5 is not an array
{"Name":"A","is":[1,"b"]}
	error: is: [1,"b"] has an element that is not a number
{"Name":"A","i":1,"i":2}
	error: i is given twice
{"Name":"A","Name":"A"}
	error: Name is given twice
{"Name":"Nestd"}
	error: the network has no event type "Nestd"; did you mean "Nested"?
{"Name":null}
	error: the event's Name is null, not text
{"i":1}
	error: the event has no Name, and no event type was given for such events
{"name":"A","i":1}
	error: the event has "name" but no "Name"; only SPEEDD's envelope, with "attributes", spells it so
null
	error: an event is a JSON object, but this is null
Name=A
	error: invalid JSON at column 1: expected '{', found 'N'
{"Name":"A","i":1
	error: invalid JSON: the record ends where ',' or '}' should follow
{"Name":"A","i":01}
	error: invalid JSON at column 18: expected ',' or '}', found '1'
{"Name":"A","é":1,}
	error: invalid JSON at column 19: expected a name in double quotes, found '}'
{"Name":"A","x":NaN}
	error: invalid JSON at column 17: expected a value, found 'N'
{"Name":"A","s":"C:\data"}
	error: invalid JSON at column 21: expected an escape such as \\ or \n, found 'd'
{"Name":"A"} {"Name":"A"}
	error: invalid JSON at column 14: expected nothing after the event, found '{'
`

// One decoder reads every case twice, so that each meets the shapes of those before
// it, and then its own.
func TestJSON(t *testing.T) {
	d := newTestDecoder()
	cases(t, jsonCases, func(input string) string {
		first, again := outcome(d.JSON([]byte(input))), outcome(d.JSON([]byte(input)))
		if first != again {
			return first + ", then " + again
		}
		return first
	})
}

func TestJSONWithoutName(t *testing.T) {
	types := testCatalog()
	d := NewDecoder(Settings{Types: types, Unnamed: types.Lookup("Person")})
	cases(t, `
		{"name":"Ann","attributes":{}}
			Person name="Ann" attributes={}
		{"name":"A","attributes":{}}
			A
		{"Name":"A"}
			A
	`, func(input string) string { return outcome(d.JSON([]byte(input))) })
}

func TestJSONLimits(t *testing.T) {
	nested := func(depth int) string {
		return `{"Name":"A","other":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
	}
	sized := func(size int) string { return `{"Name":"A","z":"` + strings.Repeat("a", size-19) + `"}` }
	d := newTestDecoder()
	for _, c := range [][2]string{
		{nested(MaxDepth), "A"},
		{nested(MaxDepth + 1), "error: the event is nested deeper than the limit of 64 levels"},
		{nested(400_000), "error: the event is nested deeper than the limit of 64 levels"},
		{sized(MaxRecord), "A"},
		{sized(MaxRecord + 1), "error: the record is longer than the limit of 1 MiB"},
		{"{\"Name\":\"A\",\"s\":\"caf\xe9\"}", "error: column 21 is not valid UTF-8; save the input as UTF-8"},
	} {
		if got := outcome(d.JSON([]byte(c[0]))); got != c[1] {
			t.Errorf("%.40s (%d bytes): got %s, want %s", c[0], len(c[0]), got, c[1])
		}
	}
}

func TestTallyCountsAcceptedEvents(t *testing.T) {
	d, tally := newTestDecoder(), NewTally()
	for _, line := range []string{
		`{"Name":"Nested","amount":1,"itme":"a","pin":null}`,
		`{"Name":"Nested","amount":2,"itme":"b","pin":null}`,
		`{"Name":"Nested","amount":"refused","itme":"c","pin":null}`,
		`{"name":"Nested","key":1,"attributes":{"pay":{"sum":1,"fee":2},"itme":"d"}}`,
	} {
		_, _ = d.JSON([]byte(line))
		d.MoveCounts(tally)
	}
	want := Tally{
		Defaulted: map[string]int64{"Nested.item": 3, "Nested.pin": 1},
		Unknown:   map[string]int64{"Nested.itme": 3, "Nested.key": 1},
	}
	if diff := cmp.Diff(want, tally); diff != "" {
		t.Error(diff)
	}
}

func TestTallyIsBounded(t *testing.T) {
	d, tally := newTestDecoder(), NewTally()
	for i := range 3 * maxUnknownNames {
		if _, err := d.JSON(fmt.Appendf(nil, `{"Name":"A","k%d":1}`, i)); err != nil {
			t.Fatal(err)
		}
	}
	d.MoveCounts(tally)
	if got, others := len(tally.Unknown), tally.Unknown["A."+OtherNames]; got != maxUnknownNames+1 || others != 2*maxUnknownNames {
		t.Errorf("%d names, and %d others", got, others)
	}
}

func TestEventsLastUntilReset(t *testing.T) {
	d := newTestDecoder()
	var events []event.Event
	for i := range 100 {
		e, err := d.JSON(fmt.Appendf(nil, `{"Name":"A","k%d":0,"s":"\t%d","is":[%[2]d]}`, i%20, i))
		if err != nil {
			t.Fatal(err)
		}
		events = append(events, e)
	}
	for i := range events {
		events[i].Set(events[i].Type().CertaintySlot, event.DoubleValue(0))
	}
	for i, e := range events {
		if got, want := outcome(e, nil), fmt.Sprintf(`A s="\t%d" is=[%[1]d] Certainty=0`, i); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}
