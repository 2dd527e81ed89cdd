package api

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
)

func TestANetworkIsCreatedReadAndDeleted(t *testing.T) {
	s := newServer(t, setup{})
	s.do("GET /api/v1/networks", "").has(`{"networks": []}`)
	s.do("PUT "+orders+"?dryRun", ordersRules()).is(http.StatusOK).has(`{"version": 1, "dryRun": true}`)
	s.do("GET "+orders, "").fails(404, "not-found", "there is no such network")
	created := s.do("PUT "+orders, ordersRules()).is(http.StatusCreated).
		has(`{"name": "orders", "version": 1, "warnings": [], "rules": [{"rule": "OverAHundred", "fate": "added"}, {"fate": "added"}]}`)
	got := s.do("GET "+orders, "").is(http.StatusOK)
	equal(t, []string{got.body, got.header.Get("ETag"), created.header.Get("ETag")}, []string{ordersRules(), `"1"`, `"1"`})
	s.do("GET /api/v1/networks", "").has(`{"networks": [{"name": "orders", "version": 1, "state": "running"}]}`)

	s.post(order("a", 200, 1))
	s.do("DELETE "+orders, "", `If-Match: "2"`).fails(412, "conflict", "the network is at version 1")
	s.do("DELETE "+orders, "").is(http.StatusNoContent)
	s.do("DELETE "+orders, "").is(http.StatusNotFound)
	s.do("PUT "+orders, ordersRules()).is(http.StatusCreated)
	equal(t, s.derived(""), nil)
	s.do("GET /api/v1/audit?network=orders", "").has(`{"next": 3, "acts": [
		{"actor": "local", "action": "save", "detail": "version 1; added OverAHundred, NoPayment"}, {"action": "delete"}, {"action": "save"}]}`)
	s.do("GET /api/v1/audit?after=1&limit=1", "").has(`{"next": 2, "acts": [{"action": "delete"}]}`)
}

func TestANameMayHoldAnyPrintableCharacterButASlash(t *testing.T) {
	s := newServer(t, setup{})
	for _, name := range []string{"Käse & Brot", "100%", "a%41", "a,b;c?d#e", "v1.2"} {
		path := "/api/v1/networks/" + url.PathEscape(name)
		s.do("PUT "+path, ordersRules()).is(http.StatusCreated)
		s.do("GET "+path+"/status", "").has(`{"name": "` + name + `"}`)
	}
	for _, name := range []string{"a%2Fb", "%00", "%2E%2E", strings.Repeat("n", 129)} {
		s.do("PUT /api/v1/networks/"+name, ordersRules()).
			fails(400, "bad-request", "a network's name must be 1 to 128 bytes of printable text without a slash")
	}
}

func TestAHalfMadeMatchSurvivesEveryHarmlessSave(t *testing.T) {
	s := withOrders(t, setup{})
	s.post(order("a", 1, 0))
	const kept = `{"rules": [{"fate": "kept"}, {"rule": "NoPayment", "fate": "kept", "windows": 1}]}`

	var tree any
	check(json.Unmarshal([]byte(ordersRules()), &tree))
	s.do("PUT "+orders, string(must(json.MarshalIndent(tree, "", "\t")))).is(http.StatusOK).has(kept)
	s.do("PUT "+orders, ordersRules("> 100", "> 500")).has(`{"version": 3, "rules": [{"fate": "reset"}, {"fate": "kept"}]}`)

	s.do("PUT "+orders, ordersRules("Order.amount >", "Order.amuont >", `"Absence"`, `"Missing"`)).
		fails(422, "faulty-rules", "the network has errors").has(`{"problems": [
			{"severity": "error", "line": 12, "column": 67, "endColumn": 73, "path": "$.epn.epas[0].inputEvents[0].filterExpression",
			 "message": "Order has no attribute \"amuont\"; did you mean \"amount\"?"},
			{"path": "$.epn.epas[1].epaType"}]}`)
	s.do("PUT "+orders, "").fails(422, "faulty-rules", "the network has errors")
	longer := ordersRules("10000", "20000")
	s.do("PUT "+orders+"?dryRun=true", longer).has(`{"version": 4, "dryRun": true, "rules": [{}, {"fate": "reset", "windows": 1}]}`)
	s.do("PUT "+orders+"?dryrun=true", longer).fails(400, "bad-request", `this route has no parameter "dryrun"; did you mean "dryRun"?`)
	s.do("PUT "+orders+"?dryRun=yes", longer).fails(400, "bad-request", `"dryRun" must be true or false`)

	s.do("POST "+orders+"/clock", `{"until": 10000}`).has(`{"version": 3}`)
	equal(t, s.derived(""), []string{"Unpaid a"})
}

