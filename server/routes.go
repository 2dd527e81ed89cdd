package server

import (
	"github.com/go-chi/chi/v5"

	"github.com/portent-cep/portent/server/internal/api"
	"github.com/portent-cep/portent/server/internal/proton"
)

func (s *service) newAPI() *api.API {
	return api.New(api.Config{
		Kit: s.kit, Networks: s.networks, Cluster: s.cluster, Store: s.store, Desks: s.desks, Kinds: s.Kinds, Adapters: s.bridge.Status, Warnings: s.bridge.Warnings,
		Kafka: s.topics.Status, Graphs: s.graphs, Loop: s.loop,
		Metrics: s.metrics.Handler(s.networks, s.bridge, s.topics, s.loop), Observe: s.metrics.ObserveRequest, Mount: s.mount, Simulation: s.Simulation,
	})
}

// mount adds the routes that lie outside /api/v1.
func (s *service) mount(router chi.Router) {
	proton.Mount(router, proton.Config{Kit: s.kit, Networks: s.networks, Cluster: s.cluster, Kinds: s.Kinds})
}
