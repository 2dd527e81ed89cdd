package metrics

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/server/internal/adapt"
	"github.com/portent-cep/portent/server/internal/bridge"
	"github.com/portent-cep/portent/server/internal/folder"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/store"
)

// shop pairs each order with a payment. Its consumer never runs, so its messages wait.
const shop = `{"epn": {"name": "shop", "time": {"clock": "event", "idle": 0, "lateness": 1000},
	"service": {"memory": "100B", "mode": "advise", "actions": [{"action": "shed", "event": "Order", "by": "nth"}]},
	"events": [
		{"name": "Order", "attributes": [{"name": "id", "type": "String"}]},
		{"name": "Payment", "attributes": [{"name": "id", "type": "String"}]},
		{"name": "Paid"}],
	"epas": [{"name": "Pair", "epaType": "Sequence", "context": "OrderMinute",
		"inputEvents": [{"name": "Order"}, {"name": "Payment"}], "derivedEvents": [{"name": "Paid"}, {"name": "Paid"}]}],
	"contexts": {
		"temporal": [{"name": "Minute", "type": "TemporalInterval",
			"initiators": [{"initiatorType": "Event", "name": "Order", "initiatorPolicy": "Ignore"}],
			"terminators": [{"terminatorType": "RelativeTime", "relativeTime": 60000, "terminationType": "Terminate"}]}],
		"segmentation": [{"name": "ID", "participantEvents": [{"name": "Order", "expression": "Order.id"}, {"name": "Payment", "expression": "Payment.id"}]}],
		"composite": [{"name": "OrderMinute", "temporalContexts": [{"name": "Minute"}], "segmentationContexts": [{"name": "ID"}]}]},
	"consumers": [{"name": "Ledger", "type": "File", "events": [{"name": "Paid"}], "properties": [{"name": "filename", "value": "paid.txt"}]}]}}`

// sales has times from 2000-01-01, when a bubble's clock starts.
const sales = `{"Name":"Order","id":"a","OccurrenceTime":946684800000}
{"Name":"Order","id":"b","OccurrenceTime":946684800000}
{"Name":"Order","id":"c","OccurrenceTime":946684800000}
{"Name":"Order","id":null,"OccurrenceTime":946684800000}
{"Name":"Payment","id":"a","OccurrenceTime":946684801000}
{"Name":"Order","id":"held","OccurrenceTime":946684805000}
{"Name":"Payment","id":"late","OccurrenceTime":946684800000}
{broken
{broken
`

type rig struct {
	*Metrics
	t        *testing.T
	networks *live.Registry
	loop     *adapt.Loop
	handler  http.Handler
	// work is how long the engine takes over each Paid.
	work time.Duration
}

func (r *rig) Types() []string { return nil }

func (r *rig) Messages(messages []store.Message, _ *epn.Event) []store.Message {
	time.Sleep(r.work)
	return append(messages, store.Message{Consumer: "Ledger"})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// withShop runs a test in a bubble, on a server that has the network "shop".
func withShop(t *testing.T, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r, log := &rig{Metrics: New(), t: t}, slog.New(slog.DiscardHandler)
		data, err := folder.Open(t.TempDir())
		must(t, err)
		defer data.Close()
		kept, err := store.OpenSQLite(t.Context(), data.StorePath())
		must(t, err)
		defer kept.Close()
		adapters, err := bridge.New(bridge.Config{Log: log})
		must(t, err)
		r.networks, err = live.Open(t.Context(), live.Config{
			Folder: data, Store: kept, Kinds: []epn.Kinds{agents.Builtin()}, Log: log,
			OnLatency: r.ObserveLatency, Consumers: func(*live.Rules) live.Consumers { return r },
		})
		must(t, err)
		defer func() {
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			must(t, r.networks.Close(ctx))
		}()
		r.loop = adapt.New(r.networks, log)
		r.handler = r.Handler(r.networks, adapters, nil, r.loop)
		_, err = r.networks.Save(t.Context(), "shop", live.Change{Source: []byte(shop)})
		must(t, err)
		test(t, r)
	})
}

func (r *rig) sell() {
	if _, err := r.networks.List()[0].Post(r.t.Context(), live.Batch{Body: []byte(sales)}); err != nil {
		r.t.Error(err)
	}
}

// watch lets the loop take one reading.
func (r *rig) watch() {
	ctx, cancel := context.WithTimeout(r.t.Context(), 1500*time.Millisecond)
	defer cancel()
	r.loop.Run(ctx)
}

func (r *rig) scrape() string {
	answer := httptest.NewRecorder()
	r.handler.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return answer.Body.String()
}

// expect looks for lines in a scrape. They leave out the prefix and the network.
func (r *rig) expect(want ...string) {
	r.t.Helper()
	scraped := strings.NewReplacer("portent_", "", `{network="shop"}`, "", `network="shop",`, "", `,network="shop"`, "").Replace(r.scrape())
	for _, line := range want {
		if !strings.Contains(scraped, "\n"+line+"\n") {
			name := regexp.MustCompile(`^\w+`).FindString(line)
			r.t.Errorf("want %s, got %q", line, regexp.MustCompile(`(?m)^`+name+`\b.*`).FindAllString(scraped, -1))
		}
	}
}

