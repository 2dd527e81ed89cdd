//go:build unix

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"github.com/portent-cep/portent/internal/pairwise"
	"github.com/portent-cep/portent/internal/pairwise/pairwisetest"
	"github.com/portent-cep/portent/scenarios/internal/process"
	"github.com/portent-cep/portent/scenarios/internal/score"
)

const (
	windowSeconds = 30
	minSamples    = 20
	// A second's ticks go in so many requests.
	batchesPerSecond = 10
	sectorSize       = 100
	pollEvery        = 20 * time.Millisecond

	eventTypes = `"events": [
		{"name": "Tick", "attributes": [{"name": "symbol", "type": "String"}, {"name": "price", "type": "Double"}]},
		{"name": "Pair", "attributes": [{"name": "a", "type": "String"}, {"name": "b", "type": "String"}, {"name": "value", "type": "Double"}]}]`
	marketRules = `{"epn": {"time": {"clock": "event", "idle": 0}, ` + eventTypes + `, "epas": [{"name": "Pairs", "epaType": "Correlation",
		"inputEvents": [{"name": "Tick", "series": "Tick.symbol", "expression": "Tick.price"}],
		"parameters": {"measure": "hayashi-yoshida", "window": "%ds", "slide": "1s", "returns": "log", "minSamples": %d, "top": %d},
		"derivedEvents": [{"name": "Pair", "expressions": {"a": "pair.a", "b": "pair.b", "value": "pair.value"}}]}]}}`
	bystanderRules = `{"epn": {` + eventTypes + `, "epas": [{"name": "Echo", "epaType": "Basic",
		"inputEvents": [{"name": "Tick", "filterExpression": "Tick.price > 1"}], "derivedEvents": [{"name": "Pair", "expressions": {"a": "Tick.symbol"}}]}]}}`
)

// feed sends a market in real time. Its first window is sent at once, to fill the rule.
type feed struct {
	process.Client
	series             [][]pairwise.Tick
	batches            [][]byte
	seconds, perWindow int
	// began is the wall time of the first window's end.
	began time.Time
}

func (c config) serve() (row score.Row, err error) {
	if c.portent == "" {
		if c.portent, err = process.Build(c.dir); err != nil {
			return row, err
		}
	}
	f := newFeed(c.symbols, windowSeconds+int(c.duration/time.Second))
	// A snapshot computes its windows over again, so a run that had none would flatter.
	server, err := process.Start(c.portent, filepath.Join(c.dir, "data"), "--snapshot-every", "32MB")
	if err != nil {
		return row, err
	}
	defer server.Kill()
	f.Client = server.Client
	if err := f.fill(); err != nil {
		return row, err
	}
	fmt.Fprintln(c.log, "feeding the server for", c.duration)
	var delays, answers []float64
	before, _ := f.Metric("process_cpu_seconds_total")
	tasks, ctx := errgroup.WithContext(context.Background())
	f.began = time.Now()
	tasks.Go(func() error { return f.send(ctx) })
	tasks.Go(func() (err error) { delays, err = f.follow(ctx); return err })
	tasks.Go(func() (err error) { answers, err = f.disturb(ctx); return err })
	if err := cmp.Or(tasks.Wait(), f.check()); err != nil {
		return row, err
	}
	after, _ := f.Metric("process_cpu_seconds_total")
	resident, _ := f.Metric("process_resident_memory_bytes")
	snapshots, _ := f.Metric("portent_snapshot_duration_seconds_count")
	fmt.Fprintf(c.log, "the server took %.2f cores and %.0f MB, and made %.0f snapshots\n", (after-before)/float64(len(delays)), resident/1e6, snapshots)
	delay, answer := score.SpreadOf(delays), score.SpreadOf(answers)
	fmt.Fprintf(c.log, "a window's pairs were stored %.0f ms after its end, and at worst %.0f ms\n", delay.Median, delay.Most)
	fmt.Fprintf(c.log, "another network answered in %.1f ms, and at worst %.0f ms\n", answer.Median, answer.Most)
	// A server that cannot keep up is ever later, so the last third tells.
	late := delays[len(delays)*2/3:]
	return score.Row{
		Work:   fmt.Sprintf("Hayashi-Yoshida, %s symbols, in serve", humanize.Comma(int64(c.symbols))),
		Beside: "the slide", Unit: "ms until a window is stored", Portent: late, Other: slices.Repeat([]float64{second}, len(late)), Target: 1,
	}, nil
}

func newFeed(symbols, seconds int) *feed {
	f := &feed{series: walk(symbols, seconds, sectorSize), batches: make([][]byte, seconds*batchesPerSecond), seconds: seconds}
	f.perWindow = min(top, symbols*(symbols-1)/2)
	order := make([]int, symbols)
	for s := range order {
		order[s] = s
	}
	for k := range seconds {
		slices.SortFunc(order, func(a, b int) int { return cmp.Compare(f.series[a][k].Time, f.series[b][k].Time) })
		for _, s := range order {
			t := f.series[s][k]
			batch := &f.batches[(t.Time-opening)*batchesPerSecond/second]
			*batch = fmt.Appendf(*batch, `{"Name":"Tick","OccurrenceTime":%d,"symbol":"%s","price":%v}`+"\n", t.Time, symbol(s), t.Price)
		}
	}
	return f
}

