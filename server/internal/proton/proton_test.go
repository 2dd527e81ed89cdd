package proton_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/epn"
	at "github.com/portent-cep/portent/internal/adapter/adaptertest"
	"github.com/portent-cep/portent/server"
)

const (
	events      = "/ProtonOnWebServer/rest/events"
	definitions = "/ProtonOnWebServerAdmin/resources/definitions"
	instances   = "/ProtonOnWebServerAdmin/resources/instances"
	instance    = instances + "/ProtonOnWebServer"

	start = `{"action": "ChangeState", "state": "start"}`
	stop  = `{"action": "ChangeState", "state": "stop"}`
	order = `{"Name": "Order", "id": "a", "amount": "101"}`
)

func changeTo(url string) string {
	return `{"action": "ChangeDefinitions", "definitions-url": "` + url + `"}`
}

// client talks to a whole server on loopback.
type client struct {
	*testing.T
	address string
	header  http.Header
	stop    func()
}

func serve(t *testing.T, config server.Config) *client {
	t.Helper()
	if config.Data == "" {
		config.Data = t.TempDir()
	}
	ready, ended := make(chan net.Addr, 1), make(chan error, 1)
	config.Listen, config.Kinds, config.Log = "127.0.0.1:0", []epn.Kinds{agents.Builtin()}, slog.New(slog.DiscardHandler)
	config.OnReady = func(address net.Addr) { ready <- address }
	ctx, cancel := context.WithCancel(t.Context())
	go func() { ended <- server.Run(ctx, config) }()
	c := &client{T: t, header: http.Header{"Content-Type": {"application/json"}}}
	c.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	select {
	case address := <-ready:
		c.address = address.String()
	case err := <-ended:
		t.Fatal(err)
	}
	t.Cleanup(c.stop)
	return c
}

// call returns the status and the body, or a problem's detail.
func (c *client) call(method, path, body string) string {
	c.Helper()
	request, err := http.NewRequestWithContext(c.Context(), method, "http://"+c.address+path, strings.NewReader(body))
	if err != nil {
		c.Fatal(err)
	}
	request.Header, request.Close = c.header, true
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		c.Fatal(err)
	}
	defer answer.Body.Close()
	text, _ := io.ReadAll(answer.Body)
	if problem := (struct{ Detail string }{}); answer.StatusCode >= 400 && json.Unmarshal(text, &problem) == nil {
		text = []byte(problem.Detail)
	}
	return strings.TrimSpace(fmt.Sprintf("%d %s", answer.StatusCode, text))
}

func (c *client) want(method, path, body, want string) {
	c.Helper()
	at.Same(c.T, c.call(method, path, body), want)
}

func (c *client) get(path string, into any) {
	c.Helper()
	if answer := c.call("GET", path, ""); json.Unmarshal([]byte(strings.TrimPrefix(answer, "200 ")), into) != nil {
		c.Fatal(answer)
	}
}

// derived lists each event's name and id.
func (c *client) derived(network string) string {
	c.Helper()
	type item struct{ Name, ID string }
	var all []item
	for after := 0; ; {
		var page struct {
			Events []item
			Next   int
		}
		if c.get(fmt.Sprint("/api/v1/networks/", network, "/derived?after=", after), &page); len(page.Events) == 0 {
			return fmt.Sprint(all)
		}
		all, after = append(all, page.Events...), page.Next
	}
}

