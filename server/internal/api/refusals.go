package api

import (
	"fmt"
	"net/http"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/server/internal/access"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/store"
	"github.com/portent-cep/portent/server/internal/web"
)

// A page of refusals is shorter than others, since a record may have 64 KiB.
const (
	defaultRefusals = 100
	maxRefusals     = 1000
	maxRefusalBytes = 8 << 20
)

func (a *API) getRefusals(w http.ResponseWriter, c *call, n *live.Network) error {
	next, limit := c.number("after", 0, 0), min(c.number("limit", 1, defaultRefusals), maxRefusals)
	reveal, sensitive := c.flag("reveal"), hasSensitive(n.Rules())
	if c.err != nil {
		return c.err
	}
	if sensitive && reveal {
		if err := a.allowReveal(c, next, limit); err != nil {
			return err
		}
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
		if refusals, next, size = append(refusals, newRefusal(r, sensitive && !reveal)), r.Cursor, size+len(r.Record); size > maxRefusalBytes {
			break
		}
	}
	return web.JSON(w, http.StatusOK, map[string]any{"refusals": refusals, "next": next})
}

// A refused record may have any form, so its sensitive values cannot be found and masked one by one.
const withheld = "the network has sensitive attributes; an admin can see the record with ?reveal=true"

func hasSensitive(rules *live.Rules) bool {
	return slices.ContainsFunc(rules.Model().Types.Types, func(t *event.Type) bool {
		return slices.ContainsFunc(t.Attributes, func(a event.Attribute) bool { return a.Sensitive })
	})
}

// allowReveal writes the audit trail first, so that nothing is shown without a trace.
func (a *API) allowReveal(c *call, after, limit int64) error {
	if role := web.Caller(c.Request).Role; !role.Has(access.Administer) {
		return web.Errorf(http.StatusForbidden, "forbidden", `"reveal" needs the role admin, and the token has the role %s`, role)
	}
	return a.config.Store.Record(c.Context(), store.Act{
		Time: time.Now(), Actor: c.actor(), Action: "reveal refusals", Network: c.network(), Detail: fmt.Sprintf("up to %d after cursor %d", limit, after),
	})
}

type refusal struct {
	Cursor   int64  `json:"cursor"`
	Received moment `json:"received"`
	Source   string `json:"source"`
	Entry    uint64 `json:"entry"`
	Line     int    `json:"line"`
	Kind     string `json:"kind"`
	Reason   string `json:"reason"`
	// Either Record or Withheld is set.
	Record   *string `json:"record,omitempty"`
	Withheld string  `json:"withheld,omitempty"`
	// Bytes is set for a record that is not UTF-8, which Record cannot show exactly.
	Bytes []byte `json:"recordBase64,omitempty"`
}

func newRefusal(r store.Refusal, withhold bool) refusal {
	shown := refusal{Cursor: r.Cursor, Received: moment(r.Received), Source: r.Source, Entry: r.Entry, Line: r.Line, Kind: r.Kind, Reason: r.Reason}
	if withhold {
		shown.Withheld = withheld
		return shown
	}
	if shown.Record = new(string(r.Record)); !utf8.Valid(r.Record) {
		shown.Bytes = r.Record
	}
	return shown
}
