package document

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

var anyObject = &Field{Form: Object}

func problemsOf(source string) string {
	var lines []string
	for _, p := range Read([]byte(source), anyObject).Problems() {
		lines = append(lines, fmt.Sprintf("%d:%d %s", p.Line, p.Column, p.Message))
	}
	return strings.Join(lines, "\n")
}

// These are the mistakes that cannot be shown in a text file.
func TestUnreadableText(t *testing.T) {
	for source, want := range map[string]string{
		"{\"city\": \"K\xf6ln\"}": "1:12 this is not UTF-8 text; save the file as UTF-8",
		"{\x00\"\x00a\x00":        "1:2 this is not UTF-8 text; save the file as UTF-8",
		"{\"a\":\u00a01}":         "1:6 JSON does not allow the invisible character U+00A0, which comes with pasted text; type a plain space",
		"{\"a\": \"\x1b[2J\"}":    `1:8 a string cannot hold this control character; write \u001b`,
		`{"a": "\ud83d"}`:         `1:8 this backslash starts no JSON escape; write \\ for a backslash`,

		"[" + strings.Repeat("0,", maxValues) + "]": "1:2000000 the file has more than 1000000 values",
	} {
		if got := problemsOf(source); got != want {
			t.Errorf("%.40q gives\n%s\nwant\n%s", source, got, want)
		}
	}
}

func TestProblemsAreCapped(t *testing.T) {
	lines := strings.Split(problemsOf(strings.Repeat("//\n", 5000)+"{}"), "\n")
	if last := lines[len(lines)-1]; len(lines) != 1001 || last != "5001:3 there are more errors than the 1000 that are listed" {
		t.Errorf("%d problems, the last being %s", len(lines), last)
	}
}

func TestExcerptOfALongLine(t *testing.T) {
	filler := strings.Repeat("é", 300)
	p := Read([]byte(`{"a": "`+filler+`", "b": oops, "c": "`+filler+`"}`), anyObject).Problems()[0]
	source := "…" + filler[:2*42] + `", "b": oops, "c": "` + filler[:2*48] + "…"
	if carets := strings.Repeat(" ", 51) + "^^^^"; p.Column != 316 || p.Source != source || p.Carets != carets {
		t.Errorf("column %d\n%s\n%s", p.Column, p.Source, p.Carets)
	}
}

func TestExcerptCannotSteerATerminal(t *testing.T) {
	if p := Read([]byte("{\x1b[2J\u202e}"), anyObject).Problems()[0]; p.Source != "{\ufffd[2J\ufffd}" {
		t.Errorf("the excerpt is %+q", p.Source)
	}
}

// plain gives what encoding/json makes of a value, with UseNumber.
func (n *Node) plain() any {
	switch n.shape {
	case boolean:
		return n.text == "true"
	case number:
		return json.Number(n.text)
	case quoted:
		return n.text
	case array:
		items := []any{}
		for _, item := range n.children {
			items = append(items, item.plain())
		}
		return items
	case object:
		members := map[string]any{}
		for _, member := range n.children {
			members[member.key] = member.plain()
		}
		return members
	}
	return nil
}

func FuzzParseAgreesWithEncodingJSON(f *testing.F) {
	f.Add(`{"a": [1, -2.5e+3, true, false, null, {}, []], "": "\"\\\/\b\f\n\r\t\u00e9\ud83d\ude00 é"}`)
	f.Add("{\r\n\t\"a\" : 0 , \"a\":1E5}")
	f.Add(`{"a": [01, 1., ]`)
	f.Fuzz(func(t *testing.T, source string) {
		d := Read([]byte(source), anyObject)
		problems := d.Problems()
		// Halves of surrogate pairs and deep nesting are refused on purpose.
		refusable := strings.Contains(strings.ToLower(source), `\ud`) || strings.Count(source, "[")+strings.Count(source, "{") > maxDepth
		if !json.Valid([]byte(source)) || !utf8.ValidString(source) || refusable && d.Failed() {
			return
		}
		var want any
		decoder := json.NewDecoder(strings.NewReader(source))
		decoder.UseNumber()
		if err := decoder.Decode(&want); err != nil {
			t.Fatal(err)
		}
		if d.Root == nil || !reflect.DeepEqual(d.Root.plain(), want) {
			t.Fatalf("%q is not read as %v; problems: %v", source, want, problems)
		}
	})
}