func TestAClientsFlowOnAFreshServer(t *testing.T) {
	data, rules := t.TempDir(), string(at.Orders("", ""))
	c := serve(t, server.Config{Data: data})
	c.want("GET", definitions, "", "200 []")
	c.want("GET", instances, "", `200 [{"name":"ProtonOnWebServer","state":"stopped","url":"`+instance+`"}]`)
	c.want("GET", instance, "", `200 {"definitions-url":"","state":"stopped"}`)
	c.want("PUT", instance, stop, "200")
	c.want("PUT", instance, start, "409 the instance has no definition yet; give it one with ChangeDefinitions")
	c.want("POST", events, order, "404 the instance ProtonOnWebServer has no definition yet")

	c.want("POST", definitions+"/", `{"name": "ignored", `+rules[1:], "200 "+definitions+"/orders")
	c.want("POST", definitions, rules, "409 the definition exists; replace it with PUT "+definitions+"/orders")
	c.want("PUT", definitions+"/my%20copy", rules, "200 "+definitions+"/my%20copy")
	for _, command := range []string{changeTo("anything/my%20copy"), stop, stop, start, start} {
		c.want("PUT", instance, command, "200")
	}
	c.want("POST", events, order, "200")
	c.want("PUT", instance, start, "200")
	c.want("PUT", definitions+"/my%20copy", strings.Replace(rules, "> 100", "> 999", 1), "200 "+definitions+"/my%20copy")

	c.stop()
	c = serve(t, server.Config{Data: data})
	c.want("GET", instance, "", `200 {"definitions-url":"`+definitions+`/my%20copy","state":"started"}`)
	c.want("GET", definitions, "", `200 [{"name":"definitions/my copy.json","url":"`+definitions+`/my%20copy"},`+
		`{"name":"definitions/orders.json","url":"`+definitions+`/orders"}]`)
	c.want("POST", events, strings.Replace(order, `"a"`, `"b"`, 1), "200")
	at.Same(t, c.derived("ProtonOnWebServer"), "[{Large a} {Large b}]")

	c.want("DELETE", definitions+"/orders", "", "200 true")
	c.want("DELETE", definitions+"/orders", "", "404 there is no such definition")
	c.want("GET", definitions+"/orders", "", "404 there is no such definition")
	c.want("PUT", instance, changeTo(definitions+"/orders"), "404 there is no such definition")
}

func TestAStopOrANewDefinitionDiscardsState(t *testing.T) {
	c := serve(t, server.Config{Rules: map[string][]byte{"orders": at.Orders("", "")}})
	open := func(id string) { c.want("POST", events, `{"Name":"Order","OccurrenceTime":0,"id":"`+id+`"}`, "200") }
	open("a")
	c.want("PUT", instance, stop, "200")
	c.want("POST", events, order, "409 the network is stopped")
	c.want("PUT", instance, start, "200")
	open("b")
	c.want("PUT", instance, changeTo(definitions+"/orders"), "200")
	open("c")
	c.want("PUT", instance, start, "200")
	c.call("POST", "/api/v1/networks/orders/clock", `{"until": 20000}`)
	at.Same(t, c.derived("orders"), "[{Unpaid c}]")
}

func TestTheUsualInstanceStandsForTheOnlyNetwork(t *testing.T) {
	rules := at.Orders("", "")
	c := serve(t, server.Config{Rules: map[string][]byte{"orders": rules}})
	c.want("POST", events, order, "200")
	c.want("GET", instance, "", `200 {"definitions-url":"`+definitions+`/orders","state":"started"}`)
	c.want("GET", definitions+"/orders", "", "200 "+string(rules))
	c.want("POST", "/other/rest/events", order, "404 there is no such network")
	c.want("GET", instances+"/other", "", "404 there is no such network")

	c.want("PUT", instances+"/other", changeTo("orders"), "200")
	c.want("POST", events, order, "200")
	c.want("POST", "/other/rest/events", order, "200")
	c.call("DELETE", "/api/v1/networks/other", "")

	c.want("PUT", definitions+"/new", string(rules), "200 "+definitions+"/new")
	c.want("PUT", instance, changeTo("new"), `200 the network "orders" no longer gets this instance's events, but still runs; stop it if it is not needed`)
	c.want("PUT", instance, changeTo("new"), "200")
	c.want("POST", events, order, "200")
	at.Same(t, c.derived("orders")+c.derived("ProtonOnWebServer"), "[{Large a} {Large a}][{Large a}]")

	c = serve(t, server.Config{Rules: map[string][]byte{"a": rules, "b": rules}})
	c.want("POST", events, order, "404 the server has several networks and none is called ProtonOnWebServer; put a network's name in its place")
}

