package api

import (
	"encoding/json"
	"mime"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/table"
	"github.com/portent-cep/portent/internal/tablefile"
	"github.com/portent-cep/portent/server/internal/access"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/store"
	"github.com/portent-cep/portent/server/internal/web"
)

const (
	tablePath = networkPath + "/tables/{table}"
	rowPath   = tablePath + "/rows/{key}"
	// maxPageBytes ends a page of rows early.
	maxPageBytes = 8 << 20
)

func (a *API) tableRoutes() []route {
	commented := []string{"comment"}
	return []route{
		{http.MethodGet, networkPath + "/tables", access.Read, a.on(listTables), nil},
		{http.MethodGet, tablePath, access.Read, a.onTable(a.getRows), []string{"after", "limit", "format", "reveal"}},
		{http.MethodPut, tablePath, access.Operate, a.onTable(a.putRows), commented},
		{http.MethodPatch, tablePath, access.Operate, a.onTable(a.patchRows), commented},
		{http.MethodGet, rowPath, access.Read, a.onTable(a.getRow), []string{"reveal"}},
		{http.MethodPut, rowPath, access.Operate, a.onTable(a.putRow), commented},
		{http.MethodDelete, rowPath, access.Operate, a.onTable(deleteRow), commented},
	}
}

// tableCall is a call with the table that its path names, as that stood when the call came.
type tableCall struct {
	*call
	owner *live.Network
	table live.Table
}

func (a *API) onTable(handler func(http.ResponseWriter, tableCall) error) func(http.ResponseWriter, *call) error {
	return a.on(func(w http.ResponseWriter, c *call, n *live.Network) error {
		t, err := n.Table(web.Param(c.Request, "table"))
		if err != nil {
			return tableProblem(err)
		}
		return handler(w, tableCall{c, n, t})
	})
}

type tableSummary struct {
	Name      string          `json:"name"`
	Key       string          `json:"key"`
	Columns   []columnSummary `json:"columns"`
	Size      int             `json:"size"`
	Bytes     int             `json:"bytes"`
	Changed   moment          `json:"changed,omitzero"`
	ChangedBy string          `json:"changedBy,omitempty"`
	Warnings  []string        `json:"warnings,omitempty"`
}

type columnSummary struct {
	Name      string `json:"name"`
	Type      string `json:"type"`
	Dimension int    `json:"dimension,omitempty"`
	Required  bool   `json:"required,omitempty"`
	Sensitive bool   `json:"sensitive,omitempty"`
}

func summariseTable(t live.Table, warnings []string) tableSummary {
	summary := tableSummary{t.Name, t.KeyColumn().Name, nil, t.Len(), t.Bytes(), moment(t.Changed), t.ChangedBy, warnings}
	for _, c := range t.Columns {
		summary.Columns = append(summary.Columns, columnSummary{c.Name, c.Kind.String(), c.Dimension, c.Required, c.Sensitive})
	}
	return summary
}

func listTables(w http.ResponseWriter, _ *call, n *live.Network) error {
	summaries := []tableSummary{}
	for _, t := range n.Tables() {
		summaries = append(summaries, summariseTable(t, nil))
	}
	return web.JSON(w, http.StatusOK, map[string]any{"tables": summaries})
}

func (a *API) getRows(w http.ResponseWriter, c tableCall) error {
	format, after, limit := c.text("format"), c.number("after", 0, 0), c.limit()
	asCSV := format == tablefile.CSV || format == "" && strings.HasPrefix(c.Header.Get("Accept"), "text/csv")
	if !asCSV && format != "" && format != tablefile.JSON {
		c.complain("format", "json or csv")
	}
	if asCSV && (c.query.Has("after") || c.query.Has("limit")) {
		c.complain("format", `json for "after" and "limit"; CSV has the whole table`)
	}
	reveal, err := a.revealsRows(c)
	if err != nil {
		return err
	}
	if asCSV {
		w.Header().Set("Content-Type", "text/csv; charset=utf-8")
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": c.table.Name + ".csv"}))
		_ = tablefile.WriteCSV(w, c.table.Contents, reveal) // which fails only when the client has gone
		return nil
	}
	all, page, size := c.table.Rows(), []json.RawMessage{}, 0
	for _, row := range all[min(after, int64(len(all))):] {
		text := tablefile.AppendJSON(nil, c.table.Table, row, reveal)
		if page, size = append(page, text), size+len(text); len(page) == limit || size > maxPageBytes {
			break
		}
	}
	return web.JSON(w, http.StatusOK, map[string]any{"rows": page, "next": after + int64(len(page)), "size": len(all)})
}

func (a *API) getRow(w http.ResponseWriter, c tableCall) error {
	reveal, err := a.revealsRows(c)
	if err != nil {
		return err
	}
	// Otherwise a viewer could try keys until the masked ones were found.
	if c.table.KeyColumn().Sensitive && !reveal {
		return web.Errorf(http.StatusForbidden, "forbidden", "the table's key is sensitive; an admin can look for one with ?reveal=true")
	}
	row, err := c.row()
	if err != nil {
		return err
	}
	return web.JSON(w, http.StatusOK, json.RawMessage(tablefile.AppendJSON(nil, c.table.Table, row, reveal)))
}

// revealsRows writes the audit trail first, so that nothing is shown without a trace.
func (a *API) revealsRows(c tableCall) (bool, error) {
	reveal := c.flag("reveal") && slices.ContainsFunc(c.table.Columns, func(column event.Attribute) bool { return column.Sensitive })
	if c.err != nil || !reveal {
		return false, c.err
	}
	if role := web.Caller(c.Request).Role; !role.Has(access.Administer) {
		return false, web.Errorf(http.StatusForbidden, "forbidden", `"reveal" needs the role admin, and the token has the role %s`, role)
	}
	act := store.Act{Time: time.Now(), Actor: c.actor(), Action: "reveal table", Network: c.network(), Detail: c.table.Name}
	return true, a.config.Store.Record(c.Context(), act)
}

func (c tableCall) key() (event.Value, error) {
	key, err := tablefile.ReadKey(c.table.Table, web.Param(c.Request, "key"))
	if err != nil {
		return key, web.BadRequest("%v", err)
	}
	return key, nil
}

func (c tableCall) row() (table.Row, error) {
	key, err := c.key()
	if err != nil {
		return nil, err
	}
	if row := c.table.Row(key); row != nil {
		return row, nil
	}
	return nil, web.Errorf(http.StatusNotFound, "not-found", "the table has no row with that key")
}
