package api

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// BenchmarkLiveBesideReplays takes the live path's figures with and without replays at full speed, in turns.
// Each ratio is the median round's figure with replays over that without.
func BenchmarkLiveBesideReplays(b *testing.B) {
	const stored, batch, replays, turn = 50_000, 500, 16, time.Second
	s := newServer(b, setup{})
	s.do("PUT "+orders, ordersRules(`"relativeTime": 10000`, `"relativeTime": 1000`)).is(http.StatusCreated)
	second := 0
	// post sends orders of which each tenth gives an alert, and returns once the last of those has come over the stream.
	post := func(stream client, count int) {
		var body strings.Builder
		second++
		for i := range count {
			fmt.Fprintf(&body, "%s\n"+`{"Name":"Payment","id":"%d","OccurrenceTime":%d}`+"\n", order(fmt.Sprint(i), 101-min(i%10, 1), second), i, second*1000)
		}
		response := must(http.DefaultClient.Do(s.request("POST "+orders+"/events", strings.NewReader(body.String()))))
		response.Body.Close()
		for range (count + 9) / 10 {
			stream.read()
		}
	}
	stream := s.follow("?type=Large")
	for range stored / (batch / 10) {
		post(stream, batch)
	}

	var replayed atomic.Int64
	replay := func() (stop func()) {
		var playing sync.WaitGroup
		var clients []client
		for range replays {
			c := s.dial("/replay").say(`{"speed": 1e9}`)
			clients = append(clients, c)
			playing.Go(func() {
				for _, frame, err := c.ReadMessage(); err == nil; _, frame, err = c.ReadMessage() {
					replayed.Add(int64(bytes.Count(frame, []byte(`"Cursor":`))))
				}
			})
		}
		return func() {
			for _, c := range clients {
				c.Close()
			}
			playing.Wait()
		}
	}
	// measure gives the events a second of full batches, and then the median and the 99th percentile of one order's time to its alert.
	measure := func() [3]float64 {
		batches, began := 0, time.Now()
		for ; time.Since(began) < turn; batches++ {
			post(stream, batch)
		}
		rate := float64(2*batch*batches) / time.Since(began).Seconds()
		var waits []float64
		for began = time.Now(); time.Since(began) < turn; {
			sent := time.Now()
			post(stream, 1)
			waits = append(waits, time.Since(sent).Seconds())
		}
		slices.Sort(waits)
		return [3]float64{rate, waits[len(waits)/2], waits[len(waits)*99/100]}
	}

	var ratios [3][]float64
	for b.Loop() {
		alone, stop := measure(), replay()
		beside := measure()
		stop()
		for i := range ratios {
			ratios[i] = append(ratios[i], beside[i]/alone[i])
		}
	}
	for i, name := range []string{"rate-ratio", "p50-ratio", "p99-ratio"} {
		slices.Sort(ratios[i])
		b.ReportMetric(ratios[i][len(ratios[i])/2], name)
	}
	b.ReportMetric(float64(replayed.Load())/(2*turn.Seconds()*float64(b.N)), "replayed/s")
}
