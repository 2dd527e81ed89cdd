package source

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
)

// TopicRecords names an input that a RecordWriter made. Journals store the name and the bytes, in which numbers are varints:
//
//	the length of the head, and the head: the Topics as JSON
//	for each record: its topic's index, partition, offset, size or -1 for null, and its value as far as it is kept
const TopicRecords = "topics:1"

// keptOfTooLong is how much of a value past codec.MaxRecord is kept, to show what it was.
const keptOfTooLong = 64 << 10

// Origin is where a record lies in its topic.
type Origin struct {
	Topic     string
	Partition int32
	Offset    int64
	// Size is that of the record's value, or -1 if that is null.
	Size int64
}

func (o Origin) String() string {
	return fmt.Sprintf("topic %s, partition %d, offset %d", o.Topic, o.Partition, o.Offset)
}

func (o Origin) kept() int64 {
	if o.Size > codec.MaxRecord {
		return keptOfTooLong
	}
	return max(o.Size, 0)
}

// RecordWriter puts records of several topics in one body, in which each record counts as a line.
type RecordWriter struct {
	Body  []byte
	Count int
}

// NewRecordWriter begins a body.
func NewRecordWriter(topics []Topic) *RecordWriter {
	head, _ := json.Marshal(topics) // It is only text.
	return &RecordWriter{Body: append(binary.AppendVarint(nil, int64(len(head))), head...)}
}

// Add appends a record of the topic with that index. A nil value is null.
func (w *RecordWriter) Add(topic int, partition int32, offset int64, value []byte) {
	o := Origin{Size: int64(len(value))}
	if value == nil {
		o.Size = -1
	}
	for _, number := range [...]int64{int64(topic), int64(partition), offset, o.Size} {
		w.Body = binary.AppendVarint(w.Body, number)
	}
	w.Body, w.Count = append(w.Body, value[:o.kept()]...), w.Count+1
}

var (
	errDamagedRecords = errors.New("the batch of records is damaged")
	errNullValue      = errors.New("the record's value is null")
)

// varints reads a RecordWriter's body.
type varints struct {
	rest    []byte
	damaged bool
}

func (v *varints) number() int64 {
	number, size := binary.Varint(v.rest)
	v.rest, v.damaged = v.rest[max(size, 0):], v.damaged || size <= 0
	return number
}

func (v *varints) bytes(size int64) (taken []byte) {
	if v.damaged = v.damaged || size < 0 || size > int64(len(v.rest)); !v.damaged {
		taken, v.rest = v.rest[:size], v.rest[size:]
	}
	return taken
}

// topicReaders are those of one head, which a Body keeps for its next use.
type topicReaders struct {
	network *model.Network
	head    []byte
	all     []*TopicReader
}

func (t *topicReaders) prepare(head []byte, network *model.Network) error {
	if t.network == network && bytes.Equal(t.head, head) {
		return nil
	}
	var topics []Topic
	if json.Unmarshal(head, &topics) != nil {
		return errDamagedRecords
	}
	*t = topicReaders{network: network, head: bytes.Clone(head)}
	for _, topic := range topics {
		t.all = append(t.all, NewTopicReader(topic, network))
	}
	return nil
}

func decodeRecords(text []byte, network *model.Network) (*Body, error) {
	b, in := newBody(codec.Settings{Types: &network.Types}), varints{rest: text}
	if err := b.topics.prepare(in.bytes(in.number()), network); err != nil {
		return nil, err
	}
	var readers []*TopicReader
	for len(in.rest) > 0 {
		topic := in.number()
		o := Origin{Partition: int32(in.number()), Offset: in.number(), Size: in.number()}
		r := record{text: in.bytes(o.kept()), line: len(b.records) + 1, whole: true}
		if in.damaged || topic < 0 || topic >= int64(len(b.topics.all)) {
			return nil, errDamagedRecords
		}
		switch {
		case o.Size < 0:
			r.fault = errNullValue
		case o.Size > codec.MaxRecord:
			r.fault = codec.ErrTooLong
		}
		reader := b.topics.all[topic]
		o.Topic, readers = reader.topic.Name, append(readers, reader)
		b.Origins = append(b.Origins, o)
		b.add(r)
	}
	b.decodeEach(func(index int, text []byte) (event.Event, error) {
		e, err := readers[index].Read(text)
		if err == errSkipped { //nolint:errorlint // It is never wrapped.
			b.Skipped++
		}
		return e, err
	})
	for _, reader := range b.topics.all {
		reader.moveCounts(b.Tally)
	}
	return b, nil
}
