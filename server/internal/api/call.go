package api

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/spelling"
	"github.com/portent-cep/portent/server/internal/web"
)

const (
	defaultLimit = 1000
	maxLimit     = 10_000
	maxListed    = 1000
)

// call is a request with its query. The readers of parameters leave their first complaint in err.
type call struct {
	*http.Request
	query url.Values
	err   error
}

func newCall(r *http.Request, known []string) (*call, error) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, web.BadRequest("the query is malformed; write %% as %%25 and ; as %%3B")
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if !slices.Contains(known, name) {
			return nil, web.BadRequest("this route has no parameter %s%s", document.Quote(name), spelling.Hint(name, known))
		}
	}
	return &call{Request: r, query: query}, nil
}

func (c *call) network() string { return web.Param(c.Request, "name") }

func (c *call) actor() string { return web.Actor(c.Request) }

func (c *call) complain(name, wanted string) {
	if c.err == nil {
		c.err = web.BadRequest("%q must be %s", name, wanted)
	}
}

func (c *call) text(name string) string {
	if len(c.query[name]) > 1 {
		c.complain(name, "given only once")
	}
	return c.query.Get(name)
}

// list reads a parameter that may be repeated, or hold commas.
func (c *call) list(name string) (items []string) {
	for _, value := range c.query[name] {
		for item := range strings.SplitSeq(value, ",") {
			items = append(items, strings.TrimSpace(item))
		}
	}
	if len(items) == 1 && items[0] == "" {
		return nil
	}
	return items
}

// flag is true also for a name without a value.
func (c *call) flag(name string) bool {
	text := c.text(name)
	if text == "" {
		return c.query.Has(name)
	}
	value, err := strconv.ParseBool(text)
	if err != nil {
		c.complain(name, "true or false")
	}
	return value
}

func (c *call) number(name string, least, otherwise int64) int64 {
	text := c.text(name)
	if text == "" {
		return otherwise
	}
	value, err := strconv.ParseInt(text, 10, 64)
	if err != nil || value < least {
		c.complain(name, "a whole number from "+strconv.FormatInt(least, 10))
	}
	return value
}

// duration returns at least a millisecond, unless it complains.
func (c *call) duration(name string, otherwise int64) int64 {
	text := c.text(name)
	if text == "" {
		return otherwise
	}
	millis, ok := parseDuration(text)
	if !ok || millis < 1 {
		c.complain(name, "a duration such as 30s or 5m, or a whole number of milliseconds from 1")
	}
	return millis
}

func parseDuration(text string) (millis int64, ok bool) {
	if millis, err := strconv.ParseInt(text, 10, 64); err == nil {
		return millis, true
	}
	return document.ParseDuration(text)
}

func (c *call) limit() int { return int(min(c.number("limit", 1, defaultLimit), maxLimit)) }

const timeForms = "epoch milliseconds, or a time such as 2026-03-01T12:00:00Z, up to the year 9999"

func (c *call) time(name string) *int64 {
	text := c.text(name)
	if text == "" {
		return nil
	}
	// A plus that was not escaped arrives as a space.
	ms, ok := parseTime(strings.ReplaceAll(text, " ", "+"))
	if !ok {
		c.complain(name, timeForms)
	}
	return &ms
}

func parseTime(text string) (ms int64, ok bool) {
	ms, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		var t time.Time
		t, err = time.Parse(time.RFC3339, text)
		ms = t.UnixMilli()
	}
	return ms, err == nil && event.MinDate <= ms && ms <= event.MaxDate
}

// moment is written as the dates of events are.
type moment time.Time

func (m moment) MarshalText() ([]byte, error) {
	return time.Time(m).UTC().AppendFormat(nil, event.DateLayout), nil
}

// readCommand reads a small JSON object, of which example shows the form.
func (a *API) readCommand(w http.ResponseWriter, c *call, into any, example string) error {
	return a.readObject(w, c, web.MaxCommand, into, example)
}

func (a *API) readObject(w http.ResponseWriter, c *call, limit int64, into any, example string) error {
	body, release, err := a.kit.ReadBody(w, c.Request, limit)
	if err != nil {
		return err
	}
	defer release()
	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if !json.Valid(body) || decoder.Decode(into) != nil {
		return web.BadRequest("the body must be a JSON object such as %s", example)
	}
	return nil
}

func orEmpty[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
