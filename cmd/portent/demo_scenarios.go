package main

import (
	"context"

	"github.com/portent-cep/portent/internal/client"
	"github.com/portent-cep/portent/scenarios/fraud"
	"github.com/portent-cep/portent/scenarios/market"
	"github.com/portent-cep/portent/scenarios/traffic"
)

// scenario is a demo. Its name is also that of its network, and of its file among the shipped rules.
type scenario struct {
	name string
	// past says what is simulated before it is ready, and madeUp is the dashboard's banner.
	past, madeUp string
	// screen is where to look first, and path its place below the network's address.
	screen, path string
	// equip, unless it is nil, adds to the shipped network what only the demo needs.
	equip func(rules []byte) []byte
	// run gives a new network on the event clock a past, calls ready, and then feeds it until ctx ends.
	run func(ctx context.Context, network client.Network, ready func()) error
}

var scenarios = []scenario{
	{
		name: "fraud", past: "two hours of card payments", madeUp: "The payments, the cards and the attacks are made up.",
		screen: "The fraud desk", path: "desk", run: fraud.Demo,
	},
	{
		name: "traffic", past: "two hours of a motorway", madeUp: "The road and its traffic are made up, and run 20 times as fast as real time.",
		screen: "The road", path: "traffic", run: traffic.Demo,
	},
	{
		name: "market", past: "half an hour of a stock market", madeUp: "The symbols, their prices and the messages are made up.",
		screen: "The market", path: "market", equip: market.Equip, run: market.Demo,
	},
}
