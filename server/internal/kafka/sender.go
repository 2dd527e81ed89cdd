package kafka

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/portent-cep/portent/server/internal/kafka/client"
	"github.com/portent-cep/portent/server/internal/live"
)

const (
	// maxMessages bounds what is taken from the store at once, and what may wait there before reading pauses.
	maxMessages      = 512
	transactionBytes = 4 << 20
)

// sender moves a network's records to Kafka, each once.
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
		w, err := s.gather(ctx)
		if err == nil && producer == nil && (w.any() || s.mapping.Writes(s.network.Name())) {
			producer, err = s.connect(ctx)
		}
		if err == nil && w.any() {
			err = s.send(ctx, producer, w)
		}
		if err != nil {
			return err
		}
		if s.health.note(ctx, nil); w.any() {
			continue
		}
		if ending {
			return nil
		}
		select {
		case <-w.more:
		case <-stored:
		case <-s.finishing:
			ending = true
		}
	}
}

// waiting is the first records that may be unsent. Some may be there twice.
type waiting struct {
	records []outgoing
	// stored and unstored are the cursors of the last messages from the store and from memory, or 0.
	stored, unstored int64
	more             <-chan struct{}
}

func (w waiting) any() bool { return w.stored+w.unstored > 0 }

func (s *sender) gather(ctx context.Context) (w waiting, _ error) {
	unstored, more := s.network.Outbound()
	stored, err := s.network.Store().Messages(ctx, live.OutboxConsumer, maxMessages)
	// If the store may have more, those come first.
	unstored = unstored[:min(len(unstored), maxMessages-len(stored))]
	for i, m := range slices.Concat(stored, unstored) {
		if err == nil {
			w.records, err = unpack(w.records, m.Payload)
		}
		if i < len(stored) {
			w.stored = m.Cursor
		} else {
			w.unstored = m.Cursor
		}
	}
	if w.more = more; len(w.records) > 0 {
		s.oldest.Store(w.records[0].place.At)
	} else if err == nil {
		s.oldest.Store(0)
	}
	return w, err
}

// connect learns how far Kafka has got, once the last producer's transaction is settled.
func (s *sender) connect(ctx context.Context) (*client.Producer, error) {
	// A server that has been replaced must not fence its successor.
	kafka, err := s.claims.dial(ctx)
	if err != nil {
		return nil, err
	}
	kafka.Close()
	if err := s.network.Store().CheckTenure(ctx); err != nil {
		return nil, err
	}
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

// isStalled reports whether reading should wait for the output.
func (s *sender) isStalled(ctx context.Context) (bool, error) {
	if !s.mapping.Writes(s.network.Name()) {
		return false, nil
	}
	backlog, err := s.network.Store().Backlog(ctx)
	waiting := backlog[live.OutboxConsumer]
	return waiting > maxMessages || waiting > 0 && s.health.reason() != "", err
}
