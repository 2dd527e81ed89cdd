package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/portent-cep/portent/server/internal/store"
)

type client struct {
	*websocket.Conn
	t      testing.TB
	header http.Header
}

func (s *server) follow(query string, protocols ...string) client {
	s.t.Helper()
	return s.dial("/stream"+query, protocols...)
}

func (s *server) dial(route string, protocols ...string) client {
	s.t.Helper()
	dialer := websocket.Dialer{Subprotocols: protocols}
	conn, response, err := dialer.Dial("ws"+strings.TrimPrefix(s.url, "http")+orders+route, nil)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { conn.Close() })
	return client{conn, s.t, response.Header}
}

func (c client) read() string {
	c.t.Helper()
	kind, message, err := c.ReadMessage()
	if err != nil || kind != websocket.TextMessage {
		c.t.Fatalf("a message of kind %d: %v", kind, err)
	}
	return string(message)
}

type alert struct {
	Name, ID string
	Cursor   int
}

func (c client) next() (a alert) {
	c.t.Helper()
	check(json.Unmarshal([]byte(c.read()), &a))
	return a
}

func (c client) ends(code int, reason string) {
	c.t.Helper()
	_, _, err := c.ReadMessage()
	closed, _ := errors.AsType[*websocket.CloseError](err)
	equal(c.t, closed, &websocket.CloseError{Code: code, Text: reason})
}

func TestAStreamStartsFromNowOrResumes(t *testing.T) {
	s := withOrders(t, setup{})
	s.post(order("a", 200, 1))
	now, all, unpaid := s.follow(""), s.follow("?after=0"), s.follow("?after=0&type=Unpaid")
	equal(t, now.header.Get("Portent-Cursor"), "1")
	s.post(order("b", 200, 20))
	equal(t, []alert{now.next(), now.next(), unpaid.next()}, []alert{{"Unpaid", "a", 2}, {"Large", "b", 3}, {"Unpaid", "a", 2}})

	var page struct{ Events []json.RawMessage }
	s.do("GET "+orders+"/derived", "").into(&page)
	equal(t, all.read(), strings.TrimSuffix(string(page.Events[0]), "}")+`,"Cursor":1}`)

	s.do("GET "+orders+"/stream?after=4", "").is(http.StatusBadRequest).has(`{"code": "cursor-ahead"}`)
	s.do("GET "+orders+"/stream", "").is(http.StatusBadRequest)
}

func TestAnAttributeNamedCursorMakesWay(t *testing.T) {
	for event, want := range map[string]string{
		`{"Name":"A","x":",\"Cursor\":"}`:     `{"Name":"A","x":",\"Cursor\":","Cursor":7}`,
		`{"Name":"A","Cursor":"up","y":1}`:    `{"Name":"A","Cursor_":"up","y":1,"Cursor":7}`,
		`{"Name":"A","o":{"a":1,"Cursor":2}}`: `{"Name":"A","o":{"a":1,"Cursor":2},"Cursor":7}`,
		`{"Name":"A","Cursor_":1,"Cursor":2}`: `{"Name":"A","Cursor_":1,"Cursor__":2,"Cursor":7}`,
	} {
		equal(t, string(withCursor(nil, store.Derived{Cursor: 7, JSON: []byte(event)})), want)
	}
}

func TestWhatRetentionTookIsTold(t *testing.T) {
	s := withOrders(t, setup{})
	s.post(order("a", 200, 1), order("b", 200, 1))
	s.stop()
	s = newServer(t, setup{data: s.data})
	check(must(s.config.Networks.Get("orders")).Store().Prune(t.Context(), time.Now().Add(time.Hour)))
	s.post(order("c", 200, 1))
	s.do("GET "+orders+"/derived", "").has(`{"missed": 2, "next": 3, "events": [{"id": "c"}]}`)
	c := s.follow("?after=1")
	equal(t, c.read(), `{"Missed":1}`)
	equal(t, c.next(), alert{"Large", "c", 3})
}

