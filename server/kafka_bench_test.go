package server

import (
	"bytes"
	"context"
	"crypto/rand"
	"log/slog"
	"net"
	"os"
	"slices"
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
}

func newHop(b *testing.B) *hop {
	name := rand.Text()
	h := &hop{B: b, broker: testservice.Kafka(b), in: name + "-in", out: name + "-out"}
	var err error
	h.dialer, err = client.NewDialer(client.Settings{Brokers: []string{h.broker}})
	h.must(err)
	admin, err := sarama.NewClusterAdmin([]string{h.broker}, nil)
	h.must(err)
	for _, topic := range []string{h.in, h.out, h.out + "-alerts"} {
		h.must(admin.CreateTopic(topic, &sarama.TopicDetail{NumPartitions: 1, ReplicationFactor: 1}, false))
		b.Cleanup(func() { h.must(admin.DeleteTopic(topic)) })
	}
	return h
}

func (h *hop) must(err error) {
	if err != nil {
		panic(err) // It may be on any goroutine.
	}
}

// follow gives a topic's committed records to each, until that returns false or ctx ends.
func (h *hop) follow(ctx context.Context, topic string, each func([]client.Record) bool) {
	kafka, err := h.dialer.Dial(h.Context())
	h.must(err)
	defer kafka.Close()
	for next := int64(0); ctx.Err() == nil; {
		leader, err := kafka.Leader(topic, 0)
		h.must(err)
		request := client.NewFetch(100*time.Millisecond, 1<<20)
		request.AddBlock(topic, 0, next, 1<<20, -1)
		response, err := leader.Fetch(request)
		h.must(err)
		var records []client.Record
		records, next, err = client.Committed(nil, response.GetBlock(topic, 0), next)
		if h.must(err); len(records) > 0 && !each(records) {
			return
		}
	}
}

// passThrough copies each fetch in a transaction with its offset, and fetches the next meanwhile.
func (h *hop) passThrough(ctx context.Context, ready func()) {
	producer, err := h.dialer.DialProducer(h.Context(), h.in)
	h.must(err)
	defer producer.Close()
	fetched := make(chan []client.Record, 4)
	go func() {
		defer close(fetched)
		h.follow(ctx, h.in, func(records []client.Record) bool {
			fetched <- records
			return true
		})
	}()
	ready()
	for records := range fetched {
		for len(fetched) > 0 {
			records = append(records, <-fetched...)
		}
		messages := make([]*sarama.ProducerMessage, len(records))
		for i, r := range records {
			messages[i] = &sarama.ProducerMessage{Topic: h.out, Value: sarama.ByteEncoder(r.Value)}
		}
		h.must(producer.Commit(messages, h.in, client.Offsets{h.in: {{Offset: records[len(records)-1].Offset + 1}}}))
	}
}

// portent runs the fraud rules and writes their alerts. It also writes the inputs of some types, by which it is timed.
func portent(types string) func(*hop, context.Context, func()) {
	return func(h *hop, ctx context.Context, ready func()) {
		rules, err := os.ReadFile("../rules/fraud.json")
		h.must(err)
		rules = bytes.Replace(rules, []byte(`"events": [`), []byte(`"time": {"clock": "event"}, "events": [{"name": "Probe"},`), 1)
		h.must(Run(ctx, Config{
			Listen: "127.0.0.1:0", Data: h.TempDir(), Kinds: []epn.Kinds{agents.Builtin()}, Log: slog.New(slog.DiscardHandler),
			Rules: map[string][]byte{"fraud": rules}, OnReady: func(net.Addr) { ready() },
			Kafka: KafkaConfig{Brokers: []string{h.broker}, Group: h.in, In: []string{h.in}, Out: []string{h.out + "?type=" + types, h.out + "-alerts"}},
		}))
	}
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
func (h *hop) measure(copier func(*hop, context.Context, func()), count int, load func()) (seen []time.Time) {
	ctx, stop := context.WithCancel(h.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() { copier(h, ctx, func() { running.Go(load) }) })
	h.follow(ctx, h.out, func(records []client.Record) bool {
		for _, r := range records {
			if bytes.HasPrefix(r.Value, []byte(`{"Name":"Probe"`)) {
				seen = append(seen, time.Now())
			}
		}
		return len(seen) < count/probeEvery
	})
	return seen
}

// BenchmarkKafka sets a server beside a program that only copies records, with the same client and the same transactions.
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
	measure := func(b *testing.B, copier func(*hop, context.Context, func())) (perSecond, p99 float64) {
		h, began := newHop(b), time.Time{}
		h.produce(events, 0)
		seen := h.measure(copier, backlog, func() { began = time.Now() })
		perSecond = backlog / seen[len(seen)-1].Sub(began).Seconds()

		var due []time.Time
		h = newHop(b)
		seen = h.measure(copier, rate*seconds, func() { due = h.produce(events[:rate*seconds], rate) })
		var delays []time.Duration
		// The first second is for connecting.
		for i := rate / probeEvery; i < len(seen); i++ {
			delays = append(delays, seen[i].Sub(due[(i+1)*probeEvery-1]))
		}
		slices.Sort(delays)
		return perSecond, delays[len(delays)*99/100].Seconds() * 1000
	}
	for _, mode := range [][2]string{{"alerts", "Probe"}, {"alerts and inputs", "Probe+Transaction"}} {
		b.Run(mode[0], func(b *testing.B) {
			for b.Loop() {
				copyRate, copyP99 := measure(b, (*hop).passThrough)
				ownRate, ownP99 := measure(b, portent(mode[1]))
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
