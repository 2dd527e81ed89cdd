package ledger

import (
	"encoding/binary"
	"fmt"

	"github.com/IBM/sarama"

	"github.com/portent-cep/portent/server/internal/journal"
	"github.com/portent-cep/portent/server/internal/kafka/client"
)

const (
	format     = 1
	headerSize = 37
	// pieceBytes is the most that a record has of an entry.
	pieceBytes = client.MaxRecord - headerSize
	// entryCost is about what an entry takes in Kafka besides its bytes.
	entryCost = 200
)

var order = binary.LittleEndian

// mark is where an entry begins: in the topic, and counted in bytes.
type mark struct {
	offset   int64
	position uint64
	bytes    int64
}

// record is a piece of an entry.
type record struct {
	mark
	writer               uint64
	headSize, size, from int
	piece                []byte
}

// following returns the mark of the next entry, which begins at an offset or later.
func (r record) following(offset int64) mark {
	return mark{offset, r.position + 1, r.bytes + int64(r.size) + entryCost}
}

func (r record) appendHeader(value []byte) []byte {
	value = append(value, format)
	for _, number := range [...]uint64{r.writer, r.position, uint64(r.bytes)} {
		value = order.AppendUint64(value, number)
	}
	for _, number := range [...]int{r.headSize, r.size, r.from} {
		value = order.AppendUint32(value, uint32(number))
	}
	return value
}

// cut appends the messages of an entry, of which r has all but the piece.
func cut(messages []*sarama.ProducerMessage, topic string, r record, e journal.Entry) []*sarama.ProducerMessage {
	for {
		to := min(r.from+pieceBytes, r.size)
		value := r.appendHeader(make([]byte, 0, headerSize+to-r.from))
		value = append(value, e.Head[min(r.from, r.headSize):min(to, r.headSize)]...)
		value = append(value, e.Body[max(r.from-r.headSize, 0):max(to-r.headSize, 0)]...)
		messages = append(messages, &sarama.ProducerMessage{Topic: topic, Value: sarama.ByteEncoder(value)})
		if r.from = to; to == r.size {
			return messages
		}
	}
}

func parse(fetched client.Record) (record, error) {
	v := fetched.Value
	if len(v) >= headerSize && v[0] > format {
		return record{}, fmt.Errorf("%w: the record at offset %d has format %d", journal.ErrNewer, fetched.Offset, v[0])
	}
	if len(v) >= headerSize && v[0] == format {
		r := record{
			writer: order.Uint64(v[1:]), mark: mark{fetched.Offset, order.Uint64(v[9:]), int64(order.Uint64(v[17:]))},
			headSize: int(order.Uint32(v[25:])), size: int(order.Uint32(v[29:])), from: int(order.Uint32(v[33:])), piece: v[headerSize:],
		}
		if r.size <= journal.MaxGroup && r.headSize <= r.size && r.from+len(r.piece) <= r.size {
			return r, nil
		}
	}
	return record{}, fmt.Errorf("%w: the record at offset %d is not Portent's", journal.ErrDamaged, fetched.Offset)
}
