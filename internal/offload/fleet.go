package offload

import (
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/portent-cep/portent/internal/pairwise"
)

// quiet is the least time between two warnings about one rule, whose device may fail and recover at every window.
const quiet = time.Minute

// Fleet is a command's family: this machine's processors and some servers. It tells the operator what
// becomes of them, and is a prometheus.Collector.
type Fleet struct {
	pairwise.Family
	clients []*Client
	tell    func(slog.Level, string)

	mu       sync.Mutex
	troubles map[use]*trouble
	tallies  map[string]*tally
}

type use struct{ rule, member string }

type trouble struct {
	warned time.Time
	// open says that no word of recovery has followed the warning.
	open bool
}

type tally struct {
	done, failed int
	busy         time.Duration
}

// NewFleet calls the servers. Tell gets whole sentences, from any goroutine.
func NewFleet(addresses []string, options Options, tell func(slog.Level, string)) *Fleet {
	f, began := &Fleet{tell: tell, troubles: map[use]*trouble{}, tallies: map[string]*tally{}}, time.Now()
	f.Observe, f.Stopwatch = f.observe, func() time.Duration { return time.Since(began) }
	for _, address := range addresses {
		options.Greeted = func(id Identity, err error) {
			if err != nil {
				tell(slog.LevelWarn, fmt.Sprintf("%v; windows are computed here until it answers", err))
			} else {
				tell(slog.LevelInfo, fmt.Sprintf("portent-accel at %s serves %s: %s", address, id.Name, id.Description))
			}
		}
		client := Dial(address, options)
		f.clients, f.Devices = append(f.clients, client), append(f.Devices, client)
	}
	return f
}

// Close hangs up on the servers.
func (f *Fleet) Close() {
	for _, c := range f.clients {
		c.Close()
	}
}

func (f *Fleet) observe(a pairwise.Attempt) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.tallies[a.Member] == nil {
		f.tallies[a.Member] = new(tally)
	}
	count, last := f.tallies[a.Member], f.troubles[use{a.Rule, a.Member}]
	count.busy += a.Took
	if a.Err == nil {
		if count.done++; last != nil && last.open {
			last.open = false
			f.tell(slog.LevelInfo, fmt.Sprintf("%s: %s computes its windows again", a.Rule, a.Member))
		}
		return
	}
	if count.failed++; last == nil || time.Since(last.warned) >= quiet {
		f.troubles[use{a.Rule, a.Member}] = &trouble{time.Now(), true}
		f.tell(slog.LevelWarn, fmt.Sprintf("%s: a window was computed here in place of %s, with the same rows: %v", a.Rule, a.Member, a.Err))
	}
}

// Summary says where the windows were computed.
func (f *Fleet) Summary() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	var there, here int
	for member, count := range f.tallies {
		if member == pairwise.Portable || member == pairwise.SIMD {
			here += count.done
		} else {
			there += count.done
		}
	}
	return fmt.Sprintf("correlation windows: %d computed by portent-accel, %d here", there, here)
}

// docs/accelerators.md lists these.
var (
	upMetric      = prometheus.NewDesc("portent_accel_up", "1 unless the last call to portent-accel failed.", []string{"address"}, nil)
	windowsMetric = prometheus.NewDesc("portent_correlation_windows_total", "Windows that an implementation computed.", []string{"implementation"}, nil)
	failedMetric  = prometheus.NewDesc("portent_correlation_fallbacks_total", "Windows for which an implementation failed or was missing.", []string{"implementation"}, nil)
	busyMetric    = prometheus.NewDesc("portent_correlation_busy_seconds_total", "Time that windows spent with an implementation.", []string{"implementation"}, nil)
)

// Describe leaves the metrics unchecked.
func (*Fleet) Describe(chan<- *prometheus.Desc) {}

// Collect gives the metrics.
func (f *Fleet) Collect(out chan<- prometheus.Metric) {
	for _, c := range f.clients {
		up := 0.0
		if c.isUp() {
			up = 1
		}
		out <- prometheus.MustNewConstMetric(upMetric, prometheus.GaugeValue, up, c.address)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for member, count := range f.tallies {
		out <- prometheus.MustNewConstMetric(windowsMetric, prometheus.CounterValue, float64(count.done), member)
		out <- prometheus.MustNewConstMetric(failedMetric, prometheus.CounterValue, float64(count.failed), member)
		out <- prometheus.MustNewConstMetric(busyMetric, prometheus.CounterValue, count.busy.Seconds(), member)
	}
}
