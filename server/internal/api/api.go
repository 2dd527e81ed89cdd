// Package api serves a server's own routes: those under /api/v1, which the files in openapi describe, and the probes.
package api

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/server/internal/access"
	"github.com/portent-cep/portent/server/internal/adapt"
	"github.com/portent-cep/portent/server/internal/bridge"
	"github.com/portent-cep/portent/server/internal/cluster"
	"github.com/portent-cep/portent/server/internal/desk"
	"github.com/portent-cep/portent/server/internal/kafka"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/playback"
	"github.com/portent-cep/portent/server/internal/store"
	"github.com/portent-cep/portent/server/internal/travel"
	"github.com/portent-cep/portent/server/internal/web"
)

// Config is for New. Only Cluster, Warnings, Mount and Simulation may be left out.
type Config struct {
	Kit      *web.Kit
	Networks *live.Registry
	Cluster  *cluster.Cluster
	Store    *store.Store
	Desks    *desk.Desks
	Graphs   *travel.Graphs
	Loop     *adapt.Loop
	Kinds    []epn.Kinds
	Adapters func(context.Context, *live.Network) []bridge.Adapter
	// Kafka, if set, gives the condition of a network's topics, or nil.
	Kafka   func(*live.Network) *kafka.Status
	Metrics http.Handler
	Observe Observer
	// Warnings gives those about the adapters of rules that are to replace the current ones, if there are any.
	Warnings func(current *live.Rules, source []byte, kinds []epn.Kinds) []epn.Problem
	// Mount adds further routes. They get the limits, the refusal of foreign pages and
	// the answer to a panic, but must guard themselves with Kit.Require.
	Mount func(chi.Router)
	// Simulation, if the events are made up, is a sentence that says so. The dashboard shows it on every screen.
	Simulation string
}

// Observer hears of each answer. The route is a pattern, not a path.
type Observer func(method, route string, status int, took time.Duration)

// API is safe for concurrent use.
type API struct {
	config  Config
	kit     *web.Kit
	router  *chi.Mux
	streams *streams
	deck    *playback.Deck
	// stopping is closed by Drain.
	stopping chan struct{}
	// commanding has a mutex for each network, which keeps a command together with its precondition.
	commanding sync.Map
}

// route is one operation that needs a token.
type route struct {
	method, pattern string
	right           access.Right
	handler         func(http.ResponseWriter, *call) error
	// parameters are all that the query may have, so that a misspelt "dryRun" saves nothing.
	parameters []string
}

const (
	prefix      = "/api/v1"
	networkPath = prefix + "/networks/{name}"
)

func (a *API) routes() []route {
	return slices.Concat(a.serverRoutes(), a.agentRoutes(), a.tableRoutes(), a.explainRoutes(), a.trialRoutes(), a.studioRoutes(), a.deskRoutes(),
		a.graphRoutes(), a.serviceRoutes(), a.commandRoutes(), a.clusterRoutes())
}

func (a *API) serverRoutes() []route {
	return []route{
		{http.MethodGet, prefix + "/networks", access.Read, a.listNetworks, nil},
		{http.MethodPut, networkPath, access.Operate, a.putNetwork, saveParameters},
		{http.MethodGet, networkPath, access.Read, a.on(getNetwork), nil},
		{http.MethodDelete, networkPath, access.Administer, a.deleteNetwork, nil},
		{http.MethodPost, networkPath + "/events", access.Post, a.on(a.postEvents), []string{"type", "columns", "dateFormat"}},
		{http.MethodPost, networkPath + "/clock", access.Operate, a.on(a.moveClock), nil},
		{http.MethodGet, networkPath + "/derived", access.Read, a.on(getDerived), []string{"after", "limit", "type", "from", "to"}},
		{http.MethodGet, networkPath + "/stream", access.Read, a.on(a.stream), []string{"after", "limit", "type", "from", "to"}},
		{http.MethodGet, networkPath + "/replay", access.Read, a.on(a.replay), nil},
		{http.MethodGet, networkPath + "/status", access.Read, a.on(a.getStatus), nil},
		{http.MethodGet, networkPath + "/refusals", access.Operate, a.on(a.getRefusals), []string{"after", "limit", "reveal"}},
		{http.MethodPost, networkPath + "/start", access.Operate, a.on(start), nil},
		{http.MethodPost, networkPath + "/stop", access.Operate, a.on(stop), nil},
		{http.MethodGet, networkPath + "/versions", access.Read, a.on(listVersions), nil},
		{http.MethodGet, networkPath + "/versions/{version}", access.Read, a.on(getVersion), nil},
		{http.MethodPost, networkPath + "/versions/{version}/rollback", access.Operate, a.on(a.rollBack), saveParameters},
		{http.MethodGet, networkPath + "/compare", access.Read, a.on(a.compare), []string{"from", "to"}},
		{http.MethodGet, prefix + "/audit", access.Administer, a.getAudit, []string{"after", "limit", "network"}},
		{http.MethodGet, prefix + "/whoami", access.Enter, whoAmI, nil},
		{http.MethodGet, prefix + "/tokens", access.Administer, a.listTokens, nil},
		{http.MethodPost, prefix + "/tokens", access.Administer, a.createToken, nil},
		{http.MethodDelete, prefix + "/tokens/{token}", access.Administer, a.revokeToken, nil},
	}
}

// New returns the routes of a server that is ready.
func New(config Config) *API {
	kit := config.Kit
	a := &API{config: config, kit: kit, router: newRouter(kit, config.Observe), streams: newStreams(), deck: playback.NewDeck(), stopping: make(chan struct{})}
	a.mountDashboard()
	a.router.Get("/readyz", kit.Handle(a.ready))
	a.router.Get(prefix+"/openapi.json", describe)
	a.router.With(kit.Require(access.Read)).Method(http.MethodGet, "/metrics", config.Metrics)
	for _, route := range a.routes() {
		a.router.With(kit.Require(route.right)).Method(route.method, route.pattern, kit.Handle(func(w http.ResponseWriter, r *http.Request) error {
			c, err := newCall(r, route.parameters)
			if err != nil {
				return err
			}
			if answered, err := a.forward(w, c, route); answered {
				return err
			}
			return route.handler(w, c)
		}))
	}
	if config.Mount != nil {
		a.router.Group(config.Mount)
	}
	return a
}

// on finds the network that the path names.
func (a *API) on(handler func(http.ResponseWriter, *call, *live.Network) error) func(http.ResponseWriter, *call) error {
	return func(w http.ResponseWriter, c *call) error {
		n, err := a.config.Networks.Get(c.network())
		if err != nil {
			return err
		}
		return handler(w, c, n)
	}
}

func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) { a.router.ServeHTTP(w, r) }

// Drain makes /readyz fail. Call it once.
func (a *API) Drain() { close(a.stopping) }

// CloseStreams sends each websocket what is left and a close frame, and returns within about two seconds, when all have ended.
func (a *API) CloseStreams() { a.streams.close() }
