package api

import (
	"cmp"
	"net/http"

	"github.com/portent-cep/portent/server/internal/bridge"
	"github.com/portent-cep/portent/server/internal/kafka"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/web"
)

type summary struct {
	Name    string `json:"name"`
	Version int    `json:"version"`
	State   string `json:"state"`
	Failure string `json:"failure,omitempty"`
	Clock   string `json:"clock"`
	// Time is where the clock stands.
	Time   *moment `json:"time,omitempty"`
	Cursor int64   `json:"cursor"`
}

func summarise(name string, s live.Status) summary {
	shown := summary{Name: name, Version: s.Rules.Version, State: s.State, Failure: s.Failure, Clock: "arrival", Cursor: s.Cursor}
	if s.Rules.OnEventClock() {
		shown.Clock = "event"
	}
	if !s.Clock.IsZero() {
		shown.Time = new(moment(s.Clock))
	}
	return shown
}

func (a *API) listNetworks(w http.ResponseWriter, c *call) error {
	networks, err := a.summaries(c)
	if err != nil {
		return err
	}
	return web.JSON(w, http.StatusOK, map[string]any{"networks": networks})
}

type status struct {
	summary
	Accepted  int64            `json:"accepted"`
	Refused   int64            `json:"refused"`
	Late      int64            `json:"late"`
	Held      int              `json:"held"`
	Keys      int              `json:"keys"`
	Defaulted map[string]int64 `json:"defaulted,omitempty"`
	Unknown   map[string]int64 `json:"unknown,omitempty"`
	Rules     []ruleStatus     `json:"rules"`
	Faults    []fault          `json:"faults"`
	Adapters  []bridge.Adapter `json:"adapters"`
	Kafka     *kafka.Status    `json:"kafka,omitempty"`
	Storage   storage          `json:"storage"`
	CatchUp   *catchUp         `json:"catchUp,omitempty"`
}

type catchUp struct {
	Version int    `json:"version"`
	Author  string `json:"author"`
	// State is "running", "saved" or "failed".
	State    string        `json:"state"`
	Progress float64       `json:"progress"`
	Time     *moment       `json:"time,omitempty"`
	Rules    []live.Effect `json:"rules,omitempty"`
	Failure  string        `json:"failure,omitempty"`
}

func showCatchUp(c *live.CatchUp) *catchUp {
	if c == nil {
		return nil
	}
	shown := &catchUp{Version: c.Version, Author: c.Author, State: "running", Progress: c.Progress}
	if !c.Clock.IsZero() {
		shown.Time = new(moment(c.Clock))
	}
	if c.Saved != nil {
		shown.State, shown.Rules = "saved", c.Saved.Rules
	} else if c.Failed != nil {
		shown.State, shown.Failure = "failed", cmp.Or(web.ProblemOf(c.Failed), web.Internal()).Detail
	}
	return shown
}

type ruleStatus struct {
	Name       string  `json:"name"`
	Events     int64   `json:"events"`
	Matches    int64   `json:"matches"`
	Derived    int64   `json:"derived"`
	Failures   int64   `json:"failures"`
	NoKey      int64   `json:"noKey"`
	OverLimit  int64   `json:"overLimit"`
	Suppressed int64   `json:"suppressed"`
	Evicted    int64   `json:"evicted"`
	Windows    int     `json:"windows"`
	Timers     int     `json:"timers"`
	Seconds    float64 `json:"seconds"`
}

type fault struct {
	Rule    string `json:"rule"`
	Time    moment `json:"time"`
	Message string `json:"message"`
	Limit   bool   `json:"limit"`
}

type storage struct {
	Queued        int64  `json:"queued"`
	Unstored      int64  `json:"unstored"`
	Entry         uint64 `json:"entry"`
	Snapshot      uint64 `json:"snapshot"`
	JournalBytes  int64  `json:"journalBytes"`
	JournalError  string `json:"journalError,omitempty"`
	StoreError    string `json:"storeError,omitempty"`
	SnapshotError string `json:"snapshotError,omitempty"`
}

func (a *API) getStatus(w http.ResponseWriter, c *call, n *live.Network) error {
	s := n.Status()
	shown := status{
		summary: summarise(n.Name(), s), Accepted: s.Accepted, Refused: s.Refused, Late: s.Late,
		Held: s.Engine.Held, Keys: s.Engine.Keys, Defaulted: s.Defaulted, Unknown: s.Unknown,
		Rules: []ruleStatus{}, Faults: []fault{}, Adapters: orEmpty(a.config.Adapters(c.Context(), n)),
		CatchUp: showCatchUp(s.CatchUp),
		Storage: storage{
			s.Queued, s.Unstored, s.Position, s.Snapshot, s.JournalBytes,
			errorText(s.JournalError), errorText(s.StoreError), errorText(s.SnapshotError),
		},
	}
	if a.config.Kafka != nil {
		shown.Kafka = a.config.Kafka(n)
	}
	for _, r := range s.Engine.Rules {
		shown.Rules = append(shown.Rules, ruleStatus{
			r.Name, r.Events, r.Matches, r.Derived, r.Failures, r.NoKey, r.OverLimit, r.Suppressed, r.Evicted, r.Windows, r.Timers, r.Time.Seconds(),
		})
	}
	for _, f := range s.Faults {
		shown.Faults = append(shown.Faults, fault{f.Rule, moment(f.Time), f.Message, f.Limit})
	}
	return web.JSON(w, http.StatusOK, shown)
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