func TestEveryFormOfEvent(t *testing.T) {
	receiver := at.NewReceiver(t)
	got := make(chan string, 20)
	receiver.AnswerWith(func(r at.Request) (int, string) {
		got <- r.Body
		return http.StatusOK, ""
	})
	// The producer's punctuation and dates have no bearing on the routes.
	rules := at.Orders(at.Adapter("p", "Mail", "formatter=tag", "delimiter=#", "dateFormat=yyyy"), at.Adapter("c", "Rest",
		"URL="+receiver.URL, "formatter=csv", "csvAttributeNames=entityId,entityType,heat,ExpirationTime", "+RoomContextUpdate"))
	c := serve(t, server.Config{Rules: map[string][]byte{"orders": rules}, Adapters: true})
	const flat = `{"Name":"RoomContextUpdate","entityId":"r","heat":"1.5","ExpirationTime":"24/03/2022-13:42:21"}`
	const tags = "Name=RoomContextUpdate;entityId=r;heat=2;ExpirationTime=1000;unknown=1;"
	for _, e := range []struct{ path, contentType, body, want string }{
		{"", "application/json", flat, "r,,1.5,24/03/2022-13:42:21"},
		{"-json", "", flat, "r,,1.5,24/03/2022-13:42:21"},
		{"", "text/plain", tags, "r,,2.0,01/01/1970-00:00:01"},
		{"-plain-text", "", tags, "r,,2.0,01/01/1970-00:00:01"},
		{"/", "Application/JSON; charset=utf-8", `{"$class":"a.b.RoomContextUpdate","heat":3}`, ",,3.0,"},
		{"", "application/json", `{"contextResponses":[{"contextElement":{"type":"Room","id":"r","attributes":[{"name":"heat","value":"4"}]}}]}`, "r,Room,4.0,"},
		{"", "application/json", "{\n" + `"data":[{"id":"r","type":"Room","heat":{"value":5}},{"id":"s","type":"Room"}]}`, "r,Room,5.0, s,Room,0.0,"},
		{"", "application/xml", `<?xml version="1.0"?>
<notifyContextRequest><contextResponseList><contextElementResponse><contextElement>
  <entityId type="Room" isPattern="false"><id>r</id></entityId>
  <contextAttributeList><contextAttribute><name>heat</name><contextValue/></contextAttribute></contextAttributeList>
</contextElement></contextElementResponse></contextResponseList></notifyContextRequest>`, "r,Room,,"},
	} {
		c.header.Set("Content-Type", e.contentType)
		if answer := c.call("POST", events+e.path, e.body); answer != "200" {
			t.Fatalf("%s gets %s", e.body, answer)
		}
		for want := range strings.FieldsSeq(e.want) {
			at.Same(t, <-got, want)
		}
	}
}

