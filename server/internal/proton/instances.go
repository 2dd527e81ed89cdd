package proton

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/portent-cep/portent/server/internal/cluster"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/web"
)

// fromDefinition starts the comment of a version that ChangeDefinitions made. The definition's name follows.
const fromDefinition = "from Proton's definition "

// stateOf takes nil for an instance without a definition.
func stateOf(n *live.Network) string {
	if n == nil || n.Unavailable() != nil {
		return "stopped"
	}
	return "started"
}

// instance returns nil for the usual one while it has no network, since clients expect it on every server.
func (p *routes) instance(name string) (*live.Network, error) {
	n, err := p.network(name)
	if name == usualInstance && !errors.Is(err, live.ErrMoving) {
		return n, nil
	}
	return n, err
}

func (p *routes) listInstances(w http.ResponseWriter, r *http.Request) error {
	elsewhere := map[string]bool{}
	for _, answer := range cluster.Ask[struct {
		Networks []struct{ Name, State string }
	}](p.Cluster, r, "/api/v1/networks") {
		for _, n := range answer.Networks {
			elsewhere[n.Name] = n.State == "running"
		}
	}
	var list []map[string]string
	add := func(instance string) {
		name, _ := p.nameOf(instance)
		n, _ := p.Networks.Get(name)
		state := stateOf(n)
		if elsewhere[name] {
			state = "started"
		}
		list = append(list, map[string]string{"name": instance, "state": state, "url": instancesPath + "/" + url.PathEscape(instance)})
	}
	add(usualInstance)
	for _, n := range p.Networks.Listed() {
		if n.Name != usualInstance {
			add(n.Name)
		}
	}
	return web.JSON(w, http.StatusOK, list)
}

func (p *routes) getInstance(w http.ResponseWriter, r *http.Request) error {
	n, err := p.instance(web.Param(r, "instance"))
	if err != nil {
		return err
	}
	answer := map[string]string{"state": stateOf(n), "definitions-url": ""}
	if n != nil {
		name, err := definitionOf(r.Context(), n)
		if err != nil {
			return err
		}
		answer["definitions-url"] = definitionURL(name)
	}
	return web.JSON(w, http.StatusOK, answer)
}

// definitionOf gives the network's own name for rules that came another way.
func definitionOf(ctx context.Context, n *live.Network) (string, error) {
	number := n.Rules().Version
	if err := n.Settle(ctx); err != nil {
		return "", err
	}
	version, err := n.Store().Version(ctx, number)
	if name, ok := strings.CutPrefix(version.Comment, fromDefinition); ok {
		return name, nil
	}
	return n.Name(), err
}

func (p *routes) changeInstance(w http.ResponseWriter, r *http.Request) error {
	body, release, err := p.Kit.ReadBody(w, r, web.MaxCommand)
	if err != nil {
		return err
	}
	defer release()
	var command struct {
		Action, State string
		Definition    string `json:"definitions-url"`
	}
	readable := json.Unmarshal(bytes.TrimPrefix(body, []byte("\uFEFF")), &command) == nil
	switch action, state := strings.ToLower(command.Action), strings.ToLower(command.State); {
	case readable && action == "changestate" && (state == "start" || state == "stop"):
		return p.changeState(r, state == "start")
	case readable && action == "changedefinitions" && command.Definition != "":
		return p.changeDefinition(w, r, path.Base(command.Definition))
	}
	return web.BadRequest(`the body must be {"action": "ChangeState", "state": "start"}, the same with "stop", `+
		`or {"action": "ChangeDefinitions", "definitions-url": "%s/NAME"}`, definitionsPath)
}

func (p *routes) changeState(r *http.Request, start bool) error {
	n, err := p.instance(web.Param(r, "instance"))
	switch {
	case err != nil:
		return err
	case n == nil && start:
		return web.Errorf(http.StatusConflict, "conflict", "the instance has no definition yet; give it one with ChangeDefinitions")
	case n == nil:
		return nil
	case start:
		return n.Start(r.Context(), web.Actor(r))
	}
	return n.Stop(r.Context(), web.Actor(r))
}

func (p *routes) changeDefinition(w http.ResponseWriter, r *http.Request, name string) error {
	if unescaped, err := url.PathUnescape(name); err == nil {
		name = unescaped
	}
	source, err := p.definition(r.Context(), name)
	if err != nil {
		return err
	}
	// A network that only stands in for the instance is not overwritten with another's rules.
	target := web.Param(r, "instance")
	former, _ := p.network(target)
	if former != nil && former.Name() == name {
		target = name
	}
	_, err = p.Networks.Save(r.Context(), target, live.Change{Source: source, Author: web.Actor(r), Comment: fromDefinition + name, Fresh: true})
	if err != nil || former == nil || former.Name() == target || former.Unavailable() != nil {
		return err
	}
	p.Kit.Log.Warn("a network no longer gets the instance's events, but still runs", "network", former.Name(), "instance", target)
	return writeText(w, fmt.Sprintf("the network %q no longer gets this instance's events, but still runs; stop it if it is not needed", former.Name()))
}
