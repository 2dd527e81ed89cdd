//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/portent-cep/portent/scenarios/internal/payments"
	"github.com/portent-cep/portent/scenarios/internal/process"
)

// outcome is what a client saw of one surge. Its times count from the start of the run.
type outcome struct {
	shape
	began time.Time

	mu sync.Mutex
	// timely counts the results that came within the level, by the end of their window. One that never came is late.
	timely map[time.Time]int
	marked int
	// lastMarked is the end of the last window whose results were marked as incomplete.
	lastMarked time.Duration
	// answers has the milliseconds from when each batch of payments was due until it was answered.
	answers       []float64
	market, fraud service
}

// service is a part of the server's report.
type service struct {
	Shed     int64
	Dials    []dial
	Readings []struct{ Completeness float64 }
	Timeline []notice
}

type dial struct{ Value, Usual string }

type notice struct {
	Time            time.Time
	Kind, What, Why string
}

func (s *service) read(c process.Client, network string) error {
	answer, err := c.Call(http.MethodGet, process.Path(network)+"/service", nil)
	if *s = (service{}); err != nil {
		return err
	}
	return json.Unmarshal(answer, s)
}

func (s *service) restored() bool {
	return !slices.ContainsFunc(s.Dials, func(d dial) bool { return d.Value != d.Usual })
}

// surge is an open loop: a batch leaves when it is due, whether or not the earlier ones were answered.
func surge(c process.Client, s shape, mode string) (*outcome, error) {
	market, fraud, err := rules(mode)
	if err = errors.Join(err, c.Save("market", market), c.Save("fraud", fraud)); err != nil {
		return nil, err
	}
	conn, err := c.Stream("market", 0)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	o := &outcome{shape: s, began: time.Now(), timely: map[time.Time]int{}}
	go func() {
		for {
			var pair struct {
				OccurrenceTime time.Time
				Incomplete     bool
			}
			if conn.ReadJSON(&pair) != nil {
				return
			}
			o.hear(pair.OccurrenceTime, pair.Incomplete)
		}
	}()
	stream := payments.Workload{Cards: 100_000, Seed: 1}.Stream()
	for number, at := 0, time.Duration(0); at < s.ends()+s.after; number, at = number+1, at+batchEvery {
		prices, payments, due := ticks(number, s.symbols(at)), stream.Append(nil, paymentsPerBatch), o.began.Add(at)
		time.Sleep(time.Until(due))
		// A batch that an overwhelmed server turns away shows in the results that do not come.
		go func() { _, _ = c.Post("market", "", prices) }()
		go o.pay(c, payments, due)
		if at > s.ends()+level && number%int(time.Second/batchEvery) == 0 {
			if err := o.market.read(c, "market"); err != nil || o.market.restored() && o.unmarked(at) {
				break
			}
		}
	}
	return o, errors.Join(o.market.read(c, "market"), o.fraud.read(c, "fraud"))
}

func (o *outcome) hear(end time.Time, incomplete bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if time.Since(end) <= level {
		o.timely[end]++
	}
	if incomplete {
		o.marked, o.lastMarked = o.marked+1, end.Sub(o.began)
	}
}

// unmarked reports whether the last results, at some time of the run, were whole.
func (o *outcome) unmarked(at time.Duration) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return at > o.lastMarked+3*slide
}

func (o *outcome) pay(c process.Client, body []byte, due time.Time) {
	took := time.Hour
	if _, err := c.Post("fraud", "", body); err == nil {
		took = time.Since(due)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.answers = append(o.answers, 1000*took.Seconds())
}
