package source

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
)

const (
	formatJSONLines = "jsonl"
	formatJSON      = "json"
	formatCSV       = "csv"
	formatTag       = "tag"
	formatFireHose  = "firehose"
)

// Options are what the user said about the input. Empty fields fall back on the
// file's name, its contents and the network's producers.
type Options struct {
	// Format is jsonl, json, csv, tag, firehose, aimsun or grenoble.
	Format    string
	EventType string
	Columns   []string
	// DateFormat is a Java SimpleDateFormat pattern.
	DateFormat string
	// Generators is how many send a FireHose stream; 0 means one.
	Generators int
	// Sensors, unless it is nil, completes and sifts the readings of the format aimsun.
	Sensors Sensors
}

func (o Options) format() string { return strings.ToLower(o.Format) }

// Check refuses options that cannot suit the network: a wrong call.
func (o Options) Check(network *model.Network) error {
	errs := []error{o.checkLoops(&network.Types)}
	switch o.format() {
	case "", formatCSV, FormatAimsun, FormatGrenoble:
	case formatJSONLines, formatJSON, formatTag, formatFireHose:
		if len(o.Columns) > 0 {
			errs = append(errs, fmt.Errorf("columns are for CSV, but the format is %s", o.Format))
		}
	default:
		errs = append(errs, fmt.Errorf("there is no format %q; choose jsonl, json, csv, tag, firehose, aimsun or grenoble", o.Format))
	}
	if o.EventType != "" {
		_, err := codec.TypeNamed(&network.Types, o.EventType)
		errs = append(errs, err)
	}
	if o.DateFormat != "" {
		_, err := codec.CompileInputPattern(o.DateFormat)
		errs = append(errs, err)
	}
	if len(o.Columns) > 0 && newVocabulary(network.Types.Types).score(o.Columns) == 0 {
		errs = append(errs, fmt.Errorf("none of the columns %s is an attribute of an event", strings.Join(o.Columns, ",")))
	}
	return errors.Join(errs...)
}

// job is one input with all that is known of it beforehand.
type job struct {
	Options
	name    string
	network *model.Network
	in      *window
}

// producer is what a network says about its input. Its zero value says nothing.
type producer struct {
	model.Adapter
}

func (p producer) get(property string) string { return p.Properties[strings.ToLower(property)] }

func (p producer) isMulti() bool { return strings.EqualFold(p.get("formatter"), "multi_csv") }

// format is empty for a formatter that cannot be read.
func (p producer) format() string {
	switch formatter := strings.ToLower(p.get("formatter")); {
	case p.isMulti():
		return formatCSV
	case formatter == formatJSON:
		return formatJSONLines
	case formatter == formatCSV || formatter == formatTag:
		return formatter
	}
	return ""
}

// delimiter also takes \t for a tab, since Proton hands the text to a regular expression.
func (p producer) delimiter(otherwise string) string {
	return cmp.Or(strings.ReplaceAll(p.get("delimiter"), `\t`, "\t"), otherwise)
}

func (p producer) tags() codec.Tags {
	return codec.Tags{Delimiter: p.delimiter(";"), Separator: cmp.Or(p.get("tagDataSeparator"), "=")}
}

func (p producer) columns() []string {
	if names := p.get("csvAttributeNames"); names != "" {
		return trimAll(strings.Split(names, ","))
	}
	return nil
}

// nameIndex locates the column of types in multi_csv.
func (p producer) nameIndex() (int, bool) {
	index, err := strconv.Atoi(strings.TrimSpace(p.get("eventTypeNameIndex")))
	return index, p.isMulti() && err == nil && 0 <= index && index < len(p.columns())
}

func trimAll(names []string) []string {
	trimmed := make([]string, len(names))
	for i, name := range names {
		trimmed[i] = strings.TrimSpace(name)
	}
	return trimmed
}

// producers lists those that could describe the input if it has that format: the ones
// that name its file, if any do.
func (j *job) producers(format string) []producer {
	if format == formatJSON {
		format = formatJSONLines
	}
	var all, named []producer
	for _, adapter := range j.network.Producers {
		p := producer{adapter}
		if eventType := p.get("csvEventType"); p.format() != format ||
			format == formatCSV && !p.isMulti() && j.EventType != "" && eventType != j.EventType {
			continue
		}
		if all = append(all, p); j.name != "" && strings.EqualFold(baseName(p.get("filename")), baseName(j.name)) {
			named = append(named, p)
		}
	}
	if named != nil {
		return named
	}
	return all
}

func (j *job) producer(format string) producer {
	if all := j.producers(format); all != nil {
		return all[0]
	}
	return producer{}
}

// baseName knows both kinds of slash, since networks often hold Windows paths.
func baseName(path string) string { return path[strings.LastIndexAny(path, `/\`)+1:] }

// settingsFor takes the date format from the user, the input's own producer, or any other.
func (j *job) settingsFor(own producer) (codec.Settings, error) {
	s := codec.Settings{Types: &j.network.Types, Unnamed: j.network.Types.Lookup(j.EventType), Zone: j.network.Time.Zone}
	pattern := cmp.Or(j.DateFormat, own.get("dateFormat"))
	if pattern == "" {
		s.Pattern = j.anyPattern()
		return s, nil
	}
	var err error
	if s.Pattern, err = codec.CompileInputPattern(pattern); err != nil {
		return s, fmt.Errorf("producer %q: %w", own.Name, err)
	}
	s.PatternForNumbers = strings.Trim(pattern, "yMdDHmsS") == ""
	return s, nil
}

func (j *job) anyPattern() *codec.Pattern {
	for _, adapter := range j.network.Producers {
		if pattern, err := codec.CompileInputPattern(producer{adapter}.get("dateFormat")); err == nil {
			return pattern
		}
	}
	return nil
}

// inputTypes lists the types that no rule derives.
func (j *job) inputTypes() []*event.Type {
	types := slices.Clone(j.network.Types.Types)
	for _, rule := range j.network.Rules {
		for _, derivation := range rule.Derivations {
			types = slices.DeleteFunc(types, func(t *event.Type) bool { return t == derivation.Type })
		}
	}
	return types
}