func symbol(s int) string { return fmt.Sprintf("S%06d", s) }

// cursor is that of the last pair of the window that ends so many seconds after the opening.
func (f *feed) cursor(end int) int { return (end - minSamples + 1) * f.perWindow }

func (f *feed) fill() error {
	if err := cmp.Or(f.Save("market", fmt.Appendf(nil, marketRules, windowSeconds, minSamples, top)), f.Save("bystander", []byte(bystanderRules))); err != nil {
		return err
	}
	for i := range windowSeconds * batchesPerSecond {
		if err := f.post(i); err != nil {
			return err
		}
	}
	return f.await(context.Background(), f.cursor(windowSeconds))
}

// post ends a second as a feed's heartbeat would, so that a delay does not include the wait for the next batch.
func (f *feed) post(batch int) (err error) {
	if len(f.batches[batch]) > 0 {
		_, err = f.Post("market", "", f.batches[batch])
	}
	if sent := batch + 1; err == nil && sent%batchesPerSecond == 0 {
		err = f.MoveClock("market", time.UnixMilli(opening+int64(sent/batchesPerSecond)*second))
	}
	return err
}

// due is the wall time at which so many batches are complete. Delays count from it, however late the sending is.
func (f *feed) due(batches int) time.Time {
	return f.began.Add(time.Duration(batches-windowSeconds*batchesPerSecond) * time.Second / batchesPerSecond)
}

func (f *feed) send(ctx context.Context) error {
	for i := windowSeconds * batchesPerSecond; i < len(f.batches) && ctx.Err() == nil; i++ {
		time.Sleep(time.Until(f.due(i + 1)))
		if err := f.post(i); err != nil {
			return err
		}
	}
	return nil
}

// follow gives the milliseconds from each window's end until its last pair is in the store.
func (f *feed) follow(ctx context.Context) (delays []float64, err error) {
	for end := windowSeconds + 1; end <= f.seconds && err == nil; end++ {
		due := f.due(end * batchesPerSecond)
		time.Sleep(time.Until(due))
		err = f.await(ctx, f.cursor(end))
		delays = append(delays, time.Since(due).Seconds()*1000)
	}
	return delays, err
}

func (f *feed) await(ctx context.Context, cursor int) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(pollEvery) {
		// A pair can be read before it is stored, so the metrics have to tell. Read in this order, they never flatter.
		derived, err := f.Metric("portent_events_derived_total")
		unstored := derived
		if err == nil && derived >= float64(cursor) {
			unstored, err = f.Metric("portent_store_lag_events")
		}
		if err != nil || derived-unstored >= float64(cursor) {
			return err
		}
	}
	return fmt.Errorf("waiting for pair %d: %w", cursor, ctx.Err())
}

// disturb gives the milliseconds that another network takes to accept an event meanwhile.
func (f *feed) disturb(ctx context.Context) (answers []float64, err error) {
	for ; err == nil && ctx.Err() == nil && time.Now().Before(f.due(len(f.batches))); time.Sleep(47 * time.Millisecond) {
		began := time.Now()
		_, err = f.Post("bystander", "", []byte(`{"Name":"Tick","symbol":"X","price":1}`))
		answers = append(answers, time.Since(began).Seconds()*1000)
	}
	return answers, err
}

type storedPair struct {
	OccurrenceTime time.Time
	A, B           string
	Value          float64
}

func (f *feed) read(after, limit int) ([]storedPair, error) {
	var page struct{ Events []storedPair }
	answer, err := f.Call(http.MethodGet, fmt.Sprint(process.Path("market"), "/derived?after=", after, "&limit=", limit), nil)
	if err == nil {
		err = json.Unmarshal(answer, &page)
	}
	return page.Events, err
}

// check holds the last window's pairs against the definition, and a sample of the others against the weakest of them.
func (f *feed) check() error {
	stored, err := f.read(f.cursor(f.seconds-1), f.perWindow)
	if err != nil || len(stored) != f.perWindow {
		return cmp.Or(err, fmt.Errorf("the last window has %d pairs, not %d", len(stored), f.perWindow))
	}
	end, from := opening+int64(f.seconds)*second, f.seconds-windowSeconds
	define := func(a, b int) float64 {
		return pairwisetest.Define(pairwise.Recipe{}, end, f.series[a][from:], f.series[b][from:])
	}
	reported, weakest := map[[2]int]bool{}, 1.0
	for _, p := range stored {
		var a, b int
		if _, err := fmt.Sscanf(p.A+" "+p.B, "S%d S%d", &a, &b); err != nil || p.OccurrenceTime.UnixMilli() != end || math.Abs(p.Value-define(a, b)) > 1e-9 {
			return fmt.Errorf("the last window has %v, which is wrong", p)
		}
		reported[[2]int{a, b}], weakest = true, min(weakest, math.Abs(p.Value))
	}
	r := rand.New(rand.NewPCG(1, 1))
	for range 20 * f.perWindow {
		if a, b := r.IntN(len(f.series)), r.IntN(len(f.series)); a < b && !reported[[2]int{a, b}] && math.Abs(define(a, b)) > weakest+1e-9 {
			return fmt.Errorf("the last window lacks %s with %s", symbol(a), symbol(b))
		}
	}
	return nil
}
