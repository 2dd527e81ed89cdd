package api

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/spelling"
	"github.com/portent-cep/portent/server/internal/access"
	"github.com/portent-cep/portent/server/internal/adapt"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/web"
)

func (a *API) serviceRoutes() []route {
	const path = networkPath + "/service"
	return []route{
		{http.MethodGet, path, access.Read, a.on(a.getService), []string{"since", "rule"}},
		{http.MethodPatch, path, access.Operate, a.on(a.patchService), []string{"since", "rule"}},
	}
}

type serviceView struct {
	Declared bool   `json:"declared"`
	Mode     string `json:"mode"`
	Priority int    `json:"priority"`
	Levels   struct {
		Latency      int64   `json:"latency,omitempty"`
		Lag          int64   `json:"lag,omitempty"`
		Completeness float64 `json:"completeness,omitempty"`
		Memory       int64   `json:"memory,omitempty"`
	} `json:"levels"`
	Broken   []string          `json:"broken"`
	Outlook  string            `json:"outlook"`
	Dials    []dialView        `json:"dials"`
	Readings []readingView     `json:"readings"`
	Shed     int64             `json:"shed"`
	Rules    []ruleReadingView `json:"rules"`
	History  []ruleReadingView `json:"history,omitzero"`
	Timeline []noticeView      `json:"timeline"`
	Advice   map[string]string `json:"advice,omitempty"`
}

type dialView struct {
	Name      string   `json:"name"`
	Action    string   `json:"action"`
	Values    []string `json:"values"`
	Usual     string   `json:"usual"`
	Value     string   `json:"value"`
	Automatic bool     `json:"automatic"`
	Held      bool     `json:"held"`
}

type readingView struct {
	Time moment `json:"time"`
	adapt.Reading
}

type ruleReadingView struct {
	Name string  `json:"name,omitempty"`
	Time *moment `json:"time,omitempty"`
	adapt.RuleReading
}

type noticeView struct {
	Time moment `json:"time"`
	adapt.Notice
}

// serviceQuery says which readings are wanted.
type serviceQuery struct {
	since *int64
	rule  string
}

func readServiceQuery(c *call, n *live.Network) (serviceQuery, error) {
	q := serviceQuery{c.time("since"), c.text("rule")}
	var names []string
	for _, r := range n.Rules().Model().Rules {
		names = append(names, r.Name)
	}
	if c.err == nil && q.rule != "" && !slices.Contains(names, q.rule) {
		return q, web.Errorf(http.StatusNotFound, "not-found", "the network has no rule %s%s", document.Quote(q.rule), spelling.Hint(q.rule, names))
	}
	return q, c.err
}

func (a *API) getService(w http.ResponseWriter, c *call, n *live.Network) error {
	q, err := readServiceQuery(c, n)
	if err != nil {
		return err
	}
	timeline, err := a.config.Loop.Timeline(c.Context(), n)
	if err != nil {
		return err
	}
	report, steering := a.config.Loop.Report(n), n.Steering()
	v := serviceView{Mode: "act", Broken: orEmpty(report.Broken), Outlook: report.Outlook, Shed: report.Shed, Timeline: []noticeView{}}
	if s := steering.Running.Service; s != nil {
		v.Declared, v.Priority = true, s.Priority
		if v.Levels.Latency, v.Levels.Lag, v.Levels.Completeness, v.Levels.Memory = s.Latency, s.Lag, s.Completeness, s.Memory; s.Advises {
			v.Mode = "advise"
		}
	}
	v.addDials(steering, report.Advice)
	v.addReadings(report, q)
	for _, notice := range timeline {
		v.Timeline = append(v.Timeline, noticeView{moment(notice.Time), notice})
	}
	return web.JSON(w, http.StatusOK, v)
}

func (v *serviceView) addDials(steering live.Steering, advice map[string]string) {
	v.Dials, v.Advice = []dialView{}, map[string]string{}
	for _, d := range steering.Running.Dials {
		set := steering.Dials[d.Name]
		shown := dialView{Name: d.Name, Action: d.Action.String(), Values: slices.Clone(d.Steps), Usual: d.Usual, Automatic: d.Automatic, Held: set.Held}
		if d.Action == model.Reshard && steering.Shards == 0 {
			continue
		} else if d.Action == model.Reshard {
			if shown.Usual = strconv.Itoa(steering.Shards); !d.Automatic {
				shown.Values = []string{"1", "2", "4", "8", "16"}
			}
		}
		shown.Value = cmp.Or(set.Value, shown.Usual)
		for _, value := range []string{shown.Usual, shown.Value} {
			if !slices.Contains(shown.Values, value) {
				shown.Values = append(shown.Values, value)
			}
		}
		if d.Action != model.Switch {
			slices.SortFunc(shown.Values, func(a, b string) int { return cmp.Compare(d.Number(a), d.Number(b)) })
		}
		if value, advised := advice[d.Name]; advised {
			v.Advice[d.Name] = cmp.Or(value, shown.Usual)
		}
		v.Dials = append(v.Dials, shown)
	}
}

func (v *serviceView) addReadings(report adapt.Report, q serviceQuery) {
	v.Readings, v.Rules = []readingView{}, []ruleReadingView{}
	if q.rule != "" {
		v.History = []ruleReadingView{}
	}
	chosen, unruled := slices.Index(report.RuleNames, q.rule), len(report.Readings)-len(report.Rules)
	for i, r := range report.Readings {
		if q.since != nil && r.Time.UnixMilli() <= *q.since {
			continue
		}
		if v.Readings = append(v.Readings, readingView{moment(r.Time), r}); chosen >= 0 && i >= unruled {
			v.History = append(v.History, ruleReadingView{Time: new(moment(r.Time)), RuleReading: report.Rules[i-unruled][chosen]})
		}
	}
	for i, name := range report.RuleNames {
		v.Rules = append(v.Rules, ruleReadingView{Name: name, RuleReading: report.Rules[len(report.Rules)-1][i]})
	}
}

func (a *API) patchService(w http.ResponseWriter, c *call, n *live.Network) error {
	const example = `{"set": {"shards": "4", "implementation of Pairs": null}, "comment": "a busy day"}`
	var body struct {
		Set     map[string]json.RawMessage
		Comment string
	}
	if _, err := readServiceQuery(c, n); err != nil {
		return err
	}
	if err := a.readCommand(w, c, &body, example); err != nil {
		return err
	}
	if len(body.Set) == 0 {
		return web.BadRequest("the body changes nothing; send %s", example)
	}
	if len(body.Comment) > maxComment {
		return web.BadRequest(`"comment" may have 1,000 bytes`)
	}
	turn := live.Turn{Dials: map[string]string{}, Actor: c.actor(), Why: strings.TrimSpace(body.Comment), ByHand: true}
	for name, given := range body.Set {
		// A number may come without its quotes, and anything else is then refused for what it is.
		if turn.Dials[name] = textIn(given); turn.Dials[name] == "" && string(given) != "null" {
			return web.BadRequest("the value of %s is empty; null puts a dial back", document.Quote(name))
		}
	}
	if err := n.Steer(c.Context(), turn); err != nil {
		return err
	}
	// The turn has been made, even if the timeline must do without it for now.
	_ = n.Settle(c.Context())
	return a.getService(w, c, n)
}
