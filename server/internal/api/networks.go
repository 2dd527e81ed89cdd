package api

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/secret"
	"github.com/portent-cep/portent/server/internal/web"
)

const (
	maxComment = 1000
	// savePatience leaves time for an answer before the request's ends.
	savePatience = RequestTimeout / 2
)

func getNetwork(w http.ResponseWriter, _ *call, n *live.Network) error {
	rules := n.Rules()
	return writeRules(w, rules.Version, rules.Source)
}

func writeRules(w http.ResponseWriter, version int, source []byte) error {
	shown, err := secret.Hide(source)
	if err != nil {
		return err
	}
	w.Header().Set("ETag", etag(version))
	web.Write(w, http.StatusOK, "application/json", shown)
	return nil
}

func etag(version int) string { return `"` + strconv.Itoa(version) + `"` }

func (a *API) putNetwork(w http.ResponseWriter, c *call) error {
	// The version is taken before the body, so that a save which overtakes this one is noticed.
	current := &live.Rules{}
	if n, err := a.config.Networks.Get(c.network()); err == nil {
		current = n.Rules()
	} else if errors.Is(err, live.ErrMoving) {
		return err
	}
	s, err := newSaving(c, current.Version)
	if err != nil {
		return err
	}
	sent, release, err := a.kit.ReadBody(w, c.Request, web.MaxRules)
	if err != nil {
		return err
	}
	defer release()
	if s.Source = sent; secret.HasMask(sent) {
		// Problems must point into the text that was sent, and not tell how long its secrets are.
		network, problems := epn.Load(sent, a.config.Kinds...)
		if network == nil {
			return &live.FaultyError{Problems: problems}
		}
		s.warnings = web.Findings(problems)
		if s.Source, _, err = secret.Restore(sent, current.Source); err != nil {
			return err
		}
	}
	return a.save(w, c, s)
}

// saving is a request to save rules.
type saving struct {
	live.Change
	dryRun bool
	// warnings, if set, replace those of the source.
	warnings []web.Finding
}

func newSaving(c *call, version int) (*saving, error) {
	comment := strings.ToValidUTF8(c.text("comment"), "\uFFFD")
	if len(comment) > maxComment {
		c.complain("comment", "at most 1,000 bytes")
	}
	s := &saving{Change: live.Change{Author: c.actor(), Comment: comment, Base: &version, Fresh: c.flag("fresh")}, dryRun: c.flag("dryRun")}
	if s.Cold, s.Patience = c.declined("warm"), savePatience; c.declined("wait") {
		s.Patience = time.Nanosecond
	}
	return s, cmp.Or(c.err, checkConditions(c, version))
}

// declined reads a flag that is true unless it is given as false.
func (c *call) declined(name string) bool { return c.query.Has(name) && !c.flag(name) }

func (a *API) save(w http.ResponseWriter, c *call, s *saving) error {
	var saved live.Saved
	var err error
	aboutAdapters := a.adapterWarnings(c, s.Source)
	if s.dryRun {
		saved, err = a.config.Networks.Preview(c.network(), s.Change)
	} else {
		saved, err = a.config.Networks.Save(c.Context(), c.network(), s.Change)
	}
	if conflict, ok := errors.AsType[*live.ConflictError](err); ok {
		return cmp.Or(checkConditions(c, conflict.Current), err)
	} else if err != nil {
		return err
	}
	if s.warnings == nil {
		s.warnings = web.Findings(saved.Warnings)
	}
	s.warnings = append(s.warnings, web.Findings(aboutAdapters)...)
	status := http.StatusOK
	if saved.Pending {
		status = http.StatusAccepted
	} else if !s.dryRun {
		if w.Header().Set("ETag", etag(saved.Version)); saved.Created {
			status = http.StatusCreated
		}
	}
	return web.JSON(w, status, struct {
		Name     string        `json:"name"`
		Version  int           `json:"version"`
		DryRun   bool          `json:"dryRun,omitempty"`
		Pending  bool          `json:"pending,omitempty"`
		Warnings []web.Finding `json:"warnings"`
		Rules    []live.Effect `json:"rules"`
		ResetAll string        `json:"resetAll,omitempty"`
		Released int           `json:"released,omitempty"`
	}{c.network(), saved.Version, s.dryRun, saved.Pending, s.warnings, orEmpty(saved.Rules), saved.ResetAll, saved.Released})
}

func (a *API) adapterWarnings(c *call, source []byte) []epn.Problem {
	if a.config.Warnings == nil {
		return nil
	}
	var current *live.Rules
	if n, err := a.config.Networks.Get(c.network()); err == nil {
		current = n.Rules()
	}
	return a.config.Warnings(current, source, a.config.Kinds)
}

// checkConditions holds If-Match and If-None-Match against a version, which is 0 if there is no network.
func checkConditions(c *call, version int) error {
	wanted, unwanted := c.Header.Values("If-Match"), c.Header.Values("If-None-Match")
	if (wanted == nil || matches(wanted, version)) && !matches(unwanted, version) {
		return nil
	}
	p := web.Errorf(http.StatusPreconditionFailed, "conflict", "the network is at version %d", version)
	if p.More = map[string]int{"version": version}; version == 0 {
		p.Detail = live.ErrNotFound.Error()
	}
	return p
}

// matches also takes a tag that a shell has unquoted, or a compressing proxy has weakened.
func matches(header []string, version int) bool {
	for tag := range strings.SplitSeq(strings.Join(header, ","), ",") {
		tag = strings.Trim(strings.TrimPrefix(strings.TrimSpace(tag), "W/"), `"`)
		if version > 0 && (tag == "*" || tag == strconv.Itoa(version)) {
			return true
		}
	}
	return false
}

func (a *API) deleteNetwork(w http.ResponseWriter, c *call) error {
	// In a cluster, a network that has never run has no rules in the store.
	version := 1
	if rules, err := a.config.Networks.Rules(c.Context(), c.network()); err == nil {
		version = rules.Version
	} else if !errors.Is(err, live.ErrMoving) {
		return err
	}
	if err := checkConditions(c, version); err != nil {
		return err
	}
	if err := a.config.Networks.Delete(c.Context(), c.network(), c.actor()); err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func start(w http.ResponseWriter, c *call, n *live.Network) error {
	if err := n.Start(c.Context(), c.actor()); err != nil {
		return err
	}
	return web.JSON(w, http.StatusOK, summarise(n.Name(), n.Status()))
}

func stop(w http.ResponseWriter, c *call, n *live.Network) error {
	if err := n.Stop(c.Context(), c.actor()); err != nil {
		return err
	}
	return web.JSON(w, http.StatusOK, summarise(n.Name(), n.Status()))
}

// saveParameters are those of the routes that make a version.
var saveParameters = []string{"dryRun", "comment", "fresh", "warm", "wait"}
