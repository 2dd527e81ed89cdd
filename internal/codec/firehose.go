package codec

import (
	"bytes"
	"errors"
	"fmt"
	"math/bits"
	"strings"

	"github.com/portent-cep/portent/internal/event"
)

const (
	datumFields = 3
	firstOwn    = event.DetectionSlot + 1
	datumWidth  = firstOwn + datumFields
)

var errNotDatum = errors.New(`the line is neither "packet N" nor three whole numbers with commas between them`)

// Datums describes the lines of a FireHose stream, whose three numbers fill the first
// three attributes of a type.
type Datums struct {
	typ   *event.Type
	table Table
	kinds [datumFields]event.Kind
	// plain is set if a line of the usual form needs no check but that of its digits.
	plain bool
}

// NewDatums refuses a type with too few attributes.
func NewDatums(t *event.Type) (*Datums, error) {
	f := &Datums{typ: t, table: Table{Delimiter: ",", NameColumn: NoColumn}, plain: t.Attributes[datumWidth].BuiltIn}
	for i, a := range t.Attributes[firstOwn:datumWidth] {
		if a.BuiltIn {
			return nil, fmt.Errorf("a FireHose datum has %d fields, but %s has attributes for %d", datumFields, t.Name, i)
		}
		f.table.Columns, f.kinds[i] = append(f.table.Columns, a.Name), a.Kind
		f.plain = f.plain && a.Dimension == 0 && (i == 0 && a.Kind == event.String || i > 0 && (a.Kind == event.Int || a.Kind == event.Bool))
	}
	for _, a := range t.Attributes {
		f.plain = f.plain && (!a.BuiltIn || !a.Required)
	}
	return f, nil
}

// PacketNumber reads the line that opens a packet.
func PacketNumber(line []byte) (number uint64, ok bool) {
	digits, ok := strings.CutPrefix(strings.TrimSpace(borrow(line)), "packet ")
	number, end := addDigits(0, digits, 0)
	return number, ok && end == len(digits) && 0 < end && end <= 19
}

// Datum reads one line. The Decoder's Unnamed type is that of f.
func (d *Decoder) Datum(f *Datums, line []byte) (event.Event, error) {
	fields := 0
	for field := range strings.SplitSeq(borrow(line), ",") {
		field = strings.TrimSpace(field)
		if _, end := addDigits(0, field, 0); end == 0 || end < len(field) {
			return event.Event{}, errNotDatum
		}
		fields++
	}
	if fields != datumFields {
		return event.Event{}, errNotDatum
	}
	return d.CSV(&f.table, line)
}

// Datums appends what Datum would give for each line of a block from an offset on, as
// far as the lines have the usual form, and returns the offset of the rest.
func (d *Decoder) Datums(f *Datums, block []byte, from int, events []event.Event) (_ []event.Event, rest int) {
	// Nothing that is read goes past a line's end, so with these there is no need to check bounds.
	if !f.plain || !bytes.HasSuffix(block, []byte("\n")) || cap(block)-len(block) < Slack {
		return events, from
	}
	s := borrow(block)
	for from < len(s) {
		// A key of up to 24 digits is kept as text, and the other two fields have up to 8.
		first := from + leadingDigits(word(s, from))
		if first == from+8 {
			if first += leadingDigits(word(s, from+8)); first == from+16 {
				first += leadingDigits(word(s, from+16))
			}
		}
		const twoBits, twoBitsMask = '\n'<<32 | '0'<<24 | ','<<16 | '0'<<8 | ',', 0xff_fe_ff_fe_ff
		tail := word(s, first)
		a, b, end := tail>>8&1, tail>>24&1, first+4
		if tail&twoBitsMask != twoBits {
			a, b, end = f.numbers(s, first)
		}
		if first == from || end == failed {
			break
		}
		values := (*[datumWidth]event.Value)(d.reserve(datumWidth))
		d.values = d.values[:len(d.values)+datumWidth]
		values[event.OccurrenceSlot], values[event.DetectionSlot] = event.Value{}, event.Value{}
		values[firstOwn] = event.StringValue(s[from:first])
		values[firstOwn+1], values[firstOwn+2] = event.ScalarValue(f.kinds[1], a), event.ScalarValue(f.kinds[2], b)
		events, from = append(events, event.Make(f.typ, values[:])), end+1
	}
	return events, from
}

// numbers reads the fields after the comma at first, up to the line's end.
func (f *Datums) numbers(s string, first int) (a, b uint64, end int) {
	n := leadingDigits(word(s, first+1))
	second := first + 1 + n
	m := leadingDigits(word(s, second+1))
	end = second + 1 + m
	if n == 0 || m == 0 || at(s, first) != ',' || at(s, second) != ',' || at(s, end) != '\n' {
		return 0, 0, failed
	}
	a, b = fewDigits(s, first+1, n), fewDigits(s, second+1, m)
	if f.kinds[1] == event.Bool && (n > 1 || a > 1) || f.kinds[2] == event.Bool && (m > 1 || b > 1) {
		return 0, 0, failed
	}
	return a, b, end
}

func leadingDigits(w uint64) int {
	w ^= '0' * eachByte
	return bits.TrailingZeros64((w|(w+0x76*eachByte))&highBits) >> 3
}
