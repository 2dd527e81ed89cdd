package codec

import (
	"strings"

	"github.com/portent-cep/portent/internal/event"
)

// Slack is the spare capacity with which a record is read fastest. Its bytes are looked at, but change nothing.
const Slack = 64

// stride is a step of a shape as takeStrides sees it: a short lead, and then a value that is expected to
// be of the sort that the shape was learnt with. A long lead, and the tail, have strides without a value.
type stride struct {
	lead [strideLead]byte
	// mask has a bit for each byte of the lead.
	mask   uint32
	length int
	// zero is the value to which the payload is added.
	zero event.Value
	// slot may be noSlot, and step is the index of the shape's.
	slot, step int
	// digits is how many a whole number may have.
	digits      int
	sort, after byte
	// These count the value's characters, or its digits before and after a point, for as long as that has never changed.
	usual, usualDecimals int
}

const strideLead = 32

// The sorts of value.
const (
	wholeNumber = iota
	plainText
	noValue
	fraction
	boolean
	otherValue
)

// addStrides takes the text of the value that follows the lead, and its step. The tail has neither.
func (s *shape) addStrides(lead, value string, st *step) {
	var last *stride
	for last == nil || lead != "" {
		s.strides = append(s.strides, stride{sort: noValue})
		last = &s.strides[len(s.strides)-1]
		last.length = copy(last.lead[:], lead)
		last.mask, lead = uint32(uint64(1)<<last.length-1), lead[last.length:]
	}
	if st == nil {
		return
	}
	last.slot, last.step, last.after = st.slot, len(s.steps), st.after
	whole, decimals, _ := strings.Cut(strings.TrimPrefix(value, "-"), ".")
	if last.usual, last.usualDecimals = len(whole), len(decimals); value[0] == '"' {
		last.usual = len(value) - len(`""`)
	}
	unread := st.slot == noSlot
	switch kind, first := st.shortcut, value[0]; {
	case kind == event.String || unread && first == '"':
		last.sort, last.zero = plainText, event.StringValue("")
	case kind == event.Bool || unread && (first == 't' || first == 'f'):
		last.sort, last.zero = boolean, event.BoolValue(false)
	case kind == event.Double || unread && (isDigit(first) || first == '-'):
		last.sort, last.zero = fraction, event.DoubleValue(0)
	case kind == event.Int:
		last.sort, last.zero, last.digits = wholeNumber, event.IntValue(0), 15
	case kind == event.Date:
		// Some of 15 digits are past the year 9999.
		last.sort, last.zero, last.digits = wholeNumber, event.DateValue(0), 14
	default:
		last.sort = otherValue
	}
}

// fillByStrides is fill for a record that has Slack, where canStride.
func (d *Decoder) fillByStrides(s *shape, values []event.Value) bool {
	data := d.scan.data
	for strides, i := s.strides, 0; ; strides = strides[1:] {
		left, end := takeStrides(strides, data, i, &values[0])
		if left == 0 || end == failed || end == len(data) {
			return left == 0 && end == len(data)
		}
		strides = strides[len(strides)-left:]
		if i = d.fillOne(s, &s.steps[strides[0].step], end, values); i == failed {
			return false
		}
	}
}
