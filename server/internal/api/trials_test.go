package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/portent-cep/portent/rules"
)

func (s *server) runTests(body map[string]string) answer {
	s.t.Helper()
	return s.do("POST /api/v1/test", string(must(json.Marshal(body))))
}

func TestTestsRunOnADraftOrANetwork(t *testing.T) {
	s := withOrders(t, setup{})
	const tests = "rules nowhere.json\ncase large\n Order id=a amount=150\n expect Large id=a\ncase other\n Order id=a amount=150\n expect Large id=b"
	s.runTests(map[string]string{"tests": tests, "network": "orders"}).is(http.StatusOK).has(`{"passed": false, "silentRules": ["NoPayment"], "cases": [
		{"name": "large", "line": 2, "passed": true},
		{"passed": false, "failures": [{"line": 7, "kind": "missing", "differences": [{"attribute": "id", "expected": "b", "actual": "a"}]}]}]}`)
	s.runTests(map[string]string{"tests": tests, "network": "orders", "run": "^lar"}).has(`{"passed": true}`)
	s.runTests(map[string]string{"tests": tests, "rules": ordersRules("> 100", "> 200"), "run": "large"}).has(`{"passed": false}`)
	s.runTests(map[string]string{"tests": "case x\nOrdr", "network": "orders"}).is(http.StatusOK).
		has(`{"passed": false, "cases": [], "problems": [{"line": 2, "message": "the network has no event type \"Ordr\"; did you mean \"Order\"?"}]}`)
	equal(t, s.derived(""), nil)

	s.runTests(map[string]string{"tests": tests, "rules": "{"}).is(http.StatusUnprocessableEntity)
	s.runTests(map[string]string{"tests": tests, "network": "other"}).is(http.StatusNotFound)
	for _, wrong := range []map[string]string{
		{"tests": tests}, {"rules": "{}", "network": "orders"}, {"test": tests, "network": "orders"},
		{"tests": tests, "network": "orders", "run": "("}, {"tests": tests, "network": "orders", "run": "none"},
	} {
		s.runTests(wrong).is(http.StatusBadRequest)
	}
}

func TestEveryListedRecipePassesItsTests(t *testing.T) {
	s := newServer(t, setup{})
	var listed struct{ Recipes, Networks []rules.Recipe }
	s.do("GET /api/v1/recipes", "").is(http.StatusOK).into(&listed)
	equal(t, listed.Recipes, rules.Recipes())
	equal(t, listed.Networks[0].Name, "fraud")
	for _, r := range append(listed.Recipes, listed.Networks...) {
		s.runTests(map[string]string{"tests": r.Tests, "rules": r.Source}).has(`{"passed": true, "silentRules": []}`)
	}
}

func TestABacktestComparesADraftOverTheJournal(t *testing.T) {
	const backtest = "POST " + orders + "/backtest"
	s := withOrders(t, setup{})
	s.do(backtest, ordersRules()).is(http.StatusOK).has(`{"unchanged": 0, "from": null, "complete": true}`)
	s.post(order("a", 150, 100), order("b", 80, 101), `{"Name":"Payment","id":"b","OccurrenceTime":108000}`).is(http.StatusOK)
	s.do("POST "+orders+"/clock", `{"until": 200000}`).is(http.StatusOK)
	stored := s.derived("")

	s.do(backtest, ordersRules(`"name": "orders"`, `"name": "draft"`)).has(`{"added": 0, "removed": 0, "changed": 0, "unchanged": 2,
		"from": "1970-01-01T00:01:40.000Z", "to": "1970-01-01T00:03:20.000Z", "version": 1, "warm": true, "complete": true, "warnings": []}`)
	s.do(backtest, ordersRules("> 100", "> 50")).has(`{"added": 1, "removed": 0, "unchanged": 2,
		"rules": [{"before": 1, "after": 2, "examples": [{"kind": "added", "after": {"Name": "Large", "id": "b"}}]}, {"examples": []}]}`)
	sooner := ordersRules("10000", "5000")
	s.do(backtest, sooner).has(`{"added": 2, "removed": 1, "moved": 1, "unchanged": 1}`)
	s.do(backtest+"?from=106000&to=110000&examples=0", sooner).
		has(`{"added": 1, "removed": 0, "unchanged": 0, "from": "1970-01-01T00:01:46.000Z", "to": "1970-01-01T00:01:50.000Z"}`)
	s.do(backtest+"?from=300000", sooner).has(`{"added": 0, "from": null}`)
	equal(t, s.derived(""), stored)

	s.do(backtest, "{").is(http.StatusUnprocessableEntity)
	s.do(backtest+"?from=5&to=5", sooner).fails(400, "bad-request", `"to" must be later than "from"`)
}

func TestADraftCannotLiftAMask(t *testing.T) {
	const plain = `{"name": "id", "type": "String"}`
	s := newServer(t, setup{})
	s.do("PUT "+orders, strings.ReplaceAll(ordersRules(), plain, `{"name": "id", "type": "String", "sensitive": true}`)).is(http.StatusCreated)
	s.post(order("card-4711", 150, 1), order("card-4712", 80, 2)).is(http.StatusOK)
	a := s.do("POST "+orders+"/backtest", ordersRules("> 100", "> 50", `"id": "Order.id"`, `"id": "Order.id ++ 'x'"`)).has(`{"added": 1, "changed": 1}`)
	if strings.Contains(a.body, "card-47") || !strings.Contains(a.body, `{"attribute":"id","before":"****","after":"****"}`) {
		t.Error(a.body)
	}
}

func TestABacktestSeesEachTableAsItWasThen(t *testing.T) {
	const shop = "/api/v1/networks/shop"
	recipe := rules.Recipes()[0]
	s := newServer(t, setup{})
	s.do("PUT "+shop, recipe.Source).is(http.StatusCreated)
	pay := func(amount int) {
		s.do("POST "+shop+"/events", fmt.Sprintf(`{"Name": "Payment", "card": "7", "merchant": "m-20", "amount": %d}`, amount)).is(http.StatusOK)
	}
	pay(1)
	s.do("PUT "+shop+"/tables/Blocked/rows/m-20", "")
	pay(2)
	pay(200)
	s.do("DELETE "+shop+"/tables/Blocked/rows/m-20", "")
	pay(3)
	draft := strings.Replace(recipe.Source, "InTable(", "Payment.amount > 100 and InTable(", 1)
	s.do("POST "+shop+"/backtest", draft).has(`{"added": 0, "removed": 1, "unchanged": 1, "rules": [{"examples": [{"before": {"amount": 2}}]}]}`)
}
