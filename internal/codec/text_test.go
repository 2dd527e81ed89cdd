package codec

import (
	"encoding/csv"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/portent-cep/portent/internal/event"
)

var testTable = &Table{
	Delimiter: ";", Origin: "the header", Padding: 1,
	Columns: []string{"type", " S", "I", "x", "Is", "note"},
	Header:  []string{"type", "S", "I", "x", "Is", "note"},
}

const csvCases = `
A;a b;1;2.5;[1, 2];n
	A s="a b" i=1 x=2.5 is=[1,2]
"A" ; " a;""b"" " ; "1" ; 2,5 ; "[]" ;;
	A s=" a;\"b\" " i=1 x=2.5 is=[]
A;5" disk;;null;NULL;
	A s="5\" disk" i=null x=null is=null
A;NULL;12,0;0,125;;
	A s="NULL" i=12 x=0.125 is=null
;;;
	error: the row holds no event
type;S;I;x;Is;note
	error: the row holds no event
A;;;1,234;;
	error: x: "1,234" could have a thousands separator or a decimal mark; write numbers as 1234 or 1234.5
A;;1.000;;;
	error: i: "1.000" could have a thousands separator or a decimal mark; write numbers as 1234 or 1234.5
A;;;1.234,5;;
	error: x: "1.234,5" is not a plain number; write it as 1234.5, with a decimal point and no thousands separator
A;;;;1, 2;
	error: is: "1, 2" is not an array
A;a;1;2
	error: the row has 4 fields, but the header has 6
A;a;1;2;;;more
	error: the row has 7 fields, but the header has 6
A,a,1,2,,
	error: the row has no ";" between fields, but the header has 6 columns
A;"a;1;2;;
	error: a quoted field is not closed
A;"a"b;1;2;;
	error: a quoted field has text after its closing quote; write a quote inside one as ""
Nested;;;;;
	error: Nested.amount is required, but missing
`

func TestCSV(t *testing.T) {
	d := NewDecoder(Settings{Types: testCatalog(), DecimalComma: true})
	cases(t, csvCases, func(input string) string { return outcome(d.CSV(testTable, []byte(input))) })
	want := `x: "2,5" is read with a decimal comma; a point is read as a decimal mark too, never as a thousands separator`
	if len(d.Warnings) != 1 || d.Warnings[0].Text != want {
		t.Errorf("warnings: %q", d.Warnings)
	}
}

func TestColumnsFindAttributes(t *testing.T) {
	typ := event.NewType("T", []event.Attribute{
		{Name: "card_id"}, {Name: "cardId"}, {Name: "cost"}, {Name: "amount", Path: []string{"pay", "sum"}},
	})
	cases(t, `
		Occurrence Time,AMOUNT,other,
			OccurrenceTime amount - -
		pay.sum,COST,Cost
			amount cost Cost
		card_id,Card ID,amount,Amount
			card_id cardId amount -
		Card ID
			the column "Card ID" could be card_id or cardId; spell it exactly
		amount,amount
			the columns "amount" and "amount" both give amount
	`, func(input string) string {
		slots, err := (&Table{Columns: strings.Split(input, ","), NameColumn: NoColumn}).Slots(typ)
		if err != nil {
			return err.Error()
		}
		names := slices.Repeat([]string{"-"}, len(slots))
		for i, slot := range slots {
			if slot >= 0 {
				names[i] = typ.Attributes[slot].Name
			}
		}
		return strings.Join(names, " ")
	})
}

const tagCases = `
Name=A;s=it's a=b;i=5000000000;b=False;ss=[a, b];
	A s="it's a=b" i=5000000000 b=false ss=["a","b"]
i = 1 ; other = 2 ;; Name = A
	A i=1
Name=A;s='';i=;x=null;o={"a": 1}
	A s=null i=null x=null o={"a":1}
Name=A;d=01/03/2026-12:00:00;o=plain
	A d="2026-03-01T12:00:00.000Z" o="plain"
Name=A;s=a;b
	error: tag 3 is not of the form name=value
Name=A;i=1;i=2
	error: i is given twice
Name=A;x=1,5
	error: x: "1,5" is not a plain number; write it as 1234.5, with a decimal point and no thousands separator
i=1
	error: the event has no Name, and no event type was given for such events
`

func TestTags(t *testing.T) {
	d := newTestDecoder()
	cases(t, tagCases, func(input string) string { return outcome(d.Tag(Tags{";", "="}, []byte(input))) })
}

// FuzzCSV holds the splitter equal to encoding/csv on what that writes.
func FuzzCSV(f *testing.F) {
	for _, line := range pairs(csvCases) {
		f.Add(line)
	}
	types := testCatalog()
	f.Fuzz(func(t *testing.T, row string) {
		d := NewDecoder(Settings{Types: types, DecimalComma: true})
		if e, err := d.CSV(testTable, []byte(row)); err == nil {
			checkReadsBack(t, types, e)
		}
		want := strings.Split(strings.ReplaceAll(row, "\r", ""), "a")
		for i := range want {
			want[i] = strings.TrimSpace(want[i])
		}
		var written strings.Builder
		if err := csv.NewWriter(&written).WriteAll([][]string{want}); err != nil {
			t.Fatal(err)
		}
		got, err := (&Splitter{Delimiter: ","}).Split(strings.TrimSuffix(written.String(), "\n"))
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("%q gives %q, %v; want %q", written.String(), got, err, want)
		}
	})
}

func FuzzTags(f *testing.F) {
	for _, line := range pairs(tagCases) {
		f.Add(line)
	}
	types := testCatalog()
	f.Fuzz(func(t *testing.T, line string) {
		e, err := NewDecoder(Settings{Types: types}).Tag(Tags{";", "="}, []byte(line))
		if err == nil {
			checkReadsBack(t, types, e)
		} else if !utf8.ValidString(err.Error()) {
			t.Fatalf("%q gives the error %q", line, err)
		}
	})
}

// checkReadsBack checks that an event has its declared types, and survives being written.
func checkReadsBack(t *testing.T, types *event.Catalog, e event.Event) {
	t.Helper()
	written := Marshal(&e)
	if !json.Valid(written) || strings.Contains(outcome(e, nil), "of the wrong kind") {
		t.Fatalf("%s is written as %s", outcome(e, nil), written)
	}
	again, err := NewDecoder(Settings{Types: types}).JSON(written)
	if err != nil {
		t.Fatalf("%s: %v", written, err)
	}
	// JSON has no integer -0, and an Object has no declared type to say that it was a Double.
	if got := string(Marshal(&again)); strings.ReplaceAll(got, "-0", "0") != strings.ReplaceAll(string(written), "-0", "0") {
		t.Fatalf("%s reads back as %s", written, got)
	}
}
