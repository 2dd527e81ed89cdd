package kafka

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/IBM/sarama"

	"github.com/portent-cep/portent/server/internal/kafka/client"
	"github.com/portent-cep/portent/server/internal/kafka/mapping"
	"github.com/portent-cep/portent/server/internal/live"
)

const (
	// maxMessages bounds what is taken from the store at once, and what may wait there before reading pauses.
	maxMessages      = 512
	transactionBytes = 4 << 20
)

// sender moves a network's records from the store to Kafka, each once.
type sender struct {
	*link
	health health
	// id is the transactional id, and the group that has the places.
	id string
	// finishing is closed when it is to end as soon as nothing waits.
	finishing <-chan struct{}
	// began is the journal's position at the start, until it has been compared with Kafka's.
	began uint64

	// last is the place of the last record that Kafka has.
	last live.Place
	// budget is about how many bytes a transaction may have. It shrinks while a topic refuses batches as too large.
	budget int
	// refused is the place of a record that was too large even alone, and refusals counts how often.
	refused  live.Place
	refusals int

	written, undeliverable atomic.Int64
	// oldest is the wall time of the entry whose records are in hand, or 0.
	oldest atomic.Int64
}

func newSender(l *link, finishing <-chan struct{}) *sender {
	position, _ := l.network.Applied()
	return &sender{
		link: l, health: health{log: l.log, task: "write to Kafka"}, id: l.config.Group + ".sent." + l.network.ID(),
		finishing: finishing, began: position, budget: transactionBytes,
	}
}

// covers reports whether a record at one place is in Kafka, if that has got to last. After a
// backup is restored, entries have positions that others had before, but later times.
func covers(last, place live.Place) bool {
	return place.At <= last.At && (place.Entry < last.Entry || place.Entry == last.Entry && place.Step <= last.Step)
}

func (s *sender) session(ctx context.Context) error {
	var producer *client.Producer
	defer func() {
		if producer != nil {
			producer.Close()
		}
	}()
	for ending := false; ; {
		stored := s.network.Stored()
		records, through, err := s.waiting(ctx)
		if err == nil && producer == nil && (through > 0 || s.mapping.Writes(s.network.Name())) {
			producer, err = s.connect(ctx)
		}
		if err == nil && through > 0 {
			err = s.send(ctx, producer, records, through)
		}
		if err != nil {
			return err
		}
		if s.health.note(ctx, nil); through > 0 {
			continue
		}
		if ending {
			return nil
		}
		select {
		case <-stored:
		case <-s.finishing:
			ending = true
			if err := s.network.Settle(ctx); err != nil {
				return err
			}
		}
	}
}

// waiting returns the first records in the store, and the cursor of their last message, or 0.
func (s *sender) waiting(ctx context.Context) (records []outgoing, through int64, err error) {
	messages, err := s.network.Store().Messages(ctx, live.OutboxConsumer, maxMessages)
	for i := 0; err == nil && i < len(messages); i++ {
		records, err = unpack(records, messages[i].Payload)
		through = messages[i].Cursor
	}
	if len(records) > 0 {
		s.oldest.Store(records[0].place.At)
	} else if err == nil {
		s.oldest.Store(0)
	}
	return records, through, err
}

// connect learns how far Kafka has got, once the last producer's transaction is settled.
func (s *sender) connect(ctx context.Context) (*client.Producer, error) {
	// A server that has been replaced must not fence its successor.
	kafka, err := s.claims.dial(ctx)
	if err != nil {
		return nil, err
	}
	kafka.Close()
	producer, err := s.dialer.DialProducer(ctx, s.id)
	if err != nil {
		return nil, err
	}
	notes, err := producer.Notes(s.id)
	if err != nil {
		producer.Close()
		return nil, err
	}
	for _, note := range notes {
		var place live.Place
		if _, err := fmt.Sscanf(note, placeNote, &place.At, &place.Entry, &place.Step); err == nil && place.At >= s.last.At && !covers(s.last, place) {
			s.last = place
		}
	}
	if s.began > 0 && s.last.Entry > s.began {
		s.log.Warn("Kafka has output that is newer than the journal, as after a restored backup; what is derived again is written again")
	}
	s.began = 0
	return producer, nil
}

