package loader_test

import (
	"encoding/json"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// changed lists the rules of the shop whose meaning differs in another version of it.
func changed(t *testing.T, version string) string {
	t.Helper()
	meanings := map[string][32]byte{}
	for _, r := range load(t, version).Rules {
		meanings[r.Name] = r.Meaning
	}
	var names []string
	for _, r := range load(t, shop(t)).Rules {
		if meanings[r.Name] != r.Meaning {
			names = append(names, r.Name)
		}
	}
	return strings.Join(names, " ")
}

func TestMeaningFollowsWhatARuleDependsOn(t *testing.T) {
	const all = "Underpaid Takings Rising Refunded"
	for _, c := range []struct{ old, replacement, want string }{
		{`"bought.amount > 10"`, `"( bought.amount>10 )"`, ""},
		{`"Abs(`, `"ABS(`, ""},
		{`"trendN": 3`, `"trendN": "3", "description": "x", "rankingRelation": "Highest"`, ""},
		{`"trendRatio": 1.5`, `"trendRatio": "1.50", "assertion": "ignored"`, ""},
		{`"Single"`, `"SINGLE", "evaluationPolicy": "Immediate", "internalSegmentation": []`, ""},
		{`"epaType": "Basic"`, `"epaType": "Basic", "evaluationPolicy": "Deferred"`, ""},
		{`"atStartup": false`, `"atStartup": "False", "neverEnding": true`, ""},
		{`"value": "total"`, `"value": "total", "undeclared": "1"`, ""},
		{`"type": "Double", "defaultValue": "3 + 4"`, `"type": "Float", "defaultValue": 7, "path": "/sum"`, ""},
		{`"events": [`, `"events": [{"name": "New"},`, ""},
		{`"epas": [`, `"epas": [{"name": "New", "epaType": "Basic", "context": "OpenOrder", "inputEvents": [{"name": "Alert"}]},`, ""},
		{`"expression": "Refund.customer"`, `"expression": "Trim(Refund.customer)"`, ""},
		{`"dimension": 1`, `"dimension": 2`, ""},
		{`{"name": "Payment", "attributes": [`, `{"name": "Payment", "attributes": [{"name": "note", "type": "String"},`, ""},
		{`"lateness": 2000`, `"lateness": 0`, ""},

		{`"bought.amount > 10"`, `"bought.amount > 11"`, "Underpaid"},
		{`"Reuse"`, `"Consume"`, "Underpaid"},
		{`"Override"`, `"Last"`, "Underpaid"},
		{`"Sequence"`, `"All"`, "Underpaid"},
		{`"Single"`, `null`, "Underpaid"},
		{`60000`, `60001`, "Underpaid"},
		{`"Order.amount > 1"`, `""`, "Underpaid"},
		{`"3 + 4"`, `"8"`, "Underpaid"},
		{`"expression": "Order.customer"`, `"expression": "Trim(Order.customer)"`, "Underpaid"},
		{`"expression": "Payment.customer"`, `"expression": "Trim(Payment.customer)"`, "Underpaid Takings"},
		{`"Payment.amount * 2"`, `"Payment.amount * 3"`, "Takings"},
		{`"Sum"`, `"Max"`, "Takings"},
		{`"slidingPeriod": 1000`, `"slidingPeriod": 500`, "Takings"},
		{`"trendRatio": 1.5`, `"trendRatio": 2`, "Rising"},
		{`"Payment.amount / 3"`, `"Payment.amount"`, "Rising"},
		{`{"customer": "Refund.customer"}`, `{"Annotation": "Refund.customer"}`, "Refunded"},
		{`{"name": "value", "type": "Double"}`, `{"name": "value", "type": "Long"}`, "Underpaid Takings Rising"},
		{`"Europe/Berlin"`, `"Asia/Tokyo"`, all},
	} {
		equal(t, "rules changed by "+c.replacement, changed(t, edit(t, shop(t), c.old, c.replacement)), c.want)
	}
}

func TestEveryWayOfSavingMeansTheSame(t *testing.T) {
	source := shop(t)
	var tree any
	if err := json.Unmarshal([]byte(source), &tree); err != nil {
		t.Fatal(err)
	}
	sorted, err := json.Marshal(tree)
	if err != nil {
		t.Fatal(err)
	}
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(source)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	for name, version := range map[string]string{
		"one line, members sorted, > escaped": string(sorted),
		"byte order mark":                     "\ufeff" + source,
		"UTF-16 LE":                           utf16(unicode.LittleEndian),
		"UTF-16 BE":                           utf16(unicode.BigEndian),
		"CR LF":                               strings.ReplaceAll(source, "\n", "\r\n"),
		"CR":                                  strings.ReplaceAll(source, "\n", "\r"),
		"trailing commas":                     strings.NewReplacer("}", ",}", "]", ",]").Replace(source),
	} {
		equal(t, name+", problems", report(version), "")
		equal(t, name+", changed rules", changed(t, version), "")
	}
}

func TestPositionsDoNotDependOnTheWayOfSaving(t *testing.T) {
	source := edit(t, shop(t), `"Sum"`, `"Summ"`)
	for _, version := range []string{"\ufeff" + source, strings.ReplaceAll(source, "\n", "\r\n"), strings.ReplaceAll(source, "\n", "\r")} {
		equal(t, "problems", report(version), report(source))
	}
}