func TestConditionsGuardASave(t *testing.T) {
	s := newServer(t, setup{})
	put := func(condition string) answer { return s.do("PUT "+orders, ordersRules(), condition) }
	put("If-Match: *").fails(412, "conflict", "there is no such network")
	put("If-None-Match: *").is(http.StatusCreated)
	put("If-None-Match: *").fails(412, "conflict", "the network is at version 1").has(`{"version": 1}`)
	put(`If-Match: "1"`).has(`{"version": 2}`)
	put(`If-Match: "1"`).fails(412, "conflict", "the network is at version 2")
	put(`If-Match: "7", "2"`).has(`{"version": 3}`)
	put(`If-Match: 3`).has(`{"version": 4}`)
	put(`If-Match: `).is(http.StatusPreconditionFailed)
}

func TestASaveThatIsOvertakenSeesTheConflict(t *testing.T) {
	for condition, status := range map[string]int{"X-None: none": http.StatusConflict, `If-Match: "1"`: http.StatusPreconditionFailed} {
		s := withOrders(t, setup{})
		// The client reads the body only once the server has begun, and asked for it.
		rules := strings.NewReader(ordersRules("> 100", "> 1"))
		overtaken := false
		slow := readerFunc(func(p []byte) (int, error) {
			if !overtaken {
				overtaken = true
				s.do("PUT "+orders, ordersRules("> 100", "> 2"))
			}
			return rules.Read(p)
		})
		r := s.request("PUT "+orders, slow, "Expect: 100-continue", condition)
		r.ContentLength = rules.Size()
		s.send(r).is(status).has(`{"code": "conflict", "version": 2}`)
		equal(t, s.do("GET "+orders, "").body, ordersRules("> 100", "> 2"))
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestVersionsAreListedComparedAndRolledBack(t *testing.T) {
	s := withOrders(t, setup{})
	var compact bytes.Buffer
	check(json.Compact(&compact, []byte(ordersRules("> 100", "> 500"))))
	s.do("PUT "+orders+"?comment=fewer+alerts", compact.String())
	s.do("PUT "+orders, ordersRules("NoPayment", "Late"))

	var compared struct{ Diff string }
	s.do("GET "+orders+"/compare?from=1&to=2", "").is(http.StatusOK).has(`{"rules": [{"change": "changed"}, {"change": "unchanged"}]}`).into(&compared)
	equal(t, regexp.MustCompile(`(?m)^[-+].*`).FindAllString(compared.Diff, -1), []string{
		"--- version 1", "+++ version 2",
		`-            "filterExpression": "Order.amount > 100"`,
		`+            "filterExpression": "Order.amount > 500"`,
	})
	s.do("GET "+orders+"/compare", "").has(`{"from": 2, "to": 3, "rules": [
		{"rule": "OverAHundred", "change": "changed"}, {"rule": "Late", "change": "added"}, {"rule": "NoPayment", "change": "removed"}]}`)
	for _, path := range []string{"/compare?to=4", "/versions/0", "/versions/x", "/versions/4294967297"} {
		s.do("GET "+orders+path, "").fails(404, "not-found", "there is no such version; the latest is 3")
	}
	equal(t, s.do("GET "+orders+"/versions/2", "").is(http.StatusOK).body, compact.String())

	s.do("POST "+orders+"/versions/1/rollback", "", `If-Match: "2"`).is(http.StatusPreconditionFailed)
	s.do("POST "+orders+"/versions/1/rollback?dryRun", "").has(`{"version": 4, "dryRun": true}`)
	s.do("POST "+orders+"/versions/1/rollback?comment=oops", "").is(http.StatusOK).
		has(`{"version": 4, "rules": [{"fate": "kept"}, {"fate": "added"}, {"fate": "removed"}]}`)
	s.do("GET "+orders+"/compare?from=1", "").has(`{"diff": ""}`)
	s.do("GET "+orders+"/versions", "").has(`{"versions": [
		{"version": 4, "author": "local", "comment": "back to version 1: oops"}, {}, {"comment": "fewer alerts"}, {"version": 1}]}`)
}

func TestAStoppedNetworkRefusesEventsAndLeavesOthersRunning(t *testing.T) {
	s := withOrders(t, setup{})
	s.do("PUT "+orders+"2", ordersRules())
	s.post(order("a", 200, 0))
	s.do("POST "+orders+"/stop", "").is(http.StatusOK).has(`{"state": "stopped"}`)
	s.post(order("b", 200, 1)).fails(409, "stopped", "the network is stopped")
	s.do("POST "+orders+"2/events", order("b", 200, 1)).is(http.StatusOK)
	s.do("POST "+orders+"/start", "").is(http.StatusOK).has(`{"state": "running"}`)
	s.post(order("c", 200, 60))
	equal(t, s.derived(""), []string{"Large a", "Large c"})
}

func TestSecretsAreMaskedEverywhereAndKeptOnlyForTheSameDestination(t *testing.T) {
	s := newServer(t, setup{})
	rules := func(token string) string {
		return ordersRules(`"contexts"`, `"consumers": [{"name": "Hook", "type": "Rest", "properties": [
			{"name": "URL", "value": "https://ann:hunter1@hooks.example/in?key=hunter2"}, {"name": "AuthToken", "value": `+token+`}]}], "contexts"`)
	}
	stored := func() string { return string(must(s.config.Networks.Get("orders")).Rules().Source) }
	var said strings.Builder
	hear := func(a answer) answer {
		must(io.WriteString(&said, a.body))
		return a
	}
	hear(s.do("PUT "+orders, rules(`"hunter3"`))).is(http.StatusCreated)
	hear(s.do("PUT "+orders, rules(`"hunter4"`))).is(http.StatusOK)
	hear(s.do("PUT "+orders, rules(`hunter5`))).is(http.StatusUnprocessableEntity)
	hear(s.do("PUT "+orders, rules(`"a" hunter6`))).is(http.StatusUnprocessableEntity)
	for _, path := range []string{"/versions/1", "/compare", "/status"} {
		hear(s.do("GET "+orders+path, "")).is(http.StatusOK)
	}
	masked := hear(s.do("GET "+orders, "")).has(`{"epn": {"consumers": [{"properties": [
		{"value": "https://********@hooks.example/in?key=********"}, {"value": "********"}]}]}}`).body

	hear(s.do("PUT "+orders, strings.Replace(masked, "> 100", "> 500", 1))).is(http.StatusOK)
	equal(t, stored(), strings.Replace(rules(`"hunter4"`), "> 100", "> 500", 1))
	hear(s.do("PUT "+orders, strings.Replace(masked, "hooks.example", "other.example", 1))).fails(422, "masked-secret",
		`the url of the adapter "Hook" is masked, but the current version has no such secret for an adapter of that name and destination; write the secret out`)
	hear(s.do("PUT "+orders+"2", masked)).is(http.StatusUnprocessableEntity)
	hear(s.do("POST "+orders+"/versions/1/rollback", "")).is(http.StatusOK)
	equal(t, stored(), rules(`"hunter3"`))

	hear(s.do("GET /api/v1/audit", ""))
	if text := said.String() + s.log.String(); strings.Contains(text, "hunter") {
		t.Errorf("a secret was shown:\n%s", text)
	}
}

func TestASaveCountsTheHeldEventsThatItReleases(t *testing.T) {
	s, rules := newServer(t, setup{}), ordersRules(`"idle": 0`, `"idle": 0, "lateness": 60000`)
	s.do("PUT "+orders, rules).is(201)
	s.post(order("a", 200, 1), order("b", 200, 2)).is(200)
	s.do("PUT "+orders, rules).has(`{"released": null}`)
	s.do("PUT "+orders+"?fresh&dryRun", rules).has(`{"released": 2}`)
	s.do("PUT "+orders+"?fresh", rules).has(`{"released": 2}`)
	equal(t, s.derived(""), []string{"Large a", "Large b"})
}

func TestALongJumpOfTheClockIsRefused(t *testing.T) {
	s := newServer(t, setup{})
	s.do("PUT "+orders, ordersRules(
		`"temporal": [`, `"temporal": [{"name": "Beat", "type": "SlidingTimeWindow", "atStartup": true, "duration": 1000, "slidingPeriod": 1000},`,
		`"Absence", "context": "EachOrder"`, `"Absence", "context": "Beat"`, `"context.Id"`, `"'x'"`)).is(201)
	s.post(order("a", 1, 0)).is(200)
	s.do("POST "+orders+"/clock", `{"until": 2000000000}`).fails(422, "long-jump", "the clock cannot move so far at once: "+
		"the windows of rule NoPayment would repeat 1999999 times, and the limit is 1000000; if the time is right, go there in steps")
}
