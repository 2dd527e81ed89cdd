// Package ledger is a network's journal in a topic of one partition.
//
// Each Append is a transaction, whose id is the topic's name. So a group of entries is there whole or not at all,
// and opening the ledger fences whoever had it before. A writer that connects first commits a record that holds no
// entry, and reads up to that: it then knows all that will ever lie before its own entries.
//
// # Format 1
//
// Numbers have their lowest byte first. An entry is its head and then its body, cut into records whose values are:
//
//	1  format number
//	8  the writer's number
//	8  the entry's position, or 0 in a record that holds none
//	8  size of the ledger before the entry, had nothing been trimmed
//	4  length of the head
//	4  length of the entry
//	4  where in the entry this record's bytes begin
//	   the bytes
//
// Nothing else is stored: an entry is found by halving the topic's offsets.
package ledger

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/IBM/sarama"

	"github.com/portent-cep/portent/server/internal/journal"
	"github.com/portent-cep/portent/server/internal/kafka/client"
)

// Config is for Open.
type Config struct {
	Dialer *client.Dialer
	Topic  string
	// Writer tells this opening's records from those of all others.
	Writer uint64
	// AtLeast is a position that is known to have been acknowledged.
	AtLeast uint64
	// First, if set, is the position at which an empty ledger begins.
	First uint64
	// MayWrite, if set, is asked before each connection, since that fences any other writer.
	MayWrite func(context.Context) error
	// Lost, if set, hears that the topic has moved on without this writer, who must open it anew.
	Lost func(error)
}

// Ledger has the methods of journal.Journal. It takes appends from one goroutine, and its other calls from any.
type Ledger struct {
	config Config
	life   context.Context //nolint:containedctx // A journal's calls take none.
	end    context.CancelFunc
	reader *client.Client

	writing sync.Mutex
	// producer is nil after an error.
	producer *client.Producer

	mu sync.Mutex
	// marks has the first entry, if there is one, and some later ones. Next is where the next will begin, at the earliest.
	marks []mark
	next  mark
	// tail has the last entries, for those who read close behind the writer.
	tail      []journal.Entry
	tailBytes int
}

// Open fences the earlier writers of a topic, and finds its bounds. All calls fail once ctx has ended.
func Open(ctx context.Context, config Config) (_ *Ledger, err error) {
	l := &Ledger{config: config}
	l.life, l.end = context.WithCancel(ctx)
	if l.reader, err = config.Dialer.Dial(l.life); err != nil {
		l.end()
		return nil, err
	}
	end, err := l.connect()
	if err == nil {
		err = l.survey(end)
	}
	if _, last := l.Bounds(); err == nil && last < config.AtLeast {
		err = fmt.Errorf("%w: it ends with entry %d, but entry %d was acknowledged", journal.ErrDamaged, last, config.AtLeast)
	}
	if err != nil {
		_ = l.Close()
		return nil, fmt.Errorf("the topic %s: %w", config.Topic, err)
	}
	return l, nil
}

// survey finds the first and the last entry before an offset.
func (l *Ledger) survey(end int64) error {
	l.next = mark{offset: end, position: max(1, l.config.First)}
	start, err := l.reader.GetOffset(l.config.Topic, 0, sarama.OffsetOldest)
	if err != nil {
		return err
	}
	first, found, err := l.probe(start, end, 0)
	if err != nil || !found {
		return err
	}
	l.marks, found = []mark{first}, false
	for to, span := end, int64(8); !found; to, span = max(first.offset, to-span), 2*span {
		for r, err := range l.records(max(first.offset, to-span), to, maxFetch) {
			if err != nil {
				return err
			}
			l.next, found = r.following(end), true
		}
	}
	return nil
}

// Bounds returns the positions of the first and last entries; first is last+1 if there are none.
func (l *Ledger) Bounds() (first, last uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.first().position, l.next.position - 1
}

func (l *Ledger) first() mark {
	if len(l.marks) == 0 {
		return l.next
	}
	return l.marks[0]
}

// Close hangs up.
func (l *Ledger) Close() error {
	l.end()
	l.writing.Lock()
	defer l.writing.Unlock()
	l.disconnect()
	if err := l.reader.Close(); !errors.Is(err, sarama.ErrClosedClient) {
		return err
	}
	return nil
}
