package metrics

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/portent-cep/portent/server/internal/kafka"
	"github.com/portent-cep/portent/server/internal/live"
)

// docs/kafka.md lists these.
var (
	kafkaFailing       = gauge("kafka_failing", "1 if the last attempt to read or to write failed.", network, "direction")
	kafkaLag           = gauge("kafka_lag_records", "Offsets of an input's partition that are not yet in the journal.", network, "topic", "partition")
	kafkaLost          = counter("kafka_lost_records", "Offsets that Kafka deleted before they were read.", network, "topic")
	kafkaSkipped       = counter("kafka_skipped_records", "Events of shared topics whose types the network lacks.", network)
	kafkaWritten       = counter("kafka_written_records", "Records that were committed to Kafka.", network)
	kafkaUndeliverable = counter("kafka_undeliverable_records", "Records that were too large for their topics.", network)
	kafkaOutputLag     = gauge("kafka_output_lag_seconds", "How long the oldest record has waited to be written.", network)
)

type kafkaCollector struct {
	networks *live.Registry
	topics   *kafka.Connector
}

func (kafkaCollector) Describe(chan<- *prometheus.Desc) {}

func (c kafkaCollector) Collect(out chan<- prometheus.Metric) {
	for _, n := range c.networks.List() {
		s, status := scrape{out, []string{n.Name()}}, c.topics.Status(n)
		if status == nil {
			continue
		}
		if r := status.Reading; r != nil {
			s.with("in").send(kafkaFailing, oneIf(r.State == "failing"))
			s.send(kafkaSkipped, float64(r.Skipped))
			for _, topic := range r.Topics {
				s.with(topic.Topic).send(kafkaLost, float64(topic.Lost))
				for _, p := range topic.Partitions {
					s.with(topic.Topic, strconv.Itoa(int(p.Partition))).send(kafkaLag, float64(p.Lag))
				}
			}
		}
		if w := status.Writing; w != nil {
			s.with("out").send(kafkaFailing, oneIf(w.State == "failing"))
			s.send(kafkaWritten, float64(w.Written))
			s.send(kafkaUndeliverable, float64(w.Undeliverable))
			s.send(kafkaOutputLag, w.LagSeconds)
		}
	}
}
