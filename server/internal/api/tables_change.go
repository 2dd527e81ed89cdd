package api

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/portent-cep/portent/internal/table"
	"github.com/portent-cep/portent/internal/tablefile"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/web"
)

func (a *API) putRows(w http.ResponseWriter, c tableCall) error {
	mediaType, _, _ := strings.Cut(c.Header.Get("Content-Type"), ";")
	format, ok := formats[strings.ToLower(strings.TrimSpace(mediaType))]
	if !ok {
		return web.Errorf(http.StatusUnsupportedMediaType, "unsupported-media-type", "send rows as text/csv, application/json or application/x-ndjson")
	}
	if format == "jsonl" {
		format = tablefile.JSON
	}
	return a.changeFromBody(w, c, func(t *table.Table, body []byte) (tablefile.Result, error) { return tablefile.Read(t, body, format) })
}

func (a *API) patchRows(w http.ResponseWriter, c tableCall) error {
	return a.changeFromBody(w, c, tablefile.ReadPatch)
}

func (a *API) putRow(w http.ResponseWriter, c tableCall) error {
	key, err := c.key()
	if err != nil {
		return err
	}
	return a.changeFromBody(w, c, func(t *table.Table, body []byte) (tablefile.Result, error) { return tablefile.ReadRow(t, key, body) })
}

func deleteRow(w http.ResponseWriter, c tableCall) error {
	row, err := c.row()
	if err != nil {
		return err
	}
	change := c.table.NewChange()
	change.Remove = append(change.Remove, row[c.table.Key])
	return c.change(w, tablefile.Result{Change: change})
}

func (a *API) changeFromBody(w http.ResponseWriter, c tableCall, read func(*table.Table, []byte) (tablefile.Result, error)) error {
	body, release, err := a.kit.ReadBody(w, c.Request, web.MaxEvents)
	if err != nil {
		return err
	}
	defer release()
	rows, err := read(c.table.Table, body)
	if faulty, ok := errors.AsType[*tablefile.FaultyError](err); ok {
		return faultyRows(faulty)
	} else if errors.Is(err, table.ErrTooLarge) {
		return tableProblem(err)
	} else if err != nil {
		return web.Errorf(http.StatusBadRequest, "unreadable", "the body cannot be read: %v", err)
	}
	return c.change(w, rows)
}

func (c tableCall) change(w http.ResponseWriter, rows tablefile.Result) error {
	comment := strings.ToValidUTF8(c.text("comment"), "\uFFFD")
	if len(comment) > maxComment {
		c.complain("comment", "at most 1,000 bytes")
	}
	if c.err != nil {
		return c.err
	}
	t, err := c.owner.ChangeTable(c.Context(), live.TableEdit{Change: rows.Change, Author: c.actor(), Comment: comment})
	if err != nil {
		return tableProblem(err)
	}
	return web.JSON(w, http.StatusOK, summariseTable(t, rows.Warnings))
}

func faultyRows(faulty *tablefile.FaultyError) error {
	var problems []map[string]any
	for _, f := range faulty.Faults {
		problems = append(problems, map[string]any{"line": f.Line, "reason": f.Reason})
	}
	first := faulty.Faults[0]
	return &web.Problem{
		Status: http.StatusUnprocessableEntity, Code: "faulty-rows", More: map[string]any{"refused": faulty.Count, "problems": problems},
		Detail: fmt.Sprintf("the table is unchanged; line %d: %s", first.Line, first.Reason),
	}
}

func tableProblem(err error) error {
	switch {
	case errors.As(err, new(live.NoTableError)):
		return web.Errorf(http.StatusNotFound, "not-found", "%v", err)
	case errors.Is(err, table.ErrTooLarge):
		return web.Errorf(http.StatusRequestEntityTooLarge, "too-large", "%v", err)
	case errors.Is(err, table.ErrOtherColumns):
		return web.Errorf(http.StatusConflict, "conflict", "%v", err)
	}
	return err
}
