//go:build unix

package kafka

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/google/go-cmp/cmp"

	"github.com/portent-cep/portent/internal/testservice"
	"github.com/portent-cep/portent/scenarios/internal/process"

	// Without these, go test would reuse a result after the program had changed.
	_ "github.com/portent-cep/portent/agents"
	_ "github.com/portent-cep/portent/server"
)

var binary string

func TestMain(m *testing.M) {
	flag.Parse()
	dir, err := os.MkdirTemp("", "kafka-")
	if err == nil {
		defer os.RemoveAll(dir)
		binary, err = process.Build(dir)
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

// rig is one test's share of a broker, with a data folder. In its arguments, @ stands for the start of its topics' names.
type rig struct {
	testing.TB
	broker, prefix, data string
	client               sarama.Client
	// cluster has the flags that make each server a member of one, if any.
	cluster []string
}

// newRig uses the shared broker.
func newRig(t *testing.T) *rig {
	t.Helper()
	broker := testservice.Kafka(t)
	if testing.Short() {
		t.Skip("the race detector does not see into the program")
	}
	t.Parallel()
	return rigOn(t, broker)
}

// bothWays runs a test on lone servers, and on those of a cluster.
func bothWays(t *testing.T, test func(*rig)) {
	t.Parallel()
	t.Run("alone", func(t *testing.T) { test(newRig(t)) })
	t.Run("in a cluster", func(t *testing.T) { test(newRig(t).inCluster()) })
}

func (r *rig) inCluster() *rig {
	r.cluster = []string{"--cluster=trial", "--cluster-timeout=3s", "--cluster-partitions=4", "--postgres", testservice.Postgres(r.TB)}
	return r
}

func rigOn(t testing.TB, broker string) *rig {
	r := &rig{TB: t, broker: broker, prefix: rand.Text()[:10] + "-", data: filepath.Join(t.TempDir(), "data")}
	r.reconnect()
	// A new broker makes its own topics when they are first needed.
	_, err := r.client.Coordinator(r.prefix)
	r.must(errors.Join(err, r.producer("@warm-up").Close()))
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) name(text string) string { return strings.ReplaceAll(text, "@", r.prefix) }

func clientConfig() *sarama.Config {
	c := sarama.NewConfig()
	c.Version, c.Metadata.Full, c.Metadata.AllowAutoTopicCreation = sarama.V2_8_0_0, false, false
	c.Metadata.Retry.Max, c.Metadata.Retry.Backoff, c.Consumer.Retry.Backoff = 300, 50*time.Millisecond, 50*time.Millisecond
	c.Consumer.IsolationLevel, c.Consumer.MaxWaitTime = sarama.ReadCommitted, 20*time.Millisecond
	c.Producer.Partitioner, c.Producer.Return.Successes, c.Producer.MaxMessageBytes = sarama.NewManualPartitioner, true, 4<<20
	c.Producer.Idempotent, c.Producer.RequiredAcks, c.Net.MaxOpenRequests, c.Producer.Retry.Max = true, sarama.WaitForAll, 1, 300
	c.Producer.Transaction.Retry.Max, c.Producer.Flush.MaxMessages = 600, 500
	return c
}

func (r *rig) reconnect() {
	client, err := sarama.NewClient([]string{r.broker}, clientConfig())
	r.must(err)
	r.Cleanup(func() { client.Close() })
	r.client = client
}

// until waits for a condition that says what is still wrong.
func (r *rig) until(wrong func() error) {
	r.Helper()
	poll, giveUp := time.NewTicker(20*time.Millisecond), time.Now().Add(2*time.Minute)
	defer poll.Stop()
	for err := wrong(); err != nil; err = wrong() {
		if now := <-poll.C; now.After(giveUp) {
			r.Fatal(err)
		}
	}
}

func (r *rig) admin() sarama.ClusterAdmin {
	admin, err := sarama.NewClusterAdminFromClient(r.client)
	r.must(err)
	return admin
}

// create makes a topic, with settings as name and value.
func (r *rig) create(topic string, partitions int32, settings ...string) {
	r.Helper()
	detail := &sarama.TopicDetail{NumPartitions: partitions, ReplicationFactor: 1, ConfigEntries: map[string]*string{}}
	for i := 0; i < len(settings); i += 2 {
		detail.ConfigEntries[settings[i]] = &settings[i+1]
	}
	r.must(r.admin().CreateTopic(r.name(topic), detail, false))
	r.awaitPartition(topic, partitions-1)
}

func (r *rig) awaitPartition(topic string, number int32) {
	r.until(func() error {
		_ = r.client.RefreshMetadata(r.name(topic))
		_, err := r.client.GetOffset(r.name(topic), number, sarama.OffsetNewest)
		return err
	})
}

const null = "(null)"

func (r *rig) records(topic string, partition int32, values ...string) (records []*sarama.ProducerMessage) {
	for _, value := range values {
		record := &sarama.ProducerMessage{Topic: r.name(topic), Partition: partition}
		if records = append(records, record); value != null {
			record.Value = sarama.StringEncoder(value)
		}
	}
	return records
}

// producer is transactional if it has an id.
func (r *rig) producer(id string) sarama.SyncProducer {
	config := clientConfig()
	config.Producer.Transaction.ID = r.name(id)
	producer, err := sarama.NewSyncProducer([]string{r.broker}, config)
	r.must(err)
	return producer
}

func (r *rig) produce(topic string, partition int32, values ...string) {
	r.Helper()
	r.awaitPartition(topic, partition)
	producer := r.producer("")
	defer producer.Close()
	r.must(producer.SendMessages(r.records(topic, partition, values...)))
}

func event(name, id string, at int) string {
	return fmt.Sprintf(`{"Name":%q,"id":%q,"OccurrenceTime":%d}`, name, id, at)
}

// read returns a partition's first committed records, once it has so many.
func (r *rig) read(topic string, partition int32, count int) (records []*sarama.ConsumerMessage) {
	r.Helper()
	consumer, err := sarama.NewConsumerFromClient(r.client)
	r.must(err)
	defer consumer.Close()
	var from sarama.PartitionConsumer
	r.until(func() (err error) {
		from, err = consumer.ConsumePartition(r.name(topic), partition, sarama.OffsetOldest)
		return err
	})
	defer from.Close()
	for giveUp := time.After(2 * time.Minute); len(records) < count; {
		select {
		case record := <-from.Messages():
			records = append(records, record)
		case <-giveUp:
			r.Fatalf("%s has %d of %d records: %.2000s", topic, len(records), count, values(records))
		}
	}
	return records
}

func values(records []*sarama.ConsumerMessage) (texts []string) {
	for _, record := range records {
		texts = append(texts, string(record.Value))
	}
	return texts
}

// expect demands that the topic @out begins with some events, each as its name, its id and its time.
func (r *rig) expect(want ...string) {
	r.Helper()
	r.expectIn("@out", want...)
}

func (r *rig) expectIn(topic string, want ...string) {
	r.Helper()
	var got []string
	for _, record := range r.read(topic, 0, len(want)) {
		var e struct {
			Name, ID       string
			OccurrenceTime time.Time
		}
		r.must(json.Unmarshal(record.Value, &e))
		got = append(got, fmt.Sprint(e.Name, " ", e.ID, " ", e.OccurrenceTime.UnixMilli()))
	}
	r.same(want, got)
}

func (r *rig) same(want, got any) {
	r.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		r.Fatalf("-want +got:\n%.4000s", diff)
	}
}

// rules returns the flag for a file of testdata, with pairs of texts replaced.
func (r *rig) rules(name string, replace ...string) string {
	text, err := os.ReadFile("testdata/" + name + ".json")
	r.must(err)
	path := filepath.Join(r.TempDir(), name+".json")
	r.must(os.WriteFile(path, []byte(strings.NewReplacer(replace...).Replace(string(text))), 0o600))
	return "--rules=" + path
}

var idling = []string{`"idle": 0`, `"idle": 50`}

const in, out = "--kafka-in=@in", "--kafka-out=@out"

// server is one run of the program.
type server struct {
	*process.Server
	r *rig
}

func (r *rig) launch(flags ...string) server {
	r.Helper()
	all := append([]string{"--kafka", r.broker, "--kafka-group", r.prefix}, r.cluster...)
	for _, flag := range flags {
		all = append(all, r.name(flag))
	}
	s, err := process.Launch(binary, r.data, all...)
	r.must(err)
	r.Cleanup(func() {
		if s.Kill(); r.Failed() {
			r.Log(s.Log())
		}
	})
	return server{s, r}
}

func (r *rig) start(flags ...string) server {
	r.Helper()
	s := r.launch(flags...)
	if !s.Reaches(s.Ready) {
		r.Fatal("the server did not start")
	}
	return s
}

// shows waits until the answer at a path has all the texts.
func (s server) shows(path string, texts ...string) {
	s.r.Helper()
	s.r.until(func() error {
		answer, err := s.Call("GET", path, nil)
		return errors.Join(err, s.r.lacks(string(answer), texts))
	})
}

func (s server) status(network string, texts ...string) {
	s.r.Helper()
	s.shows(process.Path(network)+"/status", texts...)
}

func (s server) logs(texts ...string) {
	s.r.Helper()
	s.r.until(func() error { return s.r.lacks(s.Log(), texts) })
}

func (s server) ends(status int, texts ...string) {
	s.r.Helper()
	select {
	case <-s.Ended:
	case <-time.After(2 * time.Minute):
		s.r.Fatal("the server still runs")
	}
	s.r.must(s.r.lacks(s.Log(), texts))
	s.r.same(status, s.Wait())
}

func (s server) call(method, path, body string) {
	s.r.Helper()
	_, err := s.Call(method, path, []byte(body))
	s.r.must(err)
}

func (r *rig) lacks(whole string, texts []string) error {
	for _, text := range texts {
		if !strings.Contains(whole, r.name(text)) {
			return fmt.Errorf("want %s in %s", r.name(text), whole)
		}
	}
	return nil
}
