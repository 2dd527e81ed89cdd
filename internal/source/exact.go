package source

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/adapter/form"
	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/model"
)

// An input of one of these names is a body sent to Proton's event routes. Like a
// producer's, it is read in one way, with no guessing, so that any part of it reads
// as it would within the whole. Journals store the names.
const (
	ProtonJSON = "proton:json"
	ProtonTags = "proton:tag"
	ProtonXML  = "proton:xml"
)

const producerPrefix = "producer:"

// ProducerInput is the name under which input is read as one of the network's
// producers describes it, without the events that the producer drops.
func ProducerInput(producer string) string { return producerPrefix + producer }

// exactPlan returns nil for an ordinary input.
func (j *job) exactPlan() (*plan, error) {
	if j.name == ProtonJSON || j.name == ProtonTags || j.name == ProtonXML {
		_, formatter, _ := strings.Cut(j.name, ":")
		return j.planProducer(producer{model.Adapter{Type: "Rest", Properties: map[string]string{"formatter": formatter}}})
	}
	name, ok := strings.CutPrefix(j.name, producerPrefix)
	if !ok {
		return nil, nil
	}
	i := slices.IndexFunc(j.network.Producers, func(a model.Adapter) bool { return a.Name == name })
	if i < 0 {
		return nil, fmt.Errorf("the network has no producer %q", name)
	}
	return j.planProducer(producer{j.network.Producers[i]})
}

func (j *job) planProducer(own producer) (_ *plan, err error) {
	p := &plan{next: j.in.nextLine, decode: (*codec.Decoder).JSON, mayBeEmpty: true}
	p.settings = codec.Settings{Types: &j.network.Types, Zone: j.network.Time.Zone}
	if pattern := own.get("dateFormat"); pattern != "" {
		if p.settings.Pattern, err = codec.CompileInputPattern(pattern); err != nil {
			return nil, err
		}
		p.settings.PatternForNumbers = strings.Trim(pattern, "yMdDHmsS") == ""
	}
	switch formatter := strings.ToLower(strings.TrimSpace(own.get("formatter"))); formatter {
	case "tag":
		tags := own.tags()
		p.decode = func(d *codec.Decoder, text []byte) (event.Event, error) { return d.Tag(tags, text) }
	case "csv", "multi_csv":
		err = p.useColumns(own)
	case "json", "json_ngsi", "json_composer":
		if own.Type == "Rest" {
			p.next = (&objectFramer{in: j.in}).next
		}
		p.flatten(form.JSON)
	case "xml":
		if own.Type == "Rest" {
			p.next = j.in.whole
		}
		p.flatten(form.XML)
	default:
		err = NoSuchFormatter(formatter)
	}
	if len(own.Events) > 0 {
		p.drop(own.Events)
	}
	return p, err
}

// NoSuchFormatter is the error for an adapter's formatter that is missing or unknown.
func NoSuchFormatter(name string) error {
	const choices = "choose tag, csv, multi_csv, json, json_ngsi, json_composer or xml"
	if name == "" {
		return errors.New("it has no formatter; " + choices)
	}
	return fmt.Errorf("there is no formatter %q; %s", name, choices)
}

// Columns returns those of an adapter's csv or multi_csv formatter, and which of them
// holds the event's name, or codec.NoColumn.
func Columns(a model.Adapter) (columns []string, nameColumn int, err error) {
	p := producer{a}
	if columns = p.columns(); columns == nil {
		return nil, 0, errors.New("it has no csvAttributeNames")
	}
	if !p.isMulti() {
		return columns, codec.NoColumn, nil
	}
	nameColumn, ok := p.nameIndex()
	if !ok {
		return nil, 0, fmt.Errorf("eventTypeNameIndex must be from 0 to %d", len(columns)-1)
	}
	return columns, nameColumn, nil
}

// Tags returns the punctuation of an adapter's tag formatter.
func Tags(a model.Adapter) codec.Tags { return producer{a}.tags() }

// Delimiter returns that of an adapter's csv or multi_csv formatter.
func Delimiter(a model.Adapter) string { return producer{a}.delimiter(",") }

func (p *plan) useColumns(own producer) (err error) {
	table := &codec.Table{Delimiter: Delimiter(own.Adapter), Origin: "csvAttributeNames"}
	if table.Columns, table.NameColumn, err = Columns(own.Adapter); err != nil {
		return err
	}
	p.isTable = true
	table.Header, p.settings.DecimalComma = table.Columns, table.Delimiter != ","
	p.decode = func(d *codec.Decoder, text []byte) (event.Event, error) { return d.CSV(table, text) }
	if own.isMulti() {
		return nil
	}
	name := strings.TrimSpace(own.get("csvEventType"))
	if name == "" {
		return errors.New("it has no csvEventType")
	}
	p.settings.Unnamed, err = codec.TypeNamed(p.settings.Types, name)
	return err
}

// flatten makes a record of each event that the plan's records hold.
func (p *plan) flatten(events func([]byte, *event.Catalog) ([][]byte, error)) {
	next := p.next
	var outer record
	var pending [][]byte
	p.next = func() (record, bool) {
		for len(pending) == 0 {
			var ok bool
			if outer, ok = next(); !ok || outer.fault != nil {
				return outer, ok
			}
			if pending, outer.fault = events(outer.text, p.settings.Types); outer.fault != nil {
				return outer, true
			}
		}
		outer.text, pending = pending[0], pending[1:]
		return outer, true
	}
}

// drop passes over the events that a list picks out. One whose condition fails is kept.
func (p *plan) drop(list []model.Trigger) {
	decode := p.decode
	p.decode = func(d *codec.Decoder, text []byte) (event.Event, error) {
		e, err := decode(d, text)
		if err == nil {
			if listed, _ := Listed(list, &e); listed {
				return event.Event{}, codec.ErrNoEvent
			}
		}
		return e, err
	}
}

// Listed reports whether an adapter's list picks out an event. If not, the error is
// that of a condition which failed.
func Listed(list []model.Trigger, e *event.Event) (_ bool, failure error) {
	for _, t := range list {
		if t.Type != e.Type() {
			continue
		}
		if t.Condition == nil {
			return true, nil
		}
		env := &expression.Env{Events: []*event.Event{e}}
		if handled := e.Given(event.DetectionSlot); handled.Is(event.Date) {
			env.Now = handled.Int()
		} else if occurred, ok := e.Time(); ok {
			env.Now = occurred
		}
		if holds, err := t.Condition.Test(env); err != nil {
			failure = err
		} else if holds {
			return true, nil
		}
	}
	return false, failure
}

// whole takes all the input as one record, unless it is blank.
func (w *window) whole() (record, bool) {
	r := record{line: w.line}
	if w.has(codec.MaxRecord) {
		r.fault = codec.ErrTooLong
		for w.pass(len(w.data), 0); w.more(); {
			w.pass(len(w.data), 0)
		}
		return r, true
	}
	r.text = w.data
	w.pass(len(w.data), 0)
	return r, !isBlank(r.text) && !w.failed()
}
