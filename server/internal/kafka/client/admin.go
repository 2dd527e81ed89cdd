package client

import (
	"errors"
	"fmt"

	"github.com/IBM/sarama"
)

// replicas is how many brokers hold a topic of Portent's own, if there are so many.
const replicas = 3

// CreateTopic makes a topic of Portent's own, unless it exists. Kafka deletes none of its records until Trim asks for that.
func (c *Client) CreateTopic(name string, partitions int) error {
	admin, err := sarama.NewClusterAdminFromClient(c.Client)
	if err != nil {
		return err
	}
	detail := &sarama.TopicDetail{
		NumPartitions: int32(partitions), ReplicationFactor: int16(min(replicas, len(c.Brokers()))),
		ConfigEntries: map[string]*string{
			"cleanup.policy": new("delete"), "retention.ms": new("-1"), "retention.bytes": new("-1"),
			"max.message.bytes": new("2097152"), "unclean.leader.election.enable": new("false"),
			// Only whole segments leave the disk.
			"segment.bytes": new("134217728"),
		},
	}
	if err := admin.CreateTopic(name, detail, false); err != nil && !errors.Is(err, sarama.ErrTopicAlreadyExists) {
		return fmt.Errorf("create the topic %s: %w", name, err)
	}
	return nil
}

// DeleteTopic deletes one, if it exists.
func (c *Client) DeleteTopic(name string) error {
	admin, err := sarama.NewClusterAdminFromClient(c.Client)
	if err != nil {
		return err
	}
	if err := admin.DeleteTopic(name); err != nil && !errors.Is(err, sarama.ErrUnknownTopicOrPartition) {
		return fmt.Errorf("delete the topic %s: %w", name, err)
	}
	return nil
}

// Trim deletes the records of some partitions that lie before an offset.
func (c *Client) Trim(topic string, before map[int32]int64) error {
	admin, err := sarama.NewClusterAdminFromClient(c.Client)
	if err != nil {
		return err
	}
	return admin.DeleteRecords(topic, before)
}
