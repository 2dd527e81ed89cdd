package partition

import (
	"context"
	"slices"
	"sync"

	"github.com/IBM/sarama"

	"github.com/portent-cep/portent/internal/wire"
	"github.com/portent-cep/portent/server/internal/kafka/client"
)

// message is a request or its answer. It is cut into records, each of which has, in the encodings of package wire:
//
//	format | the fields of its head | the record's number | whether it is the last | a piece of the body
type message struct {
	head
	body []byte
}

type head struct {
	// term is random, and serial counts the term's requests to the partition from 1. An answer has those of its request.
	term, serial, partition uint64
	kind                    kind
	// position is that of a snapshot.
	position uint64
	// writer keeps apart the records of two owners that answer at once.
	writer uint64
}

type kind uint64

const (
	kindCall kind = iota
	kindSave
	kindLoad
	kindAnswer
	// kindLost has the reason for its body.
	kindLost
)

const (
	format    = 1
	pieceSize = client.MaxRecord - 1000
)

func (m message) records(topic string, partition int) (records []*sarama.ProducerMessage) {
	for number, rest := 0, m.body; number == 0 || len(rest) > 0; number++ {
		piece := rest[:min(len(rest), pieceSize)]
		rest = rest[len(piece):]
		var w wire.Writer
		for _, n := range [...]uint64{format, m.term, m.serial, m.partition, uint64(m.kind), m.position, m.writer, uint64(number)} {
			w.Uint(n)
		}
		w.Bool(len(rest) == 0)
		records = append(records, &sarama.ProducerMessage{Topic: topic, Partition: int32(partition), Value: sarama.ByteEncoder(append(w.Bytes, piece...))})
	}
	return records
}

// assembly puts messages together. One whose sending failed is sent again whole, so a record may come twice or too soon.
type assembly map[head][][]byte

// add returns a message if the record completes one. It passes over a record that is none of ours.
func (a assembly) add(record []byte) (m message, complete bool) {
	r := &wire.Reader{Bytes: record}
	r.Require(r.Uint() == format)
	m.head = head{r.Uint(), r.Uint(), r.Uint(), kind(r.Uint()), r.Uint(), r.Uint()}
	number, last := r.Uint(), r.Bool()
	pieces := a[m.head]
	switch {
	case r.Err != nil || number != uint64(len(pieces)):
		return m, false
	case !last:
		a[m.head] = append(pieces, r.Bytes)
		return m, false
	}
	delete(a, m.head)
	m.body = slices.Concat(append(pieces, r.Bytes)...)
	return m, true
}

// post sends records until it has succeeded. It is safe for concurrent use.
type post struct {
	config Config
	life   context.Context //nolint:containedctx // It is the life of the connections.
	mu     sync.RWMutex
	sender *client.Sender
}

// send returns the records that went through, with their offsets.
func (p *post) send(ctx context.Context, build func() []*sarama.ProducerMessage) (sent []*sarama.ProducerMessage, err error) {
	err = p.config.persist(ctx, "write to a topic of the partitions", func() error {
		if err := p.dial(); err != nil {
			return err
		}
		sent = build()
		failed, err := p.try(sent)
		if err != nil {
			p.drop(failed)
		}
		return err
	})
	return sent, err
}

func (p *post) dial() (err error) {
	p.mu.RLock()
	dialled := p.sender != nil
	p.mu.RUnlock()
	if dialled {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.sender == nil {
		p.sender, err = p.config.Dialer.DialSender(p.life)
	}
	return err
}

// try keeps the sender open while it is in use, since sarama panics otherwise.
func (p *post) try(records []*sarama.ProducerMessage) (*client.Sender, error) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	if p.sender == nil {
		return nil, sarama.ErrClosedClient
	}
	return p.sender, p.sender.Send(records)
}

// drop closes a sender, unless that has been done.
func (p *post) drop(sender *client.Sender) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if sender != nil && p.sender == sender {
		p.sender.Close()
		p.sender = nil
	}
}

// close follows the last send.
func (p *post) close() { p.drop(p.sender) }
