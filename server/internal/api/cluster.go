package api

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/portent-cep/portent/server/internal/access"
	"github.com/portent-cep/portent/server/internal/cluster"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/web"
)

func (a *API) clusterRoutes() []route {
	return []route{{http.MethodGet, prefix + "/cluster", access.Read, a.getCluster, nil}}
}

func (a *API) getCluster(w http.ResponseWriter, c *call) error {
	if a.config.Cluster == nil {
		return web.Errorf(http.StatusNotFound, "not-found", "this server is in no cluster")
	}
	return web.JSON(w, http.StatusOK, a.config.Cluster.Status(c.Context()))
}

// forward leaves a network's routes to its home. One that its home cannot recover can still be deleted.
func (a *API) forward(w http.ResponseWriter, c *call, r route) (answered bool, _ error) {
	if c.network() == "" || r.method == http.MethodDelete && r.pattern == networkPath && a.config.Cluster.IsFailing(c.network()) {
		return false, nil
	}
	return a.config.Cluster.Forward(w, c.Request, c.network())
}

// summaries returns those of all networks, in a cluster as their homes give them, or else as the store has them.
func (a *API) summaries(c *call) ([]any, error) {
	found, all := map[string]any{}, []any{}
	for _, n := range a.config.Networks.List() {
		found[n.Name()] = summarise(n.Name(), n.Status())
		all = append(all, found[n.Name()])
	}
	if a.config.Cluster == nil || cluster.IsForwarded(c.Request) {
		return all, nil
	}
	a.config.Cluster.Refresh(c.Context())
	for _, answer := range cluster.Ask[struct{ Networks []json.RawMessage }](a.config.Cluster, c.Request, prefix+"/networks") {
		for _, text := range answer.Networks {
			var named struct{ Name string }
			if json.Unmarshal(text, &named) == nil {
				found[named.Name] = text
			}
		}
	}
	all = all[:0]
	for _, n := range a.config.Networks.Listed() {
		if found[n.Name] != nil {
			all = append(all, found[n.Name])
			continue
		}
		rules, cursor, err := a.config.Cluster.LastKnown(c.Context(), n.Name)
		if err == nil {
			all = append(all, summarise(n.Name, live.Status{Rules: rules, State: cluster.Moving, Cursor: cursor}))
		} else if err = unlessUnborn(err); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// unlessUnborn lets a list pass over a network that has yet to run, or has just been deleted.
func unlessUnborn(err error) error {
	if errors.Is(err, live.ErrMoving) || errors.Is(err, live.ErrNotFound) {
		return nil
	}
	return err
}
