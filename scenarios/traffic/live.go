package traffic

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/portent-cep/portent/internal/client"
)

// Live is a corridor that posts its readings to a server's network, and obeys that network's actions.
// It uses only the API, and needs an operator's token, since it moves the clock. It is not safe for concurrent use.
type Live struct {
	// Road obeys the actions. Twin meets the same demand and incidents with no control.
	Road, Twin *Road
	// Hear, if it is set, gets the derived events of the types in Also, as the API gives them.
	Also []string
	Hear func(name string, event json.RawMessage)
	// AfterPeriod, if it is set, is called once a period's actions have been obeyed. An error ends the run.
	AfterPeriod func(ctx context.Context) error

	network  client.Network
	loops    *loops
	cursor   int64
	answered bool
}

const (
	// patience is how long a server that has answered before is tried again, every pulse.
	patience = time.Minute
	pulse    = 200 * time.Millisecond
)

// Connect starts an empty road at the first period's start that is past both a time and the network's clock.
func Connect(ctx context.Context, c *Corridor, network client.Network, start time.Time, run uint64, noisy bool) (*Live, error) {
	l := &Live{Road: NewRoad(&c.Plant, run, noisy), Twin: NewRoad(&c.Plant, run, noisy), network: network}
	var status struct {
		Clock  string
		Time   time.Time
		Cursor int64
	}
	if err := l.call(ctx, http.MethodGet, "/status", nil, &status); err != nil {
		return nil, err
	}
	if status.Clock != "event" {
		return nil, fmt.Errorf(`the network %s needs "time": {"clock": "event"}`, network.Name)
	}
	if status.Time.After(start) {
		start = status.Time
	}
	start = start.Add(seconds(c.told.PeriodSeconds) - offPeriod(start, c.told.PeriodSeconds))
	l.loops, l.cursor = newLoops(c, l.Road, start), status.Cursor
	return l, nil
}

// Now returns the simulated time.
func (l *Live) Now() time.Time { return l.loops.now() }

// Strike begins an incident now, on both roads. What it leaves out is as in the plant's own incident.
func (l *Live) Strike(cell string, minutes float64) error {
	incident := Incident{Minutes: 15, CapacityFactor: 0.6}
	if l.Road.Incident != nil {
		incident = *l.Road.Incident
	}
	if incident.StartMinute = l.Road.Minute(); cell != "" {
		incident.Cell = cell
	}
	if minutes > 0 {
		incident.Minutes = minutes
	}
	if l.Road.cell(incident.Cell) < 0 {
		return fmt.Errorf("the road has no cell %q", incident.Cell)
	}
	l.Road.Schedule(incident)
	l.Twin.Schedule(incident)
	return nil
}

// RunTo goes on to a simulated time as fast as the server answers.
func (l *Live) RunTo(ctx context.Context, until time.Time) error {
	for l.Now().Before(until) {
		if err := l.advance(ctx, int(l.loops.told.PeriodSeconds/l.Road.StepSeconds)); err != nil {
			return err
		}
	}
	return nil
}

// Run goes on until ctx ends, with so many simulated seconds in a real one.
func (l *Live) Run(ctx context.Context, speed float64) error {
	ticker := time.NewTicker(max(time.Millisecond, seconds(l.Road.StepSeconds/speed)))
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
		}
		if err := l.advance(ctx, 1); err != nil {
			return err
		}
	}
}

// advance makes so many steps, but stops at a period's end.
func (l *Live) advance(ctx context.Context, steps int) error {
	var readings []Reading
	for range steps {
		l.Road.Step()
		l.Twin.Step()
		if readings = append(readings, l.loops.read()...); l.loops.endsPeriod() {
			break
		}
	}
	var receipt struct {
		Problems []struct{ Kind, Reason string }
	}
	err := l.call(ctx, http.MethodPost, "/events", Lines(readings), &receipt, "Content-Type", "application/x-ndjson", "Idempotency-Key", rand.Text())
	for _, problem := range receipt.Problems {
		if problem.Kind != "late" {
			return fmt.Errorf("the network %s did not take a reading: %s", l.network.Name, problem.Reason)
		}
	}
	if err == nil && l.loops.endsPeriod() {
		err = l.call(ctx, http.MethodPost, "/clock", fmt.Appendf(nil, `{"until": %d}`, l.Now().Add(settling).UnixMilli()), nil)
	}
	// An operator's limit may come at any step.
	if err == nil {
		err = l.follow(ctx)
	}
	if err == nil && l.loops.endsPeriod() && l.AfterPeriod != nil {
		err = l.AfterPeriod(ctx)
	}
	return err
}

func (l *Live) follow(ctx context.Context) error {
	for {
		var page struct {
			Events []json.RawMessage
			Next   int64
		}
		query := url.Values{"after": {fmt.Sprint(l.cursor)}, "type": append([]string{action}, l.Also...)}
		if err := l.call(ctx, http.MethodGet, "/derived?"+query.Encode(), nil, &page); err != nil {
			return err
		}
		for _, text := range page.Events {
			var e struct {
				Name, SensorID string
				Rate           float64
			}
			switch err := json.Unmarshal(text, &e); {
			case e.Name != action && l.Hear != nil:
				l.Hear(e.Name, text)
			case e.Name == action && err == nil:
				l.Road.obey(e.SensorID, e.Rate)
			}
		}
		if l.cursor = page.Next; len(page.Events) == 0 {
			return nil
		}
	}
}

func (l *Live) call(ctx context.Context, method, route string, body []byte, answer any, headers ...string) error {
	for began := time.Now(); ; {
		err := l.network.Call(ctx, method, route, body, answer, headers...)
		if l.answered = l.answered || err == nil; !l.answered || !client.Passing(err) || time.Since(began) > patience {
			return err
		}
		select {
		case <-time.After(pulse):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
