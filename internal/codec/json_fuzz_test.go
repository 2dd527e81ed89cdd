package codec

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/portent-cep/portent/internal/event"
)

// FuzzJSON holds the decoder equal to encoding/json, and to itself whatever it read before.
func FuzzJSON(f *testing.F) {
	lines := pairs(jsonCases)
	for i := 0; i < len(lines); i += 2 {
		f.Add(lines[i], lines[i])
	}
	types := testCatalog()
	f.Fuzz(func(t *testing.T, before, record string) { checkJSON(t, types, before, record) })
}

// Small edits keep most of a record's shape, which is where a wrong guess could slip through.
func TestEditedRecordsAgreeWithEncodingJSON(t *testing.T) {
	random, lines, types := rand.New(rand.NewPCG(1, 2)), pairs(jsonCases), testCatalog()
	edits := []string{"", "0", "7", "-", ".", "e", "E+1", `"`, `\`, " ", ",", ":", "/", "}", "[", "null", "\x1f", "\xff", "é", "12345678", "true", strings.Repeat("x", 32), `\ud83d`}
	for range 12_000 {
		before := lines[random.IntN(len(lines)/2)*2]
		at := random.IntN(len(before))
		if random.IntN(8) == 0 {
			checkJSON(t, types, before, before[:at])
		} else {
			checkJSON(t, types, before, before[:at]+edits[random.IntN(len(edits))]+before[min(len(before), at+random.IntN(5)):])
		}
	}
}

func checkJSON(t *testing.T, types *event.Catalog, before, record string) {
	fresh, freshTally := NewDecoder(Settings{Types: types}), NewTally()
	e, err := fresh.JSON([]byte(record))
	fresh.MoveCounts(freshTally)
	// With slack a record is read by strides. What lies there would complete one that was cut short.
	slack := before[min(len(before), len(record)):] + strings.Repeat(`7"}`, Slack)
	for _, text := range [][]byte{slices.Clip([]byte(record)), []byte(record + slack)[:len(record)]} {
		used, usedTally := NewDecoder(Settings{Types: types}), NewTally()
		_, _ = used.JSON([]byte(before))
		used.MoveCounts(NewTally())
		if got, want := outcome(used.JSON(text)), outcome(e, err); got != want {
			t.Fatalf("%q gives %s, but after %q gives %s", record, want, before, got)
		}
		if used.MoveCounts(usedTally); !reflect.DeepEqual(freshTally, usedTally) {
			t.Fatalf("%q counts %v, but after %q counts %v", record, freshTally, before, usedTally)
		}
	}

	_, badSyntax := errors.AsType[*SyntaxError](err)
	if valid := json.Valid([]byte(record)) && utf8.ValidString(record); valid == badSyntax && fresh.scan.expected != tooDeep {
		t.Fatalf("%q: valid is %t, but the error is %v", record, valid, err)
	}
	if err != nil {
		return
	}
	if written := Marshal(&e); !json.Valid(written) || bytes.ContainsAny(written, "\r\n") {
		t.Fatalf("%q is written as %q", record, written)
	}
	var members map[string]any
	standard := json.NewDecoder(strings.NewReader(record))
	if standard.UseNumber(); standard.Decode(&members) != nil || members["Name"] != "A" {
		return
	}
	for slot, a := range e.Type().Attributes {
		want, given := members[a.Name]
		if v := e.Given(slot); a.Name != nameKey && (given == v.IsAbsent() || given && !sameValue(v, want)) {
			t.Fatalf("%q: %s is %s, but encoding/json has %v", record, a.Name, appendValue(nil, v), want)
		}
	}
}

// sameValue passes text for another kind, of which encoding/json has no opinion.
func sameValue(v event.Value, want any) bool {
	switch want := want.(type) {
	case nil:
		return v.Is(event.Null)
	case bool:
		return v.String() == strconv.FormatBool(want) || v.Is(event.Int) && v.Bool() == want
	case string:
		return v.Kind() != event.String || v.Str() == want
	case json.Number:
		return sameNumber(v, string(want))
	case []any:
		same := v.Kind() == event.Array && len(v.Elements()) == len(want)
		for i := 0; same && i < len(want); i++ {
			same = sameValue(v.Elements()[i], want[i])
		}
		return same
	}
	var got any
	standard := json.NewDecoder(strings.NewReader(v.String()))
	standard.UseNumber()
	return v.Kind() == event.Object && standard.Decode(&got) == nil && reflect.DeepEqual(got, want)
}

func sameNumber(v event.Value, text string) bool {
	x, err := strconv.ParseFloat(text, 64)
	switch v.Kind() {
	case event.String:
		return v.Str() == text
	case event.Double:
		return err == nil && math.Float64bits(x) == math.Float64bits(v.Double())
	}
	if x == 0 {
		mantissa, _, _ := strings.Cut(strings.ToLower(text), "e")
		return v.Int() == 0 && strings.Trim(mantissa, "-0.") == ""
	}
	exact, ok := new(big.Rat).SetString(text)
	return ok && exact.Cmp(big.NewRat(v.Int(), 1)) == 0
}

func TestNumbersAgreeWithStrconv(t *testing.T) {
	random, d := rand.New(rand.NewPCG(3, 4)), newTestDecoder()
	digits := func(most int) string {
		text := make([]byte, 1+random.IntN(most))
		for i := range text {
			text[i] = "00001234567899"[random.IntN(14)]
		}
		return string(text)
	}
	for range 30_000 {
		text := []string{"", "", "-"}[random.IntN(3)] + "9"[:random.IntN(2)] + digits(20)
		if random.IntN(2) == 0 {
			text += "." + digits(1+random.IntN(20))
		}
		if random.IntN(4) == 0 {
			text += "e" + "-"[:random.IntN(2)] + digits(2)
		}
		exact, _ := new(big.Rat).SetString(text)
		valid, whole := json.Valid([]byte(text)), exact.IsInt() && exact.Num().IsInt64()
		isDate := whole && event.MinDate <= exact.Num().Int64() && exact.Num().Int64() <= event.MaxDate
		for name, fits := range map[string]bool{"x": valid, "i": valid && whole, "d": valid && isDate} {
			d.Reset()
			e, err := d.JSON(slices.Grow([]byte(`{"Name":"A","`+name+`":`+text+`,"s":"padding"}`), random.IntN(2)*Slack))
			slot, _ := d.settings.Types.Lookup("A").Slot(name)
			if fits != (err == nil) || fits && !sameNumber(e.Get(slot), text) {
				t.Fatalf("%s as %s gives %s", text, name, outcome(e, err))
			}
		}
	}
}

func TestUsualDatesReadAsOthersDo(t *testing.T) {
	random, types := rand.New(rand.NewPCG(5, 6)), testCatalog()
	for range 3000 {
		layout := []string{time.RFC3339, event.DateLayout}[random.IntN(2)]
		text := []byte(time.UnixMilli(event.MinDate + random.Int64N(event.MaxDate-event.MinDate)).UTC().Format(layout))
		if random.IntN(2) == 0 {
			text[random.IntN(len(text)-1)] = "0369/:Z"[random.IntN(7)]
		}
		record := func(date string) string { return `{"Name":"A","d":"` + date + `","b":true}` }
		checkJSON(t, types, record("2026-03-01T12:00:00Z"), record(string(text)))
		// A small z is read the long way.
		usual, ok := parseISO(string(text))
		if other, otherOK := parseISO(string(text[:len(text)-1]) + "z"); ok != otherOK || ok && usual != other {
			t.Fatalf("%s gives %v, not %v", text, usual, other)
		}
	}
}
