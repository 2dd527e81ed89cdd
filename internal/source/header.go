package source

import (
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/event"
)

// vocabulary holds, folded, the names that a header may have.
type vocabulary map[string]bool

func newVocabulary(types []*event.Type) vocabulary {
	v := vocabulary{}
	for _, t := range types {
		for _, a := range t.Attributes {
			v.add(a.Name, strings.Join(a.Path, ""))
		}
	}
	return v
}

func (v vocabulary) add(names ...string) vocabulary {
	for _, name := range names {
		v[codec.Fold(name)] = true
	}
	delete(v, "")
	return v
}

// score counts the distinct known names among fields.
func (v vocabulary) score(fields []string) int {
	found := map[string]bool{}
	for _, field := range fields {
		if name := codec.Fold(field); v[name] {
			found[name] = true
		}
	}
	return len(found)
}

// row is a line near the top of a table, cut at the delimiter that suits it best.
type row struct {
	topLine
	delimiter string
	fields    []string
	// names counts the fields that are known names, and numbers those that start with a digit.
	names, numbers int
}

// search looks for where a table starts: at its header or, if it has none, at its
// first row of data.
type search struct {
	in *window
	// known has the attributes and the columns that the input may have without a header.
	known vocabulary
	// widths are the numbers of such columns.
	widths     []int
	delimiters []string
}

func (j *job) newSearch() *search {
	s := &search{in: j.in, known: newVocabulary(j.network.Types.Types)}
	lists := [][]string{j.Columns}
	for _, p := range j.producers(formatCSV) {
		s.delimiters = append(s.delimiters, p.delimiter(","))
		if len(j.Columns) == 0 {
			lists = append(lists, p.columns())
		}
	}
	s.delimiters = append(s.delimiters, ",", ";", "\t", "|")
	for _, columns := range lists {
		if len(columns) > 0 {
			s.widths = append(s.widths, len(columns))
		}
		s.known.add(columns...)
	}
	return s
}

// cut prefers the delimiter that shows the most names, then one that gives an expected
// width, then the one that gives the most fields.
func (s *search) cut(line topLine) row {
	var best row
	rank := func(r row) []int {
		fits := 0
		if s.fits(r) {
			fits = 1
		}
		return []int{r.headerScore(), fits, len(r.fields)}
	}
	for _, delimiter := range s.delimiters {
		if r := s.cutAt(line, delimiter); best.delimiter == "" || slices.Compare(rank(r), rank(best)) > 0 {
			best = r
		}
	}
	return best
}

func (s *search) cutAt(line topLine, delimiter string) row {
	framer := rowFramer{in: s.in, splitter: codec.Splitter{Delimiter: delimiter}}
	r := row{topLine: line, delimiter: delimiter}
	if len(line.text) > codec.MaxRecord {
		return r
	}
	end, next, _ := framer.extend(line.start, line.start+len(line.text), line.next)
	r.next = next
	r.fields, _ = framer.splitter.Split(string(s.in.data[line.start:end]))
	r.names = s.known.score(r.fields)
	for _, field := range r.fields {
		if field = strings.TrimLeft(field, "+-"); field != "" && '0' <= field[0] && field[0] <= '9' {
			r.numbers++
		}
	}
	return r
}

// headerScore is 0 for a row that cannot be a header. One known name is enough only
// in a row without numbers or gaps, unlike a title's or a record's.
func (r row) headerScore() int {
	lone := r.names == 1 && r.numbers == 0 && !slices.Contains(r.fields[min(1, codec.Filled(r.fields)):codec.Filled(r.fields)], "")
	if lone || r.names > max(1, r.numbers) {
		return r.names
	}
	return 0
}

// fitsWidth allows a delimiter at the end of the row.
func (r row) fitsWidth(width int) bool {
	return codec.Filled(r.fields) <= width && width <= len(r.fields)
}

func (s *search) fits(r row) bool { return slices.ContainsFunc(s.widths, r.fitsWidth) }

// isFull tells a row of a table from a title that a spreadsheet padded to its width.
func (r row) isFull() bool {
	filled := 0
	for _, field := range r.fields {
		if field != "" {
			filled++
		}
	}
	return 2*filled > len(r.fields)
}

func (r row) isRecord() bool { return r.numbers > 0 && r.isFull() }

func (s *search) recognises(line topLine) bool {
	r := s.cut(line)
	return r.headerScore() > 0 || s.fits(r) && r.isRecord()
}

// start is the top of a table.
type start struct {
	// above are the rows before the header; without one, all that were looked at.
	above []row
	// header and first, the first row of data, may each be nil.
	header, first *row
}

// run reads no further than the first row of data, unless the top is in doubt.
func (s *search) run() start {
	var rows []row
	best, passed := -1, 0
	for line := range s.in.top() {
		if line.start < passed {
			continue
		}
		r := s.cut(line)
		if passed = r.next; len(r.fields) > 0 && codec.Filled(r.fields) == 0 {
			continue
		}
		rows = append(rows, r)
		switch {
		case r.headerScore() > 0 && (best < 0 || r.names > rows[best].names):
			best = len(rows) - 1
		case best >= 0 && s.confirms(rows[best], line):
			return s.withHeader(rows, best)
		case s.fits(r) && r.isRecord():
			return start{above: rows, first: &r}
		}
	}
	if best >= 0 {
		return s.withHeader(rows, best)
	}
	if i := slices.IndexFunc(rows, s.fits); i >= 0 {
		return start{above: rows, first: &rows[i]}
	}
	return start{above: rows}
}

// confirms reports whether a later line leaves no doubt of the header. Without a
// second known name, a line such as "Name,Monday's export" would pass for one.
func (s *search) confirms(header row, line topLine) bool {
	r := s.cutAt(line, header.delimiter)
	fits := r.fitsWidth(len(header.fields))
	switch {
	case header.names > 1:
		return fits || r.numbers > 0 || len(r.fields) == codec.Filled(header.fields)
	case s.isLabel(header) && (!r.isRecord() || len(r.fields) > 1 && !s.fits(r)):
		return false
	}
	return header.isFull() && r.isFull() && fits && !isNameColumn(header.fields[0])
}

// isLabel knows a row that may be a line of a preamble, such as "Card,all".
func (s *search) isLabel(r row) bool {
	return codec.Filled(r.fields) <= 2 && s.known[codec.Fold(r.fields[0])]
}

func (s *search) withHeader(rows []row, i int) start {
	found := start{above: rows[:i], header: &rows[i]}
	if i+1 < len(rows) {
		found.first = new(s.cutAt(rows[i+1].topLine, rows[i].delimiter))
	}
	return found
}

func isNameColumn(column string) bool { return codec.Fold(column) == "name" }
