package api

import (
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/explain"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/spelling"
	"github.com/portent-cep/portent/server/internal/access"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/ruletext"
	"github.com/portent-cep/portent/server/internal/web"
)

func (a *API) agentRoutes() []route {
	const path = networkPath + "/agents/{agent}"
	return []route{
		{http.MethodGet, path, access.Read, a.on(getAgent), nil},
		{http.MethodPatch, path, access.Operate, a.on(a.patchAgent), []string{"dryRun", "comment", "warm", "wait"}},
	}
}

func agentInPath(c *call, rules *live.Rules) (*model.Rule, error) {
	rule, err := explain.FindRule(rules.Model(), web.Param(c.Request, "agent"))
	if err != nil {
		return nil, web.Errorf(http.StatusNotFound, "not-found", "%v", err)
	}
	return rule, nil
}

func getAgent(w http.ResponseWriter, c *call, n *live.Network) error {
	steering := n.Steering()
	rules := steering.Rules
	rule, err := agentInPath(c, rules)
	if err != nil {
		return err
	}
	answer := struct {
		Name           string          `json:"name"`
		Type           string          `json:"type"`
		Version        int             `json:"version"`
		Implementation string          `json:"implementation,omitempty"`
		Requested      string          `json:"requested,omitempty"`
		Trouble        string          `json:"trouble,omitempty"`
		Parameters     json.RawMessage `json:"parameters,omitempty"`
	}{Name: rule.Name, Type: rule.Kind.Name, Version: rules.Version}
	if logic, ok := steering.Running.Rules[rule.Index].Logic.(agent.Interchangeable); ok {
		now := logic.Implementation()
		if answer.Implementation, answer.Requested = now.Active, now.Requested; now.Trouble != nil {
			answer.Trouble = now.Trouble.Error()
		}
	}
	if rule.Kind.Has("parameters") {
		if answer.Parameters, err = ruletext.Parameters(rules.Source, rule.Name); err != nil {
			return err
		}
	}
	w.Header().Set("ETag", etag(rules.Version))
	return web.JSON(w, http.StatusOK, answer)
}

// patchAgent saves a version of the network, so the change is in the journal and the audit trail, and can be rolled back.
func (a *API) patchAgent(w http.ResponseWriter, c *call, n *live.Network) error {
	const example = `{"implementation": "simd"} or {"parameters": {"top": 100}}`
	var tuning ruletext.Tuning
	if err := a.readObject(w, c, web.MaxRules, &tuning, example); err != nil {
		return err
	}
	if tuning.Implementation == nil && len(tuning.Parameters) == 0 {
		return web.BadRequest("the body changes nothing; send %s", example)
	}
	for {
		// A save that overtakes this one loses nothing if the change is made again on top of it.
		err := a.tune(w, c, n.Rules(), tuning)
		if conflict, ok := errors.AsType[*live.ConflictError](err); !ok || conflict.Current == 0 || c.Context().Err() != nil {
			return err
		}
	}
}

func (a *API) tune(w http.ResponseWriter, c *call, rules *live.Rules, tuning ruletext.Tuning) error {
	rule, err := agentInPath(c, rules)
	if err != nil {
		return err
	}
	changed, err := tuned(rule, tuning)
	if err != nil {
		return err
	}
	s, err := newSaving(c, rules.Version)
	if err != nil {
		return err
	}
	if s.Source, err = ruletext.Tune(rules.Source, rule.Name, tuning); err != nil {
		return err
	}
	for _, name := range changed {
		s.Resets = append(s.Resets, model.DialOf(name, rule))
	}
	s.Comment = strings.TrimSuffix("set "+strings.Join(changed, ", ")+" of "+rule.Name+": "+s.Comment, ": ")
	return a.save(w, c, s)
}

// tuned names what a tuning changes. It refuses what the rule does not have, which a save would only warn of.
func tuned(rule *model.Rule, tuning ruletext.Tuning) (names []string, err error) {
	refuse := func(format string, args ...any) ([]string, error) {
		return nil, web.Errorf(http.StatusUnprocessableEntity, "faulty-rules", format, args...)
	}
	if tuning.Implementation != nil {
		if !rule.Kind.Has("implementation") {
			return refuse("%s rules have only one implementation", rule.Kind.Name)
		}
		names = append(names, "implementation")
	}
	var known []string
	for _, field := range rule.Kind.Fields {
		for _, parameter := range field.Fields {
			if field.Name == "parameters" {
				known = append(known, parameter.Name)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(tuning.Parameters)) {
		if !slices.Contains(known, name) {
			return refuse("%s rules have no parameter %s%s", rule.Kind.Name, document.Quote(name), spelling.Hint(name, known))
		}
		names = append(names, name)
	}
	return names, nil
}
