package server

import (
	"bytes"
	"context"
	"crypto/rand"
	"iter"
	"log/slog"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/IBM/sarama"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/testservice"
	"github.com/portent-cep/portent/scenarios/fraud"
	"github.com/portent-cep/portent/server/internal/kafka/client"
)

// hop is a topic in and a topic out, of one partition each.
type hop struct {
	*testing.B
	broker, in, out string
	dialer          *client.Dialer
	admin           sarama.ClusterAdmin
}

func newHop(b *testing.B) *hop {
	name := rand.Text()
	h := &hop{B: b, broker: testservice.Kafka(b), in: name + "-in", out: name + "-out"}
	var err error
	h.dialer, err = client.NewDialer(client.Settings{Brokers: []string{h.broker}})
	h.must(err)
	h.admin, err = sarama.NewClusterAdmin([]string{h.broker}, nil)
	h.must(err)
	for _, topic := range []string{h.in, h.out, h.out + "-alerts"} {
		h.create(topic, 1)
	}
	return h
}

func (h *hop) create(topic string, partitions int32) string {
	h.must(h.admin.CreateTopic(topic, &sarama.TopicDetail{NumPartitions: partitions, ReplicationFactor: 1}, false))
	kafka, err := h.dialer.Dial(h.Context())
	h.must(err)
	defer kafka.Close()
	for partition := int32(0); partition < partitions; {
		if _, err := kafka.GetOffset(topic, partition, sarama.OffsetNewest); err == nil {
			partition++
		}
		h.must(h.Context().Err())
	}
	return topic
}

// clear deletes its topics, and those that a cluster has made.
func (h *hop) clear() {
	topics, err := h.admin.ListTopics()
	h.must(err)
	for topic := range topics {
		if strings.HasPrefix(topic, strings.TrimSuffix(h.in, "in")) {
			h.must(h.admin.DeleteTopic(topic))
		}
	}
	h.must(h.admin.Close())
}

func (h *hop) must(err error) {
	if err != nil {
		panic(err) // It may be on any goroutine.
	}
}

// follow gives a topic's committed records to each, until that returns false or ctx ends.
func (h *hop) follow(ctx context.Context, topic string, partitions int, each func([]client.Record) bool) {
	kafka, err := h.dialer.Dial(h.Context())
	h.must(err)
	defer kafka.Close()
	for next := make([]int64, partitions); ctx.Err() == nil; {
		leader, err := kafka.Leader(topic, 0)
		h.must(err)
		request := client.NewFetch(100*time.Millisecond, 16<<20)
		for partition, offset := range next {
			request.AddBlock(topic, int32(partition), offset, 1<<20, -1)
		}
		response, err := leader.Fetch(request)
		h.must(err)
		var records []client.Record
		for partition := range next {
			records, next[partition], err = client.Committed(records, response.GetBlock(topic, int32(partition)), next[partition])
			h.must(err)
		}
		if len(records) > 0 && !each(records) {
			return
		}
	}
}

// fetches yields what has come since it last did, and fetches more meanwhile.
func (h *hop) fetches(ctx context.Context, topic string) iter.Seq[[]client.Record] {
	fetched := make(chan []client.Record, 4)
	go func() {
		defer close(fetched)
		h.follow(ctx, topic, 1, func(records []client.Record) bool {
			fetched <- records
			return true
		})
	}()
	return func(yield func([]client.Record) bool) {
		for records := range fetched {
			for len(fetched) > 0 {
				records = append(records, <-fetched...)
			}
			if !yield(records) {
				return
			}
		}
	}
}

// A copier takes events from a hop's input to its output until ctx ends, and says when it is ready.
type copier func(h *hop, ctx context.Context, ready func())

func (h *hop) passThrough(ctx context.Context, ready func()) {
	h.copyOut(ctx, h.in, ready, func(value []byte) [][]byte { return [][]byte{value} })
}

// copyOut writes the events of each fetch to the output, in a transaction with its offset.
func (h *hop) copyOut(ctx context.Context, topic string, ready func(), events func(value []byte) [][]byte) {
	producer, err := h.dialer.DialProducer(h.Context(), h.in)
	h.must(err)
	defer producer.Close()
	ready()
	for records := range h.fetches(ctx, topic) {
		messages := make([]*sarama.ProducerMessage, 0, len(records))
		for _, r := range records {
			for _, e := range events(r.Value) {
				messages = append(messages, &sarama.ProducerMessage{Topic: h.out, Value: sarama.ByteEncoder(e)})
			}
		}
		h.must(producer.Commit(messages, h.in, client.Offsets{topic: {{Offset: records[len(records)-1].Offset + 1}}}))
	}
}

// config runs the fraud rules and writes their alerts. It also writes the inputs of some types, by which it is timed.
func (h *hop) config(types string) Config {
	rules, err := os.ReadFile("../rules/fraud.json")
	h.must(err)
	rules = bytes.Replace(rules, []byte(`"events": [`), []byte(`"time": {"clock": "event"}, "events": [{"name": "Probe"},`), 1)
	return Config{
		Listen: "127.0.0.1:0", Data: h.TempDir(), Kinds: []epn.Kinds{agents.Builtin()}, Log: slog.New(slog.DiscardHandler),
		Rules: map[string][]byte{"fraud": rules},
		Kafka: KafkaConfig{Brokers: []string{h.broker}, Group: h.in, In: []string{h.in}, Out: []string{h.out + "?type=" + types, h.out + "-alerts"}},
	}
}

