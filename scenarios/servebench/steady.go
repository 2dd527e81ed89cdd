//go:build unix

package main

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/gorilla/websocket"
	"golang.org/x/sync/errgroup"

	"github.com/portent-cep/portent/scenarios/internal/process"
)

// steady is what came of a constant load.
type steady struct {
	// latencies has one for each alert, sorted.
	latencies []time.Duration
	// memory has the server's resident bytes, in order of time.
	memory                  []float64
	snapshots, snapshotTime float64
}

// load is an open loop: a request leaves when it is due, whether or not the earlier ones were answered. Latency
// counts from that moment, so a stall of the server, or of this program, shows in all that was due during it.
type load struct {
	*bench
	client process.Client
	began  time.Time
	result steady
}

const (
	// maxInFlight bounds the connections to a server that cannot keep up.
	maxInFlight   = 1000
	memorySamples = 600
)

func (l *load) due(request int) time.Time {
	return l.began.Add(time.Duration(request*l.steadyBatch) * time.Second / time.Duration(l.rate))
}

func (b *bench) steady(c process.Client) (*steady, error) {
	conn, err := c.Stream(network, 0)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	l := &load{bench: b, client: c, began: time.Now()}
	last := make(chan float64, 1)
	tasks, ctx := errgroup.WithContext(context.Background())
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	tasks.Go(func() error { return l.watchMemory(ctx) })
	tasks.Go(func() error { return l.listen(conn, last) })
	tasks.Go(func() error {
		if err := l.send(ctx); err != nil {
			return err
		}
		// The windows that this closes give the listener something more to hear once it knows the end.
		cursor, err := c.Metric("portent_events_derived_total")
		last <- cursor
		return errors.Join(err, c.MoveClock(network, b.Time(0).AddDate(1, 0, 0)))
	})
	if err := tasks.Wait(); err != nil {
		return nil, err
	}
	if slices.Sort(l.result.latencies); len(l.result.latencies) == 0 {
		return nil, errors.New("there was no alert to time; use fewer -cards, or a longer -for")
	}
	if l.result.snapshots, err = c.Metric("portent_snapshot_duration_seconds_count"); err == nil {
		l.result.snapshotTime, err = c.Metric("portent_snapshot_duration_seconds_sum")
	}
	return &l.result, err
}

func (l *load) send(ctx context.Context) error {
	requests, ctx := errgroup.WithContext(ctx)
	requests.SetLimit(maxInFlight)
	stream := l.Stream()
	for i := 0; l.due(i).Sub(l.began) < l.duration && ctx.Err() == nil; i++ {
		batch := stream.Append(nil, l.steadyBatch)
		time.Sleep(time.Until(l.due(i)))
		requests.Go(func() error { return send(l.client, "", batch, l.steadyBatch) })
	}
	return requests.Wait()
}

// listen times each alert from the last of its payments, until it has passed the cursor that comes on last.
func (l *load) listen(conn *websocket.Conn, last <-chan float64) error {
	for end := -1.0; ; {
		_, message, err := conn.ReadMessage()
		heard := time.Now()
		var derived struct {
			Timestamps []time.Time
			Cursor     float64
		}
		if err == nil {
			err = json.Unmarshal(message, &derived)
		}
		if err != nil {
			return err
		}
		if len(derived.Timestamps) > 0 {
			cause := l.Index(slices.MaxFunc(derived.Timestamps, time.Time.Compare))
			l.result.latencies = append(l.result.latencies, heard.Sub(l.due(cause/l.steadyBatch)))
		}
		if len(last) > 0 {
			end = <-last
		}
		if end >= 0 && derived.Cursor >= end {
			return nil
		}
	}
}

func (l *load) watchMemory(ctx context.Context) error {
	for step := max(l.duration/memorySamples, time.Second/4); ctx.Err() == nil; time.Sleep(step) {
		resident, err := l.client.Metric("process_resident_memory_bytes")
		if l.result.memory = append(l.result.memory, resident); err != nil || time.Since(l.began) > l.duration {
			return err
		}
	}
	return nil
}
