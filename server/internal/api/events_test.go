package api

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/portent-cep/portent/server/internal/web"
)

func packed(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	must(io.WriteString(w, text))
	check(w.Close())
	return out.String()
}

func TestEveryFormOfBodyGivesTheSameEvents(t *testing.T) {
	a, b := order("a", 200, 1), order("b", 300, 2)
	const asJSON, asCSV, asForm = "Content-Type: application/json", "Content-Type: text/csv", "Content-Type: application/x-www-form-urlencoded"
	s := withOrders(t, setup{})
	for i, c := range []struct {
		query, body string
		headers     []string
	}{
		{"", "[" + a + "," + b + "]", []string{asJSON}},
		{"", "\uFEFF[\r\n" + a + ",\r\n" + b + "\r\n]\r\n", []string{"Content-Type: Application/JSON; charset=UTF-8"}},
		{"", a + "\n" + b, []string{asJSON}},
		{"", a + "\r\n\r\n" + b + "\r\n", []string{"Content-Type: application/x-ndjson"}},
		{"", "[" + a + "," + b + "]", []string{asForm}},
		{"", a + b, []string{asForm}}, // curl -d @file drops the line breaks
		{"", a + "\n" + b, nil},
		{"", packed(a + "\n" + b), []string{"Content-Encoding: gzip"}},
		{"?type=Order", strings.ReplaceAll(a+"\n"+b, `"Name":"Order",`, ""), []string{asJSON}},
		{"", "Name,id,amount,OccurrenceTime\nOrder,a,200,1000\nOrder,b,300,2000\n", []string{asCSV}},
		{"?type=Order", "id;amount;OccurrenceTime\na;200;1000\nb;300;2000\n", []string{asForm}},
		{"?type=Order&columns=id,amount,OccurrenceTime&dateFormat=mm:ss", "a,200,00:01\nb,300,00:02", []string{asCSV}},
	} {
		s.do("PUT "+orders+"?fresh", ordersRules()).is(http.StatusOK)
		s.do("POST "+orders+"/events"+c.query, c.body, c.headers...).is(http.StatusOK).has(`{"accepted": 2, "refused": 0, "late": 0}`)
		s.do(fmt.Sprintf("GET %s/derived?after=%d", orders, 2*i), "").has(`{"events": [
			{"id": "a", "amount": 200, "OccurrenceTime": "1970-01-01T00:00:01.000Z"},
			{"id": "b", "amount": 300, "OccurrenceTime": "1970-01-01T00:00:02.000Z"}]}`)
	}
}

func TestAnEmptyBatchIsNoError(t *testing.T) {
	s := withOrders(t, setup{})
	for _, body := range []string{"", "\n", "[]"} {
		for _, contentType := range []string{"application/json", "application/x-ndjson", "text/plain"} {
			s.do("POST "+orders+"/events", body, "Content-Type: "+contentType).is(http.StatusOK).has(`{"accepted": 0, "refused": 0}`)
		}
	}
}

func TestPoisonIsRecordedAndItsNeighboursAreProcessed(t *testing.T) {
	s := withOrders(t, setup{})
	huge := `{"Name":"Order","id":"` + strings.Repeat("x", 5<<20) + `"}`
	s.post(order("a", 200, 1), `{"Name":"Order","id":`, "null", "{\"Name\":\"Order\",\"id\":\"\xff\"}", huge, order("b", 300, 2)).
		is(http.StatusOK).has(`{"accepted": 2, "refused": 4, "problems": [
			{"index": 1, "line": 2, "kind": "refused", "reason": "invalid JSON: the record ends where a value should follow"},
			{"index": 2, "line": 3, "reason": "an event is a JSON object, but this is null"},
			{"index": 3, "line": 4, "reason": "column 23 is not valid UTF-8; save the input as UTF-8"},
			{"index": 4, "line": 5, "reason": "the record is longer than the limit of 1 MiB"}]}`)
	equal(t, s.derived(""), []string{"Large a", "Large b"})
	s.do("GET "+orders+"/refusals?limit=3", "").is(http.StatusOK).has(`{"next": 3, "refusals": [
		{"cursor": 1, "entry": 2, "line": 2, "source": "local", "record": "{\"Name\":\"Order\",\"id\":", "recordBase64": null},
		{"line": 3, "record": "null"},
		{"line": 4, "recordBase64": "eyJOYW1lIjoiT3JkZXIiLCJpZCI6Iv8ifQ=="}]}`)
	s.do("GET "+orders+"/refusals?after=3", "").has(`{"next": 4, "refusals": [{"line": 5}]}`)
	s.do("GET "+orders+"/refusals?after=4", "").has(`{"next": 4, "refusals": []}`)
	s.do("GET "+orders+"/status", "").is(http.StatusOK).has(`{"accepted": 2, "refused": 4, "cursor": 2}`)
}

