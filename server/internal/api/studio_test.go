package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/portent-cep/portent/epn"
)

func TestTheDashboardAnswersItsURLsAndNoOthers(t *testing.T) {
	s := newServer(t, setup{token: rootToken})
	nonces := map[string]bool{}
	for _, path := range []string{"/", "/networks", "/networks/a%2Fb/alerts/7?type=x", "/studio", "/desk/cases/1"} {
		page := s.do("GET "+path, "").is(http.StatusOK)
		policy := page.header.Get("Content-Security-Policy")
		nonce := regexp.MustCompile(`'nonce-(\w+)'`).FindStringSubmatch(policy)[1]
		if nonces[nonce] || strings.Contains(policy, "unsafe") || !strings.Contains(page.body, `nonce="`+nonce+`"`) || !strings.Contains(page.body, `content="true"`) {
			t.Errorf("%s has the policy %s and the text %s", path, policy, page.body)
		}
		nonces[nonce] = true
		equal(t, page.header.Get("Cache-Control"), "no-store")
	}
	for _, call := range []string{"GET /api/v1/nothing", "GET /assets/gone.js", "GET /assets/", "GET /index.html", "POST /networks/orders"} {
		equal(t, s.do(call, "").is(http.StatusNotFound).header.Get("Content-Type"), "application/problem+json")
	}
}

func TestAssetsHaveATypeAndAreCachedAndCompressed(t *testing.T) {
	s := newServer(t, setup{token: rootToken})
	for path, file := range assets() {
		if file().contentType == "" {
			t.Errorf("%s has no type", path)
		}
	}
	script := regexp.MustCompile(`/assets/[^"]+\.js`).FindString(s.do("GET /", "").body)
	plain := s.do("GET "+script, "", "Accept-Encoding: identity").is(http.StatusOK)
	equal(t, plain.header.Get("Cache-Control"), "public, max-age=31536000, immutable")
	equal(t, s.do("GET "+script, "", "Accept-Encoding: gzip").header.Get("Content-Encoding"), "gzip")
	equal(t, s.do("GET "+script, "").body == plain.body, true)
}

func TestTheServerTellsOfItselfAndItsLanguage(t *testing.T) {
	s := newServer(t, setup{})
	equal(t, strings.Contains(s.do("GET /api/v1/server", "").has(`{"needsToken": false}`).body, "simulation"), false)
	s.config.Simulation = "These payments are made up."
	s.do("GET /api/v1/server", "").has(`{"simulation": "These payments are made up."}`)
	equal(t, s.do("GET /api/v1/schema", "").body == string(epn.Schema(s.config.Kinds...)), true)

	var list struct{ Functions []map[string]string }
	s.do("GET /api/v1/functions", "").into(&list)
	signatures := map[string]string{}
	for _, f := range list.Functions {
		signatures[f["name"]] = f["group"] + ": " + f["signature"]
	}
	equal(t, signatures["GetYear"], "Dates: GetYear(d date) integer")
}

func TestTheStructureResolvesNames(t *testing.T) {
	s := withOrders(t, setup{})
	s.do("PUT "+orders, ordersRules(`"epaType": "Absence"`, `"description": "Nothing came.", "epaType": "Absence"`)).is(http.StatusOK)
	s.do("GET "+orders+"/structure", "").has(`{"version": 2, "zone": "UTC", "former": ["amount", "id"], "rules": [
		{"name": "OverAHundred", "kind": "Basic", "inputs": ["Order"], "outputs": ["Large"], "key": ["Id"], "window": "up to 10s"},
		{"description": "Nothing came.", "inputs": ["Payment", "Order"], "outputs": ["Unpaid"], "definition": {"context": "EachOrder"}}]}`)
}

func TestTheStructureGivesTheBeatOfGraphsAndVolumes(t *testing.T) {
	s := newServer(t, setup{})
	s.do("PUT "+linked, strings.Replace(linkRules, `"epas": [`,
		`"epas": [{"name": "Count", "epaType": "Volume", "inputEvents": [{"name": "Reading"}]},`, 1)).is(http.StatusCreated)
	s.do("GET "+linked+"/structure", "").has(`{"rules": [{"window": "every 1m"}, {"name": "Copy"}, {"window": "every 10s"}]}`)
}

func (s *server) maskedIn(network string) []string {
	var shown structure
	var masked []string
	s.do("GET "+network+"/structure", "").into(&shown)
	for _, t := range shown.Types {
		for _, a := range t.Attributes {
			if a.Sensitive {
				masked = append(masked, t.Name+"."+a.Name)
			}
		}
	}
	return masked
}

func TestWhatIsFilledFromASensitiveAttributeIsMaskedToo(t *testing.T) {
	s := newServer(t, setup{})
	s.do("PUT "+orders, ordersRules(
		`"Order", "attributes": [{"name": "id", "type": "String"}`, `"Order", "attributes": [{"name": "id", "type": "String", "sensitive": true}`,
		`"Large", "attributes": [{"name": "id"`, `"Large", "attributes": [{"name": "size", "type": "Integer"}, {"name": "note"`,
		`{"id": "Order.id", `, `{"note": "'by ' ++ Order.id", "size": "Length(Order.id)", `,
		`"Unpaid", "attributes": [{"name": "id"`, `"Unpaid", "attributes": [{"name": "key"`, `{"id": "context.Id"}`, `{"key": "context.Id"}`,
	)).is(http.StatusCreated)
	equal(t, s.maskedIn(orders), []string{"Order.id", "Payment.id", "Large.size", "Large.note", "Unpaid.key"})
	s.do("PUT "+orders, ordersRules()).is(http.StatusOK)
	s.do("GET "+orders+"/structure", "").has(`{"former": ["amount"]}`)
}

