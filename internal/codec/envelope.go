package codec

import (
	"strconv"

	"github.com/portent-cep/portent/internal/event"
)

// AppendEnvelope appends e in SPEEDD's envelope, which has every attribute, built-in ones too, and dates as milliseconds.
func AppendEnvelope(dst []byte, e *event.Event) []byte {
	t := e.Type()
	dst = appendQuoted(append(dst, `{"name":`...), t.Name)
	dst = appendEnvelopeValue(append(dst, `,"timestamp":`...), e.Get(event.DetectionSlot))
	dst = appendQuoted(append(dst, `,"attributes":{"Name":`...), t.Name)
	for slot := range t.Attributes {
		if name := t.Attributes[slot].Name; name != nameKey {
			dst = appendEnvelopeValue(append(appendQuoted(append(dst, ','), name), ':'), e.Get(slot))
		}
	}
	return append(dst, "}}"...)
}

func appendEnvelopeValue(dst []byte, v event.Value) []byte {
	switch v.Kind() {
	case event.Date:
		return strconv.AppendInt(dst, v.Int(), 10)
	case event.Array:
		dst = append(dst, '[')
		for i, element := range v.Elements() {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = appendEnvelopeValue(dst, element)
		}
		return append(dst, ']')
	}
	return appendValue(dst, v)
}
