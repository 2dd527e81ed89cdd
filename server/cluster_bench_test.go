package server

import (
	"bytes"
	"context"
	"sync"

	"github.com/IBM/sarama"

	"github.com/portent-cep/portent/internal/testservice"
	"github.com/portent-cep/portent/server/internal/kafka/client"
)

const benchPartitions = 8

// twoServers is portent as a cluster.
func twoServers(types string) copier {
	return func(h *hop, ctx context.Context, ready func()) {
		config := h.config(types)
		config.Postgres, config.Cluster, config.SnapshotEvery = testservice.Postgres(h), ClusterConfig{Name: "bench", Partitions: benchPartitions}, 64<<20
		h.serve(ctx, config, 2, ready)
	}
}

// pack puts values together, a line each, in about so many records.
func pack(topic string, values [][]byte, partitions int) (records []*sarama.ProducerMessage) {
	var body []byte
	for i, value := range values {
		body = append(append(body, value...), '\n')
		if partition := i * partitions / len(values); len(body) > client.MaxRecord*9/10 || (i+1)*partitions/len(values) != partition {
			records, body = append(records, &sarama.ProducerMessage{Topic: topic, Partition: int32(partition), Value: sarama.ByteEncoder(body)}), nil
		}
	}
	return records
}

// passThroughCluster copies each record over a cluster's hops: to a journal in a transaction, to the partitions of a
// topic, from there to another, and in a transaction to the output. As a cluster does, it packs them on the way. All hops overlap.
func (h *hop) passThroughCluster(ctx context.Context, ready func()) {
	journal, work, results := h.create(h.in+"-journal", 1), h.create(h.in+"-work", benchPartitions), h.create(h.in+"-results", 1)
	journalist, err := h.dialer.DialProducer(h.Context(), journal)
	h.must(err)
	defer journalist.Close()
	sender, err := h.dialer.DialSender(h.Context())
	h.must(err)
	defer sender.Close()
	var hops sync.WaitGroup
	defer hops.Wait()

	journalled := make(chan [][]byte, 2)
	hops.Go(func() {
		defer close(journalled)
		for records := range h.fetches(ctx, h.in) {
			var values [][]byte
			for _, r := range records {
				values = append(values, r.Value)
			}
			h.must(journalist.Commit(pack(journal, values, 1), "", nil))
			journalled <- values
		}
	})
	hops.Go(func() {
		for values := range journalled {
			h.must(sender.Send(pack(work, values, benchPartitions)))
		}
	})
	hops.Go(func() {
		h.follow(ctx, work, benchPartitions, func(records []client.Record) bool {
			answers := make([]*sarama.ProducerMessage, len(records))
			for i, r := range records {
				answers[i] = &sarama.ProducerMessage{Topic: results, Value: sarama.ByteEncoder(r.Value)}
			}
			h.must(sender.Send(answers))
			return true
		})
	})
	h.copyOut(ctx, results, ready, func(packed []byte) [][]byte { return bytes.Split(packed[:len(packed)-1], []byte("\n")) })
}
