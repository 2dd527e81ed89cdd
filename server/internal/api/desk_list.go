package api

import (
	"bytes"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/tablefile"
	"github.com/portent-cep/portent/server/internal/store"
	"github.com/portent-cep/portent/server/internal/web"
)

var caseFilters = []string{"state", "owner", "pattern", "country", "minCertainty", "minAmount", "id", "after", "sort", "order"}

// caseStates has what each word for states stands for.
var caseStates = map[string][]string{
	"open": store.OpenStates, "closed": {store.CaseFraud, store.CaseGenuine},
	store.CaseNew: {store.CaseNew}, store.CaseClaimed: {store.CaseClaimed}, store.CaseEscalated: {store.CaseEscalated},
	store.CaseFraud: {store.CaseFraud}, store.CaseGenuine: {store.CaseGenuine},
}

func (c deskCall) caseQuery() store.CaseQuery {
	q := store.CaseQuery{
		Pattern: c.text("pattern"), Country: c.text("country"), After: c.number("after", 0, 0), Sort: c.text("sort"),
		MinCertainty: c.amount("minCertainty", 1, "a number from 0 to 1"), MinAmount: c.amount("minAmount", math.MaxFloat64, "a number from 0"),
		Ascending: c.text("order") == "asc",
	}
	for _, word := range c.list("state") {
		if q.States = append(q.States, caseStates[word]...); caseStates[word] == nil {
			c.complain("state", "some of "+keysOf(caseStates))
		}
	}
	q.States = slices.Compact(slices.Sorted(slices.Values(q.States)))
	for _, text := range c.list("id") {
		id, err := strconv.ParseInt(text, 10, 64)
		if q.Numbers = append(q.Numbers, id); err != nil || len(q.Numbers) > maxListed {
			c.complain("id", "at most 1,000 whole numbers")
		}
	}
	if c.query.Has("owner") {
		q.Owner = new(c.text("owner"))
	}
	if q.Sort != "" && store.CaseOrders[q.Sort] == "" {
		c.complain("sort", "one of "+keysOf(store.CaseOrders))
	}
	if !slices.Contains([]string{"", "asc", "desc"}, c.text("order")) {
		c.complain("order", "asc or desc")
	}
	return q
}

func keysOf[V any](m map[string]V) string { return strings.Join(slices.Sorted(maps.Keys(m)), ", ") }

func (c deskCall) amount(name string, most float64, wanted string) float64 {
	text := c.text(name)
	x, ok := event.ParseDouble(text)
	if within := ok && 0 <= x && x <= most; text != "" && !within {
		c.complain(name, wanted)
	}
	return x
}

func listCases(w http.ResponseWriter, c deskCall) error {
	q := c.caseQuery()
	if q.Limit, q.Offset = c.limit(), int(c.number("offset", 0, 0)); c.err != nil {
		return c.err
	}
	list, err := c.desk.List(c.Context(), q)
	if err != nil {
		return err
	}
	return web.JSON(w, http.StatusOK, list)
}

const maxExported = 100_000

func exportCases(w http.ResponseWriter, c deskCall) error {
	q := c.caseQuery()
	if q.Limit = maxExported; c.err != nil {
		return c.err
	}
	list, err := c.desk.List(c.Context(), q)
	if err != nil {
		return err
	}
	if list.Total > maxExported {
		return web.BadRequest("%d cases match, and an export has at most %d; narrow the filters", list.Total, maxExported)
	}
	// The mark makes a spreadsheet read UTF-8.
	text := bytes.NewBufferString("\uFEFFcase,key,state,owner,rank,certainty,amount,alerts,patterns,country,opened,detected,closed\r\n")
	word, number := event.StringValue, event.DoubleValue
	for _, r := range list.Cases {
		var fields []string
		for _, v := range []event.Value{
			event.IntValue(r.ID), word(r.Label), word(r.State), word(r.Owner), number(r.Rank), number(r.Certainty), number(r.Amount),
			event.IntValue(r.Alerts), word(strings.Join(r.Patterns, " ")), word(r.Country), word(r.Opened), word(r.Detected), word(r.Closed),
		} {
			fields = append(fields, tablefile.AsField(v))
		}
		text.WriteString(strings.Join(fields, ",") + "\r\n")
	}
	w.Header().Set("Content-Disposition", `attachment; filename="cases.csv"`)
	web.Write(w, http.StatusOK, "text/csv; charset=utf-8", text.Bytes())
	return nil
}