func TestTheValuesAreThoseOfTheNetworkAndItsRules(t *testing.T) {
	withShop(t, func(t *testing.T, r *rig) {
		r.sell()
		time.Sleep(50 * time.Millisecond)
		r.expect("store_lag_events 2", "store_lag_seconds 0.05")
		time.Sleep(9950 * time.Millisecond)
		r.expect(
			`network_state{state="running"} 1`, `network_state{state="failed"} 0`, "network_version 1",
			"events_accepted_total 7", "events_refused_total 2", "events_late_total 1", "events_derived_total 2", "events_held 1", "open_keys 3",
			"clock_lag_seconds 6", "queue_requests 0", "store_lag_events 0", "store_lag_seconds 0", "snapshot_lag_entries 2",
			fmt.Sprint("journal_bytes ", r.networks.List()[0].Status().JournalBytes), "store_up 1", `consumer_backlog_messages{consumer="Ledger"} 2`,
			`rule_events_total{rule="Pair"} 6`, `rule_matches_total{rule="Pair"} 1`, `rule_derived_total{rule="Pair"} 2`,
			`rule_failures_total{rule="Pair"} 1`, `rule_over_limit_total{rule="Pair"} 0`, `rule_open_windows{rule="Pair"} 3`, `rule_timers{rule="Pair"} 3`,
			"batch_duration_seconds_count 1", "journal_write_duration_seconds_count 1", "store_write_duration_seconds_count 2",
		)
		time.Sleep(time.Hour)
		must(t, r.networks.List()[0].Stop(t.Context(), "olga"))
		r.expect(`network_state{state="running"} 0`, `network_state{state="stopped"} 1`, "snapshot_lag_entries 1", "snapshot_duration_seconds_count 1")
	})
}

func TestAScrapeDoesNotWaitForABusyEngine(t *testing.T) {
	withShop(t, func(_ *testing.T, r *rig) {
		r.work = 20 * time.Second
		go r.sell()
		time.Sleep(7 * time.Second)
		r.expect("queue_requests 1", "queue_lag_seconds 7")
		time.Sleep(time.Minute)
		r.expect("queue_lag_seconds 0", "batch_duration_seconds_sum 40", `batch_duration_seconds_bucket{le="10"} 0`)
	})
}

func TestAStoreThatIsDownShowsAndGivesNoBacklog(t *testing.T) {
	withShop(t, func(t *testing.T, r *rig) {
		synctest.Wait()
		must(t, r.networks.Store().Close())
		r.sell()
		time.Sleep(time.Second)
		r.expect("store_up 0", "store_lag_seconds 1", "events_accepted_total 7", `write_errors_total{target="store"} 4`,
			`write_failing{target="store"} 1`, `write_failing{target="journal"} 0`)
		if strings.Contains(r.scrape(), "portent_consumer_backlog_messages") {
			t.Error("the scrape has a backlog")
		}
	})
}

func TestADeletedNetworkLeavesNoSeries(t *testing.T) {
	withShop(t, func(t *testing.T, r *rig) {
		r.sell()
		must(t, r.networks.Delete(t.Context(), "shop", "olga"))
		if scraped := r.scrape(); strings.Contains(scraped, "shop") || len(r.latencies.byNetwork) > 0 {
			t.Error(scraped)
		}
	})
}

func TestLevelsAndSheddingAreShown(t *testing.T) {
	withShop(t, func(t *testing.T, r *rig) {
		must(t, r.networks.List()[0].Steer(t.Context(), live.Turn{Dials: map[string]string{"shedding of Order by turn": "50%"}, ByHand: true}))
		r.sell()
		r.watch()
		r.expect(`events_shed_total{dial="shedding of Order by turn"} 2`, `level_broken{level="memory"} 1`, "dials_turned 1")
	})
}

func TestAWebsocketIsCountedButNotTimed(t *testing.T) {
	withShop(t, func(_ *testing.T, r *rig) {
		r.ObserveRequest("GET", "/stream", http.StatusSwitchingProtocols, time.Hour)
		r.ObserveRequest("GET", "/stream", http.StatusBadRequest, time.Second)
		r.expect(`http_requests_total{code="101",method="GET",route="/stream"} 1`, `http_request_duration_seconds_sum{method="GET",route="/stream"} 1`)
	})
}

func TestTheMetricsPassTheLinterAndAreThoseOfTheManual(t *testing.T) {
	page, err := os.ReadFile("../../../docs/on-call.md")
	must(t, err)
	withShop(t, func(t *testing.T, r *rig) {
		r.sell()
		r.watch()
		r.ObserveRequest("GET", "/", http.StatusOK, time.Second)
		scraped := r.scrape()
		problems, err := promlint.New(strings.NewReader(scraped)).Lint()
		if err != nil || len(problems) > 0 || !strings.Contains(scraped, "\ngo_goroutines ") {
			t.Error(problems, err)
		}
		served := matches(`(?m)^# TYPE (portent_\w+) (\w+)$`, scraped)
		if diff := cmp.Diff(served, matches("(?m)^\\| `(portent_\\w+)` \\| (counter|gauge|histogram) \\|", string(page))); diff != "" {
			t.Errorf("-served +listed:\n%s", diff)
		}
		for _, name := range matches(`(portent_\w+?)(?:_bucket)?\b`, string(page)) {
			if !strings.Contains(scraped, "# TYPE "+name+" ") && name != "portent_migrations" {
				t.Errorf("the manual speaks of %s", name)
			}
		}
	})
}

// matches joins the groups of each match, and sorts the results.
func matches(pattern, text string) (found []string) {
	for _, groups := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, strings.Join(groups[1:], " "))
	}
	slices.Sort(found)
	return found
}
