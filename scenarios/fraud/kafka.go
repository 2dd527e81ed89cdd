package fraud

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/IBM/sarama"

	"github.com/portent-cep/portent/internal/client"
)

// KafkaProducer writes payments to a topic, keyed by card. It waits out brokers that are restarting.
func KafkaProducer(brokers []string, topic string) (_ Sink, done func() error, _ error) {
	config := sarama.NewConfig()
	config.ClientID, config.Metadata.Full = "portent-simulator", false
	config.Producer.Partitioner, config.Producer.Return.Successes = sarama.NewMurmur2Partitioner, true
	config.Producer.Idempotent, config.Producer.RequiredAcks, config.Net.MaxOpenRequests = true, sarama.WaitForAll, 1
	config.Producer.Retry.Max, config.Producer.Retry.Backoff = int(client.Patience/time.Second), time.Second
	producer, err := sarama.NewSyncProducer(brokers, config)
	if err != nil {
		return nil, nil, err
	}
	return func(_ context.Context, batch []Payment) error {
		records := make([]*sarama.ProducerMessage, len(batch))
		for i := range batch {
			value := bytes.TrimSpace(batch[i].AppendJSON(nil))
			records[i] = &sarama.ProducerMessage{Topic: topic, Key: sarama.StringEncoder(batch[i].card.number), Value: sarama.ByteEncoder(value)}
		}
		err := producer.SendMessages(records)
		if all, _ := errors.AsType[sarama.ProducerErrors](err); len(all) > 0 {
			return fmt.Errorf("topic %s: %w", topic, all[0].Err)
		}
		return err
	}, producer.Close, nil
}
