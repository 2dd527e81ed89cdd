package ledger

import (
	"errors"
	"fmt"
	"time"

	"github.com/IBM/sarama"

	"github.com/portent-cep/portent/server/internal/journal"
)

const (
	// patience is how long an Append tries to get through a broker's restart or a change of leader.
	patience  = 5 * time.Second
	retryGap  = 100 * time.Millisecond
	tailBytes = 16 << 20
)

// ErrMovedOn means that the topic does not end where this writer left it.
var ErrMovedOn = errors.New("the journal's topic has changed behind this server")

// Append commits a group of entries, whose bytes must not change afterwards. If it fails with journal.ErrInDoubt
// and the group turns out to be there, the ledger is lost. After any other error the group is not there.
func (l *Ledger) Append(group []journal.Entry) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	if l.life.Err() != nil {
		return journal.ErrClosed
	}
	records, err := l.describe(group)
	if err != nil || len(records) == 0 {
		return err
	}
	if l.producer == nil {
		if _, err := l.reconnect(nil); err != nil {
			return err
		}
	}
	end, err := l.commit(records, group)
	for giveUp := time.Now().Add(patience); err != nil; {
		if l.disconnect(); time.Now().After(giveUp) || !l.pause(retryGap) {
			return fmt.Errorf("%w: %w", journal.ErrInDoubt, err)
		}
		if end, err = l.reconnect(records); err == nil && end == 0 {
			end, err = l.commit(records, group)
		}
	}
	l.adopt(records, group, end)
	return nil
}

// describe returns a record for each entry, without its offset and its piece.
func (l *Ledger) describe(group []journal.Entry) ([]record, error) {
	l.mu.Lock()
	next := l.next
	l.mu.Unlock()
	records, total := make([]record, len(group)), 0
	for i, e := range group {
		records[i] = record{mark: next, writer: l.config.Writer, headSize: len(e.Head), size: len(e.Head) + len(e.Body)}
		if next, total = records[i].following(0), total+records[i].size; total > journal.MaxGroup {
			return nil, fmt.Errorf("the journal takes at most %d MiB at once", journal.MaxGroup>>20)
		}
	}
	return records, nil
}

// commit sets the records' offsets, and returns the one after them.
func (l *Ledger) commit(records []record, group []journal.Entry) (end int64, _ error) {
	var messages []*sarama.ProducerMessage
	starts := make([]int, len(records))
	for i, r := range records {
		starts[i], messages = len(messages), cut(messages, l.config.Topic, r, group[i])
	}
	if err := l.producer.Commit(messages, "", nil); err != nil {
		return 0, err
	}
	for i, start := range starts {
		records[i].offset = messages[start].Offset
	}
	return messages[len(messages)-1].Offset + 1, nil
}

func (l *Ledger) adopt(records []record, group []journal.Entry, end int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i, r := range records {
		group[i].Position = r.position
		l.tail, l.tailBytes, l.next = append(l.tail, group[i]), l.tailBytes+r.size+entryCost, r.following(end)
		l.note(r.mark)
	}
	for l.tailBytes > tailBytes {
		l.tailBytes -= len(l.tail[0].Head) + len(l.tail[0].Body) + entryCost
		l.tail[0], l.tail = journal.Entry{}, l.tail[1:]
	}
}

// connect settles the last producer's transaction. It returns an offset before which no record will be added or withdrawn.
func (l *Ledger) connect() (end int64, err error) {
	if l.config.MayWrite != nil {
		if err := l.config.MayWrite(l.life); err != nil {
			return 0, err
		}
	}
	producer, err := l.config.Dialer.DialProducer(l.life, l.config.Topic)
	if err != nil {
		return 0, err
	}
	l.producer = producer
	empty := cut(nil, l.config.Topic, record{writer: l.config.Writer}, journal.Entry{})
	if err := producer.Commit(empty, "", nil); err != nil {
		l.disconnect()
		return 0, err
	}
	return empty[0].Offset, nil
}

// reconnect finds out what came of a commit whose answer was lost. If the doubtful
// records are there it sets their offsets and returns one after them, and otherwise 0.
func (l *Ledger) reconnect(doubtful []record) (end int64, err error) {
	if end, err = l.connect(); err != nil {
		return 0, err
	}
	l.mu.Lock()
	from := l.next.offset
	l.mu.Unlock()
	if end < from {
		return 0, l.lose(fmt.Errorf("%w: Kafka has lost its records from offset %d to %d", ErrMovedOn, end, from))
	}
	found := 0
	for r, err := range l.records(from, end, maxFetch) {
		switch {
		case err != nil:
			l.disconnect()
			return 0, err
		case r.from > 0:
		case found == len(doubtful) || r.writer != l.config.Writer:
			return 0, l.lose(fmt.Errorf("%w: it has entry %d", ErrMovedOn, r.position))
		default:
			doubtful[found].offset = r.offset
			found++
		}
	}
	if found == 0 {
		return 0, nil
	}
	return end, nil
}

func (l *Ledger) lose(cause error) error {
	l.end()
	if l.disconnect(); l.config.Lost != nil {
		l.config.Lost(cause)
	}
	return cause
}

func (l *Ledger) disconnect() {
	if l.producer != nil {
		_ = l.producer.Close() // The next settles what it leaves.
		l.producer = nil
	}
}

// pause reports whether the ledger is still open afterwards.
func (l *Ledger) pause(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-l.life.Done():
		return false
	}
}
