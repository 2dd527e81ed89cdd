package api

import (
	"fmt"
	"math"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/portent-cep/portent/agents/correlation"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/pairwise"
	"github.com/portent-cep/portent/internal/pairwise/pairwisetest"
	"github.com/portent-cep/portent/server/internal/live"
)

const pairsRules = `{"epn": {"time": {"clock": "event", "idle": 0},
	"events": [
		{"name": "Tick", "attributes": [{"name": "symbol", "type": "String"}, {"name": "price", "type": "Double"}]},
		{"name": "Pair", "attributes": [{"name": "id", "type": "String"}]}],
	"epas": [
		{"name": "Pairs", "epaType": "Correlation", "inputEvents": [{"name": "Tick", "series": "Tick.symbol", "expression": "Tick.price"}],
		 "parameters": {"measure": "hayashi-yoshida", "window": "8s", "slide": "2s", %s},
		 "derivedEvents": [{"name": "Pair", "expressions": {"id": "pair.a ++ pair.b ++ pair.value"}}]},
		{"name": "Dear", "epaType": "Basic", "inputEvents": [{"name": "Tick", "filterExpression": "Tick.price > 1000"}], "derivedEvents": [{"name": "Pair"}]}]}}`

const pairsAgent = orders + "/agents/Pairs"

func withPairs(t *testing.T, with setup, parameters string) *server {
	t.Helper()
	s := newServer(t, with)
	s.do("PUT "+orders, fmt.Sprintf(pairsRules, parameters)).is(http.StatusCreated)
	return s
}

func (s *server) tick(from, to int) {
	s.t.Helper()
	var ticks []string
	for second := from; second < to; second++ {
		for i, symbol := range "ABCD" {
			ticks = append(ticks, fmt.Sprintf(`{"Name":"Tick","symbol":"%c","price":%v,"OccurrenceTime":%d}`, symbol, 5+math.Sin(float64(second*second*(i+1))), second*1000+i*200))
		}
	}
	s.post(ticks...).is(http.StatusOK)
}

func TestSwitchingTheImplementationChangesNoRow(t *testing.T) {
	undisturbed, s := withPairs(t, setup{}, `"top": 3`), withPairs(t, setup{}, `"top": 3`)
	undisturbed.tick(0, 15)
	s.do("GET "+pairsAgent, "").has(`{"name": "Pairs", "type": "Correlation", "version": 1, "requested": "auto", "trouble": null, "parameters": {"window": "8s", "top": 3}}`)
	for i, implementation := range []string{"simd", "gpu", "portable"} {
		s.tick(5*i, 5*i+3)
		s.do("PATCH "+pairsAgent, fmt.Sprintf(`{"implementation": %q}`, implementation)).has(`{"rules": [{"fate": "kept"}, {"fate": "kept"}]}`)
		s.tick(5*i+3, 5*i+5)
		if shown := s.do("GET "+pairsAgent, "").has(fmt.Sprintf(`{"requested": %q}`, implementation)); implementation == "gpu" {
			shown.has(`{"trouble": "no gpu is at hand"}`)
		}
	}
	s.stop()
	s = newServer(t, setup{data: s.data})
	s.do("GET "+pairsAgent, "").has(`{"version": 4, "implementation": "portable", "requested": "portable", "trouble": null}`)
	equal(t, len(s.derived("")), 7*3)
	equal(t, s.derived(""), undisturbed.derived(""))
}

func TestNewParametersApplyToTheTicksAlreadyThere(t *testing.T) {
	always, s := withPairs(t, setup{}, `"watch": ["C"], "returns": "difference"`), withPairs(t, setup{}, `"top": 1`)
	always.tick(0, 15)
	s.tick(0, 11)
	before := len(s.derived(""))
	s.do("PATCH "+pairsAgent+"?comment=focus", `{"parameters": {"top": null, "watch": ["C"], "returns": "difference"}}`).
		has(`{"version": 2, "rules": [{"fate": "reset"}, {"fate": "kept"}]}`)
	s.tick(11, 15)
	equal(t, s.derived("")[before:], always.derived("")[5*3:])
	s.do("GET "+orders+"/versions", "").has(`{"versions": [{"comment": "set returns, top, watch of Pairs: focus"}, {"comment": ""}]}`)
}

