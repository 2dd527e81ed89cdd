package fraud

import (
	"context"
	"net/http"
	"time"

	"github.com/portent-cep/portent/internal/client"
)

// Usual settings give a case every half a minute or so.
var Usual = Settings{Seed: 1, Cards: 20_000, Rate: 8, AttackEvery: 20 * time.Second}

const (
	demoHistory = 2 * time.Hour
	// shiftStep is how often in the history the analyst looks at the queue.
	shiftStep = 4 * time.Minute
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
	simulation, post, desk := New(settings), Producer(network), analyst{network, map[string]bool{}}
	for until := settings.Start.Add(shiftStep); until.Before(now); until = until.Add(shiftStep) {
		err := simulation.RunTo(ctx, until, func(ctx context.Context, batch []Payment) error {
			desk.learn(batch)
			return post(ctx, batch)
		})
		if err == nil {
			err = desk.work(ctx, until)
		}
		if err != nil {
			return err
		}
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