func TestABatchThatGivesNothingIsAProblem(t *testing.T) {
	s := withOrders(t, setup{})
	s.post(`{"Name":"Ordr"}`, `{"Name":"Order","amount":"abc"}`).
		fails(422, "no-event-accepted", `no event was accepted; line 1: the network has no event type "Ordr"; did you mean "Order"?`).
		has(`{"accepted": 0, "refused": 2, "problems": [{"index": 0}, {"index": 1}]}`)
	s.post(packed(order("a", 1, 1))).fails(415, "unsupported-media-type", `the body is compressed; send it with "Content-Encoding: gzip"`)
	s.post("PK\x03\x04").fails(400, "unreadable", "the body cannot be read as events: it is a zip archive or a spreadsheet; save it as CSV")
	s.do("POST "+orders+"/events?type=Ordr", "{}").fails(400, "bad-request", `the network has no event type "Ordr"; did you mean "Order"?`)
	s.do("POST "+orders+"/events", "<a/>", "Content-Type: application/xml").
		fails(415, "unsupported-media-type", "send events as application/json, application/x-ndjson or text/csv")
	s.do("POST "+orders+"/events", "{}", "Content-Encoding: br").fails(415, "unsupported-media-type", "the only Content-Encoding is gzip")
	s.do("POST /api/v1/networks/other/events", "{}").fails(404, "not-found", "there is no such network")
}

func TestABrokenOrOversizeBodyAppliesNothing(t *testing.T) {
	s := withOrders(t, setup{})
	whole := packed(order("a", 200, 1) + "\n" + order("b", 200, 1))
	s.do("POST "+orders+"/events", whole[:len(whole)-4], "Content-Encoding: gzip").fails(400, "bad-request", "the body cannot be read: unexpected EOF")
	s.do("POST "+orders+"/events", order("a", 200, 1), "Content-Encoding: gzip").fails(400, "bad-request", "the body cannot be read: gzip: invalid header")
	large := order("a", 200, 1) + strings.Repeat(" ", web.MaxEvents)
	s.do("POST "+orders+"/events", packed(large), "Content-Encoding: gzip").fails(413, "too-large", "the body is larger than 32 MiB")
	s.do("POST "+orders+"/clock", strings.Repeat(" ", 20<<10)).fails(413, "too-large", "the body is larger than 16 KiB")
	equal(t, s.derived(""), nil)
}

func TestARepeatedKeyIsAppliedOnceAcrossRestarts(t *testing.T) {
	s := withOrders(t, setup{})
	const call, key = "POST " + orders + "/events", "Idempotency-Key: k1"
	s.do(call, order("a", 200, 1), key).has(`{"accepted": 1, "repeated": null}`)
	s.do(call, order("a", 200, 1), key).has(`{"accepted": 1, "repeated": true}`)
	s.stop()
	s = newServer(t, setup{data: s.data})
	s.do(call, order("a", 200, 1), key).has(`{"accepted": 1, "repeated": true}`)
	s.do(call, order("b", 200, 1), key).fails(422, "key-reused", "this idempotency key was used for a different batch")
	s.do(call, "{}", key+strings.Repeat("k", 255)).fails(400, "bad-request", "an idempotency key must be at most 255 bytes of UTF-8")
	equal(t, s.derived(""), []string{"Large a"})
}

