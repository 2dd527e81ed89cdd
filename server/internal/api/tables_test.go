package api

import (
	"net/http"
	"strings"
	"testing"
)

const (
	tills = orders + "/tables/Tills"
	cards = orders + "/tables/Cards"
)

func withTables(t *testing.T, with setup) *server {
	t.Helper()
	s := newServer(t, with)
	s.do("PUT "+orders, ordersRules(`"events":`, `"tables": [
		{"name": "Tills", "key": "id", "columns": [{"name": "id", "type": "Long"}, {"name": "city", "type": "String"}], "rows": [{"id": 1}]},
		{"name": "Cards", "key": "card", "columns": [{"name": "card", "type": "String", "sensitive": true}, {"name": "why", "type": "String"}]}],
		"events":`), "Authorization: Bearer "+with.token).is(http.StatusCreated)
	return s
}

func TestRowsAreReplacedPatchedAndRead(t *testing.T) {
	s := withTables(t, setup{})
	s.do("GET "+orders+"/tables", "").has(`{"tables": [{"name": "Tills", "key": "id", "size": 1, "changed": null}, {"columns": [{"sensitive": true}, {}]}]}`)
	s.do("PUT "+tills+"?comment=monday", "city,id,x\nLyon,10,\n=cmd(),9,\nPau,2,\n", "Content-Type: text/csv").
		has(`{"size": 3, "changedBy": "local", "warnings": ["these columns are not the table's, and are ignored: \"x\""]}`)
	s.do("GET "+tills+"?limit=2", "").has(`{"rows": [{"id": 2, "city": "Pau"}, {"id": 9}], "next": 2, "size": 3}`)
	s.do("GET "+tills+"?after=2", "").has(`{"rows": [{"id": 10}], "next": 3}`)
	s.do("GET "+tills+"?after=3", "").has(`{"rows": [], "next": 3}`)

	s.do("PATCH "+tills, `{"put": [{"id": 9007199254740993, "city": "Far"}], "remove": ["2", 77]}`).has(`{"size": 3}`)
	s.do("PUT "+tills+"/rows/3", `{"city": "Aix"}`).has(`{"size": 4}`)
	s.do("GET "+tills+"/rows/3", "").has(`{"id": 3, "city": "Aix"}`)
	s.do("DELETE "+tills+"/rows/10", "").has(`{"size": 3}`)
	s.do("DELETE "+tills+"/rows/10", "").fails(404, "not-found", "the table has no row with that key")
	equal(t, s.do("GET "+tills, "", "Accept: text/csv").body, "id,city\r\n3,Aix\r\n9,'=cmd()\r\n9007199254740993,Far\r\n")
	s.do("GET /api/v1/audit?after=1&limit=2", "").has(`{"acts": [
		{"action": "change table", "detail": "Tills: replace all; rows from 1 to 3; monday"}, {"detail": "Tills: put 1, remove 2; rows from 3 to 3"}]}`)
}

func TestAFaultyChangeOfATableHasNoEffect(t *testing.T) {
	s := withTables(t, setup{})
	s.do("PUT "+tills, "5,Lyon\nx,Pau\n,Aix\n").fails(422, "faulty-rows", `the table is unchanged; line 2: id: "x" is not a number`).
		has(`{"refused": 2, "problems": [{"line": 2}, {"line": 3, "reason": "the key id has no value"}]}`)
	s.do("PATCH "+tills, "{\"remove\": [1],\n\"put\": [{\"id\": 1.5}]}").is(422).has(`{"problems": [{"line": 2}]}`)
	s.do("PATCH "+tills, `{"remov": [1]}`).fails(422, "faulty-rows", `the table is unchanged; line 1: the members here are "put" and "remove"; did you mean "remove"?`)
	s.do("PUT "+tills+"/rows/1", `{"id": 2}`).fails(422, "faulty-rows", "the table is unchanged; line 1: id differs from the key in the path")
	s.do("PUT "+tills, "").fails(400, "unreadable", "the body cannot be read: it is empty; for a table without rows, give [] or a header alone")
	s.do("PUT "+tills, "[]", "Content-Type: application/pdf").is(http.StatusUnsupportedMediaType)
	s.do("GET "+tills+"/rows/x", "").fails(400, "bad-request", `id: "x" is not a number`)
	s.do("GET "+tills+"?format=xml", "").is(http.StatusBadRequest)
	s.do("PUT "+orders+"/tables/Tils", "[]").fails(404, "not-found", `there is no table "Tils"; did you mean "Tills"?`)
	s.do("GET "+tills, "").has(`{"rows": [{"id": 1, "city": null}]}`)
}

func TestOnlyAnAdminSeesSensitiveColumnsAndLeavesATrace(t *testing.T) {
	s := withTables(t, setup{token: rootToken})
	operator := "Authorization: Bearer " + s.newToken("olga", "operator")
	s.do("PUT "+cards+"/rows/4111%2F1", `{"why": "stolen"}`, operator).has(`{"size": 1}`)
	s.do("GET "+cards, "", operator).has(`{"rows": [{"card": "********", "why": "stolen"}]}`)
	export := s.do("GET "+cards+"?format=csv", "", operator).body
	s.do("PUT "+cards, export, operator).is(http.StatusUnprocessableEntity)
	s.do("GET "+cards+"?reveal", "", operator).is(http.StatusForbidden)
	s.do("GET "+cards+"/rows/4111%2F1", "", operator).is(http.StatusForbidden)
	s.do("GET "+cards+"/rows/4111%2F1?reveal=true", "", asRoot).has(`{"card": "4111/1"}`)
	audit := s.do("GET /api/v1/audit", "", asRoot).body
	if text := export + audit + s.log.String(); strings.Contains(text, "4111/") || strings.Contains(text, "4111%") || !strings.Contains(audit, "reveal table") {
		t.Errorf("the card was shown, or its showing left no trace:\n%s", text)
	}
}
