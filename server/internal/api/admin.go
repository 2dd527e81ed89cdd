package api

import (
	"net/http"
	"net/url"

	"github.com/portent-cep/portent/server/internal/access"
	"github.com/portent-cep/portent/server/internal/cluster"
	"github.com/portent-cep/portent/server/internal/web"
)

func (a *API) getAudit(w http.ResponseWriter, c *call) error {
	network, next, limit := c.text("network"), c.number("after", 0, 0), c.limit()
	if c.err != nil {
		return c.err
	}
	for _, n := range a.config.Networks.List() {
		if network == "" || network == n.Name() {
			if err := n.Settle(c.Context()); err != nil {
				return err
			}
		}
	}
	// Asking the other servers makes them settle too.
	cluster.Ask[struct{}](a.config.Cluster, c.Request, prefix+"/audit?limit=1&network="+url.QueryEscape(network))
	found, err := a.config.Store.Audit(c.Context(), network, next, limit)
	if err != nil {
		return err
	}
	type act struct {
		Cursor  int64  `json:"cursor"`
		Time    moment `json:"time"`
		Actor   string `json:"actor"`
		Action  string `json:"action"`
		Network string `json:"network,omitempty"`
		Detail  string `json:"detail,omitempty"`
	}
	acts := []act{}
	for _, f := range found {
		acts, next = append(acts, act{f.Cursor, moment(f.Time), f.Actor, f.Action, f.Network, f.Detail}), f.Cursor
	}
	return web.JSON(w, http.StatusOK, map[string]any{"acts": acts, "next": next})
}

type holder struct {
	Name string      `json:"name"`
	Role access.Role `json:"role"`
}

func whoAmI(w http.ResponseWriter, c *call) error {
	who := web.Caller(c.Request)
	return web.JSON(w, http.StatusOK, holder{who.Name, who.Role})
}

func (a *API) listTokens(w http.ResponseWriter, c *call) error {
	found, err := a.config.Store.Tokens(c.Context())
	if err != nil {
		return err
	}
	type token struct {
		holder
		Created moment `json:"created"`
	}
	tokens := []token{}
	for _, t := range found {
		tokens = append(tokens, token{holder{t.Name, access.Role(t.Role)}, moment(t.Created)})
	}
	return web.JSON(w, http.StatusOK, map[string]any{"tokens": tokens})
}

func (a *API) createToken(w http.ResponseWriter, c *call) error {
	var wanted holder
	if err := a.readCommand(w, c, &wanted, `{"name": "till-7", "role": "producer"}`); err != nil {
		return err
	}
	text, err := access.Create(c.Context(), a.config.Store, wanted.Name, wanted.Role, c.actor())
	if err != nil {
		return err
	}
	a.kit.Keeper.CatchUp(c.Context())
	return web.JSON(w, http.StatusCreated, struct {
		holder
		Token string `json:"token"`
	}{wanted, text})
}

func (a *API) revokeToken(w http.ResponseWriter, c *call) error {
	if err := access.Revoke(c.Context(), a.config.Store, web.Param(c.Request, "token"), c.actor()); err != nil {
		return err
	}
	a.kit.Keeper.CatchUp(c.Context())
	w.WriteHeader(http.StatusNoContent)
	return nil
}
