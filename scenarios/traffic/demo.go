package traffic

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/portent-cep/portent/internal/client"
)

const (
	// demoHistory ends in the day's peak, with the ramps at work.
	demoHistory = 2 * time.Hour
	demoSpeed   = 20
)

// Demo gives a new network a past on the usual corridor, calls ready, and then feeds it until ctx ends.
func Demo(ctx context.Context, network client.Network, ready func()) error {
	corridor, err := Open(Usual)
	if err != nil {
		return err
	}
	live, err := Connect(ctx, corridor, network, time.Now().Add(-demoHistory), 1, true)
	if err != nil {
		return err
	}
	if err := live.Report(ctx); err != nil {
		return err
	}
	if err := live.RunTo(ctx, time.Now()); err != nil {
		return err
	}
	for ready(); ctx.Err() == nil; {
		// A visitor may stop the network, or save rules that refuse readings, and then think better of it.
		_ = live.Run(ctx, demoSpeed)
	}
	return ctx.Err()
}

// Report serves the traffic screen's page of results: after each period it posts the totals
// of both roads, and it begins an incident when an operator asks for one. It does nothing if the network lacks those events.
func (l *Live) Report(ctx context.Context) error {
	var structure struct{ Types []struct{ Name string } }
	if err := l.call(ctx, http.MethodGet, "/structure", nil, &structure); err != nil {
		return err
	}
	for _, name := range []string{"SimulatorTotals", "IncidentOrdered"} {
		if !slices.Contains(structure.Types, struct{ Name string }{name}) {
			return nil
		}
	}
	l.Also = []string{"IncidentOrdered"}
	l.Hear = func(_ string, event json.RawMessage) {
		var order struct{ Minutes float64 }
		if json.Unmarshal(event, &order) == nil {
			// It fails only on a corridor with no incident of its own, which leaves nothing to do.
			_ = l.Strike("", order.Minutes)
		}
	}
	l.AfterPeriod = func(ctx context.Context) error {
		return l.call(ctx, http.MethodPost, "/events", append(l.Road.results(true), l.Twin.results(false)...), nil, "Content-Type", "application/x-ndjson")
	}
	return nil
}

func (r *Road) results(controlled bool) []byte {
	return fmt.Appendf(nil, `{"Name":"SimulatorTotals","controlled":%t,"travelMinutes":%.2f,"timeSpent":%.2f,"delay":%.2f,"longestWait":%.2f,"overflowMinutes":%.2f}`+"\n",
		controlled, r.TravelMinutes(), r.Totals.TTS, r.Totals.Delay, r.Totals.LongestWaitMinutes, r.Totals.OverflowMinutes)
}
