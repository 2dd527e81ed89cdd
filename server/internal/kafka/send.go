package kafka

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/IBM/sarama"

	"github.com/portent-cep/portent/server/internal/kafka/client"
	"github.com/portent-cep/portent/server/internal/kafka/mapping"
	"github.com/portent-cep/portent/server/internal/live"
)

// placeNote begins with the number of its format.
const placeNote = "1 %d %d %d"

func (s *sender) send(ctx context.Context, producer *client.Producer, w waiting) error {
	records, last := w.records[:0], s.last
	for _, r := range w.records {
		if !covers(last, r.place) {
			records, last = append(records, r), r.place
		}
	}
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
	if w.unstored > 0 {
		s.network.Sent(w.unstored)
	}
	if w.stored > 0 {
		return s.network.Store().Delivered(ctx, live.OutboxConsumer, w.stored)
	}
	return nil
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
