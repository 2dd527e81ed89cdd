package source

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/event"
)

var errAboveHeader = errors.New("the row looks like data, but is above the header")

// tablePlan is the plan for a CSV input, while it is being made.
type tablePlan struct {
	*job
	plan
	top   start
	own   producer
	table codec.Table
	// early are the faults among the rows that were passed with the header.
	early []record
}

func (j *job) planTable() (*plan, error) {
	p := &tablePlan{job: j, top: j.newSearch().run()}
	p.table = codec.Table{Delimiter: ",", NameColumn: codec.NoColumn}
	if p.top.header == nil && len(p.top.above) == 0 {
		p.next = j.in.nextLine
		p.decode = func(*codec.Decoder, []byte) (event.Event, error) { return event.Event{}, codec.ErrNoEvent }
		return p.finish()
	}
	if p.top.header != nil {
		p.useHeader()
	} else if err := p.useGivenColumns(); err != nil {
		return nil, err
	}
	if first := p.top.first; first != nil && first.fitsWidth(len(p.table.Columns)) {
		p.table.Padding = len(first.fields) - len(p.table.Columns)
	}
	rows := p.newHeaderGuard()
	p.next = func() (r record, ok bool) {
		if len(p.early) == 0 {
			return rows.next()
		}
		r, p.early = p.early[0], p.early[1:]
		return r, true
	}
	p.decode = func(d *codec.Decoder, text []byte) (event.Event, error) { return d.CSV(&p.table, text) }
	return p.finish()
}

func (p *tablePlan) finish() (_ *plan, err error) {
	if p.settings, err = p.settingsFor(p.own); err != nil {
		return nil, err
	}
	p.isTable, p.settings.DecimalComma = true, p.table.Delimiter != ","
	if p.table.Columns != nil {
		err = p.findType()
	}
	return &p.plan, err
}

func (p *tablePlan) useHeader() {
	header := p.top.header
	t := &p.table
	t.Delimiter, t.Header, t.Columns, t.Origin = header.delimiter, header.fields, header.fields, "the header"
	if first := p.top.first; first != nil && len(first.fields) < len(t.Columns) && len(first.fields) >= codec.Filled(t.Columns) {
		t.Columns = t.Columns[:len(first.fields)]
	}
	p.skipTop()
	p.preferGivenColumns()

	// Of several producers, the one whose columns are most like the header's is meant.
	most := -1
	for _, candidate := range p.producers(formatCSV) {
		if n := (vocabulary{}).add(candidate.columns()...).score(t.Columns); n > most {
			p.own, most = candidate, n
		}
	}
}

// skipTop passes the header and all above it.
func (p *tablePlan) skipTop() {
	header, titles := p.top.header, 0
	for _, r := range p.top.above {
		if r.isRecord() && r.numbers > 1 && len(r.fields) == len(header.fields) {
			p.early = append(p.early, record{line: r.number, fault: errAboveHeader})
		} else {
			titles++
		}
	}
	if titles > 0 {
		p.warnings = append(p.warnings, fmt.Sprintf("the header is on line %d; what is above it is skipped", header.number))
	}
	p.in.pass(header.next, strings.Count(borrow(p.in.data[:header.next]), string(p.in.newline)))
}

// preferGivenColumns lets the user's columns rename a header that has fewer real names.
func (p *tablePlan) preferGivenColumns() {
	t, given := &p.table, trimAll(p.Columns)
	if len(given) == 0 || slices.EqualFunc(given, t.Columns, func(a, b string) bool { return codec.Fold(a) == codec.Fold(b) }) {
		return
	}
	attributes := newVocabulary(p.network.Types.Types)
	if len(given) == len(t.Columns) && attributes.score(given) > attributes.score(t.Columns) {
		t.Columns = given
		p.warnings = append(p.warnings, fmt.Sprintf("line %d is a header, but the given columns are used in its place", p.top.header.number))
	} else {
		p.warnings = append(p.warnings, fmt.Sprintf("line %d is a header, and is used in place of the given columns", p.top.header.number))
	}
}

func (p *tablePlan) useGivenColumns() error {
	t, first := &p.table, p.top.first
	if t.Columns, t.Origin = trimAll(p.Columns), "the list of columns"; len(t.Columns) > 0 {
		p.own = p.producer(formatCSV)
	} else if err := p.useProducerColumns(); err != nil {
		return err
	}
	if first == nil {
		r := p.top.above[0]
		return fmt.Errorf("it has no header that names an attribute, and no row at its top has the %d fields of %s; line %d has %d",
			len(t.Columns), t.Origin, r.number, len(r.fields))
	}
	t.Delimiter = first.delimiter
	return nil
}

func (p *tablePlan) useProducerColumns() error {
	all := slices.DeleteFunc(p.producers(formatCSV), func(c producer) bool { return c.columns() == nil })
	if len(all) == 0 {
		return fmt.Errorf("it has no header that names an attribute%s; add one, or give the columns", p.example())
	}
	p.own = all[0]
	if first := p.top.first; first != nil {
		all = slices.DeleteFunc(all, func(c producer) bool { return !first.fitsWidth(len(c.columns())) })
		p.own = all[0]
		for _, other := range all {
			if other.get("csvEventType") != p.own.get("csvEventType") || !slices.Equal(other.columns(), p.own.columns()) {
				return fmt.Errorf("it has no header, and fits both the producers %q and %q; give the event type or the columns", p.own.Name, other.Name)
			}
		}
	}
	p.table.Columns, p.table.Origin = p.own.columns(), fmt.Sprintf("the producer %q", p.own.Name)
	if p.own.isMulti() {
		index, ok := p.own.nameIndex()
		if !ok {
			return fmt.Errorf("producer %q: eventTypeNameIndex must be from 0 to %d", p.own.Name, len(p.table.Columns)-1)
		}
		p.table.NameColumn = index
	}
	return nil
}

// example names a few attributes that a header could have.
func (p *tablePlan) example() string {
	types := p.inputTypes()
	if t := p.network.Types.Lookup(p.EventType); t != nil {
		types = []*event.Type{t}
	}
	if len(types) == 0 {
		return ""
	}
	if a := types[0].Attributes[event.DetectionSlot+1]; !a.BuiltIn {
		return ", such as OccurrenceTime or " + a.Name
	}
	return ", such as OccurrenceTime"
}
