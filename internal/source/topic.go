package source

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
)

// Topic says how to read records that come one by one, each with one event. Journals store it as JSON.
type Topic struct {
	Name string `json:"name"`
	// Format is json, csv, aimsun or grenoble. If it is empty, a record is JSON if it starts with a brace or no columns are known.
	Format     string   `json:"format,omitempty"`
	EventType  string   `json:"type,omitempty"`
	Columns    []string `json:"columns,omitempty"`
	Delimiter  string   `json:"delimiter,omitempty"`
	DateFormat string   `json:"dateFormat,omitempty"`
	Sensors    Sensors  `json:"sensors,omitempty"`
	// Shared makes an event of a type that the network lacks another's, and no fault.
	Shared bool `json:"shared,omitempty"`
}

// TopicReader decodes a topic's records. Each reads the same whatever came before it.
// It is not safe for concurrent use.
type TopicReader struct {
	topic Topic
	json  *codec.Decoder
	csv   *codec.Decoder
	table *codec.Table
	loops *loopReader
	// fault is why no record can be read, and csvFault why no line of CSV can.
	fault, csvFault error
}

var (
	errSkipped   = fmt.Errorf("%w: it is another network's", codec.ErrNoEvent)
	errNoColumns = errors.New("its columns are not known; give them, or give the network a csv producer")
)

// NewTopicReader does not fail: a reader that cannot work refuses each record, and Check says why.
func NewTopicReader(topic Topic, network *model.Network) *TopicReader {
	r := &TopicReader{topic: topic}
	j := &job{Options: Options{EventType: topic.EventType, DateFormat: topic.DateFormat}, network: network}
	if topic.Format == FormatAimsun || topic.Format == FormatGrenoble {
		j.Format, j.Sensors = topic.Format, topic.Sensors
	}
	if r.fault = j.Check(network); r.fault != nil {
		return r
	}
	var settings codec.Settings
	if settings, r.fault = j.settingsFor(j.producer(formatJSON)); r.fault == nil {
		r.json, r.csvFault = codec.NewDecoder(settings), r.planCSV(j)
	}
	return r
}

func (r *TopicReader) planCSV(j *job) (err error) {
	if form := j.loopForm(); form != nil {
		r.loops, err = j.newLoopReader(form)
		r.csv = codec.NewDecoder(r.loops.settings)
		return err
	}
	own := j.producer(formatCSV)
	t := &codec.Table{Columns: r.topic.Columns, NameColumn: slices.Index(r.topic.Columns, "Name"), Origin: "the list of columns"}
	t.Delimiter = cmp.Or(r.topic.Delimiter, ",")
	if t.Columns == nil {
		if own.columns() == nil {
			return errNoColumns
		}
		for _, other := range j.producers(formatCSV) {
			if other.get("csvEventType") != own.get("csvEventType") || !slices.Equal(other.columns(), own.columns()) {
				return fmt.Errorf("it may be of the producer %q or %q; give the event type or the columns", own.Name, other.Name)
			}
		}
		if t.Columns, t.NameColumn, err = Columns(own.Adapter); err != nil {
			return fmt.Errorf("producer %q: %w", own.Name, err)
		}
		t.Delimiter, t.Origin = cmp.Or(r.topic.Delimiter, own.delimiter(",")), fmt.Sprintf("the producer %q", own.Name)
	}
	settings, err := j.settingsFor(own)
	if err == nil && t.NameColumn == codec.NoColumn {
		settings.Unnamed, err = (&tablePlan{job: j, own: own}).impliedType()
	}
	if err != nil {
		return err
	}
	t.Header, settings.DecimalComma = t.Columns, t.Delimiter != ","
	r.table, r.csv = t, codec.NewDecoder(settings)
	return nil
}

// Check says why the topic does not suit the network, if it does not.
func (r *TopicReader) Check() error {
	switch {
	case r.isAnothers(r.fault):
		return nil
	case r.fault == nil && (r.topic.Format == formatCSV || r.topic.Columns != nil):
		return r.csvFault
	}
	return r.fault
}

func (r *TopicReader) isAnothers(err error) bool {
	_, unknown := errors.AsType[*codec.UnknownTypeError](err)
	return unknown && r.topic.Shared
}

// Read returns an event that borrows from the value, and from the reader until Reset.
// The error is codec.ErrNoEvent for a record that is blank, a header or another network's.
func (r *TopicReader) Read(value []byte) (e event.Event, err error) {
	value = bytes.TrimRight(bytes.TrimPrefix(value, []byte("\uFEFF")), "\r\n")
	start := bytes.TrimLeft(value, " \t\r\n")
	switch {
	case len(start) == 0:
		err = codec.ErrNoEvent
	case r.fault != nil:
		err = r.fault
	case r.topic.Format == formatJSON || r.topic.Format != formatCSV && (start[0] == '{' || errors.Is(r.csvFault, errNoColumns)):
		e, err = r.json.JSON(value)
	case r.csvFault != nil:
		err = r.csvFault
	case r.loops != nil:
		e, err = r.loops.decode(r.csv, value)
	default:
		e, err = r.csv.CSV(r.table, value)
	}
	if err != nil && (r.isAnothers(err) || errors.Is(err, errUnlisted)) {
		err = errSkipped
	}
	return e, err
}

// Reset takes back the memory of the events read so far.
func (r *TopicReader) Reset() {
	for _, d := range [...]*codec.Decoder{r.json, r.csv} {
		if d != nil {
			d.Reset()
		}
	}
}

func (r *TopicReader) moveCounts(to Tally) {
	for _, d := range [...]*codec.Decoder{r.json, r.csv} {
		if d != nil {
			d.MoveCounts(to)
		}
	}
}
