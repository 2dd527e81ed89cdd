package fraud_test

import (
	"bytes"
	"context"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/scenarios/fraud"
)

var settings = fraud.Settings{Seed: 1, Start: time.Date(2026, time.March, 2, 8, 0, 0, 0, time.UTC), Cards: 20_000, Rate: 8, AttackEvery: 30 * time.Second}

func simulate(t *testing.T, s fraud.Settings, length, step time.Duration) (payments []fraud.Payment) {
	t.Helper()
	simulation := fraud.New(s)
	for elapsed := step; elapsed <= length; elapsed += step {
		err := simulation.RunTo(t.Context(), s.Start.Add(elapsed), func(_ context.Context, batch []fraud.Payment) error {
			payments = append(payments, batch...)
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return payments
}

func TestTheSeedAloneDecidesThePayments(t *testing.T) {
	whole := simulate(t, settings, 10*time.Minute, 10*time.Minute)
	if !bytes.Equal(fraud.Lines(whole), fraud.Lines(simulate(t, settings, 10*time.Minute, 250*time.Millisecond))) {
		t.Error("small steps give other payments than one large one")
	}
	if !slices.IsSortedFunc(whole, func(a, b fraud.Payment) int { return a.Time.Compare(b.Time) }) {
		t.Error("the payments are out of order")
	}
	if want := 8 * 600; len(whole) < want*9/10 || len(whole) > want*12/10 {
		t.Errorf("%d payments, for about %d purchases", len(whole), want)
	}
	other := settings
	other.Seed = 2
	if bytes.Equal(fraud.Lines(whole[:1]), fraud.Lines(simulate(t, other, time.Minute, time.Minute)[:1])) {
		t.Error("another seed gives the same payment")
	}
}

// flagged returns the ids of the payments in each of the shipped rules' alerts.
func flagged(t *testing.T, payments []fraud.Payment) (alerts [][]any) {
	source, err := os.ReadFile("../../rules/fraud.json")
	network, problems := epn.Load(source, agents.Builtin())
	if network == nil {
		t.Fatal(err, problems)
	}
	var events []*epn.Event
	for _, p := range payments {
		e, err := network.ParseEvent(p.AppendJSON(nil))
		if err != nil {
			t.Fatal(err)
		}
		events = append(events, e)
	}
	late, err := engine.New(network, engine.Options{}).Apply(events, func(derived []*epn.Event) error {
		for _, e := range derived {
			if ids, has := e.Get("transaction_ids"); has {
				alerts = append(alerts, ids.([]any))
			}
		}
		return nil
	})
	if err != nil || late != nil {
		t.Fatal(err, late)
	}
	return alerts
}

func TestTheShippedRulesCatchMostAttacksAndSomeHolders(t *testing.T) {
	payments := simulate(t, settings, 3*time.Hour, time.Hour)
	byID, incidents, caught := map[any]fraud.Payment{}, map[int]string{}, map[int]bool{}
	for _, p := range payments {
		byID[p.ID], incidents[p.Incident] = p, p.Attack
	}
	alerts, mistaken := flagged(t, payments), 0
	for _, ids := range alerts {
		incident := 0
		for _, id := range ids {
			incident = max(incident, byID[id].Incident)
		}
		if caught[incident] = true; incident == 0 {
			mistaken++
		}
	}
	if t.Logf("%d of %d alerts are mistaken", mistaken, len(alerts)); mistaken == 0 || mistaken > len(alerts)/4 {
		t.Error("a desk needs some genuine cases, and not too many")
	}
	for attack, want := range map[string][2]int{"rising-amounts": {55, 90}, "copied-card": {90, 100}, "discarded-card": {95, 100}, "card-testing": {0, 0}} {
		all, found := 0, 0
		for incident, kind := range incidents {
			if kind == attack {
				all++
			}
			if kind == attack && caught[incident] {
				found++
			}
		}
		if t.Logf("%s: %d of %d", attack, found, all); all < 50 || 100*found < want[0]*all || 100*found > want[1]*all {
			t.Errorf("want %d%% to %d%% of %s caught", want[0], want[1], attack)
		}
	}
}
