package source

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
)

// payments returns a network with two input types, and producers of the given
// properties, each written "name=value name=value".
func payments(producers ...string) *model.Network {
	network := &model.Network{Time: model.Time{Zone: time.UTC}}
	network.Types.Add(event.NewType("Pay", []event.Attribute{{Name: "card_id", Kind: event.String}, {Name: "amount", Kind: event.Double}}))
	network.Types.Add(event.NewType("Join", []event.Attribute{{Name: "card_id", Kind: event.String}, {Name: "name", Kind: event.String}}))
	for i, properties := range producers {
		adapter := model.Adapter{Name: fmt.Sprint("P", i+1), Properties: map[string]string{}}
		for property := range strings.FieldsSeq(properties) {
			name, value, _ := strings.Cut(property, "=")
			adapter.Properties[strings.ToLower(name)] = value
		}
		network.Producers = append(network.Producers, adapter)
	}
	return network
}

// example is an input, and all that reading it gives.
type example struct {
	about     string
	name      string
	producers []string
	options   Options
	input     string
	want      string
}

// check reads each example at once and a byte at a time.
func check(t *testing.T, examples []example) {
	for _, e := range examples {
		t.Run(e.about, func(t *testing.T) {
			for _, input := range []io.Reader{strings.NewReader(e.input), iotest.OneByteReader(strings.NewReader(e.input))} {
				if got, want := transcript(e.name, input, payments(e.producers...), e.options), unindent(e.want); got != want {
					t.Fatalf("got\n%s\nwant\n%s", got, want)
				}
			}
		})
	}
}

func unindent(text string) string { return strings.ReplaceAll(strings.TrimSpace(text), "\t", "") }

// transcript has the warnings, then a line for each record, then the error.
func transcript(name string, input io.Reader, network *model.Network, options Options) string {
	var warnings, records []string
	r, err := NewReader(name, input, network, options)
	for err == nil {
		var b *Batch
		if b, err = r.Next(); err != nil {
			r.Close()
			break
		}
		for _, w := range b.Warnings {
			warnings = append(warnings, "warning: "+w)
		}
		records = append(records, showBatch(b)...)
		b.Release()
	}
	if !errors.Is(err, io.EOF) {
		records = append(records, "error: "+err.Error())
	}
	return strings.Join(append(warnings, records...), "\n")
}

// showBatch puts the refusals of a line after its events, however the batches fall.
func showBatch(b *Batch) (lines []string) {
	refused := b.Refused
	refuseBefore := func(line int) {
		for ; len(refused) > 0 && refused[0].Line < line; refused = refused[1:] {
			lines = append(lines, fmt.Sprintf("%d! %s", refused[0].Line, refused[0].Cause))
		}
	}
	for i := range b.Events {
		refuseBefore(b.Lines[i])
		lines = append(lines, fmt.Sprintf("%d: %s", b.Lines[i], showEvent(&b.Events[i])))
	}
	refuseBefore(1 << 30)
	return lines
}

func showEvent(e *event.Event) string {
	text := e.Type().Name
	for slot := range e.Type().Attributes {
		if v := e.Given(slot); !v.IsAbsent() {
			text += " " + strings.ReplaceAll(v.String(), "\n", `\n`)
		}
	}
	return text
}
