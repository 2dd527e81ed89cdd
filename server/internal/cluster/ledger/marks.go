package ledger

import (
	"fmt"
	"slices"
	"sort"

	"github.com/portent-cep/portent/server/internal/journal"
)

// markGap is about how many bytes are read in vain to reach an entry.
const markGap = 256 << 10

// after returns the index of the first mark past a position.
func (l *Ledger) after(position uint64) int {
	return sort.Search(len(l.marks), func(i int) bool { return l.marks[i].position > position })
}

// note keeps a mark, unless it has been trimmed or another is close before it. The caller holds mu.
func (l *Ledger) note(m mark) {
	if i := l.after(m.position); len(l.marks) == 0 || i > 0 && m.bytes-l.marks[i-1].bytes >= markGap/2 {
		l.marks = slices.Insert(l.marks, i, m)
	}
}

// around returns the nearest marks that are known: one that is not past a position, if there is any, and one that is.
func (l *Ledger) around(position uint64) (low, high mark) {
	l.mu.Lock()
	defer l.mu.Unlock()
	i, low, high := l.after(position), l.first(), l.next
	if i > 0 {
		low = l.marks[i-1]
	}
	if i < len(l.marks) {
		high = l.marks[i]
	}
	return low, high
}

// locate returns the mark of an entry, or of one shortly before it.
func (l *Ledger) locate(position uint64) (mark, error) {
	low, high := l.around(position)
	if position < low.position {
		return mark{}, journal.ErrPruned
	}
	for low.position < position && high.bytes-low.bytes > markGap && high.offset-low.offset > 1 {
		middle := (low.offset + high.offset) / 2
		m, found, err := l.probe(middle, high.offset, 0)
		if err != nil {
			return mark{}, err
		}
		if found {
			l.mu.Lock()
			l.note(m)
			l.mu.Unlock()
		}
		switch {
		case !found:
			high.offset = middle
		case m.position > position:
			high.offset, high.bytes = middle, m.bytes
		default:
			low = m
		}
	}
	return low, nil
}

// probe returns the first entry that begins from one offset until another, and has at least some position.
func (l *Ledger) probe(from, until int64, least uint64) (_ mark, found bool, _ error) {
	for r, err := range l.records(from, until, minFetch) {
		if err != nil || r.from == 0 && r.position >= least {
			return r.mark, err == nil, err
		}
	}
	return mark{}, false, nil
}

// Size returns about how many bytes one broker has of it.
func (l *Ledger) Size() int64 { return l.SizeFrom(0) }

// SizeFrom returns about how many bytes a Read from a position to the end would take in. It asks no broker.
func (l *Ledger) SizeFrom(position uint64) int64 {
	low, high := l.around(position)
	_, end := l.around(^uint64(0))
	if position <= low.position {
		return end.bytes - low.bytes
	} else if position >= high.position {
		return end.bytes - high.bytes
	}
	share := float64(position-low.position) / float64(high.position-low.position)
	return end.bytes - low.bytes - int64(share*float64(high.bytes-low.bytes))
}

// SizeAfter returns the bytes that Trim would leave.
func (l *Ledger) SizeAfter(through uint64) int64 {
	_, _ = l.locate(through + 1) // Without the brokers it is only a worse estimate.
	return l.SizeFrom(through + 1)
}

// Trim deletes the entries up to a position, but never the last, by which the ledger knows where it ends.
func (l *Ledger) Trim(through uint64) error {
	first, last := l.Bounds()
	position := min(through+1, last)
	if position <= first {
		return nil
	}
	near, err := l.locate(position)
	if err != nil {
		return err
	}
	_, high := l.around(position)
	start, found, err := l.probe(near.offset, high.offset, position)
	if err != nil {
		return err
	} else if !found {
		return fmt.Errorf("%w: the topic %s has no entry %d", journal.ErrDamaged, l.config.Topic, position)
	}
	l.mu.Lock()
	l.marks = slices.Replace(l.marks, 0, l.after(position), start)
	l.mu.Unlock()
	return l.reader.Trim(l.config.Topic, map[int32]int64{0: start.offset})
}
