package kafka

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/portent-cep/portent/server/internal/kafka/client"
)

// take reads and writes under a transactional id that all servers share, so of two that start at once only one succeeds.
func (c *claims) take(ctx context.Context) error {
	missing, err := c.createTopics(ctx)
	if err != nil {
		return err
	}
	producer, err := c.dialer.DialProducer(ctx, c.config.Group+".claims")
	if err != nil {
		return err
	}
	defer producer.Close()
	earlier, err := c.mayTake(ctx, producer.Client)
	if err != nil {
		return err
	}
	// Kafka deletes a claim with its topic, so these only seem to be missing.
	for topic := range earlier {
		delete(missing, topic)
	}
	for group, topics := range c.topics {
		// The first beat after a missing topic appears claims it.
		topics = slices.DeleteFunc(slices.Clone(topics), func(topic string) bool { return missing[topic] })
		if len(topics) == 0 {
			continue
		}
		if err := producer.Commit(nil, group, c.notes(topics, 1)); err != nil {
			return err
		}
	}
	close(c.held)
	return nil
}

// createTopics lets brokers that make topics on demand do so, and returns those that are missing all the same.
func (c *claims) createTopics(ctx context.Context) (missing map[string]bool, _ error) {
	kafka, err := c.dialer.Dial(ctx)
	if err != nil {
		return nil, err
	}
	defer kafka.Close()
	names := slices.Concat(c.mapping.Topics())
	if c.mapping.DeadLetters != "" {
		names = append(names, c.mapping.DeadLetters)
	}
	for range 10 {
		topics, err := kafka.Topics(names, true)
		if err != nil {
			return nil, err
		}
		missing = map[string]bool{}
		for i, topic := range topics {
			if client.IsDenied(topic.Err) {
				return nil, topic.Err
			} else if topic.Err != nil {
				missing[names[i]] = true
			}
		}
		if len(missing) == 0 {
			break
		}
		sleep(ctx, 100*time.Millisecond)
	}
	return missing, ctx.Err()
}

// mayTake returns the claims that are to be replaced.
func (c *claims) mayTake(ctx context.Context, kafka *client.Client) (map[string]claim, error) {
	var first map[string]claim
	for began := time.Now(); ctx.Err() == nil; sleep(ctx, beatEvery/4) {
		others, err := c.others(kafka)
		if err != nil {
			return nil, err
		}
		if first == nil {
			first = others
		}
		doubt := false
		for topic, other := range others {
			switch {
			case other.Folder != c.own.Folder && other.Folder != c.config.TakeOver:
				return nil, fmt.Errorf("%w has the topic %s, with its data in %s; if this one replaces it, give --kafka-take-over %s, "+
					"and if both are meant to run, another --kafka-group", ErrTaken, topic, other.Place, other.Folder)
			case other.Beat == 0 || other.Place == c.own.Place:
			case other != first[topic]:
				return nil, fmt.Errorf("%w is running on the topic %s, with its data in %s; stop it first", ErrTaken, topic, other.Place)
			default:
				doubt = true
			}
		}
		if !doubt || time.Since(began) > silence {
			return others, nil
		}
	}
	return nil, ctx.Err()
}