func TestTheClockMovesToATimeInEitherForm(t *testing.T) {
	s := withOrders(t, setup{})
	const call = "POST " + orders + "/clock"
	s.post(order("a", 1, 0), order("b", 1, 1), order("c", 1, 2))
	s.do(call, `{"until": 9999}`).is(http.StatusOK).has(`{"cursor": 0, "time": "1970-01-01T00:00:09.999Z"}`)
	s.do(call, `{"until": "10000"}`).has(`{"cursor": 1}`)
	s.do(call, `{"until": "1970-01-01T01:00:11+01:00"}`).has(`{"cursor": 2}`)
	s.do(call, `{"until": 5}`).has(`{"cursor": 2, "time": "1970-01-01T00:00:11.000Z"}`)
	for _, body := range []string{`{}`, `{"until": null}`, `{"until": "soon"}`, `{"until": 1.5}`, `{"until": 999999999999999999}`} {
		s.do(call, body).fails(400, "bad-request", `"until" must be epoch milliseconds, or a time such as 2026-03-01T12:00:00Z, up to the year 9999`)
	}
	for _, body := range []string{``, `12000`, `{"till": 12000}`, `{"until": 12000} {}`} {
		s.do(call, body).fails(400, "bad-request", `the body must be a JSON object such as {"until": "2026-03-01T12:00:00Z"}`)
	}
	s.do("PUT "+orders, ordersRules(`"event"`, `"arrival"`)).has(`{"resetAll": "the clock changes"}`)
	s.do(call, `{"until": 1}`).fails(409, "arrival-clock", `the network runs on the arrival clock, which cannot be moved; set epn.time.clock to "event"`)
}

func TestDerivedEventsArePagedAndFiltered(t *testing.T) {
	s := withOrders(t, setup{})
	s.post(order("a", 200, 1), order("b", 200, 2), order("c", 200, 12))
	// The first round reads from memory, and the second from the store.
	for range 2 {
		for query, want := range map[string][]string{
			"":                                    {"Large a", "Large b", "Unpaid a", "Unpaid b", "Large c"},
			"?after=&limit=2":                     {"Large a", "Large b"},
			"?after=3&limit=99999":                {"Unpaid b", "Large c"},
			"?type=Unpaid":                        {"Unpaid a", "Unpaid b"},
			"?type=Unpaid,Large&after=3":          {"Unpaid b", "Large c"},
			"?type=Payment&type=Large":            {"Large a", "Large b", "Large c"},
			"?from=2000&to=12000":                 {"Large b", "Unpaid a"},
			"?from=1970-01-01T01:00:12+01:00":     {"Unpaid b", "Large c"},
			"?to=1970-01-01T00:00:02Z&type=Large": {"Large a"},
		} {
			equal(t, s.derived(query), want)
		}
		s.do("GET "+orders+"/derived?type=Unpaid&limit=1", "").has(`{"next": 3, "missed": null}`)
		equal(t, s.do("GET "+orders+"/derived?after=5", "").body, `{"events":[],"next":5}`+"\n")
		s.stop()
		s = newServer(t, setup{data: s.data})
	}
	for query, want := range map[string]string{
		"after=x":         `"after" must be a whole number from 0`,
		"after=-1":        `"after" must be a whole number from 0`,
		"after=1&after=2": `"after" must be given only once`,
		"limit=0":         `"limit" must be a whole number from 1`,
		"from=today":      `"from" must be epoch milliseconds, or a time such as 2026-03-01T12:00:00Z, up to the year 9999`,
		"limt=1":          `this route has no parameter "limt"; did you mean "limit"?`,
		"type=a;b":        `the query is malformed; write % as %25 and ; as %3B`,
	} {
		s.do("GET "+orders+"/derived?"+query, "").fails(400, "bad-request", want)
	}
	s.do("GET "+orders+"/derived?after=6", "").fails(400, "cursor-ahead", "the cursor is ahead of the network's last derived event")
}

