package ledger

import (
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/IBM/sarama"

	"github.com/portent-cep/portent/server/internal/journal"
	"github.com/portent-cep/portent/server/internal/kafka/client"
)

// A fetch brings at least one of the producer's batches, however little it asks for.
const minFetch, maxFetch = 64 << 10, 8 << 20

// Read yields the entries from one position to another, inclusive. Their bytes must not be changed.
// An entry that the ledger lacks ends it with an error, which wraps journal.ErrPruned if the entry is too old.
func (l *Ledger) Read(from, to uint64) iter.Seq2[journal.Entry, error] {
	return func(yield func(journal.Entry, error) bool) {
		for ; from <= to; from++ {
			e, recent := l.recent(from)
			if !recent {
				break
			} else if !yield(e, nil) {
				return
			}
		}
		if from > to {
			return
		}
		err := l.fetchEntries(from, to, func(e journal.Entry) bool {
			from++
			return yield(e, nil)
		})
		if first, _ := l.Bounds(); err != nil && from < first {
			err = fmt.Errorf("%w: it starts with entry %d, not %d", journal.ErrPruned, first, from)
		}
		if err != nil {
			yield(journal.Entry{}, fmt.Errorf("the topic %s: %w", l.config.Topic, err))
		}
	}
}

func (l *Ledger) recent(position uint64) (journal.Entry, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.tail) == 0 || position < max(l.tail[0].Position, l.first().position) || position >= l.next.position {
		return journal.Entry{}, false
	}
	return l.tail[position-l.tail[0].Position], true
}

func (l *Ledger) fetchEntries(from, to uint64, each func(journal.Entry) bool) error {
	start, err := l.locate(from)
	if err != nil {
		return err
	}
	_, end := l.around(to)
	var whole []byte
	for r, err := range l.records(start.offset, end.offset, end.bytes-start.bytes) {
		switch {
		case err != nil:
			return err
		case r.position < from:
			continue
		case r.position > from || r.from != len(whole):
			return fmt.Errorf("%w: entry %d is not where it belongs, at offset %d", journal.ErrDamaged, from, r.offset)
		case len(r.piece) == r.size:
			whole = r.piece
		case r.from == 0:
			whole = append(make([]byte, 0, r.size), r.piece...)
		default:
			whole = append(whole, r.piece...)
		}
		if len(whole) < r.size {
			continue
		}
		if !each(journal.Entry{Position: from, Head: whole[:r.headSize:r.headSize], Body: whole[r.headSize:]}) || from == to {
			return nil
		}
		whole, from = nil, from+1
	}
	return fmt.Errorf("it has no entry %d", from)
}

// records yields the pieces of entries from one offset until another, in fetches of about some size.
func (l *Ledger) records(from, until, size int64) iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		for from < until {
			fetched, next, err := l.fetch(from, int32(min(max(size, minFetch), maxFetch)))
			if err != nil {
				yield(record{}, err)
				return
			}
			for i := 0; i < len(fetched) && fetched[i].Offset < until; i++ {
				if r, err := parse(fetched[i]); (err != nil || r.position != 0) && !yield(r, err) || err != nil {
					return
				}
			}
			from = next
		}
	}
}

// fetch gets further than an offset, which is known to be committed. The brokers may take a moment to agree.
func (l *Ledger) fetch(from int64, size int32) (records []client.Record, next int64, err error) {
	for giveUp := time.Now().Add(patience); ; {
		records, next, err = l.fetchOnce(from, size)
		switch {
		case err == nil && next > from:
			return records, next, nil
		case l.life.Err() != nil:
			return nil, 0, journal.ErrClosed
		case err == nil && time.Now().After(giveUp):
			return nil, 0, fmt.Errorf("the brokers have nothing committed at offset %d", from)
		case errors.Is(err, sarama.ErrOffsetOutOfRange) || time.Now().After(giveUp):
			return nil, 0, err
		case err != nil && l.pause(retryGap):
			_ = l.reader.RefreshMetadata(l.config.Topic) // The next try tells.
		}
	}
}

func (l *Ledger) fetchOnce(from int64, size int32) ([]client.Record, int64, error) {
	leader, err := l.reader.Leader(l.config.Topic, 0)
	if err != nil {
		return nil, 0, err
	}
	request := client.NewFetch(retryGap, size)
	request.AddBlock(l.config.Topic, 0, from, size, -1)
	response, err := leader.Fetch(request)
	if err != nil {
		_ = leader.Close() // Only then does the client connect anew.
		return nil, 0, err
	}
	block := response.GetBlock(l.config.Topic, 0)
	if block == nil {
		return nil, 0, sarama.ErrIncompleteResponse
	} else if block.Err != sarama.ErrNoError {
		return nil, 0, block.Err
	}
	return client.Committed(nil, block, from)
}
