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

// analyst works a desk's queue, and knows from the labels what is fraud.
type analyst struct {
	network    client.Network
	fraudulent map[string]bool
}

type queued struct {
	ID, Version int64
	State       string
	Opened      time.Time
}

// wait is how long the analyst takes to get to a case: from 3 to 39 minutes, and again as long if it is escalated.
func (c queued) wait() time.Duration {
	wait := time.Duration(3+c.ID*11%37) * time.Minute
	if c.State == "escalated" {
		return 2 * wait
	}
	return wait
}

func (a *analyst) learn(batch []Payment) {
	for _, p := range batch {
		if p.Attack != "" {
			a.fraudulent[p.ID] = true
		}
	}
}

// work deals with the cases that have waited long enough by an event time.
func (a *analyst) work(ctx context.Context, now time.Time) error {
	if err := a.network.Call(ctx, http.MethodGet, "/desk?settle=true", nil, nil); err != nil {
		return err
	}
	var queue struct{ Cases []queued }
	if err := a.network.Call(ctx, http.MethodGet, "/cases?state=open&limit=1000", nil, &queue); err != nil {
		return err
	}
	for _, c := range queue.Cases {
		if now.Sub(c.Opened) < c.wait() {
			continue
		}
		act, note, err := a.decide(ctx, c)
		if err != nil {
			return err
		}
		body, _ := json.Marshal(map[string]any{"act": act, "version": c.Version, "note": note})
		if err := a.network.Call(ctx, http.MethodPost, fmt.Sprint("/cases/", c.ID, "/acts"), body, nil); err != nil {
			return err
		}
	}
	return nil
}

func (a *analyst) decide(ctx context.Context, c queued) (act, note string, err error) {
	const escalateEvery = 8
	if c.State == "new" && c.ID%escalateEvery == 0 {
		return "escalate", "Escalated by the simulator, which passes on one case in eight.", nil
	}
	type evidence struct{ ID string }
	var file struct{ Evidence []evidence }
	err = a.network.Call(ctx, http.MethodGet, fmt.Sprint("/cases/", c.ID), nil, &file)
	act = "genuine"
	if slices.ContainsFunc(file.Evidence, func(e evidence) bool { return a.fraudulent[e.ID] }) {
		act = "fraud"
	}
	return act, "Closed by the simulator, from its own labels.", err
}
