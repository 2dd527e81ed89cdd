package tablefile

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/table"
)

var (
	tills = &table.Table{Name: "Tills", Key: 1, Zone: time.UTC, Columns: []event.Attribute{
		{Name: "city", Kind: event.String}, {Name: "tillId", Kind: event.Int}, {Name: "rate", Kind: event.Double},
	}}
	list    = &table.Table{Name: "Blocked", Zone: time.UTC, Columns: []event.Attribute{{Name: "merchant", Kind: event.String}}}
	secrets = &table.Table{Name: "Cards", Zone: time.UTC, Columns: []event.Attribute{
		{Name: "name", Kind: event.String}, {Name: "pin", Kind: event.Int, Sensitive: true},
		{Name: "since", Kind: event.Date}, {Name: "tags", Kind: event.String, Dimension: 1},
	}}
)

// describe gives the rows in the order of their keys with the warnings, or the error.
func describe(t *table.Table, result Result, err error) string {
	if err != nil {
		return err.Error()
	}
	return strings.Join(append([]string{fmt.Sprint(t.Holding(result.Put).Rows())}, result.Warnings...), "; ")
}

func checkReads(t *testing.T, declared *table.Table, wants map[string]string) {
	t.Helper()
	for text, want := range wants {
		result, err := Read(declared, []byte(text), "")
		if got := describe(declared, result, err); got != want {
			t.Errorf("%q:\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestATableAsPeopleSaveIt(t *testing.T) {
	const rows = "[[Lyon 7 1.5] [Nice 8 null]]"
	utf16 := "\xff\xfe" + strings.Join(strings.Split("Lyon\t7\t1.5\r\nNice\t8\t\r\n", ""), "\x00") + "\x00"
	checkReads(t, tills, map[string]string{
		"city,tillId,rate\nLyon,7,1.5\nNice,8,\n":                                               rows,
		"\ufeffRATE;Till ID;City;\r\n1,5;7;Lyon;\r\n;;;\r\n;8;Nice;\r\n":                        rows + `; rate: "1,5" is read with a decimal comma; a point is read as a decimal mark too, never as a thousands separator`,
		"Paris,7,9,a\nNice , 8,,b\n\n\"Lyon\",7,1.5,c":                                          rows,
		"city,tillId,rate\rLyon,7,1.5\rcity,tillId,rate\rNice,8,\r":                             rows,
		"Tills,,\n\ncity,tillId,rate\nLyon,7,1.5\nNice,8,\n":                                    rows + "; the header is on line 3; what is above it is skipped",
		"tillId,city,owner\n7,Lyon,x\n":                                                         `[[Lyon 7 null]]; the header lacks the column rate, which is left empty; these columns are not the table's, and are ignored: "owner"`,
		`[{"tillId":"7","city":"Lyon","rate":1.5},{"tillId":8,"city":"Nice"}]`:                  rows,
		`{"tillId":7,"city":"Lyon","rate":1.5}` + "\n" + `{"tillId":8,"city":"Nice","rate":""}`: rows,
		utf16: rows, "city,tillId,rate": "[]", "[]": "[]",
	})
	checkReads(t, list, map[string]string{
		"a\nb\n": "[[a] [b]]", "Merchant\na\nb": "[[a] [b]]", `["b", "a", 7]`: "[[7] [a] [b]]", "a|b\nc;d\n": "[[a|b] [c;d]]",
		"a;first\nb;second\n": "[[a] [b]]",
		"Merchant ID\na\n":    "[[Merchant ID] [a]]; line 1 is read as a row; if it is a header, it must name the column merchant",
		"a\nAcme, Inc\n":      `[[Acme] [a]]; line 2 has more fields than the first, and they are ignored; put a value that holds "," in double quotes`,
		"a\nmerchant\nb\n":    "line 1: this looks like a row, but line 2 looks like the header; put a header on the first line",
	})
}

func TestEveryBadLineIsNamed(t *testing.T) {
	checkReads(t, tills, map[string]string{
		"city,tillId,rate\nLyon,x,1\nNice,8,2\nPau,,3\nSète,9\nAix,10,1,5\n\"Foix,11,1\n\xe9,12,1": `line 2: tillId: "x" is not a number` + "\n" +
			"line 4: the key tillId has no value\nline 5: the header has 3 fields, and this row 2\nline 6: the header has 3 fields, and this row 4\n" +
			"line 7: a quoted field is not closed\n" + `line 8: city: "\xe9" is not valid UTF-8; save the input as UTF-8`,
		"city,tilId,rate\nLyon,7,1":        `line 1: the header lacks the column tillId; is that "tilId"?`,
		"city,tillId,city,rate\n":          `line 1: the header has "city" twice`,
		"town,till,fee\nLyon,7,1":          `line 1: tillId: "till" is not a number; if this line is a header, it must name the columns: city, tillId, rate`,
		"Lyon,7\n":                         "line 1: the row has 2 of the 3 fields that a file without a header needs: city, tillId, rate",
		"[\n{\"tillId\":7,\"cty\":1},\n8]": `line 2: table Tills has no column "cty"; did you mean "city"?` + "\nline 3: a row must be an object with the members city, tillId, rate",
		"[{\"tillId\":7}\n":                "line 2: what starts here is not the ] that ends the array; is the text cut short?",
		"[{\"tillId\":7},\n{\"till":        "line 2: what starts here is not valid JSON",
		"[]\n[]":                           "line 2: what starts here is not part of the JSON before it",
		"\n\n":                             errEmpty.Error(), ",,\n": errEmpty.Error(),
		"PK\x03\x04": "it is a zip archive or a spreadsheet; save it as CSV",
	})
	checkReads(t, secrets, map[string]string{
		"ann,12x4,,":        "line 1: pin: the value is not a number",
		"ann,1,01/02/2026,": `line 1: since: "01/02/2026" could have its day or its month first; write it as 2026-03-01`,
		"ann,1,46082,":      "[[ann 1 46082 null]]; since has a small number, which is read as milliseconds since 1970; if it counts a spreadsheet's days, save it as 2026-03-01",
	})
}

func TestAnExportReadsBackAndRunsNoFormula(t *testing.T) {
	const source = `[{"name":"=1+1","pin":-5,"since":"2026-03-01T12:00:00Z","tags":["a,b","c"]},{"name":"'=2"},{"name":"null"},
		{"name":" @x "},{"name":"it's \"so\"\n"},{"name":"'plain"}]`
	first, err := Read(secrets, []byte(source), JSON)
	if err != nil {
		t.Fatal(err)
	}
	var shown, masked bytes.Buffer
	_, _ = WriteCSV(&shown, secrets.Holding(first.Put), true), WriteCSV(&masked, secrets.Holding(first.Put), false)
	if got, want := shown.String(), strings.Join([]string{
		"name,pin,since,tags", `"' @x ",,,`, "''=2,,,", "'plain,,,", `'=1+1,-5,2026-03-01T12:00:00.000Z,"[""a,b"",""c""]"`, "\"it's \"\"so\"\"\n\",,,", "'null,,,", "",
	}, "\r\n"); got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	checkReads(t, secrets, map[string]string{shown.String(): describe(secrets, first, nil)})
	if _, err := Read(secrets, masked.Bytes(), CSV); strings.Contains(masked.String(), "-5") || !strings.Contains(fmt.Sprint(err), "pin holds the mask of an export") {
		t.Errorf("%s gives %v", &masked, err)
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"city,tillId,rate\nLyon,7,1.5", `[{"tillId":7}]`, `{"put":[{"tillId":7}],"remove":[8]}`, `{"put":`, "a;\"b\n"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		for _, declared := range []table.Table{*tills, *list, *secrets} {
			declared.Inline = declared.Holding(nil)
			whole, _ := Read(&declared, text, "")
			patch, _ := ReadPatch(&declared, text)
			for _, change := range []*table.Change{whole.Change, patch.Change} {
				if change == nil {
					continue
				}
				if _, err := table.NewSet([]*table.Table{&declared}).Apply(change); err != nil {
					t.Errorf("%s: what was read does not apply: %v", declared.Name, err)
				}
			}
		}
	})
}
