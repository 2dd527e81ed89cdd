// Package proton serves the routes of Proton's REST API, so that its clients need no change.
//
// An instance is a network. A definition is the source of one, kept as it was sent in
// the store's documents, under the sort "Proton definition".
package proton

import (
	"errors"
	"net/http"
	"slices"
	"sync"

	"github.com/go-chi/chi/v5"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/source"
	"github.com/portent-cep/portent/server/internal/access"
	"github.com/portent-cep/portent/server/internal/cluster"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/web"
)

// Config is for Mount.
type Config struct {
	Kit      *web.Kit
	Networks *live.Registry
	// Cluster is nil for a server that is in none.
	Cluster *cluster.Cluster
	Kinds   []epn.Kinds
}

type routes struct {
	Config
	// defining is held from reading a definition until it is written.
	defining sync.Mutex
}

const (
	usualInstance   = "ProtonOnWebServer"
	eventsPath      = "/{instance}/rest/events"
	definitionsPath = "/ProtonOnWebServerAdmin/resources/definitions"
	instancesPath   = "/ProtonOnWebServerAdmin/resources/instances"
)

// Mount adds the routes to a router.
func Mount(router chi.Router, config Config) {
	p := &routes{Config: config}
	add := func(method, pattern string, right access.Right, handler func(http.ResponseWriter, *http.Request) error) {
		// Proton's framework ignores a slash at the end.
		for _, ending := range []string{"", "/"} {
			router.With(p.Kit.Require(right)).Method(method, pattern+ending, p.Kit.Handle(p.forwarding(handler)))
		}
	}
	add(http.MethodPost, eventsPath, access.Post, p.postEvents(""))
	add(http.MethodPost, eventsPath+"-json", access.Post, p.postEvents(source.ProtonJSON))
	add(http.MethodPost, eventsPath+"-plain-text", access.Post, p.postEvents(source.ProtonTags))

	add(http.MethodGet, definitionsPath, access.Read, p.listDefinitions)
	add(http.MethodPost, definitionsPath, access.Operate, p.createDefinition)
	add(http.MethodGet, definitionsPath+"/{definition}", access.Read, p.getDefinition)
	add(http.MethodPut, definitionsPath+"/{definition}", access.Operate, p.putDefinition)
	add(http.MethodDelete, definitionsPath+"/{definition}", access.Administer, p.deleteDefinition)

	add(http.MethodGet, instancesPath, access.Read, p.listInstances)
	add(http.MethodGet, instancesPath+"/{instance}", access.Read, p.getInstance)
	add(http.MethodPut, instancesPath+"/{instance}", access.Operate, p.changeInstance)
}

// forwarding leaves the routes of an instance to its network's home.
func (p *routes) forwarding(handler func(http.ResponseWriter, *http.Request) error) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) error {
		instance := web.Param(r, "instance")
		if instance == "" || instance == usualInstance && len(p.Networks.Listed()) == 0 {
			p.Cluster.Refresh(r.Context())
		}
		if name, err := p.nameOf(instance); err == nil && instance != "" {
			if answered, err := p.Cluster.Forward(w, r, name); answered {
				return err
			}
		}
		return handler(w, r)
	}
}

func (p *routes) network(instance string) (*live.Network, error) {
	name, err := p.nameOf(instance)
	if err != nil {
		return nil, err
	}
	return p.Networks.Get(name)
}

// nameOf finds an instance's network. The usual name also stands for a server's only network,
// or else for the only one that came from a file.
func (p *routes) nameOf(instance string) (string, error) {
	if _, err := p.Networks.Get(instance); instance != usualInstance || !errors.Is(err, live.ErrNotFound) {
		return instance, nil
	}
	all := p.Networks.Listed()
	given := slices.DeleteFunc(slices.Clone(all), func(n live.Listed) bool { return !n.FromFile })
	switch {
	case len(all) == 0:
		return "", web.Errorf(http.StatusNotFound, "not-found", "the instance %s has no definition yet", usualInstance)
	case len(all) == 1:
		return all[0].Name, nil
	case len(given) == 1:
		return given[0].Name, nil
	}
	return "", web.Errorf(http.StatusNotFound, "not-found",
		"the server has several networks and none is called %s; put a network's name in its place", usualInstance)
}

func writeText(w http.ResponseWriter, text string) error {
	web.Write(w, http.StatusOK, "text/plain; charset=utf-8", []byte(text))
	return nil
}
