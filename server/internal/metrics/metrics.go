// Package metrics shows a server's networks to Prometheus. docs/on-call.md lists the metrics.
//
// Only durations and requests are recorded as they happen. All else is read from the
// networks at each scrape, so it costs an event nothing and goes away with its network.
package metrics

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/portent-cep/portent/server/internal/adapt"
	"github.com/portent-cep/portent/server/internal/bridge"
	"github.com/portent-cep/portent/server/internal/kafka"
	"github.com/portent-cep/portent/server/internal/live"
)

// Metrics is safe for concurrent use.
type Metrics struct {
	latencies    *latencies
	requests     *prometheus.CounterVec
	requestTimes *prometheus.HistogramVec
	others       []prometheus.Collector
}

// New returns metrics that have seen nothing, to be served with some others.
func New(others ...prometheus.Collector) *Metrics {
	return &Metrics{
		others:    others,
		latencies: newLatencies(),
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "portent_http_requests_total", Help: "Requests that were answered.",
		}, []string{"method", "route", "code"}),
		requestTimes: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "portent_http_request_duration_seconds", Help: "Time to answer a request, other than for a websocket.", Buckets: quick,
		}, []string{"method", "route"}),
	}
}

// ObserveLatency is for live.Config.
func (m *Metrics) ObserveLatency(network string, work live.Work, took time.Duration) {
	m.latencies.of(network)[work].Observe(took.Seconds())
}

// ObserveRequest counts an answer. The route is a pattern, not a path.
func (m *Metrics) ObserveRequest(method, route string, status int, took time.Duration) {
	m.requests.WithLabelValues(method, route, strconv.Itoa(status)).Inc()
	if status != http.StatusSwitchingProtocols {
		m.requestTimes.WithLabelValues(method, route).Observe(took.Seconds())
	}
}

// Handler serves the metrics. Without Kafka, topics is nil.
func (m *Metrics) Handler(networks *live.Registry, adapters *bridge.Bridge, topics *kafka.Connector, loop *adapt.Loop) http.Handler {
	registry := m.registry(networks, adapters)
	registry.MustRegister(kafkaCollector{networks, topics}, serviceCollector{networks, loop})
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}

func (m *Metrics) registry(networks *live.Registry, adapters *bridge.Bridge) *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		m.requests, m.requestTimes, networkCollector{networks, m.latencies}, storeCollector{networks, adapters},
	)
	registry.MustRegister(m.others...)
	return registry
}
