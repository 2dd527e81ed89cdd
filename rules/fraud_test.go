package rules

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/replay"
)

// preamble is the start of a derived event, up to its own attributes.
var preamble = regexp.MustCompile(`(?m)^\{"Name":"(\w+)","EventId":"[^"]+","OccurrenceTime":"[-\d]+T([\d:]+)\.000Z","DetectionTime":"[^"]+","Certainty":1,`)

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
	if diff := gocmp.Diff(want, derived+messages); diff != "" {
		t.Error(diff)
	}
}

// payment has defaults that draw no alert. Its id is its position, from 1.
type payment struct {
	after                time.Duration
	card, expires        string
	amount               float64
	country, online, cvv int
}

// lines starts at midnight on 25 February 2026.
func lines(payments []payment) string {
	var text strings.Builder
	at := time.Date(2026, time.February, 25, 0, 0, 0, 0, time.UTC)
	for i, p := range payments {
		at = at.Add(p.after)
		fmt.Fprintf(&text, `{"Name":"Transaction","OccurrenceTime":%d,"transaction_id":"%d","card_pan":%q,"card_exp_date":%s,"amount_eur":%g,`+
			`"acquirer_country":%d,"is_cnp":%d,"cvv_validation":%d,"card_country":49,"terminal_id":"1"}`+"\n",
			at.UnixMilli(), i+1, cmp.Or(p.card, "a"), cmp.Or(p.expires, `"2030-01-01T00:00:00Z"`), cmp.Or(p.amount, 10),
			cmp.Or(p.country, 49), p.online, cmp.Or(p.cvv, 16))
	}
	return text.String()
}

func TestFraudAlertsAndNearMisses(t *testing.T) {
	const (
		rising, far, burst = "IncreasingAmounts", "TransactionsInFarAwayPlaces", "SuddenCardUseNearExpirationDate"
		window             = 15 * time.Minute
		justInside         = window - time.Second
	)
	soon := payment{expires: `"2026-03-03T23:59:59Z"`}
	aWeekOff, expired, undated := payment{expires: `"2026-03-04T00:00:00Z"`}, payment{expires: `"2026-02-24T00:00:00Z"`}, payment{expires: "null"}
	alert := regexp.MustCompile(`(?m)^(\w+) .*"transaction_ids":\[(.*?)\]`)
	for name, c := range map[string]struct {
		payments []payment
		want     string
	}{
		"four rising":                {[]payment{{amount: 1}, {amount: 2}, {amount: 3}, {amount: 3.01, after: justInside}}, rising + " 1,2,3,4;"},
		"five rising after a fall":   {[]payment{{amount: 9}, {amount: 1}, {amount: 2}, {amount: 3}, {amount: 4}, {amount: 5}}, rising + " 2,3,4,5;" + rising + " 2,3,4,5,6;"},
		"three rising":               {payments: []payment{{amount: 1}, {amount: 2}, {amount: 3}}},
		"rising with a repeat":       {payments: []payment{{amount: 1}, {amount: 2}, {amount: 2}, {amount: 3}, {amount: 4}}},
		"rising too slowly":          {payments: []payment{{amount: 1}, {amount: 2}, {amount: 3}, {amount: 4, after: window}}},
		"rising on two cards":        {payments: []payment{{amount: 1}, {amount: 2}, {amount: 3}, {amount: 4, card: "b"}}},
		"rising, one online":         {payments: []payment{{amount: 1}, {amount: 2}, {amount: 3}, {amount: 4, online: 1}}},
		"rising, one with wrong CVV": {payments: []payment{{amount: 1}, {amount: 2}, {amount: 3}, {amount: 4, cvv: 1}}},

		"two countries":               {[]payment{{}, {}, {country: 55, after: justInside}}, far + " 2,3;"},
		"there and back":              {[]payment{{}, {country: 55}, {}}, far + " 1,2;" + far + " 2,3;"},
		"two countries, too slowly":   {payments: []payment{{}, {country: 55, after: window}}},
		"two countries, two cards":    {payments: []payment{{}, {country: 55, card: "b"}}},
		"abroad online":               {payments: []payment{{}, {country: 55, online: 1}, {}}},
		"all the payments are abroad": {payments: []payment{{country: 55}, {country: 55}}},

		"six near expiry":            {[]payment{soon, soon, soon, soon, soon, soon}, burst + " 1,2,3,4,5;"},
		"five just after expiry":     {[]payment{expired, expired, expired, expired, expired}, burst + " 1,2,3,4,5;"},
		"four near expiry":           {payments: []payment{soon, soon, soon, soon}},
		"five a full week before":    {payments: []payment{aWeekOff, aWeekOff, aWeekOff, aWeekOff, aWeekOff}},
		"five with no expiry date":   {payments: []payment{undated, undated, undated, undated, undated}},
		"five near expiry, slowly":   {payments: []payment{soon, soon, soon, soon, {expires: soon.expires, after: window}}},
		"five near expiry, 1 online": {payments: []payment{soon, soon, soon, soon, {expires: soon.expires, online: 1}}},
	} {
		t.Run(name, func(t *testing.T) {
			derived, messages := runFraud(t, replay.StandardInput, lines(c.payments))
			got := ""
			for _, match := range alert.FindAllStringSubmatch(derived, -1) {
				got += match[1] + " " + strings.ReplaceAll(match[2], `"`, "") + ";"
			}
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			if !strings.HasPrefix(messages, fmt.Sprintf("%d events read, 0 refused, 0 late,", len(c.payments))) || strings.Count(messages, "\n") != 1 {
				t.Errorf("the run was not clean:\n%s", messages)
			}
		})
	}
}

func TestFraudTotalsCountEachPaymentOnce(t *testing.T) {
	const want = `TransactionStats 00:01:00 {"country":49,"transaction_count":2,"transaction_volume":0.3,"average_transaction_amount_eur":0.15}
TransactionStats 00:02:00 {"country":49,"transaction_count":1,"transaction_volume":7,"average_transaction_amount_eur":7}
`
	got, _ := runFraud(t, replay.StandardInput, lines([]payment{{amount: 0.1}, {amount: 0.2, card: "b", online: 1}, {amount: 7, after: time.Minute}}))
	if diff := gocmp.Diff(want, got); diff != "" {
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
