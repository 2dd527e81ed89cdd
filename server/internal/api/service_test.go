package api

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
)

const (
	service = orders + "/service"
	levels  = `"service": {"latency": "1s", "completeness": 0.4, "memory": "1MB", "actions": [
		{"action": "implementation", "rule": "Pairs", "choices": "portable"},
		{"action": "parameter", "rule": "Pairs", "parameter": "window", "bound": "3s"},
		{"action": "parameter", "rule": "Pairs", "parameter": "slide", "bound": "4s"},
		{"action": "shed", "event": "Tick", "by": "nth"}, {"action": "shed", "event": "Tick", "rule": "Pairs", "key": "Tick.symbol"}]}, "time":`
)

func adaptable(edits ...string) string {
	return strings.NewReplacer(edits...).Replace(strings.Replace(fmt.Sprintf(pairsRules, `"top": 3`), `"time":`, levels, 1))
}

func withLevels(t *testing.T, edits ...string) *server {
	s := newServer(t, setup{})
	s.do("PUT "+orders, adaptable(edits...)).is(http.StatusCreated)
	return s
}

func (s *server) set(dials string) answer { return s.do("PATCH "+service, `{"set": {`+dials+`}}`) }

// turned lists the dials that are held, or away from their usual values.
func (s *server) turned() (dials []string) {
	var v serviceBody
	s.do("GET "+service, "").is(http.StatusOK).into(&v)
	for _, d := range v.Dials {
		if d.Held || d.Value != d.Usual {
			dials = append(dials, d.Name+" "+d.Value)
		}
	}
	return dials
}

type serviceBody struct{ Dials []dialView }

func TestANetworkShowsItsLevelsAndDials(t *testing.T) {
	withLevels(t).do("GET "+service, "").has(`{"declared": true, "mode": "act", "levels": {"latency": 1000, "completeness": 0.4, "memory": 1000000, "lag": null},
		"dials": [{"name": "implementation of Pairs", "values": ["auto", "portable"], "value": "auto", "automatic": true},
			{"name": "shards", "usual": "2", "automatic": false}, {"values": ["3s", "4s", "8s"], "usual": "8s"}, {"values": ["2s", "4s"]},
			{"name": "shedding of Tick by turn", "value": "0%"}, {"name": "shedding of Tick at Pairs by key"}]}`)
	plain := withOrders(t, setup{})
	plain.set(`"shards": 3`).has(`{"declared": false, "outlook": "The network declares no service levels, so it is never adapted.",
		"dials": [{"value": "3", "held": true}], "timeline": [{"kind": "action", "actor": "local", "what": "set shards to 3", "why": ""}]}`)
	plain.do("GET "+service+"?rule=NoPaymant", "").fails(404, "not-found", `the network has no rule "NoPaymant"; did you mean "NoPayment"?`)
}

func TestAParameterChangesWithNoVersionAndNoLossOfState(t *testing.T) {
	s, short := withLevels(t), withLevels(t, `"window": "8s", "slide": "2s"`, `"window": "4s", "slide": "4s"`, `"bound": "4s"`, `"bound": "8s"`)
	usual := withLevels(t)
	for _, each := range []*server{short, usual} {
		each.tick(0, 31)
	}
	s.tick(0, 9)
	s.set(`"window of Pairs": "4000", "slide of Pairs": "4s"`).is(http.StatusOK)
	s.tick(9, 13)
	s.stop()
	s = newServer(t, setup{data: s.data})
	s.tick(13, 17)
	s.set(`"window of Pairs": null, "slide of Pairs": null`).is(http.StatusOK)
	s.tick(17, 31)
	got, want := s.derived(""), usual.derived("")
	// The windows that end at 2 to 8 s, at 12 and 16 s, three that fill up again from 16 s, and the rest.
	equal(t, got[:12], want[:12])
	equal(t, got[12:18], short.derived("")[6:12])
	equal(t, got[27:], want[33:])
	s.do("GET "+orders+"/status", "").has(`{"version": 1}`)
	s.do("POST "+orders+"/explain/alert", `{"cursor": 14}`).is(http.StatusOK)
}

