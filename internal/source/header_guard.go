package source

import (
	"fmt"
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/codec"
)

// headerGuard watches for later headers, as in files that were joined. It passes over
// them, and refuses the rows under one whose columns are not the table's. Decoders
// cannot do this, since each sees only its own batch.
type headerGuard struct {
	rowFramer
	table *codec.Table
	known vocabulary
	// fault is that of every row under the latest header.
	fault error
}

func (p *tablePlan) newHeaderGuard() *headerGuard {
	return &headerGuard{
		rowFramer: rowFramer{in: p.in, splitter: codec.Splitter{Delimiter: p.table.Delimiter}},
		table:     &p.table,
		known:     newVocabulary(p.network.Types.Types).add(p.table.Header...).add(p.table.Columns...),
	}
}

func (g *headerGuard) next() (record, bool) {
	for {
		r, ok := g.rowFramer.next()
		if !ok || r.fault != nil {
			return r, ok
		}
		switch header := g.asHeader(borrow(r.text)); {
		case header == nil:
			r.fault = g.fault
			return r, true
		case sameColumns(header, g.table.Header) || sameColumns(header, g.table.Columns):
			g.fault = nil
		default:
			g.fault = fmt.Errorf("the header on line %d has other columns than %s, or another order; put its rows in a file of their own",
				r.line, strings.Replace(g.table.Origin, "the header", "the first", 1))
		}
	}
}

// asHeader returns the fields of a row that is mostly known names, or nil.
func (g *headerGuard) asHeader(row string) []string {
	// Nearly every row of data has a field that starts with a digit, which spares it the rest.
	for rest, more := row, true; more; _, rest, more = strings.Cut(rest, g.table.Delimiter) {
		if field := strings.TrimPrefix(rest, `"`); field != "" && '0' <= field[0] && field[0] <= '9' {
			return nil
		}
	}
	fields, err := g.splitter.Split(row)
	if err != nil || g.known.score(fields) <= max(1, codec.Filled(fields)/2) {
		return nil
	}
	return fields
}

func sameColumns(a, b []string) bool {
	return slices.EqualFunc(a[:codec.Filled(a)], b[:codec.Filled(b)], func(x, y string) bool { return codec.Fold(x) == codec.Fold(y) })
}
