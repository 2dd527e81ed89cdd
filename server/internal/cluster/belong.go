package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/portent-cep/portent/server/internal/kafka/client"
)

// CheckBrokers fails if the store has networks but the brokers have none of the cluster's topics. Such a server would
// be alone in a group of its own, and keep taking every network from its home. It waits for the brokers until ctx ends.
func (c *Cluster) CheckBrokers(ctx context.Context) error {
	names := []string{c.config.prefix("homes")}
	for id := range c.listing.Load().byID {
		names = append(names, c.config.journal(id))
	}
	if len(names) == 1 {
		return nil
	}
	for first := true; ; first = false {
		var topics []client.Topic
		err := c.config.withKafka(ctx, func(kafka *client.Client) (err error) {
			topics, err = kafka.Topics(names, false)
			return err
		})
		switch {
		case err == nil && slices.ContainsFunc(topics, func(t client.Topic) bool { return !errors.Is(t.Err, client.ErrNoTopic) }):
			return nil
		case err == nil:
			return fmt.Errorf("these brokers have none of the cluster's topics; give the same --kafka and --kafka-group as its other servers, "+
				"or, if Kafka has lost the topics, create %s to start without them", names[0])
		case client.IsDenied(err):
			return fmt.Errorf("cannot use Kafka: %s", client.Describe(err))
		case first && ctx.Err() == nil:
			c.config.Log.Warn("cannot look for the cluster's topics in Kafka; trying again", "error", client.Describe(err))
		}
		if !pause(ctx, time.Second) {
			return ctx.Err()
		}
	}
}
