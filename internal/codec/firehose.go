package codec

import (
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
		f.plain = f.plain && a.Dimension == 0 && (a.Kind == event.String || a.Kind == event.Int || a.Kind == event.Bool)
	}
	for _, a := range t.Attributes {
		f.plain = f.plain && !(a.BuiltIn && a.Required)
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

// datumReach is more than a usual line and the bytes that are looked at beyond it.
const datumReach = 64

// Datums appends what Datum would give for each line at the start of text, as far as
// the lines have the usual form, and returns the rest.
func (d *Decoder) Datums(f *Datums, text []byte, events []event.Event) (_ []event.Event, rest []byte) {
	s, i := borrow(text), 0
	for f.plain && i+datumReach <= len(s) {
		values := (*[datumWidth]event.Value)(d.reserve(datumWidth))
		next := f.fill(values, s, i)
		if next == failed {
			break
		}
		d.values = d.values[:len(d.values)+datumWidth]
		events, i = append(events, event.Make(f.typ, values[:])), next
	}
	return events, text[i:]
}

// fill reads a line whose first field has up to 24 digits, and the others up to 8.
func (f *Datums) fill(values *[datumWidth]event.Value, s string, i int) (next int) {
	first := i + leadingDigits(word(s, i))
	if first == i+8 {
		if first += leadingDigits(word(s, i+8)); first == i+16 {
			first += leadingDigits(word(s, i+16))
		}
	}
	a, second := shortNumber(s, first+1)
	b, third := shortNumber(s, second+1)
	if s[first] != ',' || s[second] != ',' || s[third] != '\n' || first == i || second == first+1 || third == second+1 {
		return failed
	}
	values[event.OccurrenceSlot], values[event.DetectionSlot] = event.Value{}, event.Value{}
	var key uint64
	if f.kinds[0] != event.String {
		if key, _ = addDigits(0, s, i); first-i > 18 {
			return failed
		}
	}
	if !setField(&values[firstOwn], f.kinds[0], key, s[i:first]) ||
		!setField(&values[firstOwn+1], f.kinds[1], a, s[first+1:second]) ||
		!setField(&values[firstOwn+2], f.kinds[2], b, s[second+1:third]) {
		return failed
	}
	return third + 1
}

func setField(to *event.Value, kind event.Kind, n uint64, digits string) bool {
	if kind == event.String {
		*to = event.StringValue(digits)
		return true
	}
	*to = event.ScalarValue(kind, n)
	return kind == event.Int || n <= 1 && len(digits) == 1
}

func leadingDigits(w uint64) int {
	w ^= '0' * eachByte
	return bits.TrailingZeros64((w|(w+0x76*eachByte))&highBits) >> 3
}

// shortNumber reads up to eight digits without a branch.
func shortNumber(s string, i int) (n uint64, end int) {
	w := word(s, i)
	length := leadingDigits(w)
	return eightDigits((w ^ '0'*eachByte) << ((64 - 8*uint(length)) & 63)), i + length
}
