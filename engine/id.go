package engine

import (
	"encoding/binary"
	"encoding/hex"

	"github.com/zeebo/xxh3"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/window"
)

// id is a hash of what led to something, so that a replay repeats it. Users store
// ids: what goes into one must not change.
type id = xxh3.Uint128

// idLength is that of an id as text.
const idLength = 36

func appendWords(dst []byte, words ...uint64) []byte {
	for _, word := range words {
		dst = binary.LittleEndian.AppendUint64(dst, word)
	}
	return dst
}

func hashOf(name string, within id) id {
	var buf [96]byte
	return xxh3.Hash128(append(appendWords(buf[:0], within.Hi, within.Lo), name...))
}

func givenID(e *event.Event) string {
	text, _ := e.Text(e.Type().IDSlot)
	return text
}

// nameInput gives an input an EventId.
func nameInput(e *event.Event, network *model.Network, position id) {
	e.Set(e.Type().IDSlot, event.BorrowedString(appendID(nil, hashOf(network.Name, position))))
}

func timerID(t *window.Timer) id {
	var buf [40]byte
	return xxh3.Hash128(appendWords(buf[:0], uint64(t.Due), uint64(t.Action), t.Opener, uint64(t.Time), uint64(t.Nth)))
}

func derivedID(rule, cause id, ordinal uint32, p *window.Partition) id {
	var buf [128]byte
	text := appendWords(buf[:0], rule.Hi, rule.Lo, cause.Hi, cause.Lo, uint64(ordinal))
	return xxh3.Hash128(append(append(text, p.Key.Text...), p.Inner.Text...))
}

// identifiedID is for a rule whose agent is an Identifier.
func (r *rule) identifiedID(d *derivation, p *window.Partition) id {
	r.identity = r.identifier.Identify(appendWords(r.identity[:0], r.name.Hi, r.name.Lo))
	return derivedID(xxh3.Hash128(r.identity), r.lane.causeID(), uint32(d.position), p)
}

// appendID writes an id as a UUID of version 8, the one for schemes of one's own (RFC 9562).
func appendID(dst []byte, of id) []byte {
	b := of.Bytes()
	b[6], b[8] = b[6]&0x0f|0x80, b[8]&0x3f|0x80
	dst = hex.AppendEncode(dst, b[:4])
	for _, part := range [...][]byte{b[4:6], b[6:8], b[8:10], b[10:]} {
		dst = hex.AppendEncode(append(dst, '-'), part)
	}
	return dst
}

// causeID identifies the step in hand. An input goes by its time with its type and
// EventId, or without an EventId with its position.
func (l *lane) causeID() id {
	switch s := l.cause; {
	case s.depth > 0:
		return s.id
	case s.timer != nil:
		return timerID(&s.timer.Timer)
	case s.event != nil && s.id.Lo == 0:
		at, _ := s.event.Time()
		return hashOf(givenID(s.event), id{Hi: xxh3.HashString(s.event.Type().Name), Lo: uint64(at)})
	default:
		return s.id
	}
}
