package fraud

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/portent-cep/portent/internal/client"
)

// Usual settings give a case every half a minute or so.
var Usual = Settings{Seed: 1, Cards: 20_000, Rate: 8, AttackEvery: 20 * time.Second}

const (
	demoHistory = 2 * time.Hour
	// The cases of the last backlog of the history are left open.
	backlog = 25 * time.Minute
)

// brokenTerminal is what a producer should not send.
const brokenTerminal = `{"Name":"Transaction","transaction_id":"broken-1","card_pan":"0000000000000018","amount_eur":"12,50","acquirer_country":49}
{"Name":"Transaction","transaction_id":"broken-2","card_pan":"0000000000000018","amount_eur":12.5}
`

// Demo gives a new network on the event clock a past, calls ready, and then feeds it until ctx ends.
// It uses only the API, as a producer and an analyst would.
func Demo(ctx context.Context, network client.Network, ready func()) error {
	settings, now := Usual, time.Now()
	settings.Start = now.Add(-demoHistory)
	simulation, post, fraudulent := New(settings), Producer(network), map[string]bool{}
	err := simulation.RunTo(ctx, now.Add(-backlog), func(ctx context.Context, batch []Payment) error {
		for _, p := range batch {
			if p.Attack != "" {
				fraudulent[p.ID] = true
			}
		}
		return post(ctx, batch)
	})
	if err != nil {
		return err
	}
	if err := judge(ctx, network, fraudulent); err != nil {
		return err
	}
	if err := simulation.RunTo(ctx, time.Now(), post); err != nil {
		return err
	}
	// The refusal is the point.
	_ = network.Call(ctx, http.MethodPost, "/events", []byte(brokenTerminal), nil, "Content-Type", "application/x-ndjson")
	ready()
	return simulation.RunLive(ctx, func(ctx context.Context, batch []Payment) error {
		// A visitor may stop the network, or save rules that refuse payments, and then think better of it.
		_ = post(ctx, batch)
		return nil
	})
}

// judge closes every case as the labels have it.
func judge(ctx context.Context, network client.Network, fraudulent map[string]bool) error {
	if err := network.Call(ctx, http.MethodGet, "/desk?settle=true", nil, nil); err != nil {
		return err
	}
	var queue struct{ Cases []struct{ ID int64 } }
	if err := network.Call(ctx, http.MethodGet, "/cases?state=new&limit=1000", nil, &queue); err != nil {
		return err
	}
	type evidence struct{ ID string }
	for _, c := range queue.Cases {
		var file struct {
			Version  int64
			Evidence []evidence
		}
		route := fmt.Sprint("/cases/", c.ID)
		if err := network.Call(ctx, http.MethodGet, route, nil, &file); err != nil {
			return err
		}
		verdict := "genuine"
		if slices.ContainsFunc(file.Evidence, func(e evidence) bool { return fraudulent[e.ID] }) {
			verdict = "fraud"
		}
		act, _ := json.Marshal(map[string]any{"act": verdict, "version": file.Version, "note": "Closed by the simulator, from its own labels."})
		if err := network.Call(ctx, http.MethodPost, route+"/acts", act, nil); err != nil {
			return err
		}
	}
	return nil
}
