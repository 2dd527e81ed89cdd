package api

import (
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/server/internal/access"
	"github.com/portent-cep/portent/server/internal/desk"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/web"
)

func (a *API) deskRoutes() []route {
	return []route{
		{http.MethodGet, prefix + "/desks", access.Read, a.listDesks, nil},
		{http.MethodGet, networkPath + "/desk", access.Read, a.atDesk(getDesk), []string{"settle"}},
		{http.MethodGet, networkPath + "/desk/patterns", access.Read, a.atDesk(getQualities), []string{"period"}},
		{http.MethodGet, networkPath + "/desk/overview", access.Read, a.atDesk(getOverview), []string{"period"}},
		{http.MethodGet, networkPath + "/cases", access.Read, a.atDesk(listCases), append([]string{"limit", "offset"}, caseFilters...)},
		{http.MethodGet, networkPath + "/cases.csv", access.Read, a.atDesk(exportCases), caseFilters},
		{http.MethodPost, networkPath + "/desk/search", access.Read, a.atDesk(a.searchCases), nil},
		{http.MethodGet, networkPath + "/cases/{case}", access.Read, a.atDesk(getCase), nil},
		{http.MethodPost, networkPath + "/cases/{case}/acts", access.Operate, a.atDesk(a.actOnCase), nil},
	}
}

// deskCall is a call to a network's desk.
type deskCall struct {
	*call
	desk     *desk.Desk
	settings *model.Cases
}

func (a *API) atDesk(handler func(http.ResponseWriter, deskCall) error) func(http.ResponseWriter, *call) error {
	return a.on(func(w http.ResponseWriter, c *call, n *live.Network) error {
		d, settings, err := a.config.Desks.Of(n)
		if err == nil {
			err = handler(w, deskCall{c, d, settings})
		}
		if conflict, ok := errors.AsType[*desk.ConflictError](err); ok {
			return &web.Problem{Status: http.StatusConflict, Code: "conflict", Detail: conflict.Error(), More: conflict}
		}
		if invalid, ok := errors.AsType[desk.InvalidError](err); ok {
			return web.BadRequest("%v", invalid)
		}
		if errors.Is(err, desk.ErrNoDesk) || errors.Is(err, desk.ErrNoCase) {
			return web.Errorf(http.StatusNotFound, "not-found", "%v", err)
		}
		return err
	})
}

func (a *API) listDesks(w http.ResponseWriter, c *call) error {
	a.config.Cluster.Refresh(c.Context())
	names := []string{}
	for _, n := range a.config.Networks.Listed() {
		rules, err := a.config.Networks.Rules(c.Context(), n.Name)
		if err == nil && rules.Model().Cases != nil {
			names = append(names, n.Name)
		} else if err = unlessUnborn(err); err != nil {
			return err
		}
	}
	return web.JSON(w, http.StatusOK, map[string]any{"desks": names})
}

func getDesk(w http.ResponseWriter, c deskCall) error {
	if c.flag("settle") {
		c.err = c.desk.Settle(c.Context())
	}
	if c.err != nil {
		return c.err
	}
	type pattern struct {
		Name     string `json:"name"`
		Title    string `json:"title"`
		View     string `json:"view"`
		Sentence string `json:"sentence,omitempty"`
	}
	type column struct {
		Name      string            `json:"name"`
		Title     string            `json:"title"`
		Otherwise string            `json:"otherwise,omitempty"`
		Labels    map[string]string `json:"labels"`
	}
	evidence, patterns, columns := &c.settings.Evidence, []pattern{}, []column{}
	for _, d := range c.settings.Detections {
		patterns = append(patterns, pattern{d.Name, d.Title, d.View, d.Sentence})
	}
	for _, listed := range evidence.Columns {
		columns = append(columns, column(listed))
	}
	return web.JSON(w, http.StatusOK, map[string]any{
		"noun": c.settings.Noun, "patterns": patterns, "status": c.desk.Status(), "now": moment(c.desk.Now()),
		"totals": c.settings.Totals.Event, "verdict": c.settings.Verdict.Event,
		"evidence": map[string]any{
			"event": evidence.Event, "currency": evidence.Currency, "countryCodes": evidence.CountryCodes, "columns": columns,
			"countries": evidence.Country != "", "terminals": evidence.Terminal != "",
		},
	})
}

func (c deskCall) period(otherwise time.Duration) time.Duration {
	const longest = 100 * 365 * 24 * time.Hour
	text := c.text("period")
	if text == "" {
		return otherwise
	}
	ms, ok := document.ParseDuration(text)
	if !ok || ms <= 0 {
		c.complain("period", "a duration such as 24h or 30d")
	}
	return time.Duration(min(ms, longest.Milliseconds())) * time.Millisecond
}

func getQualities(w http.ResponseWriter, c deskCall) error {
	period := c.period(30 * 24 * time.Hour)
	if c.err != nil {
		return c.err
	}
	qualities, err := c.desk.Qualities(c.Context(), c.settings, c.desk.Now().Add(-period))
	if err != nil {
		return err
	}
	return web.JSON(w, http.StatusOK, map[string]any{"patterns": qualities})
}

func getOverview(w http.ResponseWriter, c deskCall) error {
	period := c.period(24 * time.Hour)
	if c.err != nil {
		return c.err
	}
	overview, err := c.desk.Overview(c.Context(), c.desk.Now(), period)
	if err != nil {
		return err
	}
	return web.JSON(w, http.StatusOK, overview)
}

// caseID is 0, which no case has, for what is not a number.
func (c deskCall) caseID() int64 {
	id, _ := strconv.ParseInt(web.Param(c.Request, "case"), 10, 64)
	return id
}

func getCase(w http.ResponseWriter, c deskCall) error {
	file, err := c.desk.File(c.Context(), c.settings, c.caseID())
	if err != nil {
		return err
	}
	return web.JSON(w, http.StatusOK, file)
}

func (a *API) actOnCase(w http.ResponseWriter, c deskCall) error {
	var act desk.Act
	if err := a.readCommand(w, c.call, &act, `{"act": "claim", "version": 1}`); err != nil {
		return err
	}
	if err := c.desk.Do(c.Context(), c.settings, c.caseID(), c.actor(), act); err != nil {
		return err
	}
	return getCase(w, c)
}

func (a *API) searchCases(w http.ResponseWriter, c deskCall) error {
	var wanted struct{ Text string }
	if err := a.readCommand(w, c.call, &wanted, `{"text": "1234"}`); err != nil {
		return err
	}
	rows, err := c.desk.Search(c.Context(), wanted.Text)
	if err != nil {
		return err
	}
	return web.JSON(w, http.StatusOK, map[string]any{"cases": rows})
}