// placeNote begins with the number of its format.
const placeNote = "1 %d %d %d"

func (s *sender) send(ctx context.Context, producer *client.Producer, records []outgoing, through int64) error {
	records = slices.DeleteFunc(records, func(r outgoing) bool { return covers(s.last, r.place) })
	for len(records) > 0 {
		count, size := 1, records[0].size()
		for ; count < len(records) && size+records[count].size() <= s.budget; count++ {
			size += records[count].size()
		}
		err := s.commit(producer, records[:count])
		switch {
		case client.IsTooLarge(err) && count > 1:
			s.budget = size / 2
			return errAgain
		case client.IsTooLarge(err):
			if s.refused != records[0].place {
				s.refused, s.refusals = records[0].place, 0
			}
			s.refusals++
			return errAgain
		case errors.Is(err, sarama.ErrUnknownTopicOrPartition):
			return fmt.Errorf("%w; create it", err)
		case err != nil:
			return err
		case count < len(records):
			s.budget = min(s.budget+s.budget/32+1, transactionBytes)
		}
		records = records[count:]
	}
	return s.network.Store().Delivered(ctx, live.OutboxConsumer, through)
}

func (s *sender) commit(producer *client.Producer, records []outgoing) error {
	last := records[len(records)-1].place
	note, offsets := client.Note(fmt.Sprintf(placeNote, last.At, last.Entry, last.Step)), client.Offsets{}
	messages := make([]*sarama.ProducerMessage, 0, len(records))
	var unfit []outgoing
	for _, r := range records {
		offsets[r.Topic] = note
		record, refusals := r.Record, 0
		if r.place == s.refused {
			refusals = s.refusals
		}
		if refusals > 0 || r.size() > client.MaxRecord {
			record = s.standIn(r)
			if refusals > 1 {
				record.Topic = ""
			}
			if !r.isDeadLetter() || record.Topic == "" {
				unfit = append(unfit, r)
			}
		}
		if record.Topic != "" {
			message := &sarama.ProducerMessage{Topic: record.Topic, Value: sarama.ByteEncoder(record.Value)}
			if messages = append(messages, message); record.Key != nil {
				message.Key = sarama.ByteEncoder(record.Key)
			}
		}
	}
	if err := producer.Commit(messages, s.id, offsets); err != nil {
		return err
	}
	s.last = last
	s.written.Add(int64(len(messages)))
	s.undeliverable.Add(int64(len(unfit)))
	for _, r := range unfit {
		s.log.Error("a record is too large for its topic, and is left out", "topic", r.Topic, "bytes", r.size(), "entry", r.place.Entry)
	}
	return nil
}

// standIn returns a dead letter without a value, for a record that is too large. It has no topic if there is none for it.
func (s *sender) standIn(r outgoing) mapping.Record {
	if r.isDeadLetter() {
		var letter mapping.DeadLetter
		_ = json.Unmarshal(r.Value, &letter) // The outlet wrote it.
		letter.Value, letter.Base64 = nil, nil
		return letter.Record(r.Topic)
	}
	letter := mapping.DeadLetter{
		Network: s.network.Name(), Kind: "undeliverable", Reason: "the record is too large for its topic", Topic: r.Topic, Size: int64(len(r.Value)),
	}
	return letter.Record(s.mapping.DeadLetters)
}

// isStalled reports whether reading should wait for the output.
func (s *sender) isStalled(ctx context.Context) (bool, error) {
	if !s.mapping.Writes(s.network.Name()) {
		return false, nil
	}
	backlog, err := s.network.Store().Backlog(ctx)
	waiting := backlog[live.OutboxConsumer]
	return waiting > maxMessages || waiting > 0 && s.health.reason() != "", err
}