func TestMasksFollowComputedVariablesAndTables(t *testing.T) {
	s := newServer(t, setup{})
	s.do("PUT "+orders, `{"epn": {
		"events": [
			{"name": "Pay", "attributes": [{"name": "card", "type": "Long", "sensitive": true}, {"name": "user", "type": "String"}]},
			{"name": "Out", "attributes": [{"name": "last", "type": "Long"}, {"name": "who", "type": "String"},
				{"name": "iban", "type": "String"}, {"name": "town", "type": "String"}]}],
		"tables": [{"name": "Users", "key": "id", "columns": [{"name": "id", "type": "String"},
			{"name": "account", "type": "String", "sensitive": true}, {"name": "city", "type": "String"}]}],
		"epas": [{"name": "Sum", "epaType": "Aggregate", "key": "user", "window": {"type": "Rolling", "count": 2}, "inputEvents": [{"name": "Pay"}],
			"computedVariables": [{"name": "c", "aggregationType": "Last", "Pay": "Pay.card"}, {"name": "u", "aggregationType": "First", "Pay": "Pay.user"}],
			"derivedEvents": [{"name": "Out", "expressions": {"last": "c", "who": "u",
				"iban": "Lookup('Users', u, 'account', '')", "town": "Lookup('Users', u, 'city', '')"}}]}]}}`).is(http.StatusCreated)
	equal(t, s.maskedIn(orders), []string{"Pay.card", "Out.last", "Out.iban"})
}

func TestASearchGoesBackwardsByWordsTypesAndTimes(t *testing.T) {
	s := withOrders(t, setup{})
	s.post(order("Ärger", 150, 1), order(`say "hi"`, 250, 2), order("amount", 350, 3), order("small", 5, 30)).is(http.StatusOK)
	search := func(body string) answer { return s.do("POST "+orders+"/search", body) }
	search(`{"limit": 2}`).has(`{"through": 6, "older": 4, "events": [{"Name": "Unpaid", "id": "amount", "Cursor": 6}, {"Cursor": 5}]}`)
	search(`{"except": ["Unpaid"], "limit": 1}`).has(`{"older": 2, "events": [{"Name": "Large", "Cursor": 3}]}`)
	search(`{"through": 2}`).has(`{"older": 0, "events": [{"Cursor": 2}, {"Cursor": 1}]}`)
	search(`{"text": " äRG  large "}`).has(`{"events": [{"Cursor": 1}]}`)
	search(`{"text": "\"hi\""}`).has(`{"events": [{"Cursor": 5}, {"Cursor": 2}]}`)
	search(`{"text": "amount", "types": ["Large"]}`).has(`{"events": [{"Cursor": 3}]}`)
	search(`{"from": 2000, "to": 11000, "limit": 1, "count": true}`).has(`{"events": [{"Cursor": 3}], "older": 2,
		"counts": {"step": 1000, "complete": true, "bars": [{"time": 2000, "type": "Large", "count": 1}, {"time": 3000}]}}`)
	search(`{"through": 7}`).has(`{"code": "cursor-ahead"}`)
	search(`{"limit": -1}`).fails(400, "bad-request", `"limit" and "through" cannot be negative`)
}

func TestPagesOfASearchHaveEachEventOnce(t *testing.T) {
	s := withOrders(t, setup{})
	const count = stretchSize + 50
	var events []string
	for i := range count {
		events = append(events, order(fmt.Sprint(i), 150, 1))
	}
	s.post(events...).is(http.StatusOK)
	next := int64(count)
	for through := next; through > 0; {
		var page struct {
			Events []struct{ Cursor int64 }
			Older  int64
		}
		s.do("POST "+orders+"/search", fmt.Sprintf(`{"through": %d, "limit": %d}`, through, stretchSize+1)).into(&page)
		for _, e := range page.Events {
			if e.Cursor != next {
				t.Fatalf("got cursor %d, want %d", e.Cursor, next)
			}
			next--
		}
		through = page.Older
	}
	equal(t, next, 0)
}

func TestBarsGrowToSpanAllEvents(t *testing.T) {
	var h histogram
	for _, time := range []int64{-1, 0, 59_999, 60_000, 3_600_000} {
		h.add("A", time)
	}
	equal(t, h.step(), 60_000)
	equal(t, string(must(json.Marshal(h.list()))), `[{"time":-60000,"type":"A","count":1},{"time":0,"type":"A","count":2},`+
		`{"time":60000,"type":"A","count":1},{"time":3600000,"type":"A","count":1}]`)
}

func TestTheEndOfTheRefusalsIsTold(t *testing.T) {
	s := withOrders(t, setup{})
	s.do("GET "+orders+"/refusals/end", "").has(`{"cursor": 0}`)
	s.post(order("a", 1, 1), "null", "{")
	s.do("GET "+orders+"/refusals/end", "").has(`{"cursor": 2}`)
}
