package replay

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/epn"
	at "github.com/portent-cep/portent/internal/adapter/adaptertest"
	"github.com/portent-cep/portent/internal/model"
)

// runAdapters returns the messages, with a line for each pause, and whether the run failed.
func runAdapters(t *testing.T, rules []byte) (messages string, failed bool) {
	t.Helper()
	network, problems := epn.Load(rules, agents.Builtin())
	if network == nil {
		t.Fatal(problems)
	}
	adapters, err := FindAdapters((*model.Sealed)(network).Open(), "rules.json", nil, true)
	if err != nil {
		t.Fatal(err)
	}
	var said strings.Builder
	adapters.pause = func(d time.Duration) { fmt.Fprintln(&said, "pause", d) }
	summary := Run(network, nil, Streams{Out: io.Discard, Messages: &said}, Options{Shards: 1, Adapters: adapters})
	return said.String(), summary.Failed()
}

func TestRestAdapters(t *testing.T) {
	shop, flaky, picky, dead := at.NewReceiver(t), at.NewReceiver(t), at.NewReceiver(t), at.NewReceiver(t)
	failing := func(times int, body string) func(at.Request) (int, string) {
		return func(at.Request) (int, string) {
			if times--; times >= 0 {
				return http.StatusServiceUnavailable, ""
			}
			return http.StatusOK, body
		}
	}
	shop.AnswerWith(failing(1, "Name=Order;OccurrenceTime=0;id=a;amount=101\nName=Order;OccurrenceTime=1;id=b;amount=102\n"))
	flaky.AnswerWith(failing(2, ""))
	picky.AnswerWith(func(r at.Request) (int, string) { return map[string]int{"a": 422, "b": 204}[r.Body], "" })
	dead.Answer(http.StatusUnauthorized)
	consumer := func(name string, r *at.Receiver) string {
		return at.Adapter(name, "Rest", "URL="+r.URL+"/?key=hunter2", "formatter=csv", "csvAttributeNames=id", "+Large")
	}
	producer := at.Adapter("shop", "Rest", "URL="+shop.URL, "formatter=tag")
	messages, failed := runAdapters(t, at.Orders(producer, consumer("flaky", flaky)+","+consumer("picky", picky)+","+consumer("dead", dead)))
	at.Same(t, fmt.Sprint(messages, failed), `pause 200ms
pause 200ms
pause 400ms
portent: consumer "picky" missed an event: `+picky.URL+` answered 422 Unprocessable Entity
pause 200ms
pause 400ms
pause 800ms
pause 1.6s
portent: consumer "dead" gets no more events: `+dead.URL+` answered 401 Unauthorized (tried 5 times)
2 events read, 0 refused, 0 late, 4 derived, 0 windows left open
  consumers missed 3 events
true`)
	at.Same(t, flaky.Taken()+picky.Taken(), "a\nb\nb\n")

	shop.Answer(http.StatusNotFound)
	messages, failed = runAdapters(t, at.Orders(producer, ""))
	if want := `producer "shop": ` + shop.URL + " answered 404 Not Found (tried 5 times)\n"; !failed || !strings.Contains(messages, want) {
		t.Errorf("got %s", messages)
	}
}

func TestProtonsSamplesWithTheirOwnAdapters(t *testing.T) {
	type counts = map[string]int
	for _, c := range []struct {
		name, subfolder string
		files           map[string]counts
	}{
		{"dos-attack", "sample", map[string]counts{
			"sample/DoSAttack_PredictedCrash.txt": {"\n": 1, `{"Name":"ExpectedCrash",`: 1, `"Cost":"10.0"`: 1},
			"sample/DoSAttack_TrafficReport.txt":  {"\n": 3, `"volume":"1600"`: 1},
		}},
		{"loan-example", "sample", map[string]counts{"sample/LoanApplicationOutput.txt": {
			"\n": 4, "Name=LoanApplicationReceived;": 2, "Name=ApplicationDecision;": 1,
			"Name=TwoWeeksWithoutDecision;OccurrenceTime=03/01/1970-00:00:00;": 1, "applicationID=80dfg3485kjfkjs;": 2,
		}}},
		{"suspicious-account", ".", map[string]counts{"output.txt": {
			"\n": 13, "Name=LargeTransaction;": 4, "Name=LargeAccumulatingTransactions;": 3, "TimeWindow=12000;": 1, "Name=AlertNotHandled;": 5,
		}}},
	} {
		t.Run(c.name, func(t *testing.T) {
			if messages, failed := runAdapters(t, at.Sample(t, "../..", c.name, c.subfolder)); failed {
				t.Fatal(messages)
			}
			for file, want := range c.files {
				for part, n := range want {
					if text := at.Read(t, file); strings.Count(text, part) != n {
						t.Errorf("%s should have %q %d times:\n%s", file, part, n, text)
					}
				}
			}
		})
	}
}
