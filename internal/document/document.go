package document

import (
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on a document.
const (
	// MaxSize is in bytes.
	MaxSize   = 16 << 20
	maxDepth  = 64
	maxValues = 1_000_000
	// maxProblems bounds the errors that are listed, and the warnings too.
	maxProblems = 1000
)

// Document is a JSON text with the problems found in it so far.
type Document struct {
	// homes is filled when a member first needs it.
	homes map[string][]string

	// Root is nil if the text could not be read as JSON.
	Root *Node

	text             string
	findings         []finding
	errors, warnings int
	// concealed lists the parts of the text that no excerpt may show.
	concealed []span
	secret    *regexp.Regexp
	// compared counts the work that Nearest has done.
	compared int
}

// span is a range of bytes in a document's text.
type span struct{ from, to int }

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Read parses source and checks it against root, which describes an Object.
func Read(source []byte, root *Field) *Document {
	d := &Document{}
	if len(source) > MaxSize {
		d.reportf(nil, span{}, false, "the file is larger than %d MiB", MaxSize>>20)
		return d
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), source)
	if err != nil {
		d.reportf(nil, span{}, false, "the file is not text: %v", err)
		return d
	}
	d.text = lineEnds.Replace(string(text))
	if d.Root = parse(d); d.Root != nil {
		d.Root.field = root
		d.Root.checkValue()
	}
	return d
}

// Conceal keeps whatever the pattern's first group matches out of the source that
// problems show. It serves where there is no Root, and so no Node to conceal.
func (d *Document) Conceal(secret *regexp.Regexp) { d.secret = secret }

// Failed reports whether there is an error.
func (d *Document) Failed() bool { return d.errors > 0 }

// Full reports whether further errors would go unlisted.
func (d *Document) Full() bool { return d.errors > maxProblems }
