package api

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

const explainPath = "POST " + orders + "/explain/"

func TestAnAlertIsExplainedByItsCursorOrItsId(t *testing.T) {
	s := withOrders(t, setup{})
	s.post(order("a", 50, 1), order("b", 60, 2), `{"Name":"Payment","id":"b","OccurrenceTime":3000}`, order("c", 70, 12))
	var tree struct {
		Alert struct{ Event struct{ ID string } }
	}
	byCursor := s.do(explainPath+"alert", `{"cursor": 1}`).has(`{"cursor": 1, "gaps": [], "alert": {"event": {"type": "Unpaid"}, "derivation": {
		"agent": "NoPayment", "version": 1, "key": [{"name": "Id", "value": "a"}], "notes": [{"text": "no Payment came"}],
		"behind": [{"roles": ["opened the window"], "event": {"entry": 2, "line": 1, "attributes": {"amount": 50}}}]}}}`)
	byCursor.into(&tree)
	equal(t, s.do(explainPath+"alert", fmt.Sprintf(`{"id": %q}`, strings.ToUpper(tree.Alert.Event.ID))).body, byCursor.body)

	s.do(explainPath+"alert", `{"cursor": 2}`).fails(404, "not-found", "no derived event has the cursor 2; the last has 1")
	s.do(explainPath+"alert", `{"id": "a"}`).fails(404, "not-found", `no derived event that is still kept has the id "a"`)
	s.do(explainPath+"alert", `{}`).fails(400, "bad-request", `give either "id" or "cursor"`)
	s.do(explainPath+"alert", `{"cursor": 0}`).fails(400, "bad-request", `"cursor" must be a whole number from 1`)
	s.do(explainPath+"alert", `{"cursor": 1, "limit": 0}`).fails(400, "bad-request", `"limit" must be from 1 to 2000`)
}

func TestAKeyIsExplainedOverATimeAndAsItStands(t *testing.T) {
	s := withOrders(t, setup{})
	s.do(explainPath+"key", `{"agent": "NoPayment", "key": "a"}`).has(`{"events": 0, "steps": []}`)
	s.post(order("a", 50, 1), `{"Name":"Payment","id":"a","OccurrenceTime":23000}`, order("a", 70, 30))
	s.do(explainPath+"key", `{"agent": "NoPayment", "key": {"id": "a"}}`).has(`{"events": 3, "fired": 1, "steps": [
		{"cause": "event", "notes": [{"kind": "opened"}]},
		{"cause": "timer", "notes": [{"kind": "closed"}, {"kind": "progress"}, {"kind": "fired", "alert": {"type": "Unpaid"}}]},
		{"event": {"type": "Payment"}, "notes": [{"kind": "no-window", "text": "no window was open: arrived 12 s after the window closed"}]},
		{"notes": [{"kind": "opened"}]}], "open": [{"until": "1970-01-01T00:00:40.000Z"}]}`)
	s.do(explainPath+"key", `{"agent": "OverAHundred", "key": ["a"], "from": 0, "to": "1970-01-01T00:00:05Z"}`).has(`{
		"steps": [{"notes": [{"kind": "opened"}, {"text": "failed ` + "`Order.amount > 100`" + `: Order.amount is 50 (filter)"}]}],
		"open": [{"until": "1970-01-01T00:00:11.000Z"}]}`)
	s.do(explainPath+"key", `{"cursor": 1, "limit": 1}`).has(`{"agent": "NoPayment", "leftOut": 1, "to": "1970-01-01T00:00:11.000Z"}`)
	for _, question := range []string{`{"key": "a"}`, `{"cursor": 1}`} {
		s.do(explainPath+"windows", question).has(`{"time": "1970-01-01T00:00:30.000Z", "agents": [
			{"agent": "OverAHundred", "open": [{"since": "1970-01-01T00:00:30.000Z"}]}, {"agent": "NoPayment", "open": [{"text": "it holds no event"}]}]}`)
	}

	s.do(explainPath+"key", `{"agent": "NoPaymnt", "key": "a"}`).fails(404, "not-found", `the network has no agent "NoPaymnt"; did you mean "NoPayment"?`)
	s.do(explainPath+"key", `{"agent": "NoPayment"}`).fails(400, "bad-request", "NoPayment is keyed by Id; give the key")
	s.do(explainPath+"key", `{"agent": "NoPayment", "key": [[]]}`).fails(400, "bad-request", `"key" must be text or a number, or a list or an object of those`)
	s.do(explainPath+"key", `{"agent": "NoPayment", "key": "a", "from": 2, "to": 1}`).fails(400, "bad-request", "the time asked about begins after it ends, at 1970-01-01T00:00:00.001Z")
	s.do(explainPath+"key", `{"agent": "NoPayment", "key": "a", "to": "noon"}`).is(http.StatusBadRequest)
	s.do(explainPath+"windows", `{}`).fails(400, "bad-request", "give the key")
}

// Only Order.id is marked, and only after the events have come.
func TestExplanationsMaskWhatIsSensitiveUnlessAnOperatorAsks(t *testing.T) {
	const card = "4000123412349876"
	s := withOrders(t, setup{token: rootToken})
	s.do("POST "+orders+"/events", "["+order(card, 500, 1)+","+order(card, 5, 12)+"]", asRoot).is(http.StatusOK)
	s.do("PUT "+orders, ordersRules(`"name": "id", "type": "String"`, `"name": "id", "type": "String", "sensitive": true`), asRoot).is(http.StatusOK)
	viewer, operator := "Authorization: Bearer "+s.newToken("vi", "viewer"), "Authorization: Bearer "+s.newToken("op", "operator")
	for _, question := range []string{`alert {"cursor": 1`, `alert {"cursor": 2`, `key {"cursor": 2`, `key {"agent": "OverAHundred", "key": ` + card, `windows {"cursor": 1`} {
		route, body, _ := strings.Cut(question, " ")
		if masked := s.do(explainPath+route, body+"}", viewer).has(`{"masked": true}`).body; strings.Contains(masked, card[:12]) || !strings.Contains(masked, "****9876") {
			t.Errorf("%s is not masked: %s", question, masked)
		}
		s.do(explainPath+route, body+`, "reveal": true}`, viewer).is(http.StatusForbidden)
		if shown := s.do(explainPath+route, body+`, "reveal": true}`, operator).has(`{"masked": false}`).body; !strings.Contains(shown, card) {
			t.Errorf("%s is not revealed: %s", question, shown)
		}
	}
	audit := s.do("GET /api/v1/audit", "", asRoot).body
	equal(t, strings.Count(audit, "reveal explanation"), 5)
	equal(t, strings.Contains(audit+s.log.String(), card), false)
}
