package source

import (
	"slices"
	"strings"
	"testing"
)

const (
	timed     = "OccurrenceTime,card_id\n"
	asMillis  = " is read as milliseconds, so it is in "
	ofPoint   = " is read with a decimal point; if the point separates thousands, export the numbers without it"
	ofDigits  = " has an exponent in place of its last digits, which a spreadsheet may have dropped; export the number in full"
	ofColumns = "the header on line 3 has other columns than the first, or another order; put its rows in a file of their own"
)

func TestDoubtsComeFromFilesAndBodiesAlike(t *testing.T) {
	for input, want := range map[string]string{
		"card_id;amount\na;950\nb;2.000\nc;12.500": `line 3: amount: "2.000"` + ofPoint,
		"card_id;amount\na;0.250\nb;1.25":          "",
		"card_id,amount\na,2.000":                  "",

		timed + "20260301,a":        "line 2: OccurrenceTime 20260301" + asMillis + "1970; if its digits spell a date, give yyyyMMdd as the date format",
		timed + "20260301120000,a":  "line 2: OccurrenceTime 20260301120000" + asMillis + "2612; if its digits spell a date, give yyyyMMddHHmmss as the date format",
		timed + "1772366400,a":      "line 2: OccurrenceTime 1772366400" + asMillis + "1970; if it counts seconds, multiply it by 1000",
		timed + "46082,a":           "line 2: OccurrenceTime 46082" + asMillis + "1970; if it is a spreadsheet's count of days, export the column as dates such as 2026-03-01 12:00:00",
		timed + "1772366400000,a":   "",
		timed + "20000000,a":        "",
		`{"OccurrenceTime": 45000}`: "",

		"card_id,amount\n4.11111E+15,1": `line 2: card_id: "4.11111E+15"` + ofDigits,
		"card_id,amount\na,4.11111E+15": "",

		"amount,card_id\n1,\"Ann\n2,Bob\n3,TV 55\"\n": `line 2: a quoted field makes one row of 3 lines that look like rows; ` +
			`if its quotes are text, put each such field in quotes and write its own as ""`,
		"card_id,amount\n\"two\nlines\",1\n": "",

		"Name,card_id\nAnn Lee,a": `the column "Name" gives each row's event type; if it holds something else, rename it, and every row is read as Pay`,
		"\n":                      "it holds no event",
	} {
		options := Options{EventType: "Pay"}
		var fromFile []string
		for line := range strings.SplitSeq(transcript("-", strings.NewReader(input), payments(), options), "\n") {
			if warning, ok := strings.CutPrefix(line, "warning: "); ok {
				fromFile = append(fromFile, warning)
			}
		}
		body, err := Decode("-", []byte(input), payments(), options)
		if err != nil {
			t.Fatal(err)
		}
		if strings.Join(fromFile, "\n") != want || !slices.Equal(body.Warnings, fromFile) {
			t.Errorf("%q: a file gives %q and a body %q, want %q", input, fromFile, body.Warnings, want)
		}
	}
}

func TestRivalHeaders(t *testing.T) {
	const skipped = "warning: the header is on line 3; what is above it is skipped\n4: Pay a 1.0"
	check(t, []example{
		{about: "another order", options: asPay, input: "card_id,amount\n7,1\namount,card_id\n2,8\nCard ID,Amount\n9,3",
			want: "2: Pay 7 1.0\n4! " + ofColumns + "\n6: Pay 9 3.0"},
		{about: "labels above", options: asPay, input: "Card ID,ann\nAmount,all\ncard_id,amount\na,1", want: skipped},
		{about: "a label and a date above", options: asPay, input: "Card ID,ann\nFrom,2026-03-01\ncard_id,amount\na,1", want: skipped},
		{about: "two labels and a title above", options: asPay, input: "Card ID,ann,Amount,all\nMarch\nName,card_id,amount\nPay,a,1", want: skipped},
	})
}
