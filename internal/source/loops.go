package source

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/event"
)

// loopForm is one of SPEEDD's two forms of CSV for a road's loops, whose values need more than a name.
type loopForm struct {
	name, eventType string
	least, most     int
	// start fits the start of a row, and tells the form from any other CSV.
	start *regexp.Regexp
	read  func(*loopRow) error
}

// The formats.
const (
	FormatAimsun   = "aimsun"
	FormatGrenoble = "grenoble"
)

var loopForms = []*loopForm{
	{FormatAimsun, "AverageDensityAndSpeedPerLocation", 9, 9, regexp.MustCompile(`^[ "]*\d{4}[-/]\d\d[-/]\d\d \d\d:\d\d:\d\d[ "]*[,;\t]`), (*loopRow).aimsun},
	{FormatGrenoble, "AggregatedSensorRead", 8, 128, regexp.MustCompile(`^[ "]*\d{4}[-/]\d\d[-/]\d\d[ "]*[,;\t][ "]*\d\d:\d\d:\d\d[ "]*[,;\t]`), (*loopRow).grenoble},
}

// loopForm returns the one that the options name, or nil.
func (o Options) loopForm() *loopForm {
	for _, form := range loopForms {
		if form.name == o.format() || form.name == FormatAimsun && o.format() == "" && o.Sensors != nil {
			return form
		}
	}
	return nil
}

func (o Options) checkLoops(types *event.Catalog) (err error) {
	form := o.loopForm()
	switch {
	case o.Sensors != nil && (form == nil || form.name != FormatAimsun):
		return fmt.Errorf("a sensor table is for the format aimsun, but the format is %s", o.Format)
	case form == nil:
	case len(o.Columns) > 0:
		return fmt.Errorf("the format %s has its own columns", form.name)
	case o.EventType == "":
		_, err = codec.TypeNamed(types, form.eventType)
	}
	return err
}

// looksLike returns the form of an input that names none, if the network has its type and no producer with such columns.
func (j *job) looksLike() *loopForm {
	known := slices.DeleteFunc(slices.Clone(loopForms), func(f *loopForm) bool { return j.network.Types.Lookup(f.eventType) == nil })
	if len(known) == 0 || j.Format != "" && j.Options.format() != formatCSV || len(j.Columns) > 0 || j.EventType != "" {
		return nil
	}
	for line := range j.in.top() {
		if namesDelimiter(line.text) {
			continue
		}
		fields, _ := splitLoopRow(line.text)
		for _, form := range known {
			if form.start.MatchString(line.text) && len(fields) >= form.least && len(fields) <= form.most &&
				!slices.ContainsFunc(j.producers(formatCSV), func(p producer) bool { return len(p.columns()) == len(fields) }) {
				return form
			}
		}
		break
	}
	return nil
}

// loopReader reads one form for one network.
type loopReader struct {
	*loopForm
	settings codec.Settings
	sensors  Sensors
}

func (j *job) newLoopReader(form *loopForm) (_ *loopReader, err error) {
	r := &loopReader{loopForm: form, sensors: j.Sensors}
	r.settings = codec.Settings{Types: &j.network.Types, Unnamed: j.network.Types.Lookup(cmp.Or(j.EventType, form.eventType)), Zone: j.network.Time.Zone}
	if j.DateFormat != "" {
		r.settings.Pattern, err = codec.CompileInputPattern(j.DateFormat)
	}
	return r, err
}

func (j *job) planLoops(form *loopForm) (*plan, error) {
	r, err := j.newLoopReader(form)
	p := &plan{next: j.in.nextLine, settings: r.settings}
	if form.name == FormatAimsun && j.Sensors == nil {
		p.warnings = append(p.warnings, "without a sensor table, AIMSUN's readings have no location or lane")
	}
	p.decode = func(d *codec.Decoder, text []byte) (event.Event, error) {
		const topic = "unlisted"
		e, err := r.decode(d, text)
		if errors.Is(err, errUnlisted) && !slices.ContainsFunc(d.Warnings, func(w codec.Warning) bool { return w.Topic == topic }) {
			d.Warnings = append(d.Warnings, codec.Warning{Topic: topic, Text: "the sensor table lacks this sensor; the readings of all that it lacks are dropped"})
		}
		return e, err
	}
	return p, err
}

var errUnlisted = fmt.Errorf("%w: its sensor is not in the table", codec.ErrNoEvent)

// delimiterOf allows for what a spreadsheet makes of a row.
func delimiterOf(row string) string {
	if i := strings.IndexAny(row, ",;\t"); i >= 0 {
		return row[i : i+1]
	}
	return ","
}

func namesDelimiter(row string) bool { return strings.HasPrefix(row, "sep=") }

func splitLoopRow(row string) ([]string, error) {
	return (&codec.Splitter{Delimiter: delimiterOf(row)}).Split(row)
}

// sensorID undoes the export of a number as 1376.0.
func sensorID(field string) string {
	if whole, cut := strings.CutSuffix(field, ".0"); cut && strings.Trim(whole, "0123456789") == "" {
		return whole
	}
	return field
}

// decode goes by way of JSON, so that values are read and refused as in any other input.
func (r *loopReader) decode(d *codec.Decoder, text []byte) (event.Event, error) {
	fields, err := splitLoopRow(string(text))
	switch isNumber := func(field string) bool { _, ok := event.ParseDouble(field); return ok }; {
	case err != nil:
		return event.Event{}, err
	case codec.Filled(fields) == 0 || namesDelimiter(fields[0]) || len(fields) >= r.least && !slices.ContainsFunc(fields, isNumber):
		return event.Event{}, codec.ErrNoEvent // a header
	case len(fields) < r.least:
		return event.Event{}, fmt.Errorf("the row has %d fields, but the format %s has %d", len(fields), r.name, r.least)
	case codec.Filled(fields) > r.most:
		return event.Event{}, fmt.Errorf("the row has %d fields, but the format %s has at most %d", codec.Filled(fields), r.name, r.most)
	}
	row := loopRow{fields: fields, sensors: r.sensors, eventType: r.settings.Unnamed, values: map[string]any{}, decimalComma: delimiterOf(borrow(text)) != ","}
	if err := r.read(&row); err != nil {
		return event.Event{}, err
	}
	object, err := json.Marshal(row.values)
	if err != nil {
		return event.Event{}, errors.New("a value is too large")
	}
	return d.JSON(object)
}