// serve starts the servers one after another. Only the last has the rules, so that none reads before it is ready.
func (h *hop) serve(ctx context.Context, config Config, count int, ready func()) {
	var servers sync.WaitGroup
	defer servers.Wait()
	for i := range count {
		own, started := config, make(chan struct{})
		if own.OnReady = func(net.Addr) { close(started) }; i < count-1 {
			own.Rules = nil
		}
		servers.Go(func() { h.must(Run(ctx, own)) })
		<-started
	}
	ready()
}

func oneServer(types string) copier {
	return func(h *hop, ctx context.Context, ready func()) { h.serve(ctx, h.config(types), 1, ready) }
}

// Every probeEvery-th event is a probe.
const probeEvery = 100

// produce sends events at once, or at some rate a second. It returns when each was due.
func (h *hop) produce(events [][]byte, rate int) (due []time.Time) {
	config := sarama.NewConfig()
	config.Producer.Return.Errors, config.Net.MaxOpenRequests = false, 1
	producer, err := sarama.NewAsyncProducer([]string{h.broker}, config)
	h.must(err)
	began := time.Now()
	for i, e := range events {
		if rate > 0 {
			due = append(due, began.Add(time.Duration(i)*time.Second/time.Duration(rate)))
			time.Sleep(time.Until(due[i]))
		}
		producer.Input() <- &sarama.ProducerMessage{Topic: h.in, Value: sarama.ByteEncoder(e)}
	}
	h.must(producer.Close())
	return due
}

// measure runs a copier, and once that is ready calls load. It returns when each probe came out.
func (h *hop) measure(run copier, count int, load func()) (seen []time.Time) {
	defer h.clear()
	ctx, stop := context.WithCancel(h.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() { run(h, ctx, func() { running.Go(load) }) })
	h.follow(ctx, h.out, 1, func(records []client.Record) bool {
		for _, r := range records {
			if bytes.HasPrefix(r.Value, []byte(`{"Name":"Probe"`)) {
				seen = append(seen, time.Now())
			}
		}
		return len(seen) < count/probeEvery
	})
	return seen
}

// BenchmarkKafka sets a server, and a cluster of two, beside a program that only copies records over the same hops, with the same client and the same transactions.
func BenchmarkKafka(b *testing.B) {
	const backlog, rate, seconds = 500_000, 10_000, 10
	start := time.Date(2026, 3, 2, 8, 0, 0, 0, time.UTC)
	simulation := fraud.New(fraud.Settings{Seed: 1, Cards: 1_000_000, Rate: 300, AttackEvery: time.Second, Start: start})
	events := make([][]byte, backlog)
	for i := range events {
		payment, _ := simulation.Next(start.AddDate(1, 0, 0))
		if events[i] = bytes.TrimSpace(payment.AppendJSON(nil)); (i+1)%probeEvery == 0 {
			events[i] = []byte(`{"Name":"Probe"}`)
		}
	}
	measure := func(b *testing.B, run copier) (perSecond, p99 float64) {
		h := newHop(b)
		h.produce(events, 0)
		seen := h.measure(run, backlog, func() {})
		// The first tenth is for connecting, and for a cluster to share its work out.
		perSecond = backlog * 0.9 / seen[len(seen)-1].Sub(seen[len(seen)/10]).Seconds()

		var due []time.Time
		h = newHop(b)
		seen = h.measure(run, rate*seconds, func() { due = h.produce(events[:rate*seconds], rate) })
		var delays []time.Duration
		// The first second is for connecting.
		for i := rate / probeEvery; i < len(seen); i++ {
			delays = append(delays, seen[i].Sub(due[(i+1)*probeEvery-1]))
		}
		slices.Sort(delays)
		return perSecond, delays[len(delays)*99/100].Seconds() * 1000
	}
	for _, mode := range []struct {
		name       string
		plain, own copier
	}{
		{"one/alerts", (*hop).passThrough, oneServer("Probe")},
		{"one/alerts and inputs", (*hop).passThrough, oneServer("Probe+Transaction")},
		{"cluster/alerts", (*hop).passThroughCluster, twoServers("Probe")},
		{"cluster/alerts and inputs", (*hop).passThroughCluster, twoServers("Probe+Transaction")},
	} {
		b.Run(mode.name, func(b *testing.B) {
			for b.Loop() {
				copyRate, copyP99 := measure(b, mode.plain)
				ownRate, ownP99 := measure(b, mode.own)
				for unit, value := range map[string]float64{
					"copy-events/s": copyRate, "events/s": ownRate, "rate/copy": ownRate / copyRate,
					"copy-p99-ms": copyP99, "p99-ms": ownP99, "p99/copy": ownP99 / copyP99, "ns/op": 0,
				} {
					b.ReportMetric(value, unit)
				}
			}
		})
	}
}
