package partition

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/IBM/sarama"

	"github.com/portent-cep/portent/internal/backstage"
	"github.com/portent-cep/portent/server/internal/kafka/client"
)

// Link is a home's way to its partitions. A call waits through any outage and any move, until the link's context ends.
// Every error wraps backstage.ErrCutOff, and after one the link is of no more use.
type Link struct {
	config Config
	life   context.Context //nolint:containedctx // A link lasts as long as it does.
	cut    context.CancelCauseFunc

	mu      sync.Mutex
	post    *post
	term    uint64
	serials []uint64
	// reader is nil while it has to be dialled, and next is the offset of the next result.
	reader  *client.Client
	next    int64
	answers assembly
}

// Connect begins a term. The partitions serve it from its first call or Load on, and no earlier one.
func Connect(ctx context.Context, config Config) (*Link, error) {
	l := &Link{config: config, term: rand.Uint64(), serials: make([]uint64, config.Count), answers: assembly{}}
	err := config.withClient(ctx, func(kafka *client.Client) (err error) {
		l.next, err = kafka.GetOffset(config.results(), 0, sarama.OffsetNewest)
		if errors.Is(err, sarama.ErrUnknownTopicOrPartition) {
			return errors.Join(err, Create(ctx, config))
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%w: topic %s: %w", backstage.ErrCutOff, config.results(), err)
	}
	l.life, l.cut = context.WithCancelCause(ctx)
	l.post = &post{config: config, life: l.life}
	context.AfterFunc(l.life, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.post.close()
		l.hangUp()
	})
	return l, nil
}

// Count is backstage.Partitions'.
func (l *Link) Count() int { return l.config.Count }

// Call is backstage.Partitions'.
func (l *Link) Call(requests [][]byte) ([][]byte, error) { return l.exchange(kindCall, 0, requests) }

// Save returns when every partition has put its part. It must directly follow the Snapshot of the home's engine.
func (l *Link) Save(position uint64) error { return l.tellAll(kindSave, position) }

// Load returns when every partition has its part. The home's engine is to be restored next.
func (l *Link) Load(position uint64) error { return l.tellAll(kindLoad, position) }

func (l *Link) tellAll(k kind, position uint64) error {
	bodies := make([][]byte, l.Count())
	for i := range bodies {
		bodies[i] = []byte{}
	}
	_, err := l.exchange(k, position, bodies)
	return err
}

func (l *Link) exchange(k kind, position uint64, bodies [][]byte) ([][]byte, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var requests []message
	for partition, body := range bodies {
		if body != nil {
			l.serials[partition]++
			requests = append(requests, message{head{l.term, l.serials[partition], uint64(partition), k, position, 0}, body})
		}
	}
	answers, err := l.ask(requests)
	if err != nil {
		l.cut(err)
		return nil, fmt.Errorf("%w: %w", backstage.ErrCutOff, context.Cause(l.life))
	}
	return answers, nil
}

func (l *Link) ask(requests []message) ([][]byte, error) {
	if err := l.life.Err(); err != nil {
		return nil, err
	}
	defer time.AfterFunc(longWait, l.remakeTopics).Stop()
	sent, err := l.send(requests)
	if err != nil {
		return nil, err
	}
	answers := make([][]byte, l.Count())
	if err := l.await(requests, answers); err != nil {
		return nil, err
	}
	bases := map[int32]int64{}
	for _, m := range requests {
		if m.isBase() {
			bases[int32(m.partition)] = firstOffset(sent, int32(m.partition))
		}
	}
	if len(bases) > 0 {
		go l.trim(bases, l.next)
	}
	return answers, nil
}

func (l *Link) send(requests []message) ([]*sarama.ProducerMessage, error) {
	return l.post.send(l.life, func() (records []*sarama.ProducerMessage) {
		for _, m := range requests {
			records = append(records, m.records(l.config.work(), int(m.partition))...)
		}
		return records
	})
}

// remakeTopics ends a wait for topics that someone has deleted. The partitions are then lost, and go on from a snapshot.
func (l *Link) remakeTopics() {
	_ = l.config.persist(l.life, "make the partitions' topics", func() error { return Create(l.life, l.config) })
}

func (h head) isBase() bool { return h.serial == 1 || h.kind != kindCall }

func firstOffset(sent []*sarama.ProducerMessage, partition int32) int64 {
	for _, record := range sent {
		if record.Partition == partition {
			return record.Offset
		}
	}
	return 0
}

// trim only logs a failure, after which a partition takes longer to move until the next snapshot.
func (l *Link) trim(work map[int32]int64, results int64) {
	err := l.config.withClient(l.life, func(kafka *client.Client) error {
		return errors.Join(kafka.Trim(l.config.work(), work), kafka.Trim(l.config.results(), map[int32]int64{0: results}))
	})
	if err != nil && l.life.Err() == nil {
		l.config.Log.Warn("cannot delete the records that the partitions are done with", "error", err)
	}
}

// longWait is how long an answer may take before it is asked for again, in case Kafka has lost either.
const longWait = 30 * time.Second

func (l *Link) await(requests []message, answers [][]byte) error {
	waiting := map[uint64]uint64{}
	for _, m := range requests {
		waiting[m.partition] = m.serial
	}
	clear(l.answers)
	for told := time.Now(); len(waiting) > 0; {
		records, err := l.fetch()
		if err != nil {
			return err
		}
		for _, record := range records {
			m, complete := l.answers.add(record.Value)
			if !complete || m.term != l.term || m.serial != waiting[m.partition] {
				continue
			}
			if m.kind != kindAnswer {
				return fmt.Errorf("partition %d: %s", m.partition, m.body)
			}
			answers[m.partition] = m.body
			delete(waiting, m.partition)
		}
		if len(waiting) > 0 && time.Since(told) > longWait {
			l.config.Log.Warn("waiting for partitions to answer", "partitions", len(waiting))
			if _, err := l.send(slices.DeleteFunc(slices.Clone(requests), func(m message) bool { return waiting[m.partition] == 0 })); err != nil {
				return err
			}
			told = time.Now()
		}
	}
	return nil
}

var errTrimmed = errors.New("its results have been deleted, most likely by another home")

func (l *Link) fetch() (records []client.Record, err error) {
	var trimmed bool
	err = l.config.persist(l.life, "read the partitions' results", func() (err error) {
		records, err = l.fetchOnce()
		if trimmed = errors.Is(err, sarama.ErrOffsetOutOfRange); err == nil || trimmed {
			return nil
		}
		l.hangUp()
		return err
	})
	if trimmed {
		return nil, errTrimmed
	}
	return records, err
}

func (l *Link) fetchOnce() (records []client.Record, err error) {
	const wait, most = 500 * time.Millisecond, 16 << 20
	if l.reader == nil {
		if l.reader, err = l.config.Dialer.Dial(l.life); err != nil {
			return nil, err
		}
	}
	topic := l.config.results()
	leader, err := l.reader.Leader(topic, 0)
	if err != nil {
		return nil, err
	}
	request := client.NewFetch(wait, most)
	request.AddBlock(topic, 0, l.next, most, -1)
	response, err := leader.Fetch(request)
	if err != nil {
		return nil, err
	}
	block := response.GetBlock(topic, 0)
	if block == nil {
		return nil, sarama.ErrIncompleteResponse
	} else if block.Err != sarama.ErrNoError {
		return nil, block.Err
	}
	records, next, err := client.Committed(nil, block, l.next)
	if err == nil {
		l.next = next
	}
	return records, err
}

func (l *Link) hangUp() {
	if l.reader != nil {
		l.reader.Close()
		l.reader = nil
	}
}
