//go:build unix

package durability

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/portent-cep/portent/scenarios/internal/process"
)

// respelt is a chain of three rules. Each number spells some of them differently, so that they count as
// changed, though all versions derive the same. One alert lost or repeated by an edit then shows.
func respelt(n int) []byte {
	return fmt.Appendf(nil, `{"epn": {"name": "chain", "time": {"clock": "event", "idle": 0, "lateness": 3000},
	"events": [
		{"name": "Transaction", "attributes": [{"name": "card_pan", "type": "String"}, {"name": "amount_eur", "type": "Double"}]},
		{"name": "Spent", "attributes": [{"name": "card_pan", "type": "String"}, {"name": "total", "type": "Double"}]},
		{"name": "Busy", "attributes": [{"name": "cards", "type": "Integer"}]},
		{"name": "Hour", "attributes": [{"name": "busiest", "type": "Integer"}]}],
	"epas": [
		{"name": "Spending", "epaType": "Aggregate", "evaluationPolicy": "Deferred", "key": "card_pan", "window": {"type": "Tumbling", "duration": "5m"},
		 "inputEvents": [{"name": "Transaction"}], "assertion": "%d >= 0",
		 "computedVariables": [{"name": "S", "aggregationType": "Sum", "Transaction": "Transaction.amount_eur"}],
		 "derivedEvents": [{"name": "Spent", "expressions": {"card_pan": "context.card_pan", "total": "S"}}]},
		{"name": "Cards", "epaType": "Aggregate", "evaluationPolicy": "Deferred", "window": {"type": "Tumbling", "duration": "10m"},
		 "inputEvents": [{"name": "Spent"}], "assertion": "%d >= 0",
		 "computedVariables": [{"name": "N", "aggregationType": "Count", "Spent": "1"}],
		 "derivedEvents": [{"name": "Busy", "expressions": {"cards": "N"}}]},
		{"name": "Hours", "epaType": "Aggregate", "evaluationPolicy": "Deferred", "window": {"type": "Tumbling", "duration": "1h"},
		 "inputEvents": [{"name": "Busy"}],
		 "computedVariables": [{"name": "M", "aggregationType": "Max", "Busy": "Busy.cards"}],
		 "derivedEvents": [{"name": "Hour", "expressions": {"busiest": "M"}}]}]}}`, n, n/2)
}

// editor saves one spelling after another, across restarts.
type editor struct {
	// tried counts the saves, and version is the last that was acknowledged.
	tried, version int
	// took is how long the last one took.
	took time.Duration
}

// edit returns false if the server has died.
func (e *editor) edit(t *testing.T, c process.Client) bool {
	e.tried++
	began := time.Now()
	answer, err := c.Call(http.MethodPut, process.Path("chain"), respelt(e.tried))
	if refusal, ok := errors.AsType[*process.Refusal](err); ok {
		t.Errorf("edit %d: %v", e.tried, refusal)
	}
	if err != nil {
		return false
	}
	if !strings.Contains(string(answer), `"covers":true`) || strings.Contains(string(answer), `"covers":false`) {
		t.Errorf("edit %d: %s", e.tried, answer)
	}
	e.version, e.took = versionIn(t, answer), time.Since(began)
	return true
}

func versionIn(t *testing.T, answer []byte) int {
	var shown struct{ Version int }
	if err := json.Unmarshal(answer, &shown); err != nil {
		t.Error(err)
	}
	return shown.Version
}

func TestKillsDuringWarmEditsChangeNoOutput(t *testing.T) {
	count, random := *kills/2, rand.New(rand.NewPCG(*seed, 1))
	if testing.Short() {
		count = 3
	}
	site, u, e := newSite(t), &user{sender: newSender("chain", *seed)}, &editor{version: 1}
	flags := func() []string {
		return []string{"--snapshot-every", "256KiB", "--shards", fmt.Sprint(1 + random.IntN(4))}
	}
	server := site.start(t, flags()...)
	must(t, server.Save("chain", respelt(0)))
	midway, unanswered := 0, 0
	for range count {
		u.sendUpTo(t, server.Client, u.done+3)
		var working sync.WaitGroup
		working.Go(func() { u.work(t, server.Client, nil) })
		e.edit(t, server.Client)
		// An edit is under way at almost any moment from here.
		delay := time.Duration(random.Float64() * 1.5 * float64(e.took))
		working.Go(func() {
			for e.edit(t, server.Client) {
			}
		})
		time.Sleep(delay)
		if server.Kill() != -1 || strings.Contains(server.Log(), `"level":"ERROR"`) {
			t.Error(server.Log())
		}
		if working.Wait(); t.Failed() {
			return
		}
		if log := server.Log(); strings.LastIndex(log, "catching up rules") > strings.LastIndex(log, "saved the rules") {
			midway++
		}

		server = site.start(t, flags()...)
		status, err := server.Call(http.MethodGet, process.Path("chain")+"/status", nil)
		must(t, err)
		switch version := versionIn(t, status); version {
		case e.version:
		case e.version + 1:
			e.version, unanswered = version, unanswered+1
		default:
			t.Fatalf("version %d was acknowledged, and the server is at %d", e.version, version)
		}
	}
	u.sendUpTo(t, server.Client, u.done+1)

	calm, again := newSite(t).start(t), newSender("chain", *seed)
	must(t, calm.Save("chain", respelt(0)))
	again.sendUpTo(t, calm.Client, u.done)
	want := again.finish(t, calm.Client)
	sameEvents(t, "the edited network", u.finish(t, server.Client), want)
	u.follow(server.Client, len(want))
	sameEvents(t, "its websocket", u.seen, want)
	t.Logf("%d kills, %d during a catch-up; %d versions, %d of them saved but not acknowledged; %d derived events", count, midway, e.version, unanswered, len(want))
}
