package client

import (
	"errors"
	"fmt"
	"time"

	"github.com/IBM/sarama"
)

// Offsets are what a group commits, by topic.
type Offsets = map[string][]*sarama.PartitionOffsetMetadata

// Note returns an offset that serves only to keep a text beside a topic.
func Note(text string) []*sarama.PartitionOffsetMetadata {
	return []*sarama.PartitionOffsetMetadata{{LeaderEpoch: -1, Metadata: &text}}
}

// Notes returns a group's by topic. It waits a little for a transaction that may yet change one, or a broker that is loading them.
func (c *Client) Notes(group string) (map[string]string, error) {
	for pause := time.Millisecond; ; pause *= 2 {
		notes, err := c.notes(group)
		if pause > time.Second || !errors.Is(err, sarama.ErrUnstableOffsetCommit) && !errors.Is(err, sarama.ErrOffsetsLoadInProgress) {
			return notes, err
		}
		time.Sleep(pause)
	}
}

func (c *Client) notes(group string) (map[string]string, error) {
	coordinator, err := c.Coordinator(group)
	if err != nil {
		return nil, err
	}
	request := sarama.NewOffsetFetchRequest(Version, group, nil)
	request.RequireStable = true
	response, err := coordinator.FetchOffset(request)
	if err != nil {
		return nil, err
	}
	if response.Err != sarama.ErrNoError {
		return nil, fmt.Errorf("group %s: %w", group, response.Err)
	}
	notes := map[string]string{}
	for topic, partitions := range response.Blocks {
		if first := partitions[0]; first != nil && first.Err != sarama.ErrNoError {
			return nil, fmt.Errorf("group %s: %w", group, first.Err)
		} else if first != nil {
			notes[topic] = first.Metadata
		}
	}
	return notes, nil
}

// CommitOffsets is for a group that has no members. It passes over topics that do not exist.
func (c *Client) CommitOffsets(group string, offsets Offsets) error {
	coordinator, err := c.Coordinator(group)
	if err != nil {
		return err
	}
	request := &sarama.OffsetCommitRequest{Version: 7, ConsumerGroup: group, ConsumerGroupGeneration: sarama.GroupGenerationUndefined}
	for topic, partitions := range offsets {
		for _, p := range partitions {
			var note string
			if p.Metadata != nil {
				note = *p.Metadata
			}
			request.AddBlockWithLeaderEpoch(topic, p.Partition, p.Offset, -1, 0, note)
		}
	}
	response, err := coordinator.CommitOffset(request)
	if err != nil {
		return err
	}
	for _, partitions := range response.Errors {
		for _, code := range partitions {
			if code != sarama.ErrNoError && code != sarama.ErrUnknownTopicOrPartition {
				return fmt.Errorf("group %s: %w", group, code)
			}
		}
	}
	return nil
}

// ErrNoTopic is wrapped with the topic's name.
var ErrNoTopic = errors.New("does not exist; create it")

// Topic is what the brokers say of one.
type Topic struct {
	// ID is empty if the brokers give none.
	ID         string
	Partitions int
	Err        error
}

// Topics asks after some, in order. With create, brokers that make topics on demand make those that are missing.
func (c *Client) Topics(names []string, create bool) ([]Topic, error) {
	broker := c.LeastLoadedBroker()
	if broker == nil {
		return nil, sarama.ErrOutOfBrokers
	}
	request := sarama.NewMetadataRequest(Version, names)
	request.AllowAutoTopicCreation = create
	response, err := broker.GetMetadata(request)
	if err != nil {
		return nil, err
	}
	found := map[string]*sarama.TopicMetadata{}
	for _, t := range response.Topics {
		found[t.Name] = t
	}
	topics := make([]Topic, len(names))
	for i, name := range names {
		switch t := found[name]; {
		case t == nil || t.Err == sarama.ErrUnknownTopicOrPartition:
			topics[i].Err = fmt.Errorf("topic %s %w", name, ErrNoTopic)
		case t.Err != sarama.ErrNoError:
			topics[i].Err = fmt.Errorf("topic %s: %w", name, t.Err)
		case t.Uuid == sarama.Uuid{}:
			topics[i].Partitions = len(t.Partitions)
		default:
			topics[i] = Topic{ID: t.Uuid.String(), Partitions: len(t.Partitions)}
		}
	}
	return topics, nil
}
