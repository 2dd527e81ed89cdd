package client

import (
	"context"
	"errors"
	"time"

	"github.com/IBM/sarama"
)

// Group is a membership of a consumer group.
type Group struct {
	sarama.ConsumerGroup
	Client *Client
}

// leaveWithin is how long the connections outlast a Group's context, so that it can say that it leaves.
const leaveWithin = time.Second

// DialGroup returns a member that has yet to join. Kafka drops one that has been silent for the timeout.
func (d *Dialer) DialGroup(ctx context.Context, id string, timeout time.Duration, strategy sarama.BalanceStrategy) (*Group, error) {
	c, err := d.dial(context.WithoutCancel(ctx), func(c *sarama.Config) {
		g := &c.Consumer.Group
		// Only the answer to a heartbeat tells of a rebalance.
		g.Session.Timeout, g.Heartbeat.Interval = timeout, min(timeout/4, 250*time.Millisecond)
		g.Rebalance.GroupStrategies, g.Rebalance.Timeout, g.Rebalance.Retry.Backoff = []sarama.BalanceStrategy{strategy}, timeout, 50*time.Millisecond
		// A request to join is answered when the last member has joined, or has been given up.
		c.Net.ReadTimeout += timeout
	})
	if err != nil {
		return nil, err
	}
	unbind, hangUp := context.AfterFunc(ctx, func() { time.AfterFunc(leaveWithin, c.hangUp) }), c.hangUp
	group, err := sarama.NewConsumerGroupFromClient(id, c.Client)
	own := &Client{c.Client, func() { unbind(); hangUp() }}
	if err != nil {
		return nil, errors.Join(err, own.Close())
	}
	return &Group{group, own}, nil
}

// Close leaves the group, if the brokers answer.
func (g *Group) Close() error {
	defer time.AfterFunc(leaveWithin, g.Client.hangUp).Stop()
	return errors.Join(g.ConsumerGroup.Close(), g.Client.Close())
}
