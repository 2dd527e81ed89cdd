package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/source"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/store"
	"github.com/portent-cep/portent/server/internal/web"
)

// formats has "" for the types that clients send by default, which say nothing: the body then shows its format.
var formats = map[string]string{
	"application/json": "json", "text/json": "json",
	"application/x-ndjson": "jsonl", "application/ndjson": "jsonl", "application/jsonl": "jsonl",
	"application/x-jsonlines": "jsonl", "application/jsonlines": "jsonl",
	"text/csv": "csv", "application/csv": "csv", "text/tab-separated-values": "csv",
	"": "", "text/plain": "", "application/x-www-form-urlencoded": "", "application/octet-stream": "",
}

func (a *API) postEvents(w http.ResponseWriter, c *call, n *live.Network) error {
	defer n.Busy()()
	options, err := inputOptions(c, n)
	if err != nil {
		return err
	}
	body, release, err := a.kit.ReadBody(w, c.Request, web.MaxEvents)
	if err != nil {
		return err
	}
	defer release()
	receipt, err := n.Post(c.Context(), live.Batch{Body: body, Options: options, Source: c.actor(), Key: c.Header.Get("Idempotency-Key")})
	if err == nil {
		err = web.Rejection(receipt)
	}
	if err != nil {
		return err
	}
	return web.JSON(w, http.StatusOK, receipt)
}

func inputOptions(c *call, n *live.Network) (source.Options, error) {
	mediaType, _, _ := strings.Cut(c.Header.Get("Content-Type"), ";")
	format, ok := formats[strings.ToLower(strings.TrimSpace(mediaType))]
	if !ok {
		return source.Options{}, web.Errorf(http.StatusUnsupportedMediaType, "unsupported-media-type",
			"send events as application/json, application/x-ndjson or text/csv")
	}
	options := source.Options{Format: format, EventType: c.text("type"), Columns: c.list("columns"), DateFormat: c.text("dateFormat")}
	if err := options.Check(modelOf(n.Rules())); err != nil {
		return options, web.BadRequest("%v", err)
	}
	return options, c.err
}

func modelOf(rules *live.Rules) *model.Network { return (*model.Sealed)(rules.Network).Open() }

func (a *API) moveClock(w http.ResponseWriter, c *call, n *live.Network) error {
	var command struct{ Until json.RawMessage }
	if err := a.readCommand(w, c, &command, `{"until": "2026-03-01T12:00:00Z"}`); err != nil {
		return err
	}
	var text string
	if json.Unmarshal(command.Until, &text) != nil {
		text = string(command.Until)
	}
	until, ok := parseTime(text)
	if !ok {
		return web.BadRequest(`"until" must be %s`, timeForms)
	}
	if err := n.MoveClock(c.Context(), time.UnixMilli(until), c.actor()); err != nil {
		return err
	}
	return web.JSON(w, http.StatusOK, summarise(n.Name(), n.Status()))
}

func (c *call) derivedQuery(start int64) store.Query {
	q := store.Query{After: c.number("after", 0, start), Types: c.list("type"), From: c.time("from"), To: c.time("to"), Limit: c.limit()}
	if len(q.Types) > maxListed {
		c.complain("type", "at most 1,000 names")
	}
	return q
}

func getDerived(w http.ResponseWriter, c *call, n *live.Network) error {
	q := c.derivedQuery(0)
	if c.err != nil {
		return c.err
	}
	page, err := n.Derived(c.Context(), q)
	if err != nil {
		return err
	}
	size := 100
	for _, e := range page.Events {
		size += len(e.JSON) + 1
	}
	text := append(make([]byte, 0, size), `{"events":[`...)
	for i, e := range page.Events {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(text, e.JSON...)
	}
	text = strconv.AppendInt(append(text, `],"next":`...), page.Next, 10)
	if page.Missed > 0 {
		text = fmt.Appendf(text, `,"missed":%d`, page.Missed)
	}
	web.Write(w, http.StatusOK, "application/json", append(text, "}\n"...))
	return nil
}

// A page of refusals is shorter than others, since a record may have 64 KiB.
const (
	defaultRefusals = 100
	maxRefusals     = 1000
	maxRefusalBytes = 8 << 20
)

func getRefusals(w http.ResponseWriter, c *call, n *live.Network) error {
	next, limit := c.number("after", 0, 0), min(c.number("limit", 1, defaultRefusals), maxRefusals)
	if c.err != nil {
		return c.err
	}
	if err := n.Settle(c.Context()); err != nil {
		return err
	}
	found, err := n.Store().Refusals(c.Context(), next, int(limit))
	if err != nil {
		return err
	}
	refusals, size := []refusal{}, 0
	for _, r := range found {
		if refusals, next, size = append(refusals, newRefusal(r)), r.Cursor, size+len(r.Record); size > maxRefusalBytes {
			break
		}
	}
	return web.JSON(w, http.StatusOK, map[string]any{"refusals": refusals, "next": next})
}

type refusal struct {
	Cursor   int64  `json:"cursor"`
	Received moment `json:"received"`
	Source   string `json:"source"`
	Entry    uint64 `json:"entry"`
	Line     int    `json:"line"`
	Kind     string `json:"kind"`
	Reason   string `json:"reason"`
	Record   string `json:"record"`
	// Bytes is set for a record that is not UTF-8, which Record cannot show exactly.
	Bytes []byte `json:"recordBase64,omitempty"`
}

func newRefusal(r store.Refusal) refusal {
	shown := refusal{r.Cursor, moment(r.Received), r.Source, r.Entry, r.Line, r.Kind, r.Reason, string(r.Record), nil}
	if !utf8.Valid(r.Record) {
		shown.Bytes = r.Record
	}
	return shown
}
