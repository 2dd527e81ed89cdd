package loader_test

import (
	"regexp"
	"testing"
)

func TestTheRulesOnTheWindowsPageLoadWithoutAProblem(t *testing.T) {
	const events = `
		{"name": "Payment", "attributes": [{"name": "card", "type": "String"}, {"name": "amount", "type": "Double"}]},
		{"name": "Refund", "attributes": [{"name": "account", "type": "String"}]},
		{"name": "Alert", "attributes": [{"name": "card", "type": "String"}]},
		{"name": "Total", "attributes": [{"name": "card", "type": "String"}, {"name": "day", "type": "Date"}, {"name": "amount", "type": "Double"}]}`
	rules := regexp.MustCompile("(?s)```json\n(.*?)```").FindAllStringSubmatch(read(t, "../../docs/windows.md"), -1)
	equal(t, "examples", len(rules), 4)
	for _, rule := range rules {
		equal(t, "problems", report(`{"epn": {"events": [`+events+`], "epas": [`+rule[1]+`]}}`), "")
	}
}
