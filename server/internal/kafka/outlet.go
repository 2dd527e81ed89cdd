package kafka

import (
	"encoding/binary"
	"errors"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/server/internal/kafka/mapping"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/store"
)

// A message in the store holds records. It is the byte 1, and then for each, with numbers as varints:
//
//	its place's At, Entry and Step; then its topic, key and value, each after its length, which is -1 for no key
const messageFormat = 1

// messageBytes is the size at which a message takes no more records.
const messageBytes = 64 << 10

// outgoing is a record with its place.
type outgoing struct {
	mapping.Record
	place live.Place
}

func (o outgoing) size() int { return len(o.Key) + len(o.Value) }

func (o outgoing) isDeadLetter() bool { return o.place.Step>>63 != 0 }

// outlet is a live.Outlet.
type outlet struct {
	router               *mapping.Router
	network, deadLetters string
	messages             [][]byte
}

// Outlet is for live.Config.
func (c *Connector) Outlet(network string, rules *live.Rules) live.Outlet {
	if !c.mapping.Writes(network) {
		return nil
	}
	return &outlet{router: mapping.NewRouter(c.mapping.Outputs(network), rules.Model()), network: network, deadLetters: c.mapping.DeadLetters}
}

func (o *outlet) Inputs() []string { return o.router.Inputs }

func (o *outlet) Event(at live.Place, e *event.Event, derived bool) {
	o.router.Route(e, derived, func(output int, record mapping.Record) {
		o.add(live.Place{At: at.At, Entry: at.Entry, Step: at.Step + uint64(output)}, record)
	})
}

func (o *outlet) DeadLetter(at live.Place, dead live.DeadLetter) {
	if o.deadLetters != "" {
		letter := mapping.DeadLetter{
			Network: o.network, Kind: dead.Kind, Reason: dead.Reason, Topic: dead.Topic, Partition: &dead.Partition, Offset: &dead.Offset, Size: dead.Size,
		}
		letter.Keep(dead.Value)
		o.add(at, letter.Record(o.deadLetters))
	}
}

func (o *outlet) add(at live.Place, r mapping.Record) {
	if n := len(o.messages); n == 0 || len(o.messages[n-1]) >= messageBytes {
		o.messages = append(o.messages, []byte{messageFormat})
	}
	m := o.messages[len(o.messages)-1]
	for _, number := range [...]int64{at.At, int64(at.Entry), int64(at.Step)} {
		m = binary.AppendVarint(m, number)
	}
	for _, text := range [...][]byte{[]byte(r.Topic), r.Key, r.Value} {
		if text == nil {
			m = binary.AppendVarint(m, -1)
		} else {
			m = append(binary.AppendVarint(m, int64(len(text))), text...)
		}
	}
	o.messages[len(o.messages)-1] = m
}

func (o *outlet) Take(messages []store.Message) []store.Message {
	for _, payload := range o.messages {
		messages = append(messages, store.Message{Consumer: live.OutboxConsumer, Payload: payload})
	}
	o.messages = nil
	return messages
}

var errBadMessage = errors.New("the output that waits in the store is damaged, or needs a newer Portent")

// unpack appends a message's records, which borrow from it.
func unpack(records []outgoing, message []byte) ([]outgoing, error) {
	if len(message) == 0 || message[0] != messageFormat {
		return nil, errBadMessage
	}
	rest, sound := message[1:], true
	number := func() int64 {
		n, size := binary.Varint(rest)
		rest, sound = rest[max(size, 0):], sound && size > 0
		return n
	}
	text := func() (taken []byte) {
		size := number()
		if sound = sound && size <= int64(len(rest)); sound && size >= 0 {
			taken, rest = rest[:size], rest[size:]
		}
		return taken
	}
	for len(rest) > 0 {
		place := live.Place{At: number(), Entry: uint64(number()), Step: uint64(number())}
		if records = append(records, outgoing{mapping.Record{Topic: string(text()), Key: text(), Value: text()}, place}); !sound {
			return nil, errBadMessage
		}
	}
	return records, nil
}
