package mapping

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/source"
	"github.com/portent-cep/portent/internal/spelling"
)

var (
	legalName   = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,249}$`)
	errBadTopic = errors.New("a topic's name is 1 to 249 letters, digits, dots, hyphens and underscores; repeat the flag for another")
)

// IsName reports whether Kafka allows a topic that name.
func IsName(text string) bool { return legalName.MatchString(text) && text != "." && text != ".." }

// options are what follows a topic's name, as in a URL's query. They keep the first fault that is found.
type options struct {
	values map[string][]string
	err    error
}

func split(text string, known ...string) (topic string, o *options) {
	topic, query, _ := strings.Cut(text, "?")
	if o = (&options{values: map[string][]string{}}); !IsName(topic) {
		o.err = errBadTopic
	}
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		name, escaped, _ := strings.Cut(pair, "=")
		value, err := url.PathUnescape(escaped)
		switch {
		case !slices.Contains(known, name):
			err = fmt.Errorf("there is no option %q%s (the options are %s)", name, spelling.Hint(name, known), strings.Join(known, ", "))
		case err == nil && value == "":
			err = fmt.Errorf("%s needs a value", name)
		}
		o.values[name], o.err = append(o.values[name], value), cmp.Or(o.err, err)
	}
	return topic, o
}

// list takes a plus as well as a comma, which in a variable ends the whole value.
func (o *options) list(name string) (items []string) {
	for _, value := range o.values[name] {
		for item := range strings.SplitSeq(strings.ReplaceAll(value, "+", ","), ",") {
			if items = append(items, strings.TrimSpace(item)); name != "columns" && strings.TrimSpace(item) == "" {
				o.err = cmp.Or(o.err, fmt.Errorf("%s has an empty name", name))
			}
		}
	}
	return items
}

func (o *options) one(name string, choices ...string) string {
	switch values := o.values[name]; {
	case len(values) == 0:
		return ""
	case len(values) > 1:
		o.err = cmp.Or(o.err, fmt.Errorf("%s is given twice", name))
	case choices != nil && !slices.Contains(choices, values[0]):
		o.err = cmp.Or(o.err, fmt.Errorf("%s must be %s", name, strings.Join(choices, " or ")))
	}
	return o.values[name][0]
}

func parseIn(text string) (In, error) {
	topic, o := split(text, "network", "type", "format", "columns", "delimiter", "dateFormat", "sensors", "shared", "start")
	in := In{Networks: o.list("network"), Latest: o.one("start", "earliest", "latest") == "latest", Topic: source.Topic{
		Name: topic, EventType: o.one("type"), Format: o.one("format", "json", "csv", source.FormatAimsun, source.FormatGrenoble), Columns: o.list("columns"),
		Delimiter: o.one("delimiter"), DateFormat: o.one("dateFormat"), Shared: o.one("shared", "true") != "",
	}}
	if o.err == nil && in.DateFormat != "" {
		_, o.err = codec.CompileInputPattern(in.DateFormat)
	}
	if path := o.one("sensors"); o.err == nil && path != "" {
		if in.Sensors, o.err = source.OpenSensors(path); in.Format != "" && in.Format != source.FormatAimsun {
			o.err = fmt.Errorf("sensors is for the format aimsun, but the format is %s", in.Format)
		}
		in.Format = source.FormatAimsun
	}
	if o.err == nil && in.Format != "" && in.Format != "csv" && (in.Columns != nil || in.Delimiter != "") {
		o.err = fmt.Errorf("columns and delimiter are for CSV, but the format is %s", in.Format)
	}
	return in, o.err
}

func parseOut(text string) (Out, error) {
	topic, o := split(text, "network", "type", "key", "form")
	form := Form(o.one("form", string(JSON), string(Envelope), string(SPEEDD)))
	out := Out{Topic: topic, Networks: o.list("network"), Types: o.list("type"), Key: o.one("key"), Form: cmp.Or(form, JSON)}
	return out, o.err
}
