package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/gorilla/websocket"

	"github.com/portent-cep/portent/server/internal/playback"
)

func (c client) say(message string) client {
	check(c.WriteMessage(websocket.TextMessage, []byte(message)))
	return c
}

// frame reads a message, and holds it against a schema of the OpenAPI document.
func (c client) frame(schema string) answer {
	c.t.Helper()
	a := answer{t: c.t, call: schema, body: c.read()}
	var value any
	a.into(&value)
	check(described().Components.Schemas[schema].Value.VisitJSON(value))
	return a
}

// played sends a message, and lists the events from its first frame to the end as "Type id", with "+N" for those omitted.
func (c client) played(id int, members string) (events []string) {
	c.t.Helper()
	c.say(fmt.Sprintf(`{"id": %d, %s}`, id, members))
	for {
		var f struct {
			ID      int
			Events  []alert
			Omitted []int
			End     bool
		}
		if c.frame("ReplayFrame").into(&f); f.ID != id {
			continue
		}
		for i, e := range f.Events {
			if events = append(events, e.Name+" "+e.ID); f.Omitted != nil {
				events[len(events)-1] += fmt.Sprint("+", f.Omitted[i])
			}
		}
		if f.End {
			return events
		}
	}
}

func withPast(t *testing.T) *server {
	s := withOrders(t, setup{})
	s.post(order("ann", 200, 1), order("bob", 300, 2), order("ann", 400, 3), order("cy", 500, 60))
	return s
}

func TestAReplayPlaysWhatItsQueryPicks(t *testing.T) {
	s := withPast(t)
	for query, want := range map[string][]string{
		`"text": ""`:                                 {"Large ann", "Large bob", "Large ann", "Unpaid ann", "Unpaid bob", "Large cy"},
		`"types": ["Unpaid"]`:                        {"Unpaid ann", "Unpaid bob"},
		`"except": ["Unpaid"], "text": "ANN"`:        {"Large ann", "Large ann"},
		`"from": 2000, "to": "1970-01-01T00:00:12Z"`: {"Large bob", "Large ann", "Unpaid ann"},
		`"types": ["Order"]`:                         nil,
	} {
		equal(t, s.dial("/replay").played(1, `"speed": 1e9, `+query), want)
	}
}

func TestAClientMovesItsReplayAndChangesItsGranularity(t *testing.T) {
	s := withPast(t)
	c := s.dial("/replay").say(`{"types": ["Large"], "speed": 0, "at": 1500}`)
	equal(t, c.frame("ReplayFrame").body, `{"id":0,"at":"1970-01-01T00:00:01.500Z","speed":0,"every":0,"next":"1970-01-01T00:00:02.000Z",`+
		`"first":"1970-01-01T00:00:01.000Z","last":"1970-01-01T00:01:00.000Z","events":[]}`)
	equal(t, c.played(1, `"speed": 1e9`), []string{"Large bob", "Large ann", "Large cy"})
	equal(t, c.played(2, `"at": 0, "every": "1h"`), []string{"Large cy+3"})
	equal(t, c.played(3, `"at": 0, "by": ["id"]`), []string{"Large bob+0", "Large ann+1", "Large cy+0"})

	var page struct{ Events []json.RawMessage }
	s.do("GET "+orders+"/derived?limit=1", "").into(&page)
	c.say(`{"at": 0, "every": 0}`)
	for !strings.Contains(c.read(), strings.TrimSuffix(string(page.Events[0]), "}")+`,"Cursor":1}`) {
		t.Log("the first event has yet to come")
	}
}

func TestAFaultyMessageIsAnsweredAndChangesNothing(t *testing.T) {
	c := withPast(t).dial("/replay")
	const malformed = `a message must be a JSON object such as {"id": 1, "types": ["Large"], "at": 1772366400000, "speed": 60, "every": "5m", "by": ["id"]}`
	refuses := func(message, reason string) {
		t.Helper()
		c.say(message).frame("ReplayError").has(string(must(json.Marshal(map[string]string{"error": reason}))))
	}
	for message, reason := range map[string]string{
		`play`:                 malformed,
		`null`:                 malformed,
		`{"speed": "fast"}`:    malformed,
		`{"sped": 2}`:          `a message has no member "sped"; did you mean "speed"?`,
		`{"speed": -1}`:        `"speed" must be 0, or from 0.01 to 1,000,000,000`,
		`{"at": "noon"}`:       `"at" must be ` + timeForms,
		`{"every": "often"}`:   `"every" must be 0, a duration such as "30s" or "5m", or a whole number of milliseconds, up to a year`,
		`{"by": ["amuont"]}`:   `no event type has an attribute "amuont"; did you mean "amount"?`,
		`{"types": ["Larg"]}`:  `the network has no event type "Larg"; did you mean "Large"?`,
		`{"from": 2, "to": 1}`: `"from" cannot be after "to"`,
		`{"text": "` + strings.Repeat("a ", 17) + `"}`: "a replay may have up to 16 words and 1,000 types",
	} {
		refuses(message, reason)
	}
	c.say(`{"speed": 0}`).frame("ReplayFrame")
	refuses(`{"text": "ann", "speed": 5}`, errQueryChanged.Error())
	c.say(`{"id": 9, "speed": 5, "every": -1}`).frame("ReplayError").has(`{"id": 9}`)
	c.say(`{"id": 10}`).frame("ReplayFrame").has(`{"id": 10, "speed": 0, "at": "1970-01-01T00:00:01.000Z"}`)
}

func TestAReplayPastTheLimitIsRefusedUntilOneEnds(t *testing.T) {
	s := withPast(t)
	var last client
	for range playback.MaxReplays {
		last = s.dial("/replay")
	}
	s.do("GET "+orders+"/replay", "").fails(http.StatusServiceUnavailable, "too-many-replays", "a server plays at most 64 replays at once")
	equal(t, s.follow("?after=0").next().ID, "ann")
	last.Close()
	eventually(t, "there was room", func() bool { return s.do("GET "+orders+"/replay", "").status == http.StatusBadRequest })
}

func TestAReplayEndsWithItsTokenItsNetworkOrTheServer(t *testing.T) {
	s := withOrders(t, setup{token: rootToken})
	paused := func(token string) client {
		c := s.dial("/replay", "portent", "bearer."+token).say(`{"speed": 0}`)
		c.frame("ReplayFrame")
		return c
	}
	ann, root := paused(s.newToken("ann", "viewer")), paused(rootToken)
	s.do("DELETE /api/v1/tokens/ann", "", asRoot)
	ann.ends(websocket.ClosePolicyViolation, "access has been revoked")
	s.do("DELETE "+orders, "", asRoot)
	root.ends(websocket.CloseGoingAway, "the network is closing")

	s.do("PUT "+orders, ordersRules(), asRoot)
	root, silent := paused(rootToken), s.dial("/replay", "portent", "bearer."+rootToken)
	go s.stop()
	root.ends(websocket.CloseGoingAway, "the server is stopping")
	silent.ends(websocket.CloseGoingAway, "the server is stopping")
	eventually(t, "no goroutine was left", func() bool { return sessions() == 0 })
}
