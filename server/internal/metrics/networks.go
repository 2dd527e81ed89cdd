package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/server/internal/live"
)

// family is a metric whose values are read at each scrape.
type family struct {
	desc *prometheus.Desc
	kind prometheus.ValueType
}

func counter(name, help string, labels ...string) family {
	return family{prometheus.NewDesc("portent_"+name+"_total", help, labels, nil), prometheus.CounterValue}
}

func gauge(name, help string, labels ...string) family {
	return family{prometheus.NewDesc("portent_"+name, help, labels, nil), prometheus.GaugeValue}
}

// The labels that most metrics have.
const network, rule = "network", "rule"

var (
	networkState   = gauge("network_state", "1 for the state that the network is in: running, stopped or failed.", network, "state")
	networkVersion = gauge("network_version", "The version of the rules.", network)
	accepted       = counter("events_accepted", "Events that the engine took.", network)
	refused        = counter("events_refused", "Records that were refused or set aside.", network)
	late           = counter("events_late", "Events that were behind the event clock.", network)
	derived        = counter("events_derived", "Events derived in the network's life: its last cursor.", network)
	held           = gauge("events_held", "Events that are waiting out the lateness.", network)
	keys           = gauge("open_keys", "Keys for which anything is open.", network)

	clockLag    = gauge("clock_lag_seconds", "How far an event clock is behind the wall clock.", network)
	queued      = gauge("queue_requests", "Requests that wait for the journal or the engine.", network)
	queueLag    = gauge("queue_lag_seconds", "How long the first of the queued requests has waited.", network)
	unstored    = gauge("store_lag_events", "Derived events that the store lacks.", network)
	storeLag    = gauge("store_lag_seconds", "How long the oldest result has waited for the store.", network)
	snapshotLag = gauge("snapshot_lag_entries", "Entries of the journal since the last snapshot.", network)

	journalBytes = gauge("journal_bytes", "The size of the journal on disk.", network)
	writeErrors  = counter("write_errors", "Writes that failed, of the journal, the store or a snapshot.", network, "target")
	writeFailing = gauge("write_failing", "1 if the last such write failed.", network, "target")

	ruleEvents     = counter("rule_events", "Events that reached the rule.", network, rule)
	ruleMatches    = counter("rule_matches", "Matches.", network, rule)
	ruleDerived    = counter("rule_derived", "Events that the rule derived.", network, rule)
	ruleFailures   = counter("rule_failures", "Expressions that failed, and events that had no key.", network, rule)
	ruleSuppressed = counter("rule_suppressed", "Events that the rule's suppress held back.", network, rule)
	ruleEvicted    = counter("rule_evicted", "Keys that the rule's expireAfter or maxKeys forgot.", network, rule)
	ruleOverLimit  = counter("rule_over_limit", "Work that was left undone because of a limit.", network, rule)
	ruleTime       = counter("rule_busy_seconds", "Time spent in the rule, estimated from a sample.", network, rule)
	ruleWindows    = gauge("rule_open_windows", "Open windows and panes.", network, rule)
	ruleTimers     = gauge("rule_timers", "Pending timers.", network, rule)
)

// scrape sends values that share their first labels.
type scrape struct {
	out    chan<- prometheus.Metric
	labels []string
}

func (s scrape) with(labels ...string) scrape {
	return scrape{s.out, append(s.labels[:len(s.labels):len(s.labels)], labels...)}
}

func (s scrape) send(f family, value float64) {
	metric, err := prometheus.NewConstMetric(f.desc, f.kind, value, s.labels...)
	if err != nil {
		metric = prometheus.NewInvalidMetric(f.desc, err)
	}
	s.out <- metric
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// networkCollector reads only what is in memory, and never waits for an engine.
type networkCollector struct {
	networks  *live.Registry
	latencies *latencies
}

// Describe sends nothing, since each network's histograms have descriptions of their own.
func (networkCollector) Describe(chan<- *prometheus.Desc) {}

func (c networkCollector) Collect(out chan<- prometheus.Metric) {
	var names []string
	for _, n := range c.networks.List() {
		names = append(names, n.Name())
		s, status := scrape{out, []string{n.Name()}}, n.Status()
		s.intake(&status)
		s.lag(&status)
		s.writes(&status)
		for _, stats := range status.Engine.Rules {
			s.with(stats.Name).rule(stats)
		}
		for _, histogram := range c.latencies.of(n.Name()) {
			out <- histogram
		}
	}
	c.latencies.keep(names)
}

func (s scrape) intake(status *live.Status) {
	for _, state := range []string{"running", "stopped", "failed"} {
		s.with(state).send(networkState, oneIf(state == status.State))
	}
	s.send(networkVersion, float64(status.Rules.Version))
	s.send(accepted, float64(status.Accepted))
	s.send(refused, float64(status.Refused))
	s.send(late, float64(status.Late))
	s.send(derived, float64(status.Cursor))
	s.send(held, float64(status.Engine.Held))
	s.send(keys, float64(status.Engine.Keys))
}

func (s scrape) lag(status *live.Status) {
	// An arrival clock moves only when there is work, so its distance from the wall clock means nothing.
	if status.Rules.OnEventClock() && !status.Clock.IsZero() {
		s.send(clockLag, float64(time.Now().UnixMilli()-status.Clock.UnixMilli())/1000)
	}
	s.send(queued, float64(status.Queued))
	s.send(queueLag, status.QueuedFor.Seconds())
	s.send(unstored, float64(status.Unstored))
	s.send(storeLag, status.UnstoredFor.Seconds())
	s.send(snapshotLag, max(0, float64(status.Position)-float64(status.Snapshot)))
}

func (s scrape) writes(status *live.Status) {
	s.send(journalBytes, float64(status.JournalBytes))
	write := func(target string, work live.Work, last error) {
		s.with(target).send(writeErrors, float64(status.FailedWrites[work]))
		s.with(target).send(writeFailing, oneIf(last != nil))
	}
	write("journal", live.JournalWork, status.JournalError)
	write("store", live.StoreWork, status.StoreError)
	write("snapshot", live.SnapshotWork, status.SnapshotError)
}

func (s scrape) rule(stats engine.RuleStats) {
	s.send(ruleEvents, float64(stats.Events))
	s.send(ruleMatches, float64(stats.Matches))
	s.send(ruleDerived, float64(stats.Derived))
	s.send(ruleFailures, float64(stats.Failures))
	s.send(ruleSuppressed, float64(stats.Suppressed))
	s.send(ruleEvicted, float64(stats.Evicted))
	s.send(ruleOverLimit, float64(stats.OverLimit))
	s.send(ruleTime, stats.Time.Seconds())
	s.send(ruleWindows, float64(stats.Windows))
	s.send(ruleTimers, float64(stats.Timers))
}
