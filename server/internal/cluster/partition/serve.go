package partition

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/IBM/sarama"
)

// Serve runs the partitions that the group gives to this server, until ctx ends.
func Serve(ctx context.Context, config Config) {
	m := &member{config: config, post: &post{config: config, life: ctx}, owners: map[int32]*owner{}}
	defer m.post.close()
	for ctx.Err() == nil {
		_ = config.persist(ctx, "serve the network's partitions", func() error { return m.belong(ctx) })
		if m.resigned.Swap(false) && ctx.Err() == nil {
			config.Log.Warn("giving up the network's partitions until the database answers")
			_ = config.persist(ctx, "reach the database", func() error { return m.probe(ctx) })
		}
	}
}

// member keeps a partition's state for as long as each rebalance gives it the partition again.
// Should another have had it in between, the state is behind but still sound.
type member struct {
	config Config
	post   *post
	owners map[int32]*owner
	// resigned is set once an owner could not reach the parts.
	resigned atomic.Bool
}

// probe asks for a part that no snapshot has.
func (m *member) probe(ctx context.Context) error {
	if _, err := m.config.Parts.Get(ctx, 0, 0); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// belong fails unless it has been a member for a while.
func (m *member) belong(ctx context.Context) error {
	c := m.config
	group, err := c.Dialer.Named(c.Member).DialGroup(ctx, c.work(), c.SessionTimeout, sarama.NewBalanceStrategySticky())
	if err != nil {
		return err
	}
	defer group.Close()
	group.ReadPromptly()
	for joined := false; ctx.Err() == nil && !m.resigned.Load(); joined = true {
		if err := group.Consume(ctx, []string{c.work()}, m); err != nil && joined {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

// Setup is sarama's. The offsets that it marks are never committed, and only say where to read on.
func (m *member) Setup(session sarama.ConsumerGroupSession) error {
	topic := m.config.work()
	given := session.Claims()[topic]
	maps.DeleteFunc(m.owners, func(partition int32, _ *owner) bool { return !slices.Contains(given, partition) })
	for _, partition := range given {
		if o := m.owners[partition]; o == nil {
			m.owners[partition] = newOwner(m.config, int(partition))
		} else if o.next > 0 {
			session.MarkOffset(topic, partition, o.next, "")
		}
	}
	m.config.Log.Debug("serving partitions", "partitions", given)
	return nil
}

// Cleanup is sarama's.
func (*member) Cleanup(sarama.ConsumerGroupSession) error { return nil }

// ConsumeClaim is sarama's.
func (m *member) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	ctx, o := session.Context(), m.owners[claim.Partition()]
	for ctx.Err() == nil {
		if o.next >= claim.HighWaterMarkOffset() {
			m.answer(ctx, o)
		}
		select {
		case <-ctx.Done():
		case record, open := <-claim.Messages():
			if !open {
				return nil
			}
			// A rebalance does not interrupt a request, which would cost the partition its state.
			if o.take(m.post.life, record.Offset, record.Value) != nil {
				*o = *newOwner(m.config, o.index)
				m.resigned.Store(true)
				return nil //nolint:nilerr // Returning ends the session, and Serve tells why.
			}
		}
	}
	return nil
}

func (m *member) answer(ctx context.Context, o *owner) {
	if len(o.unsent) == 0 {
		return
	}
	_, err := m.post.send(ctx, func() (records []*sarama.ProducerMessage) {
		for _, answer := range o.unsent {
			records = append(records, answer.records(m.config.results(), 0)...)
		}
		return records
	})
	if err == nil {
		clear(o.unsent)
	}
}