func TestSheddingIsCountedMarkedRepeatedAndExplained(t *testing.T) {
	s := withLevels(t)
	s.tick(0, 5)
	s.do("PATCH "+service, `{"set": {"shedding of Tick by turn": "20"}, "comment": "a drill"}`).is(http.StatusOK)
	s.tick(5, 10)
	s.set(`"shedding of Tick by turn": null`).has(`{"shed": 4, "timeline": [{"what": "put shedding of Tick by turn back to 0%"}, {"why": "a drill"}]}`)
	s.stop()
	s = newServer(t, setup{data: s.data})
	s.tick(10, 21)
	var page struct{ Events []struct{ Incomplete bool } }
	s.do("GET "+orders+"/derived", "").into(&page)
	var marked []int
	for i, e := range page.Events {
		if e.Incomplete {
			marked = append(marked, 2+i/3*2)
		}
	}
	// The ticks of 6 to 9.6 s were shed.
	equal(t, slices.Compact(marked), []int{8, 10, 12, 14, 16})
	s.do("POST "+orders+"/explain/alert", `{"cursor": 13}`).is(http.StatusOK)
	story := s.do("POST "+orders+"/explain/key", `{"agent": "Pairs", "key": "A"}`).is(http.StatusOK).body
	if !strings.Contains(story, "1 had to be shed") || !strings.Contains(story, "shedding of Tick by turn was at 20%") {
		t.Error(story)
	}
	s.do("GET /api/v1/audit", "").has(`{"acts": [{}, {"action": "adapt", "detail": "set shedding of Tick by turn to 20% because a drill"}, {}]}`)
}

func TestASaveKeepsTheDialsThatItDoesNotContradict(t *testing.T) {
	s := withLevels(t)
	s.set(`"implementation of Pairs": "portable", "window of Pairs": "4s", "shedding of Tick by turn": "50%", "shards": "1"`).is(http.StatusOK)
	s.do("GET "+pairsAgent, "").has(`{"implementation": "portable"}`)
	s.do("PUT "+orders, adaptable(`> 1000`, `> 2000`)).is(http.StatusOK)
	equal(t, len(s.turned()), 4)
	s.do("PUT "+orders, adaptable(`"8s"`, `"6s"`, `0.4`, `0.6`)).is(http.StatusOK)
	equal(t, s.turned(), []string{"implementation of Pairs portable", "shards 1"})
	s.do("PATCH "+pairsAgent, `{"implementation": "auto"}`).is(http.StatusOK)
	equal(t, s.turned(), []string{"shards 1"})
}

func TestAFaultyTurnMovesNoDial(t *testing.T) {
	s := withLevels(t)
	for dials, cause := range map[string]string{
		`"shard": 1`:                           `the network has no dial "shard"; did you mean "shards"?`,
		`"shards": 0`:                          `shards goes from 1 to 256, and cannot be "0"`,
		`"shards": [1]`:                        `shards goes from 1 to 256, and cannot be "[1]"`,
		`"shards": 1, "window of Pairs": "2s"`: `window of Pairs goes from 3s to 8s, and cannot be "2s"`,
		`"implementation of Pairs": "quantum"`: `implementation of Pairs is one of auto, portable, simd, gpu, fpga, not "quantum"`,
		`"shedding of Tick by turn": "61%"`:    `shedding of Tick by turn goes from 0% to 60%, and cannot be "61%"`,
		`"shedding of Tick by turn": 50, "shedding of Tick at Pairs by key": 50`: "together the dials would leave 25% of the events, and the network asks for a completeness of 40%",
	} {
		s.set(dials).fails(422, "faulty-setting", cause)
	}
	for _, body := range []string{``, `{}`, `{"set": {"shards": ""}}`, `{"shards": 1}`} {
		s.do("PATCH "+service, body).is(http.StatusBadRequest)
	}
	equal(t, s.turned(), nil)
}
