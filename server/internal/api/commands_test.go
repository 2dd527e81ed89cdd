package api

import (
	"net/http"
	"testing"
)

const gates = "/api/v1/networks/gates"

func withGates(t *testing.T) (s *server, asAda string) {
	s = newServer(t, setup{token: rootToken})
	s.do("PUT "+gates, `{"epn": {"name": "gates", "events": [
		{"name": "Close", "attributes": [{"name": "gate", "type": "String"}, {"name": "minutes", "type": "Integer"},
			{"name": "code", "type": "String", "sensitive": true}, {"name": "operator", "type": "String"}]},
		{"name": "Closed", "attributes": [{"name": "gate", "type": "String"}, {"name": "operator", "type": "String"}]}],
		"epas": [{"name": "Obey", "epaType": "Basic", "inputEvents": [{"name": "Close"}],
			"derivedEvents": [{"name": "Closed", "expressions": {"gate": "Close.gate", "operator": "Close.operator"}}]}]}}`, asRoot).is(http.StatusCreated)
	return s, "Authorization: Bearer " + s.newToken("ada", "operator")
}

func TestACommandBearsItsSendersNameAndIsAudited(t *testing.T) {
	s, asAda := withGates(t)
	body := `{"event": {"Name": "Close", "gate": "north\nside", "minutes": 5, "code": "1234", "operator": "someone else"}}`
	s.do("POST "+gates+"/commands", body, asAda, "Idempotency-Key: k").has(`{"after": 0, "through": 1, "repeated": false}`)
	s.do("POST "+gates+"/commands", body, asAda, "Idempotency-Key: k").has(`{"through": 1, "repeated": true}`)
	s.do("GET "+gates+"/derived", "", asAda).has(`{"events": [{"Name": "Closed", "operator": "ada"}]}`)
	s.do("GET /api/v1/audit?network=gates", "", asRoot).
		has(`{"acts": [{"action": "save"}, {"action": "command", "actor": "ada", "detail": "Close gate=\"north\\nside\" minutes=5 code=\"****\""}]}`)
}

func TestOfTwoCommandsOnOneThingTheSecondIsRefused(t *testing.T) {
	s, asAda := withGates(t)
	closeGate := func(gate, since string) answer {
		return s.do("POST "+gates+"/commands", `{"event": {"Name": "Close", "gate": "`+gate+`"},
			"unchanged": {"type": "Closed", "where": {"gate": "`+gate+`"}, "since": `+since+`}}`, asAda)
	}
	closeGate("north", "0").is(http.StatusOK)
	closeGate("north", "0").fails(409, "changed", "nothing was done, since this has changed meanwhile: see the Closed at cursor 1")
	closeGate("south", "0").is(http.StatusOK)
	closeGate("north", "1").has(`{"after": 2, "through": 3}`)
}

func TestARepeatIsNotRefusedForItsOwnEffect(t *testing.T) {
	s, asAda := withGates(t)
	body := `{"event": {"Name": "Close", "gate": "north"}, "unchanged": {"type": "Closed", "since": 0}}`
	s.do("POST "+gates+"/commands", body, asAda, "Idempotency-Key: k").has(`{"through": 1, "repeated": false}`)
	s.do("POST "+gates+"/commands", body, asAda, "Idempotency-Key: k").has(`{"through": 1, "repeated": true}`)
	s.do("POST "+gates+"/commands", body, asAda, "Idempotency-Key: other").is(http.StatusConflict)
}

func TestAFaultyCommandHasNoEffect(t *testing.T) {
	s, asAda := withGates(t)
	for body, status := range map[string]int{
		`{}`: 400, `{"event": []}`: 400, `{"event": {}}`: 422, `{"event": {"Name": "Open"}}`: 422, `{"event": {"Name": "Close", "minutes": "soon"}}`: 422,
		`{"event": {"name": "Close", "attributes": {"operator": "someone else"}}}`:                 400,
		`{"event": {"Name": "Close"}, "unchanged": {"type": "Closd"}}`:                             400,
		`{"event": {"Name": "Close", "Minutes": 5}}`:                                               422,
		`{"event": {"Name": "Close"}, "unchanged": {"type": "Closed", "where": {"gat": "north"}}}`: 400,
	} {
		s.do("POST "+gates+"/commands", body, asAda).is(status)
	}
	s.do("GET "+gates+"/status", "", asAda).has(`{"cursor": 0}`)
	s.do("GET /api/v1/audit?network=gates", "", asRoot).has(`{"acts": [{"action": "save"}]}`)
}