func TestChangesToAnAgentAtOnceAreAllMade(t *testing.T) {
	s := withPairs(t, setup{}, `"top": 1`)
	var calls sync.WaitGroup
	for _, change := range []string{`{"implementation": "portable"}`, `{"parameters": {"top": 2}}`, `{"parameters": {"minSamples": 3}}`, `{"parameters": {"slide": "4s"}}`} {
		calls.Go(func() { equal(t, s.do("PATCH "+pairsAgent, change).status, http.StatusOK) })
	}
	calls.Wait()
	s.do("GET "+pairsAgent, "").has(`{"version": 5, "implementation": "portable", "parameters": {"top": 2, "minSamples": 3, "slide": "4s"}}`)
}

func TestAFaultyChangeToAnAgentSavesNothing(t *testing.T) {
	s := withPairs(t, setup{}, `"top": 1`)
	patch := func(body string, headers ...string) answer { return s.do("PATCH "+pairsAgent, body, headers...) }
	for _, body := range []string{``, `{}`, `[]`, `{"parameters": {}}`, `{"parameters": 1}`, `{"implementation": 1}`, `{"assertion": "true"}`} {
		patch(body).is(http.StatusBadRequest)
	}
	for body, cause := range map[string]string{
		`{"implementation": "quantum"}`:          "must be one of auto, portable, simd, gpu, fpga",
		`{"parameters": {"measure": "pearson"}}`: "pearson needs",
		`{"parameters": {"window": null}}`:       "window",
		`{"parameters": {"minSample": 2}}`:       "did you mean",
	} {
		if a := patch(body).is(http.StatusUnprocessableEntity); !strings.Contains(a.body, cause) {
			t.Errorf("%s got %s", body, a.body)
		}
	}
	patch(`{"implementation": "simd"}`, `If-Match: "7"`).is(http.StatusPreconditionFailed)
	s.do("PATCH "+pairsAgent+"?dryRun", `{"parameters": {"top": 2}}`).has(`{"dryRun": true}`)
	s.do("PATCH "+orders+"/agents/Dear", `{"implementation": "simd"}`).fails(422, "faulty-rules", "Basic rules have only one implementation")
	s.do("PATCH "+orders+"/agents/Pears", `{"implementation": "simd"}`).is(http.StatusNotFound)
	s.do("GET "+orders+"/agents/Dear", "").has(`{"type": "Basic", "version": 1, "implementation": null, "parameters": null}`)
}

// stalled is a member that takes as long as a test likes.
type stalled struct {
	pairwise.Member
	began  func()
	resume chan struct{}
}

func (s stalled) Screen(w *pairwise.Window, sink pairwise.Sink) error {
	s.began()
	<-s.resume
	return s.Member.Screen(w, sink)
}

func TestALongWindowHoldsUpNoOtherNetwork(t *testing.T) {
	began, resume := make(chan struct{}), make(chan struct{})
	member := stalled{pairwise.NewPortable(1), sync.OnceFunc(func() { close(began) }), resume}
	family := &pairwise.Family{Devices: []pairwise.Device{pairwisetest.Only{Member: member}}}
	s := withPairs(t, setup{tune: func(c *live.Config) { c.Kinds = append([]epn.Kinds{correlation.Kinds(family)}, c.Kinds...) }}, `"top": 1`)
	var ticking sync.WaitGroup
	defer ticking.Wait()
	defer close(resume)
	ticking.Go(func() { s.tick(0, 3) })
	<-began

	const other = "/api/v1/networks/other"
	s.do("PUT "+other, ordersRules()).is(http.StatusCreated)
	s.do("POST "+other+"/events", order("a", 500, 1)).is(http.StatusOK)
	s.do("GET "+other+"/derived", "").has(`{"events": [{"Name": "Large"}]}`)
	for _, path := range []string{other + "/versions", "/api/v1/networks", "/readyz", orders + "/status", pairsAgent} {
		s.do("GET "+path, "").is(http.StatusOK)
	}
}
