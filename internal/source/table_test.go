package source

import (
	"strings"
	"testing"

	"github.com/portent-cep/portent/internal/model"
)

var asPay = Options{Format: "csv", EventType: "Pay"}

func TestHeaders(t *testing.T) {
	check(t, []example{
		{about: "another case, spaces and tabs", input: "NAME\t Card ID \tAMOUNT\nPay\ta,b\t1\n", want: "2: Pay a,b 1.0"},
		{about: "quoted fields", options: asPay, input: "\"card_id\";\"amount\"\r\n\"a\r\n\r\n;\"\"b\"\"\";\"1\"\r\nc;2", want: `
			2: Pay a\n\n;"b" 1.0
			5: Pay c 2.0`},
		{about: "a title, details and group names", options: asPay, input: "March payments,,\nName,Monday's export,\nDate,2026-03-01,\n,,\nCard,,Amount\ncard_id,note,amount\na,,1\n", want: `
			warning: the header is on line 6; what is above it is skipped
			7: Pay a 1.0`},
		{about: "Excel's hint", options: asPay, input: "sep=;\ncard_id;amount\na;1,5\nb;2,5", want: `
			warning: the header is on line 2; what is above it is skipped
			warning: line 3: amount: "1,5" is read with a decimal comma; a point is read as a decimal mark too, never as a thousands separator
			3: Pay a 1.5
			4: Pay b 2.5`},
		{about: "data above the header", options: asPay, input: "7,1\ncard_id,amount\n8,2", want: `
			1! the row looks like data, but is above the header
			3: Pay 8 2.0`},
		{about: "one column", options: asPay, input: "amount\n1\n2", want: "2: Pay 1.0\n3: Pay 2.0"},
		{about: "one known column among others", options: asPay, input: ",shop,amount\n0,x,1\n", want: "2: Pay 1.0"},
		{about: "only a header", options: asPay, input: "card_id,amount", want: "warning: it holds no event"},
		{about: "a delimiter after each row", options: asPay, input: "card_id,amount\na,1,\nb,2,\n,,\n", want: "2: Pay a 1.0\n3: Pay b 2.0"},
		{about: "a delimiter after the header", options: asPay, input: "card_id,amount,\na,1\n", want: "2: Pay a 1.0"},
		{about: "two files joined", options: asPay, input: "card_id\na\ncard_id\nb\n", want: "2: Pay a\n4: Pay b"},
		{about: "bad rows", options: asPay, input: "amount,card_id\n1,a\n1,5,\n2,\"b\n3,c\n4,\"d\"\nTotal,\n5,caf\xe9", want: `
			2: Pay a 1.0
			3! the row has 3 fields, but the header has 2
			4! a quoted field is not closed
			5: Pay c 3.0
			6: Pay d 4.0
			7! amount: "Total" is not a number
			8! card_id: "caf\xe9" is not valid UTF-8; save the input as UTF-8`},
		{about: "a column twice", options: asPay, input: "Amount,AMOUNT,card_id\n1,2,a", want: `error: the columns "Amount" and "AMOUNT" both give amount`},
		{about: "UTF-16 without its mark", options: asPay, input: "c\x00a\x00r\x00d\x00_\x00i\x00d\x00\n\x00a\x00",
			want: "error: it has no header that names an attribute, such as OccurrenceTime or card_id; add one, or give the columns"},
		{about: "no header", options: asPay, input: "a,1\n",
			want: "error: it has no header that names an attribute, such as OccurrenceTime or card_id; add one, or give the columns"},
	})
}

func TestRowsFindTheirType(t *testing.T) {
	check(t, []example{
		{about: "none", input: "card_id,amount\na,1", want: "error: it has no Name column; add one, or give the event type"},
		{about: "an attribute called name", options: Options{EventType: "Join"}, input: "Card ID,Name\na,Ann", want: "2: Join a Ann"},
		{about: "an unknown column called name", options: asPay, input: "card_id,name\na,Ann", want: "2: Pay a"},
		{about: "a column outranks the option", options: asPay, input: "card_id,Name\na,Join\nb,\nc,Ann", want: `
			2: Join a
			3: Pay b
			4! the network has no event type "Ann"`},
	})

	network := payments()
	network.Rules = []*model.Rule{{Derivations: []model.Derivation{{Type: network.Types.Lookup("Join")}}}}
	if got := transcript("-", strings.NewReader("card_id,amount\na,1"), network, Options{}); got != "2: Pay a 1.0" {
		t.Errorf("with one type of input: %s", got)
	}
}

func TestTablesWithoutHeader(t *testing.T) {
	const (
		pay   = `formatter=csv csvEventType=Pay csvAttributeNames=card_id,skipped,amount filename=D:\data\pay.txt`
		join  = "formatter=csv csvEventType=Join csvAttributeNames=card_id,skipped,name"
		multi = "formatter=multi_csv eventTypeNameIndex=1 csvAttributeNames=card_id,kind,amount,name delimiter=::"
	)
	columns := Options{EventType: "Pay", Columns: []string{"card_id", " amount"}}
	check(t, []example{
		{about: "given columns", options: columns, input: "amount;1\nb;2", want: "1: Pay amount 1.0\n2: Pay b 2.0"},
		{about: "given columns rename a header", options: columns, input: "card_id,sum\na,1", want: `
			warning: line 1 is a header, but the given columns are used in its place
			2: Pay a 1.0`},
		{about: "a good header outranks given columns", options: columns, input: "amount,card_id\n1,a", want: `
			warning: line 1 is a header, and is used in place of the given columns
			2: Pay a 1.0`},
		{about: "a producer's columns", producers: []string{pay}, input: "a,1\nb,,2\n", want: `
			1! the row has 2 fields, but the producer "P1" has 3
			2: Pay b 2.0`},
		{about: "with another delimiter", producers: []string{pay}, input: "a\t\t1", want: "1: Pay a 1.0"},
		{about: "a header outranks a producer", producers: []string{join, pay}, input: "amount,card_id\n1,a", want: "2: Pay a 1.0"},
		{about: "the wrong file", producers: []string{pay}, input: "a,1\n",
			want: `error: it has no header that names an attribute, and no row at its top has the 3 fields of the producer "P1"; line 1 has 2`},
		{about: "two producers", producers: []string{join, pay}, input: "a,,1",
			want: `error: it has no header, and fits both the producers "P1" and "P2"; give the event type or the columns`},
		{about: "told apart by the file's name", name: "in/pay.txt", producers: []string{join, pay}, input: "a,,1", want: "1: Pay a 1.0"},
		{about: "told apart by the type", options: asPay, producers: []string{join, pay}, input: "a,,1", want: "1: Pay a 1.0"},
		{about: "multi_csv", producers: []string{multi}, input: "a::Pay::1::\nb::Join::::Bo", want: "1: Pay a 1.0\n2: Join b Bo"},
		{about: "multi_csv with a header", producers: []string{multi}, input: "Kind,card_id,name\nJoin,b,Bo", want: "2: Join b Bo"},
	})
}
