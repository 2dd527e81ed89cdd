package source

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
)

const (
	payA = `{"Name":"Pay","card_id":"a"}`
	payB = `{"Name":"Pay","card_id":"b"}`
)

func TestEveryFormatSurvivesEveryWayOfSaving(t *testing.T) {
	inputs := map[string]string{
		"jsonl": `{"Name":"Pay","OccurrenceTime":5,"card_id":"é","amount":1.5}` + "\n" + `{"Name":"Join","OccurrenceTime":6,"card_id":"b","name":"B"}` + "\n",
		"json": "[\n  {\n    \"Name\": \"Pay\", \"OccurrenceTime\": 5,\n    \"card_id\": \"é\", \"amount\": 1.5\n  },\n" +
			"  {\"name\": \"Join\", \"timestamp\": 6, \"attributes\":\n    {\"card_id\": \"b\", \"name\": \"B\"}}\n]\n",
		"csv": "Name,OccurrenceTime,card_id,amount,name\nPay,5,é,1.5,\nJoin,6,\"b\",,B\n",
		"tag": "Name=Pay;OccurrenceTime=5;card_id=é;amount=1.5;\nName=Join;OccurrenceTime=6;card_id=b;name=B\n",
	}
	replace := func(with string) func(string) string {
		return func(text string) string { return strings.ReplaceAll(text, "\n", with) }
	}
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(replace("\r\n")(text))
			return encoded
		}
	}
	savings := map[string]func(string) string{
		"clean": replace("\n"), "CR LF": replace("\r\n"), "CR": replace("\r"), "CR CR LF": replace("\r\r\n"), "blank rows": replace("\n\n \t\n"),
		"mixed ends":    func(text string) string { return strings.Replace(text, "\n", "\r\n", 1) },
		"no last end":   strings.TrimSpace,
		"UTF-8 mark":    func(text string) string { return "\ufeff" + text },
		"blank first":   func(text string) string { return "\n\n" + text },
		"UTF-16 little": utf16(unicode.LittleEndian), "UTF-16 big": utf16(unicode.BigEndian),
	}
	lineNumbers := regexp.MustCompile(`(?m)^\d+: `)
	for format, clean := range inputs {
		for saving, save := range savings {
			for _, name := range []string{"-", "events." + strings.ToUpper(format)} {
				got := lineNumbers.ReplaceAllString(transcript(name, strings.NewReader(save(clean)), payments(), Options{}), "")
				if want := "Pay 5 é 1.5\nJoin 6 b B"; got != want {
					t.Errorf("%s as %s, %s: got\n%s", format, name, saving, got)
				}
			}
		}
	}
}

func TestJSONLayouts(t *testing.T) {
	check(t, []example{
		{about: "nothing", input: "", want: "warning: it holds no event"},
		{about: "an empty array", input: "[ ]", want: "warning: it holds no event"},
		{about: "an array on one line, whatever the name", name: "a.jsonl", input: "[" + payA + "," + payB + "]", want: "1: Pay a\n1: Pay b"},
		{about: "objects one after another", name: "a.json", input: payA + payB + "\n" + payA, want: "1: Pay a\n1: Pay b\n2: Pay a"},
		{about: "pretty objects", input: "{\n\"Name\": \"Pay\",\n\"x\": [\n{}\n]}\n{\n\"Name\": \"Pay\", \"card_id\": \"}\\\"\"\n}", want: "1: Pay\n6: Pay }\""},
		{about: "bad lines", input: "garbage\n" + `{"Name":"Pay",` + "\n" + payA + "\nnull\n{\"Name\":\"\xff\"}\n" + payB, want: `
			1! invalid JSON at column 1: expected '{', found 'g'
			2! invalid JSON: the record ends where a name in double quotes should follow
			3: Pay a
			4! an event is a JSON object, but this is null
			5! column 10 is not valid UTF-8; save the input as UTF-8
			6: Pay b`},
		{about: "cut lines swallow no others", name: "a.json", input: `{"Name":"Pa` + "\n" + payA + "\n" + `{"x":` + "\n" + payB + "\n" + payA + "\n" + `{"x":[` + "\n" + payB, want: `
			1! invalid JSON: the record ends where the closing '"' should follow
			2: Pay a
			3! invalid JSON: the record ends where a value should follow
			4: Pay b
			5: Pay a
			6! invalid JSON: the record ends where a value should follow
			7: Pay b`},
		{about: "bad elements", input: "[\n  {\n    \"Name\": \"Pay\"\n    \"amount\": 1\n  },\n  7,\n  {\"Name\": \"Pay\",\n  " + payA + ",\n]", want: `
			4! element 1: invalid JSON at column 5: expected ',' or '}', found '"'
			6! element 2: an event is a JSON object, but this is a number
			7! element 3: invalid JSON: the record ends where a name in double quotes should follow
			8: Pay a`},
		{about: "an array cut short", input: "[" + payA + ",\n", want: `
			1: Pay a
			2! the array of events is not closed, so the input may be cut short`},
		{about: "a type for events without one", options: Options{EventType: "Pay"}, input: `{"card_id":"a"}`, want: "1: Pay a"},
	})
}

