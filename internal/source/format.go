package source

import (
	"bytes"
	"encoding/json"
	"iter"
	"path"
	"slices"
	"strings"
	"unsafe"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/event"
)

// plan is how one input is read.
type plan struct {
	settings codec.Settings
	next     framer
	decode   func(*codec.Decoder, []byte) (event.Event, error)
	// blocks is set if each line is a record. run, if set too, decodes a block's lines from an offset on while they are usual.
	blocks bool
	run    func(d *codec.Decoder, block []byte, from int, events []event.Event) (_ []event.Event, rest int)
	// cheap records cost less to decode than their events would to fetch from another core.
	cheap bool
	// untimed records have no time, and numbered ones come in packets.
	untimed, numbered bool

	warnings []string
	isTable  bool
	// mayBeEmpty is set for a producer, which may have nothing new, or drop it all.
	mayBeEmpty bool
}

func (p *plan) warnOfNoEvent() {
	if !p.mayBeEmpty {
		p.warnings = append(p.warnings, "it holds no event")
	}
}

// topLines is how many lines, blank ones apart, are looked at to learn an input's form.
const topLines = 30

var extensions = map[string]string{
	".jsonl": formatJSONLines, ".ndjson": formatJSONLines, ".json": formatJSON,
	".csv": formatCSV, ".tsv": formatCSV, ".tag": formatTag, ".firehose": formatFireHose,
}

// signatures begin the files that people most often take for text.
var signatures = map[string]string{
	"PK\x03\x04":       "it is a zip archive or a spreadsheet; save it as CSV",
	"\xd0\xcf\x11\xe0": "it is an Excel workbook; save it as CSV",
	"\x1f\x8b":         "it is compressed with gzip; unpack it, or end its name in .gz",
}

func (j *job) plan() (p *plan, err error) {
	end, _ := j.in.peekLine(0)
	if err := RefuseBinary(j.in.data[:end]); err != nil {
		return nil, err
	}
	if p, err := j.exactPlan(); p != nil || err != nil {
		return p, err
	}
	if form := j.loopForm(); form != nil {
		return j.planLoops(form)
	} else if form = j.looksLike(); form != nil {
		return j.planLoops(form)
	}
	format := j.format()
	switch format {
	case formatCSV:
		return j.planTable()
	case formatFireHose:
		return j.planFireHose()
	}
	own := j.producer(format)
	p = &plan{next: j.in.nextLine, decode: (*codec.Decoder).JSON, blocks: true}
	if tags := own.tags(); format == formatTag {
		p.decode = func(d *codec.Decoder, text []byte) (event.Event, error) { return d.Tag(tags, text) }
	} else if format == formatJSON || j.spansLines() {
		p.next, p.blocks = (&objectFramer{in: j.in}).next, false
	}
	p.settings, err = j.settingsFor(own)
	return p, err
}

func (j *job) format() string {
	if j.Format != "" {
		return j.Options.format()
	}
	if format := extensions[strings.ToLower(path.Ext(j.name))]; format != "" {
		return format
	}
	tags, search := j.producer(formatTag).tags(), j.newSearch()
	tabular := len(j.Columns) > 0
	for line := range j.in.top() {
		switch {
		case opensJSON(line.text):
			return formatJSONLines
		case isPacketLine([]byte(line.text)):
			return formatFireHose
		case j.looksTagged(line.text, tags):
			return formatTag
		case len(j.Columns) > 0 || search.recognises(line):
			return formatCSV
		}
		tabular = tabular || strings.ContainsAny(line.text, ",;\t|")
	}
	for _, adapter := range j.network.Producers {
		if format := (producer{adapter}).format(); format != "" {
			return format
		}
	}
	if tabular {
		return formatCSV
	}
	return formatJSONLines
}

func opensJSON(line string) bool {
	rest, inArray := strings.CutPrefix(strings.TrimSpace(line), "[")
	rest = strings.TrimSpace(rest)
	return strings.HasPrefix(rest, "{") || inArray && (rest == "" || rest == "]")
}

func (j *job) looksTagged(line string, tags codec.Tags) bool {
	named := j.network.Types.Lookup(j.EventType)
	for tag := range strings.SplitSeq(line, tags.Delimiter) {
		key, _, ok := strings.Cut(tag, tags.Separator)
		if key = strings.TrimSpace(key); ok && (key == "Name" || named != nil && slices.Contains(named.Names(), key)) {
			return true
		}
	}
	return false
}

// spansLines reports whether what should be JSON Lines starts with an array, or with
// anything but one whole object on a line.
func (j *job) spansLines() bool {
	for line := range j.in.top() {
		if !opensJSON(line.text) {
			continue
		}
		text := strings.TrimSpace(line.text)
		return text[0] == '[' || !json.Valid([]byte(text)) && !j.continuesInLines(line)
	}
	return false
}

// continuesInLines tells a broken first line from the start of a longer object.
func (j *job) continuesInLines(first topLine) bool {
	if len(first.text) > codec.MaxRecord {
		return false
	}
	end, _ := j.in.peekLine(first.next)
	second := j.in.data[first.next:end]
	return bytes.HasPrefix(second, []byte("{")) && json.Valid(second)
}

// topLine is a line near the start of the input, which has not been passed.
type topLine struct {
	text   string
	number int
	// start and next are the offsets of this line and the following one.
	start, next int
}

// top looks at the first lines that are not blank, reading no further than it is asked to.
func (w *window) top() iter.Seq[topLine] {
	return func(yield func(topLine) bool) {
		line := topLine{number: w.line - 1}
		for seen := 0; seen < topLines && line.next <= codec.MaxRecord; {
			var end int
			line.start, line.number = line.next, line.number+1
			if end, line.next = w.peekLine(line.start); line.next == line.start {
				return
			}
			if isBlank(w.data[line.start:end]) {
				continue
			}
			seen++
			if line.text = string(w.data[line.start:end]); !yield(line) {
				return
			}
		}
	}
}

func borrow(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
