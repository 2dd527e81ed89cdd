package metrics

import (
	"maps"
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/portent-cep/portent/server/internal/live"
)

// The bounds of the histograms' buckets, in seconds.
var (
	quick = []float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10, 60}
	slow  = []float64{.1, 1, 3, 10, 30, 100, 300, 1000}
)

var workOptions = [...]prometheus.HistogramOpts{
	live.BatchWork:    {Name: "portent_batch_duration_seconds", Help: "Time from a batch's arrival until it is on disk and applied.", Buckets: quick},
	live.JournalWork:  {Name: "portent_journal_write_duration_seconds", Help: "Time to write and sync a group of entries.", Buckets: quick},
	live.StoreWork:    {Name: "portent_store_write_duration_seconds", Help: "Time to commit results to the store.", Buckets: quick},
	live.SnapshotWork: {Name: "portent_snapshot_duration_seconds", Help: "Time to make a snapshot in the background.", Buckets: slow},
}

// histograms has one for each live.Work.
type histograms [len(workOptions)]prometheus.Histogram

// latencies holds each network's histograms.
type latencies struct {
	mu        sync.Mutex
	byNetwork map[string]*histograms
}

func newLatencies() *latencies { return &latencies{byNetwork: map[string]*histograms{}} }

func (l *latencies) of(network string) *histograms {
	l.mu.Lock()
	defer l.mu.Unlock()
	found := l.byNetwork[network]
	if found == nil {
		found = new(histograms)
		for work, options := range workOptions {
			options.ConstLabels = prometheus.Labels{"network": network}
			found[work] = prometheus.NewHistogram(options)
		}
		l.byNetwork[network] = found
	}
	return found
}

// keep forgets the networks that are not among some sorted names.
func (l *latencies) keep(names []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.byNetwork, func(name string, _ *histograms) bool {
		_, found := slices.BinarySearch(names, name)
		return !found
	})
}