func TestBadRequests(t *testing.T) {
	c := serve(t, server.Config{Rules: map[string][]byte{"orders": at.Orders("", "")}})
	c.want("POST", events, " ", "400 the body is empty")
	c.want("POST", events, `{"Name":"Order","amount":"x"}`, `422 no event was accepted; line 1: amount: "x" is not a number`)
	c.want("POST", definitions, `{"epn": 1}`, "422 the network has errors")
	c.want("PUT", definitions+"/a%2Fb", string(at.Orders("", "")), "400 a definition's name must be 1 to 128 bytes of printable text without a slash")
	c.want("PUT", instance, strings.Repeat(" ", 17<<10), "413 the body is larger than 16 KiB")
	for _, body := range []string{"", `{"action": "ChangeState", "state": "pause"}`, `{"action": "ChangeDefinitions"}`} {
		c.want("PUT", instance, body, `400 the body must be `+start+`, the same with "stop", or `+changeTo(definitions+"/NAME"))
	}
	c.header.Set("Content-Type", "text/csv")
	c.want("POST", events, order, "415 send an event as application/json, text/plain or application/xml")
	c.header.Set("Content-Type", "text/xml")
	c.want("POST", events, "<a>", "422 no event was accepted; line 1: the XML is not well formed at its line 1")
	var kept struct{ Refusals []struct{ Record string } }
	c.get("/api/v1/networks/orders/refusals", &kept)
	at.Same(t, fmt.Sprint(kept), `{[{{"Name":"Order","amount":"x"}} {<a>}]}`)

	c.header.Set("Origin", "http://elsewhere.invalid")
	c.want("PUT", instance, stop, "403 a server without tokens refuses requests from other sites' pages")
}

func TestRoles(t *testing.T) {
	const admin = "an-admin-token-for-the-tests-only"
	c := serve(t, server.Config{Token: admin})
	tokens := map[string]string{"nobody": "unknown", "admin": admin}
	c.header.Set("Authorization", "Bearer "+admin)
	for _, role := range []string{"producer", "viewer", "operator"} {
		var made struct{ Token string }
		answer := c.call("POST", "/api/v1/tokens", `{"name":"`+role+`","role":"`+role+`"}`)
		if json.Unmarshal([]byte(answer[3:]), &made) != nil {
			t.Fatal(answer)
		}
		tokens[role] = made.Token
	}
	const post, read, operate = "producer operator admin", "viewer operator admin", "operator admin"
	for route, holders := range map[string]string{
		"POST " + events: post, "POST " + events + "-json": post, "POST " + events + "-plain-text": post,
		"GET " + definitions: read, "GET " + definitions + "/x": read, "GET " + instances: read, "GET " + instance: read,
		"POST " + definitions: operate, "PUT " + definitions + "/x": operate, "PUT " + instance: operate, "DELETE " + definitions + "/x": "admin",
	} {
		method, path, _ := strings.Cut(route, " ")
		for role, token := range tokens {
			c.header.Set("Authorization", "Bearer "+token)
			if status := c.call(method, path, "")[:3]; (status != "401" && status != "403") != strings.Contains(holders, role) {
				t.Errorf("%s gives %s to %s", route, status, role)
			}
		}
	}
}

func TestADefinitionKeepsItsSecretsAndItsLimits(t *testing.T) {
	allowed, other := at.NewReceiver(t), at.NewReceiver(t)
	got := make(chan string, 1)
	allowed.AnswerWith(func(r at.Request) (int, string) {
		got <- r.URI + " " + r.Header.Get("X-Auth-Token")
		return http.StatusOK, ""
	})
	c := serve(t, server.Config{Adapters: true, AllowHosts: []string{allowed.Host}})
	c.want("POST", definitions, string(at.Orders("", at.Adapter("no", "Rest", "URL="+other.URL, "formatter=json", "+Large")+","+
		at.Adapter("yes", "Rest", "URL="+allowed.URL+"/?key=hunter2", "AuthToken=hunter2", "formatter=json", "+Large"))), "200 "+definitions+"/orders")
	shown := strings.TrimPrefix(c.call("GET", definitions+"/orders", ""), "200 ")
	c.want("PUT", definitions+"/orders", shown, "200 "+definitions+"/orders")
	c.want("PUT", instance, changeTo("orders"), "200")
	c.want("POST", events, order, "200")
	at.Same(t, <-got, "/?key=hunter2 hunter2")
	status := c.call("GET", "/api/v1/networks/ProtonOnWebServer/status", "")
	if all := shown + status + c.call("GET", "/api/v1/audit", ""); strings.Contains(all, "hunter2") || !strings.Contains(status, "is not among the hosts") {
		t.Error(all)
	}
}
