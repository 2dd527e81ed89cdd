package api

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/source"
	"github.com/portent-cep/portent/internal/spelling"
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
	if err := options.Check(n.Rules().Model()); err != nil {
		return options, web.BadRequest("%v", err)
	}
	return options, c.err
}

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

func (c *call) derivedQuery(n *live.Network, start int64) store.Query {
	q := store.Query{After: c.number("after", 0, start), Types: c.list("type"), From: c.time("from"), To: c.time("to"), Limit: c.limit()}
	if len(q.Types) > maxListed {
		c.complain("type", "at most 1,000 names")
	}
	if c.err == nil {
		c.err = checkTypes(c.Context(), n, q.Types)
	}
	return q
}

// checkTypes refuses a misspelt name, which would pass for a quiet network. Stored events vouch for an earlier version's types.
func checkTypes(ctx context.Context, n *live.Network, names []string) error {
	current := &n.Rules().Model().Types
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if current.Lookup(name) != nil {
			continue
		}
		page, err := n.Derived(ctx, store.Query{Types: []string{name}, Limit: 1})
		if err != nil {
			return err
		}
		if len(page.Events) == 0 {
			return web.BadRequest("the network has no event type %s%s", document.Quote(name), spelling.Hint(name, current.Names()))
		}
	}
	return nil
}

func getDerived(w http.ResponseWriter, c *call, n *live.Network) error {
	q := c.derivedQuery(n, 0)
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