func TestProducersDescribeTheInput(t *testing.T) {
	const months = "formatter=csv csvEventType=Pay csvAttributeNames=OccurrenceTime,card_id dateFormat=yyyyMM"
	check(t, []example{
		{about: "tags", producers: []string{"formatter=TAG delimiter=| tagDataSeparator=: dateFormat=yyyy/dd/MM"},
			input: "Name:Pay|OccurrenceTime:1970/02/01|card_id:a;b", want: "1: Pay 86400000 a;b"},
		{about: "JSON despite a CSV producer, whose pattern is for text alone", producers: []string{months},
			input: `{"Name":"Pay","OccurrenceTime":197002}` + "\n" + `{"Name":"Pay","OccurrenceTime":"197002"}`, want: "1: Pay 197002\n2: Pay 2678400000"},
		{about: "the user's pattern is for numbers too", options: Options{DateFormat: "yyyyMMdd"},
			input: `{"Name":"Pay","OccurrenceTime":19700102}`, want: "1: Pay 86400000"},
		{about: "a bad pattern", producers: []string{"formatter=json dateFormat=ww"}, input: payA,
			want: `error: producer "P1": the date format "ww" has the letter w, which is not supported; put plain text in single quotes`},
		{about: "seconds", input: `{"Name":"Pay","OccurrenceTime":1772366400}`, want: `
			warning: line 1: OccurrenceTime 1772366400 is read as milliseconds, so it is in 1970; if it counts seconds, multiply it by 1000
			1: Pay 1772366400`},
		{about: "a spreadsheet", input: "PK\x03\x04\x14\x00", want: "error: it is a zip archive or a spreadsheet; save it as CSV"},
	})
}

func TestOptionsAreChecked(t *testing.T) {
	for want, options := range map[string]Options{
		`there is no format "xml"; choose jsonl, json, csv, tag, firehose, aimsun or grenoble`: {Format: "xml"},
		`columns are for CSV, but the format is tag`:                                           {Format: "tag", Columns: []string{"amount"}},
		`the network has no event type "pay"; did you mean "Pay"?`:                             {EventType: "pay"},
		`none of the columns a,b is an attribute of an event`:                                  {Columns: []string{"a", "b"}},
		`the date format "yyyy'T" has a quote that is not closed`:                              {DateFormat: "yyyy'T"},
	} {
		if err := options.Check(payments()); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// FuzzReader holds the result to be the same however the input is split among reads.
func FuzzReader(f *testing.F) {
	for _, seed := range []string{
		payA + "\r\n" + payB, "[\n {\"Name\":\n\"Pay\"},\n 1]", "Title\n\nName;card id\nPay;\"a\nb\"\n", "5,a\n6,b,\n", "Name=Pay;amount=1\r",
	} {
		f.Add(seed, uint8(0))
	}
	network := payments("formatter=csv csvEventType=Pay csvAttributeNames=OccurrenceTime,card_id")
	f.Fuzz(func(t *testing.T, input string, format uint8) {
		options := Options{Format: []string{"", "jsonl", "json", "csv", "tag", "firehose"}[format%6]}
		whole := transcript("-", strings.NewReader(input), network, options)
		if bytewise := transcript("-", iotest.OneByteReader(strings.NewReader(input)), network, options); sorted(whole) != sorted(bytewise) {
			t.Fatalf("at once:\n%s\na byte at a time:\n%s", whole, bytewise)
		}
	})
}

func sorted(text string) string {
	return strings.Join(slices.Sorted(strings.SplitSeq(text, "\n")), "\n")
}
