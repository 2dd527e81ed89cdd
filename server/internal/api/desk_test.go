package api

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/portent-cep/portent/server/internal/desk"
)

const (
	fraud = "/api/v1/networks/fraud"
	card  = "4111111111111111"
)

func withDesks(t *testing.T, with setup) *server {
	s := newServer(t, with)
	s.config.Desks = desk.New(s.config.Networks, s.kit.Log)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { s.config.Desks.Run(ctx) })
	t.Cleanup(func() {
		cancel()
		running.Wait()
	})
	return s
}

// withCase has a case for a card that was used in two countries.
func withCase(t *testing.T, rules string, keys ...string) *server {
	s := withDesks(t, setup{token: rootToken})
	s.do("PUT "+fraud, rules, asRoot).is(http.StatusCreated)
	for _, key := range keys {
		for i, country := range []int{49, 33} {
			s.do("POST "+fraud+"/events", fmt.Sprintf(`{"Name": "Transaction", "transaction_id": "900719925474099%d", "card_pan": %q, "amount_eur": 50, `+
				`"acquirer_country": %d, "terminal_id": "<b>", "is_cnp": 0, "card_exp_date": 0}`, 2+i, key, country), asRoot).is(http.StatusOK)
		}
	}
	s.do("GET "+fraud+"/desk?settle", "", asRoot).is(http.StatusOK)
	return s
}

func TestTheDeskAnswersAsDescribedAndShowsNoCardNumber(t *testing.T) {
	s := withCase(t, readFile("../../../rules/fraud.json"), card, "5555555555554444")
	ann, bob := "Authorization: Bearer "+s.newToken("ann", "operator"), "Authorization: Bearer "+s.newToken("bob", "operator")
	var seen strings.Builder
	do := func(call, body, as string) answer {
		t.Helper()
		a := s.do(strings.Replace(call, " /", " "+fraud+"/", 1), body, as)
		seen.WriteString(a.body)
		return a
	}
	s.do("GET /api/v1/desks", "", ann).has(`{"desks": ["fraud"]}`)
	do("GET /desk", "", ann).has(`{"noun": "card", "evidence": {"currency": "EUR", "countryCodes": "Calling"}, "status": {"behind": 0}}`)
	do("GET /cases?state=open&owner=&sort=opened&order=asc&limit=1", "", ann).has(`{"total": 2, "amount": 200, "last": 2, "cases": [{"id": 1, "label": "****1111"}]}`)
	do("GET /cases/1", "", ann).has(`{"evidence": [{"id": "9007199254740992", "terminal": "<b>"}, {"id": "9007199254740993"}], "links": [{"case": {"id": 2}}]}`)
	do("POST /desk/search", `{"text": "`+card+`"}`, ann).has(`{"cases": [{"id": 1}]}`)

	do("POST /cases/1/acts", `{"act": "claim", "version": 1}`, ann).has(`{"state": "claimed", "owner": "ann", "version": 2}`)
	do("POST /cases/1/acts", `{"act": "claim", "version": 1}`, bob).
		fails(409, "conflict", "the case has changed since you read it: ann claimed it").has(`{"by": "ann", "version": 2}`)
	do("POST /cases/1/acts", `{"act": "fraud", "version": 2, "note": "blocked `+card+`"}`, ann).has(`{"history": [{}, {"note": "blocked ****1111"}]}`)
	do("GET /desk/patterns?period=1h", "", ann).is(http.StatusOK)
	do("GET /desk/overview", "", ann).has(`{"all": {"cases": {"open": 1, "fraud": 1}}, "analysts": [{"name": "ann"}]}`)
	do("GET /cases.csv", "", ann).is(http.StatusOK)
	audit := s.do("GET /api/v1/audit?network=fraud", "", asRoot).has(`{"acts": [{}, {"action": "claim case"},
		{"actor": "ann", "action": "close case as fraud", "detail": "case 1; blocked ****1111"}]}`)
	if text := seen.String() + audit.body + s.log.String(); strings.Contains(text, card) {
		t.Errorf("the card's number was shown:\n%s", text)
	}
}

func TestTheDeskRefusesWrongCalls(t *testing.T) {
	s := withCase(t, readFile("../../../rules/fraud.json"), card)
	for query, detail := range map[string]string{
		"cases?state=shut":        `"state" must be some of claimed, closed, escalated, fraud, genuine, new, open`,
		"cases?sort=age":          `"sort" must be one of alerts, amount, certainty, closed, opened, rank`,
		"cases?order=up":          `"order" must be asc or desc`,
		"cases?minCertainty=NaN":  `"minCertainty" must be a number from 0 to 1`,
		"cases.csv?id=1,x":        `"id" must be at most 1,000 whole numbers`,
		"desk/overview?period=-1": `"period" must be a duration such as 24h or 30d`,
	} {
		s.do("GET "+fraud+"/"+query, "", asRoot).fails(400, "bad-request", detail)
	}
	for body, detail := range map[string]string{
		`{"act": "close", "version": 1}`:                 `"act" must be claim, release, escalate, fraud, genuine, reopen or note`,
		`{"act": "claim"}`:                               `"version" must be that of the case as you last read it`,
		`{"act": "escalate", "version": 1, "note": " "}`: `this act needs a "note"`,
	} {
		s.do("POST "+fraud+"/cases/1/acts", body, asRoot).fails(400, "bad-request", detail)
	}
	s.do("GET "+fraud+"/cases/x", "", asRoot).fails(404, "not-found", "there is no such case")
	s.do("PUT "+orders, ordersRules(), asRoot).is(http.StatusCreated)
	s.do("GET "+orders+"/cases", "", asRoot).fails(404, "not-found", `the network has no desk; give its rules a "cases" block`)
}

func TestAnExportKeepsAFormulaText(t *testing.T) {
	s := withCase(t, strings.ReplaceAll(readFile("../../../rules/fraud.json"), `"sensitive": true`, `"sensitive": false`), `=SUM(1,"2")`)
	lines := strings.Split(s.do("GET "+fraud+"/cases.csv?state=new", "", asRoot).is(http.StatusOK).body, "\r\n")
	if want := `1,"'=SUM(1,""2"")",new,,92,0.92,100,1,TransactionsInFarAwayPlaces,33,`; len(lines) != 3 || !strings.HasPrefix(lines[1], want) {
		t.Errorf("got %q, want a row that starts with %s", lines, want)
	}
}

func TestTheDeskInTheManualWorks(t *testing.T) {
	_, rules, _ := strings.Cut(readFile("../../../docs/fraud-desk.md"), "```json\n")
	rules, _, _ = strings.Cut(rules, "```")
	s := withDesks(t, setup{})
	s.do("PUT "+fraud, rules).is(http.StatusCreated).has(`{"warnings": []}`)
	s.do("POST "+fraud+"/events", `{"Name": "Transfer", "account": "DE02120300000000202051", "id": 9007199254740993, "amount": 6000}`).is(http.StatusOK)
	s.do("GET "+fraud+"/desk?settle", "").is(http.StatusOK)
	s.do("POST "+fraud+"/cases/1/acts", `{"act": "fraud", "version": 1}`).has(`{"label": "****2051", "rank": 3600, "evidence": [{"id": "9007199254740993"}]}`)
	eventually(t, "the account is frozen", func() bool {
		return strings.Contains(s.do("GET "+fraud+"/derived?type=Freeze", "").body, `"account":"DE02120300000000202051"`)
	})
}
