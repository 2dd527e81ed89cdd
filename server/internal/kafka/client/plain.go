package client

import (
	"context"
	"errors"
	"time"

	"github.com/IBM/sarama"
)

// Sender writes records to the partitions that they name, in order and outside transactions.
type Sender struct {
	*Client
	producer sarama.SyncProducer
}

// DialSender returns one that never sends a record again by itself, which could change the order.
func (d *Dialer) DialSender(ctx context.Context) (*Sender, error) {
	c, err := d.dial(ctx, func(c *sarama.Config) {
		c.Net.MaxOpenRequests, c.Producer.Retry.Max, c.Producer.Partitioner = 1, 0, sarama.NewManualPartitioner
	})
	if err != nil {
		return nil, err
	}
	producer, err := sarama.NewSyncProducerFromClient(c.Client)
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return &Sender{c, producer}, nil
}

// Send sets each record's offset. After an error any of them may have been written.
func (s *Sender) Send(records []*sarama.ProducerMessage) error {
	if err := s.producer.SendMessages(records); err != nil {
		return firstCause(err)
	}
	return nil
}

// Close does not wait for records that are under way.
func (s *Sender) Close() error {
	s.hangUp()
	return errors.Join(s.producer.Close(), s.Client.Close())
}

// Named returns a Dialer whose clients tell the brokers that name.
func (d *Dialer) Named(name string) *Dialer {
	named := *d
	named.name = name
	return &named
}

// ReadPromptly makes a member read a partition from its first record, and soon again after a failure. It comes before Consume.
func (g *Group) ReadPromptly() {
	c := &g.Client.Config().Consumer
	c.Offsets.Initial, c.Retry.Backoff, c.Fetch.Default = sarama.OffsetOldest, 100*time.Millisecond, 4<<20
	// The records of one partition wait in the buffer while it works, and must not hold up the others'.
	c.MaxProcessingTime = 10 * time.Millisecond
}
