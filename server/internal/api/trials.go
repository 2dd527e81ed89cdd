package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"time"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/backtest"
	"github.com/portent-cep/portent/internal/explain"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/ruletest"
	"github.com/portent-cep/portent/rules"
	"github.com/portent-cep/portent/server/internal/access"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/web"
)

const (
	// maxTestRuns bounds those at once, each of which takes a core.
	maxTestRuns = 2
	testTimeout = 10 * time.Second
	// backtestTimeout leaves time to answer with what there is.
	backtestTimeout = RequestTimeout - 15*time.Second
)

// testLimits keep one step of a test short, since an engine cannot be interrupted within it.
var testLimits = engine.Limits{Combinations: 100_000, WindowsPerKey: 1000, Windows: 200_000, FeedbackEvents: 10_000, ClockJump: 1_000_000}

var errTestTimeout = errors.New("the server gives tests 10 s; run fewer cases, or use portent test")

func (a *API) trialRoutes() []route {
	testing := make(chan struct{}, maxTestRuns)
	return []route{
		{http.MethodPost, prefix + "/test", access.Operate, func(w http.ResponseWriter, c *call) error { return a.runTests(w, c, testing) }, nil},
		{http.MethodPost, networkPath + "/backtest", access.Operate, a.on(a.backtest), []string{"from", "to", "examples"}},
		{http.MethodGet, prefix + "/recipes", access.Read, listRecipes, nil},
	}
}

func (a *API) runTests(w http.ResponseWriter, c *call, turns chan struct{}) error {
	body, release, err := a.kit.ReadBody(w, c.Request, web.MaxRules)
	if err != nil {
		return err
	}
	defer release()
	var asked struct{ Tests, Rules, Network, Run string }
	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	decoder := json.NewDecoder(bytes.NewReader(body))
	if decoder.DisallowUnknownFields(); !json.Valid(body) || decoder.Decode(&asked) != nil || (asked.Rules == "") == (asked.Network == "") {
		return web.BadRequest(`the body must be {"tests": TEXT, "rules": TEXT} for a draft, or {"tests": TEXT, "network": NAME}`)
	}
	only, err := regexp.Compile(asked.Run)
	if err != nil {
		return web.BadRequest(`"run" is no regular expression: %.200v`, err)
	}
	select {
	case turns <- struct{}{}:
		defer func() { <-turns }()
	case <-c.Context().Done():
		return c.Context().Err()
	}
	network, err := a.networkToTest(c.Context(), asked.Rules, asked.Network)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(c.Context(), testTimeout, errTestTimeout)
	defer cancel()
	report := ruletest.Read([]byte(asked.Tests)).Run(ctx, network, ruletest.Options{Only: only, Limits: testLimits})
	if len(report.Cases)+len(report.Problems) == 0 {
		return web.BadRequest(`no case's name matches "run"`)
	}
	return web.JSON(w, http.StatusOK, report)
}

func (a *API) networkToTest(ctx context.Context, draft, name string) (*epn.Network, error) {
	if draft != "" {
		return a.loadTrial([]byte(draft))
	}
	a.config.Cluster.Refresh(ctx)
	rules, err := a.config.Networks.Rules(ctx, name)
	if err != nil {
		return nil, err
	}
	return rules.Network, nil
}

func (a *API) loadTrial(source []byte) (*epn.Network, error) {
	network, problems := epn.Load(source, a.config.Kinds...)
	if network == nil {
		return nil, &live.FaultyError{Problems: problems}
	}
	return network, nil
}

func (a *API) backtest(w http.ResponseWriter, c *call, n *live.Network) error {
	examples := c.number("examples", 0, backtest.DefaultExamples)
	options := backtest.Options{From: c.time("from"), To: c.time("to"), Examples: int(min(examples, backtest.MaxExamples))}
	if options.From != nil && options.To != nil && *options.To <= *options.From {
		c.complain("to", `later than "from"`)
	}
	if c.err != nil {
		return c.err
	}
	source, release, err := a.kit.ReadBody(w, c.Request, web.MaxRules)
	if err != nil {
		return err
	}
	defer release()
	draft, err := a.loadTrial(source)
	if err != nil {
		return err
	}
	options.Masks = masksOfEither(n.Rules().Model(), (*model.Sealed)(draft).Open())
	result, err := n.Backtest(c.Context(), draft, options, backtestTimeout)
	if err != nil {
		return err
	}
	return web.JSON(w, http.StatusOK, result)
}

// masksOfEither keeps a draft from lifting a mask.
func masksOfEither(current, draft *model.Network) func(eventType, attribute string) bool {
	masked := map[[2]string]bool{}
	for _, network := range []*model.Network{current, draft} {
		secrets := explain.Secrets(network)
		for _, t := range network.Types.Types {
			for slot, a := range t.Attributes {
				if secrets[&t.Attributes[slot]] {
					masked[[2]string{t.Name, a.Name}] = true
				}
			}
		}
	}
	return func(eventType, attribute string) bool { return masked[[2]string{eventType, attribute}] }
}

func listRecipes(w http.ResponseWriter, _ *call) error {
	return web.JSON(w, http.StatusOK, map[string]any{"recipes": rules.Recipes(), "networks": rules.Networks()})
}
