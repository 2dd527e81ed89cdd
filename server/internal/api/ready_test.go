package api

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/portent-cep/portent/server/internal/live"
)

func TestWhileStartingOnlyHealthIsAnswered(t *testing.T) {
	s := newServer(t, setup{})
	starting := httptest.NewServer(Starting(s.kit, s.config.Observe))
	defer starting.Close()
	s.url = starting.URL
	s.do("GET /healthz", "").is(http.StatusOK)
	for _, call := range []string{"GET /readyz", "GET /", "POST " + orders + "/events"} {
		s.do(call, "").fails(503, "starting", "the server is recovering its networks")
	}
}

func TestAStoppingServerIsNotReady(t *testing.T) {
	s := newServer(t, setup{})
	s.do("GET /readyz", "").is(http.StatusOK)
	s.Drain()
	s.do("GET /readyz", "").fails(503, "closing", "the server is stopping")
}

func TestAServerWithoutItsStoreIsNotReady(t *testing.T) {
	s := newServer(t, setup{token: rootToken})
	check(s.config.Store.Close())
	s.kit.Keeper.CatchUp(t.Context())
	s.do("GET /readyz", "").fails(503, "store", "the store does not answer")
	s.do("GET /api/v1/whoami", "", asRoot).is(http.StatusOK)
	s.do("GET /api/v1/audit", "", asRoot).is(http.StatusInternalServerError)
}

func TestAJournalThatCannotBeWrittenRefusesEventsAndLosesNone(t *testing.T) {
	// Each entry needs a new segment, for which there will be no folder.
	s := withOrders(t, setup{tune: func(c *live.Config) { c.SegmentSize = 1 }})
	journal := must(filepath.Glob(filepath.Join(s.data, "networks", "*", "journal")))[0]
	if err := os.Rename(journal, journal+".away"); err != nil {
		t.Skip("this system does not move a folder with an open file:", err)
	}
	s.post(order("a", 200, 1)).fails(507, "not-written", "the journal cannot be written: no such file or directory")
	s.do("GET /readyz", "").fails(503, "journal", "a network's journal cannot be written")
	check(os.Rename(journal+".away", journal))
	s.post(order("b", 200, 1)).is(http.StatusOK)
	s.do("GET /readyz", "").is(http.StatusOK)
	equal(t, s.derived(""), []string{"Large b"})
}

func TestAFailedNetworkAsksProducersToRetry(t *testing.T) {
	s := withOrders(t, setup{tune: func(c *live.Config) { c.Limits.Windows = 1 }})
	s.post(order("a", 1, 1), order("b", 1, 1)).fails(503, "failed", "the network has failed")
	s.do("GET "+orders+"/status", "").has(`{"state": "failed"}`)
	s.do("GET /readyz", "").is(http.StatusOK)
	s.do("POST "+orders+"/start", "").has(`{"state": "running", "failure": null}`)
}
