package proton

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/secret"
	"github.com/portent-cep/portent/server/internal/store"
	"github.com/portent-cep/portent/server/internal/web"
)

const (
	definitionSort = "Proton definition"
	maxDefinitions = 1000
	maxName        = 128
)

var errNoDefinition = web.Errorf(http.StatusNotFound, "not-found", "there is no such definition")

func definitionURL(name string) string { return definitionsPath + "/" + url.PathEscape(name) }

// definition falls back on a network's own rules, so that every instance's definitions-url leads somewhere.
func (p *routes) definition(ctx context.Context, name string) ([]byte, error) {
	source, err := p.Networks.Store().Document(ctx, definitionSort, name)
	if !errors.Is(err, store.ErrNotFound) {
		return source, err
	}
	rules, err := p.Networks.Rules(ctx, name)
	if errors.Is(err, live.ErrNotFound) {
		return nil, errNoDefinition
	} else if err != nil {
		return nil, err
	}
	return rules.Source, nil
}

func (p *routes) listDefinitions(w http.ResponseWriter, r *http.Request) error {
	names, err := p.Networks.Store().Documents(r.Context(), definitionSort)
	if err != nil {
		return err
	}
	list := make([]map[string]string, len(names))
	for i, name := range names {
		list[i] = map[string]string{"name": "definitions/" + name + ".json", "url": definitionURL(name)}
	}
	return web.JSON(w, http.StatusOK, list)
}

func (p *routes) getDefinition(w http.ResponseWriter, r *http.Request) error {
	source, err := p.definition(r.Context(), web.Param(r, "definition"))
	if err == nil {
		source, err = secret.Hide(source)
	}
	if err == nil {
		web.Write(w, http.StatusOK, "application/json", source)
	}
	return err
}

func (p *routes) createDefinition(w http.ResponseWriter, r *http.Request) error {
	return p.define(w, r, "")
}

func (p *routes) putDefinition(w http.ResponseWriter, r *http.Request) error {
	return p.define(w, r, web.Param(r, "definition"))
}

// define replaces the named definition, or without a name makes a new one.
func (p *routes) define(w http.ResponseWriter, r *http.Request, named string) error {
	source, release, err := p.Kit.ReadBody(w, r, web.MaxRules)
	if err != nil {
		return err
	}
	defer release()
	network, problems := epn.Load(source, p.Kinds...)
	if network == nil {
		return &live.FaultyError{Problems: problems}
	}
	name := cmp.Or(named, network.Name())
	p.defining.Lock()
	defer p.defining.Unlock()
	if err := p.checkName(r.Context(), name, named != ""); err != nil {
		return err
	}
	earlier, err := p.definition(r.Context(), name)
	if err != nil && !errors.Is(err, errNoDefinition) {
		return err
	}
	if source, _, err = secret.Restore(source, earlier); err != nil {
		return err
	}
	if err := p.Networks.Store().PutDocument(r.Context(), definitionSort, name, source, act(r, "save definition", name)); err != nil {
		return err
	}
	return writeText(w, definitionURL(name))
}

func (p *routes) checkName(ctx context.Context, name string, mayExist bool) error {
	odd := func(r rune) bool { return !unicode.IsPrint(r) || r == '/' }
	if strings.Trim(name, ".") == "" || len(name) > maxName || !utf8.ValidString(name) || strings.ContainsFunc(name, odd) {
		return web.BadRequest("a definition's name must be 1 to %d bytes of printable text without a slash", maxName)
	}
	names, err := p.Networks.Store().Documents(ctx, definitionSort)
	switch exists := slices.Contains(names, name); {
	case err != nil:
		return err
	case exists && !mayExist:
		return web.Errorf(http.StatusConflict, "conflict", "the definition exists; replace it with PUT %s", definitionURL(name))
	case !exists && len(names) >= maxDefinitions:
		return web.Errorf(http.StatusConflict, "conflict", "a server keeps at most %d definitions", maxDefinitions)
	}
	return nil
}

func (p *routes) deleteDefinition(w http.ResponseWriter, r *http.Request) error {
	name := web.Param(r, "definition")
	err := p.Networks.Store().DeleteDocument(r.Context(), definitionSort, name, act(r, "delete definition", name))
	if errors.Is(err, store.ErrNotFound) {
		return errNoDefinition
	} else if err != nil {
		return err
	}
	return writeText(w, "true")
}

func act(r *http.Request, action, name string) store.Act {
	return store.Act{Time: time.Now(), Actor: web.Actor(r), Action: action, Detail: name}
}
