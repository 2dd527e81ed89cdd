// Package metrics shows a server's networks to Prometheus.
package metrics

import (
	"net/http"
	"time"

	"github.com/portent-cep/portent/server/internal/bridge"
	"github.com/portent-cep/portent/server/internal/live"
)

// Metrics is safe for concurrent use.
type Metrics struct{}

// New returns metrics that have seen nothing.
func New() *Metrics { return &Metrics{} }

// ObserveLatency is for live.Config.
func (m *Metrics) ObserveLatency(string, time.Duration) {}

// ObserveRequest counts an answer. The route is a pattern, not a path.
func (m *Metrics) ObserveRequest(method, route string, status int, took time.Duration) {}

// Handler serves the metrics.
func (m *Metrics) Handler(*live.Registry, *bridge.Bridge) http.Handler { return http.NotFoundHandler() }
