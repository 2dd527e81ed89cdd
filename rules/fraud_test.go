package rules

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/replay"
)

// preamble is the start of a derived event, up to its own attributes.
var preamble = regexp.MustCompile(`(?m)^\{"Name":"(\w+)","EventId":"[^"]+","OccurrenceTime":"[-\d]+T([\d:]+)\.000Z","DetectionTime":"[^"]+","Certainty":[\d.]+,`)

// runFraud returns each derived event as its name, time of day and attributes, and then the messages.
func runFraud(t *testing.T, input, stdin string) (derived, messages string) {
	t.Helper()
	text, err := os.ReadFile("fraud.json")
	if err != nil {
		t.Fatal(err)
	}
	network, problems := epn.Load(text, agents.Builtin())
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	var out, said strings.Builder
	replay.Run(network, []string{input}, replay.Streams{In: strings.NewReader(stdin), Out: &out, Messages: &said}, replay.Options{})
	return preamble.ReplaceAllString(out.String(), "$1 $2 {"), said.String()
}

func TestFraudSample(t *testing.T) {
	const want = `IncreasingAmounts 09:00:41 {"card_pan":"card-rising","card_country":49,"TrendCount":4,"amounts":[5,24.99,120,640],` +
		`"transaction_ids":["t01","t05","t07","t10"],` +
		`"timestamps":["2026-02-27T09:00:00.000Z","2026-02-27T09:00:15.000Z","2026-02-27T09:00:26.000Z","2026-02-27T09:00:41.000Z"],` +
		`"acquirer_country":[49,49,49,49]}
SuddenCardUseNearExpirationDate 09:00:52 {"card_pan":"card-expiring","card_country":49,"TransactionsCount":5,` +
		`"transaction_ids":["t03","t06","t08","t11","t12"],` +
		`"timestamps":["2026-02-27T09:00:08.000Z","2026-02-27T09:00:19.000Z","2026-02-27T09:00:30.000Z","2026-02-27T09:00:45.000Z","2026-02-27T09:00:52.000Z"],` +
		`"acquirer_country":[49,49,49,49,49]}
TransactionsInFarAwayPlaces 09:00:57 {"card_pan":"card-copied","card_country":33,"acquirer_country":[33,55],` +
		`"transaction_ids":["t04","t13"],"timestamps":["2026-02-27T09:00:12.000Z","2026-02-27T09:00:57.000Z"]}
TransactionStats 09:01:00 {"country":49,"transaction_count":9,"transaction_volume":1680.49,"average_transaction_amount_eur":186.72}
TransactionStats 09:01:04 {"country":33,"transaction_count":2,"transaction_volume":66.4,"average_transaction_amount_eur":33.2}
TransactionStats 09:01:34 {"country":55,"transaction_count":2,"transaction_volume":914.99,"average_transaction_amount_eur":457.5}
13 events read, 0 refused, 0 late, 6 derived, 0 windows left open
`
	derived, messages := runFraud(t, "fraud-sample.jsonl", "")
	if diff := cmp.Diff(want, derived+messages); diff != "" {
		t.Error(diff)
	}
}

func TestFraudReadsSPEEDDsColumns(t *testing.T) {
	const rows = `1772366400000,t1,0,12.5,c1,202603,49,1,2,3,33,4,5,6,7,8,9,10,11,12,13,16,,,14,15,0
1772366401000,t2,0,80,c1,202603,49,1,2,3,55,4,5,6,7,8,9,10,11,12,13,16,,,14,15,0
`
	const want = `TransactionsInFarAwayPlaces 12:00:01 {"card_pan":"c1","card_country":49,"acquirer_country":[33,55],"transaction_ids":["t1","t2"],`
	if got, messages := runFraud(t, replay.StandardInput, rows); !strings.HasPrefix(got, want) {
		t.Errorf("got:\n%s%s", got, messages)
	}
}
