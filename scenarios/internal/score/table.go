package score

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Number gives three digits at most, since no figure here is surer than that.
func Number(x float64) string {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64)
	switch {
	case x >= 1e6:
		return strconv.FormatFloat(x/1e6, 'g', -1, 64) + " M"
	case x >= 1000:
		return fmt.Sprintf("%d,%03d", int(x)/1000, int(x)%1000)
	}
	return strconv.FormatFloat(x, 'f', -1, 64)
}

// Times writes a lead. It rounds down, so that a missed target never reads as met.
func Times(lead float64) string {
	digits := 1
	if lead < 2 {
		digits = 2
	}
	scale := math.Pow10(digits)
	return strconv.FormatFloat(math.Floor(lead*scale+1e-9)/scale, 'f', digits, 64)
}

// Title is the work, with where its events came from.
func (r Row) Title() string {
	if r.From == "" {
		return r.Work
	}
	return r.Work + ", from " + r.From
}

// Table is a Markdown table of the rows that are no details.
func Table(rows []Row) string {
	var b strings.Builder
	writeHead(&b, "Work", "Beside", "Portent", "The other", "In", "Portent's lead", "Target")
	for _, r := range rows {
		switch {
		case r.Detail:
		case r.Skipped != "":
			writeCells(&b, r.Title(), r.Beside, "", "", "", "", "**skipped**: "+r.Skipped)
		default:
			own, other := SpreadOf(r.Portent).Median, SpreadOf(r.Other).Median
			writeCells(&b, r.Title(), r.Beside, Number(own), Number(other), r.Unit, r.leadCell(), r.targetCell())
		}
	}
	return b.String()
}

func (r Row) leadCell() string {
	lead := r.Lead()
	if len(r.Portent) == 1 {
		return Times(lead.Median) + "×"
	}
	return fmt.Sprintf("%s× (%s to %s)", Times(lead.Median), Times(lead.Least), Times(lead.Most))
}

func (r Row) targetCell() string {
	switch {
	case r.Target == 0:
		return "none"
	case r.Met():
		return fmt.Sprintf("%g×, met", r.Target)
	}
	return fmt.Sprintf("%g×, **missed**", r.Target)
}

// Details is a Markdown table of the rows that have a From, with a line for each engine
// and a column for each way of measuring. It is empty if there are none.
func Details(rows []Row) string {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r Row) bool { return r.From == "" || r.Skipped != "" })
	if len(rows) == 0 {
		return ""
	}
	column := func(r Row) string { return "From " + r.From + ": " + r.Unit }
	beside := func(r Row) string { return r.Beside }
	columns, _ := GroupBy(rows, column)

	var b strings.Builder
	writeHead(&b, append([]string{"Work", "Engine"}, columns...)...)
	line := func(work, engine string, rows []Row, cell func([]Row) string) {
		cells := []string{work, engine}
		_, inColumn := GroupBy(rows, column)
		for _, name := range columns {
			if found := inColumn[name]; found != nil {
				cells = append(cells, cell(found))
			} else {
				cells = append(cells, "")
			}
		}
		writeCells(&b, cells...)
	}
	order, works := GroupBy(rows, func(r Row) string { return r.Work })
	for _, work := range order {
		line(work, "Portent", works[work], ownCell)
		engines, ofEngine := GroupBy(works[work], beside)
		for _, engine := range engines {
			line("", engine, ofEngine[engine], otherCell)
		}
	}
	return b.String()
}

// ownCell pools Portent's rounds beside all the engines.
func ownCell(rows []Row) string {
	var figures []float64
	for _, r := range rows {
		figures = append(figures, r.Portent...)
	}
	return Number(SpreadOf(figures).Median)
}

func otherCell(rows []Row) string {
	return fmt.Sprintf("%s (%s×)", Number(SpreadOf(rows[0].Other).Median), Times(rows[0].Lead().Median))
}

// GroupBy gives the keys in the order of their first rows.
func GroupBy(rows []Row, key func(Row) string) (keys []string, groups map[string][]Row) {
	groups = map[string][]Row{}
	for _, r := range rows {
		k := key(r)
		if groups[k] == nil {
			keys = append(keys, k)
		}
		groups[k] = append(groups[k], r)
	}
	return keys, groups
}

func writeHead(b *strings.Builder, titles ...string) {
	writeCells(b, titles...)
	b.WriteString(strings.Repeat("|---", len(titles)) + "|\n")
}

var cellText = strings.NewReplacer("|", `\|`, "\n", " ", "<", "&lt;")

func writeCells(b *strings.Builder, cells ...string) {
	for _, cell := range cells {
		b.WriteString("| " + cellText.Replace(cell) + " ")
	}
	b.WriteString("|\n")
}
