package api

import (
	"net/http"
	"runtime/debug"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/server/internal/access"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/web"
)

func (a *API) studioRoutes() []route {
	return []route{
		{http.MethodGet, prefix + "/server", access.Read, a.getServer, nil},
		{http.MethodGet, prefix + "/schema", access.Read, a.getSchema, nil},
		{http.MethodGet, prefix + "/functions", access.Read, listFunctions, nil},
		{http.MethodGet, networkPath + "/structure", access.Read, a.on(a.getStructure), nil},
		{http.MethodPost, networkPath + "/search", access.Read, a.on(a.search), nil},
		{http.MethodGet, networkPath + "/refusals/end", access.Operate, a.on(getRefusalsEnd), nil},
	}
}

func (a *API) getServer(w http.ResponseWriter, _ *call) error {
	facts := struct {
		Version    string `json:"version"`
		NeedsToken bool   `json:"needsToken"`
		Simulation string `json:"simulation,omitempty"`
		Cluster    string `json:"cluster,omitempty"`
	}{"(devel)", a.kit.Keeper.Local() == nil, a.config.Simulation, a.config.Cluster.Name()}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		facts.Version = build.Main.Version
	}
	return web.JSON(w, http.StatusOK, facts)
}

func (a *API) getSchema(w http.ResponseWriter, _ *call) error {
	web.Write(w, http.StatusOK, "application/json", epn.Schema(a.config.Kinds...))
	return nil
}

func listFunctions(w http.ResponseWriter, _ *call) error {
	return web.JSON(w, http.StatusOK, map[string]any{"functions": expression.Catalogue()})
}

func getRefusalsEnd(w http.ResponseWriter, c *call, n *live.Network) error {
	if err := n.Settle(c.Context()); err != nil {
		return err
	}
	cursor, err := n.Store().LastRefusal(c.Context())
	if err != nil {
		return err
	}
	return web.JSON(w, http.StatusOK, map[string]any{"cursor": cursor})
}