func TestABrowsersTokenIsASubprotocolAndItsRevocationEndsTheStream(t *testing.T) {
	s := withOrders(t, setup{token: rootToken})
	ann, root := s.follow("", "bearer."+s.newToken("ann", "viewer"), "portent"), s.follow("", "portent", "bearer."+rootToken)
	equal(t, ann.Subprotocol(), "portent")
	s.do("DELETE /api/v1/tokens/ann", "", asRoot)
	s.do("POST "+orders+"/events", order("a", 200, 1), asRoot)
	ann.ends(websocket.ClosePolicyViolation, "access has been revoked")
	equal(t, root.next().ID, "a")
}

func TestTheFirstTokenEndsTheStreamsThatHadNone(t *testing.T) {
	s := withOrders(t, setup{})
	c := s.follow("")
	s.newToken("ann", "admin")
	c.ends(websocket.ClosePolicyViolation, "access has been revoked")
}

func TestAStreamEndsWithItsNetwork(t *testing.T) {
	s := withOrders(t, setup{})
	c := s.follow("")
	s.do("PUT "+orders, ordersRules("> 100", "> 1"))
	s.post(order("a", 2, 1))
	equal(t, c.next().ID, "a")
	s.do("DELETE "+orders, "")
	c.ends(websocket.CloseGoingAway, "the network is closing")
}

func TestAStreamOutlivesTheLimitsOnARequest(t *testing.T) {
	s := withOrders(t, setup{
		http:    func(h *http.Server) { h.ReadTimeout = time.Second },
		streams: func(s *streams) { s.pingEvery = 100 * time.Millisecond },
	})
	c, pings := s.follow(""), 0
	c.SetPingHandler(func(string) error {
		if pings++; pings == 12 {
			s.post(order("a", 200, 1))
		}
		return nil
	})
	equal(t, c.next().ID, "a")
}

func TestAClientThatAnswersNoPingIsCutOff(t *testing.T) {
	s := withOrders(t, setup{streams: func(s *streams) { s.pingEvery, s.pongTimeout = time.Millisecond, 20*time.Millisecond }})
	c := s.follow("")
	must(io.Copy(io.Discard, c.NetConn()))
	eventually(t, "the stream ended", func() bool { return sessions() == 0 })
}

func TestAStalledClientHarmsNobodyAndCanResume(t *testing.T) {
	const alerts, batch = 10_000, 500
	s := withOrders(t, setup{
		streams: func(s *streams) { s.writeTimeout = 3 * time.Second },
		// The kernel would otherwise hold all the alerts for the stalled client.
		http: func(h *http.Server) {
			h.ConnState = func(conn net.Conn, _ http.ConnState) { _ = conn.(*net.TCPConn).SetWriteBuffer(128 << 10) }
		},
	})
	stalled, lively := s.follow(""), s.follow("")
	for sent := 0; sent < alerts; sent += batch {
		var events []string
		for i := range batch {
			events = append(events, order(fmt.Sprint(sent+i), 200, 1))
		}
		s.post(events...).is(http.StatusOK)
		for i := range batch {
			equal(t, lively.next().Cursor, sent+i+1)
		}
	}
	lively.Close()
	eventually(t, "the stalled client was cut off, and left no goroutine", func() bool { return sessions() == 0 })
	if !strings.Contains(s.log.String(), `msg="cut off a stream" network=orders token=local cause="the client has stopped reading"`) {
		t.Errorf("the log does not say so:\n%s", s.log)
	}

	last := 0
	for a := (alert{}); stalled.ReadJSON(&a) == nil; last++ {
		equal(t, a.Cursor, last+1)
	}
	if last == alerts {
		t.Fatal("the client missed nothing, so it never stalled the server")
	}
	for resumed := s.follow(fmt.Sprint("?after=", last)); last < alerts; last++ {
		equal(t, resumed.next(), alert{"Large", fmt.Sprint(last), last + 1})
	}
}

// sessions counts the frames of all goroutines that serve a websocket.
func sessions() int {
	stacks := make([]byte, 1<<20)
	return strings.Count(string(stacks[:runtime.Stack(stacks, true)]), "api.(*session)")
}