func TestStatusShowsCountsFaultsAndStrayAttributes(t *testing.T) {
	s := newServer(t, setup{})
	s.do("PUT "+orders, ordersRules()).is(http.StatusCreated)
	s.post(order("a", 200, 5), `{"Name":"Order","id":"card-4711","amuont":5,"OccurrenceTime":1000}`, `{"Name":"Payment","id":null}`).
		has(`{"accepted": 3, "late": 1, "problems": [{"index": 1, "kind": "late"}]}`)
	s.do("GET "+orders+"/status", "").has(`{
		"name": "orders", "version": 1, "state": "running", "clock": "event", "time": "1970-01-01T00:00:05.000Z", "late": 1, "keys": 2,
		"defaulted": {"Order.amount": 1}, "unknown": {"Order.amuont": 1}, "adapters": [],
		"rules": [{"name": "OverAHundred", "derived": 1, "windows": 2}, {"name": "NoPayment", "noKey": 1}],
		"faults": [{"rule": "NoPayment", "limit": false}], "storage": {"entry": 2}}`)
	s.post(`{"Name":"Order","amount":"card-4711"}`).is(http.StatusUnprocessableEntity)
	s.do("GET "+orders+"/derived?type=card-4711", "")
	s.do("GET /card-4711", "")
	if s.stop(); strings.Contains(s.log.String(), "card-4711") || !strings.Contains(s.log.String(), "route=/api/v1/networks/{name}/events status=422") {
		t.Errorf("the log should have requests, but none of their values:\n%s", s.log)
	}
}

func TestATypeMustBeInTheRulesOrAmongTheEvents(t *testing.T) {
	s := withOrders(t, setup{})
	s.post(order("a", 200, 1)).is(200)
	for _, route := range []string{"/derived", "/stream"} {
		s.do("GET "+orders+route+"?limit=5&type=Large,Unpad", "").fails(400, "bad-request", `the network has no event type "Unpad"; did you mean "Unpaid"?`)
	}
	s.do("PUT "+orders, ordersRules(`"Large"`, `"Big"`, `"Large"`, `"Big"`)).is(200)
	equal(t, s.derived("?type=Large,Big"), []string{"Large a"})
	s.follow("?type=Large&limit=5")
}

func TestRecordsThatMayBeSensitiveAreShownOnlyToAnAdminWhoAsks(t *testing.T) {
	const admin = "Authorization: Bearer root"
	s := newServer(t, setup{token: "root"})
	s.do("PUT "+orders, ordersRules(`"type": "Double"`, `"type": "Double", "sensitive": true`), admin).is(201)
	s.do("POST "+orders+"/events", `{"Name":"Order","amount":"hunter2"}`, admin).is(422)
	s.do("POST "+orders+"/events", "{\"Name\":\"Order\",\"amount\":\"hunter2\xff\"}", admin)
	var made struct{ Token string }
	s.do("POST /api/v1/tokens", `{"name": "olga", "role": "operator"}`, admin).into(&made)
	operator := "Authorization: Bearer " + made.Token

	for _, who := range []string{operator, admin} {
		s.do("GET "+orders+"/refusals?limit=1", "", who).has(`{"refusals": [{"record": null, "withheld": "` + withheld + `"}]}`)
		if body := s.do("GET "+orders+"/refusals", "", who).body; strings.Contains(body, "hunter2") || strings.Contains(body, "Base64") {
			t.Errorf("the value is in %s", body)
		}
	}
	s.do("GET "+orders+"/refusals?reveal", "", operator).fails(403, "forbidden", `"reveal" needs the role admin, and the token has the role operator`)
	s.do("GET "+orders+"/refusals?reveal&limit=1", "", admin).has(`{"refusals": [{"record": "{\"Name\":\"Order\",\"amount\":\"hunter2\"}", "withheld": null}]}`)
	s.do("GET /api/v1/audit?network=orders", "", admin).
		has(`{"acts": [{"action": "save"}, {"actor": "startup-token", "action": "reveal refusals", "detail": "up to 1 after cursor 0"}]}`)
}
