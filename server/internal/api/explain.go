package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/portent-cep/portent/internal/explain"
	"github.com/portent-cep/portent/server/internal/access"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/store"
	"github.com/portent-cep/portent/server/internal/web"
)

// The questions are POSTs so that keys, which may be sensitive, stay out of URLs.
func (a *API) explainRoutes() []route {
	return []route{
		{http.MethodPost, networkPath + "/explain/alert", access.Read, a.on(a.explainAlert), nil},
		{http.MethodPost, networkPath + "/explain/key", access.Read, a.on(a.explainKey), nil},
		{http.MethodPost, networkPath + "/explain/windows", access.Read, a.on(a.explainWindows), nil},
	}
}

// inquiry is what all the questions have.
type inquiry struct {
	Cursor *int64 `json:"cursor"`
	Reveal bool   `json:"reveal"`
}

func (a *API) explainAlert(w http.ResponseWriter, c *call, n *live.Network) error {
	var q struct {
		inquiry
		ID    string `json:"id"`
		Limit *int   `json:"limit"`
	}
	if err := a.readCommand(w, c, &q, `{"id": "…"} or {"cursor": 42}`); err != nil {
		return err
	}
	id := strings.ToLower(strings.TrimSpace(q.ID))
	if (id == "") == (q.Cursor == nil) {
		return web.BadRequest(`give either "id" or "cursor"`)
	}
	options, err := a.explainOptions(c, q.inquiry, q.Limit, fmt.Sprintf("alert %.40s", id))
	cursor := q.cursor()
	if err == nil && id != "" {
		cursor, err = n.FindAlert(c.Context(), id)
	}
	if err != nil {
		return explainError(err)
	}
	tree, err := n.ExplainAlert(c.Context(), cursor, options)
	return answerWith(w, tree, err)
}

func (a *API) explainKey(w http.ResponseWriter, c *call, n *live.Network) error {
	var q struct {
		inquiry
		Agent string          `json:"agent"`
		Key   json.RawMessage `json:"key"`
		From  json.RawMessage `json:"from"`
		To    json.RawMessage `json:"to"`
		Limit *int            `json:"limit"`
	}
	if err := a.readCommand(w, c, &q, `{"agent": "RisingAmounts", "key": "4000123412341234"}`); err != nil {
		return err
	}
	key, err := readKey(q.Key, q.inquiry)
	if err != nil {
		return err
	}
	question := live.KeyQuestion{Agent: q.Agent, Key: key, Cursor: q.cursor(), From: c.timeIn("from", q.From), To: c.timeIn("to", q.To)}
	if c.err != nil {
		return c.err
	}
	if q.Agent == "" && q.Cursor == nil {
		return web.BadRequest(`give "agent", the name of a rule`)
	}
	options, err := a.explainOptions(c, q.inquiry, q.Limit, fmt.Sprintf("a key of %.80s", q.Agent))
	if err != nil {
		return err
	}
	story, err := n.ExplainKey(c.Context(), question, options)
	return answerWith(w, story, err)
}

func (a *API) explainWindows(w http.ResponseWriter, c *call, n *live.Network) error {
	var q struct {
		inquiry
		Key json.RawMessage `json:"key"`
	}
	if err := a.readCommand(w, c, &q, `{"key": "4000123412341234"}`); err != nil {
		return err
	}
	key, err := readKey(q.Key, q.inquiry)
	if err != nil {
		return err
	}
	options, err := a.explainOptions(c, q.inquiry, nil, "a key's windows")
	if err != nil {
		return err
	}
	if q.Cursor != nil {
		tree, err := n.ExplainAlert(c.Context(), *q.Cursor, explain.Options{Limit: 1, Shallow: true})
		if err != nil {
			return explainError(err)
		}
		if key = tree.Key(); key == nil {
			return web.BadRequest("the rule that derived that event has no key")
		}
	}
	windows, err := n.OpenWindows(key, options)
	return answerWith(w, windows, err)
}

func (q inquiry) cursor() int64 {
	if q.Cursor == nil {
		return 0
	}
	return *q.Cursor
}

// explainOptions writes the audit trail first, so that nothing is revealed without a trace. That names no key.
func (a *API) explainOptions(c *call, q inquiry, limit *int, subject string) (explain.Options, error) {
	options := explain.Options{Reveal: q.Reveal}
	if limit != nil {
		options.Limit = *limit
	}
	switch role := web.Caller(c.Request).Role; {
	case q.Cursor != nil && *q.Cursor < 1:
		return options, web.BadRequest(`"cursor" must be a whole number from 1`)
	case limit != nil && (*limit < 1 || *limit > explain.MaxLimit):
		return options, web.BadRequest(`"limit" must be from 1 to %d`, explain.MaxLimit)
	case !q.Reveal:
		return options, nil
	case !role.Has(access.Operate):
		return options, web.Errorf(http.StatusForbidden, "forbidden", `"reveal" needs the role operator or admin, and the token has the role %s`, role)
	case q.Cursor != nil:
		subject = fmt.Sprint("the derived event at cursor ", *q.Cursor)
	}
	act := store.Act{Time: time.Now(), Actor: c.actor(), Action: "reveal explanation", Network: c.network(), Detail: subject}
	return options, a.config.Store.Record(c.Context(), act)
}

// timeIn reads a time in a body, which may be left out.
func (c *call) timeIn(name string, value json.RawMessage) *int64 {
	if value == nil || string(value) == "null" {
		return nil
	}
	ms, ok := parseTime(strings.Trim(string(value), `"`))
	if !ok {
		c.complain(name, timeForms)
	}
	return &ms
}

// readKey keeps a number's digits as they were sent.
func readKey(text json.RawMessage, q inquiry) (key explain.Selector, err error) {
	var given any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&given) != nil || given == nil {
		return nil, nil
	}
	add := func(name string, value any) {
		switch value.(type) {
		case string, json.Number, bool:
			key = append(key, explain.Term{Name: name, Value: fmt.Sprint(value)})
		default:
			err = web.BadRequest(`"key" must be text or a number, or a list or an object of those`)
		}
	}
	switch given := given.(type) {
	case []any:
		for _, value := range given {
			add("", value)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(given)) {
			add(name, given[name])
		}
	default:
		add("", given)
	}
	if q.Cursor != nil {
		return nil, web.BadRequest(`give either "key" or "cursor"`)
	}
	return key, err
}

func answerWith(w http.ResponseWriter, answer any, err error) error {
	if err != nil {
		return explainError(err)
	}
	return web.JSON(w, http.StatusOK, answer)
}

func explainError(err error) error {
	switch {
	case errors.As(err, new(explain.QuestionError)):
		return web.BadRequest("%v", err)
	case errors.As(err, new(explain.NotFoundError)):
		return web.Errorf(http.StatusNotFound, "not-found", "%v", err)
	case errors.Is(err, context.DeadlineExceeded):
		return web.Errorf(http.StatusServiceUnavailable, "behind", `the replay ran out of time; for a key, ask about a shorter stretch with "from" and "to"`)
	}
	return err
}
