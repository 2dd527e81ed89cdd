package journal

import (
	"fmt"
	"iter"
	"os"
	"sort"

	"github.com/portent-cep/portent/server/internal/disk"
)

// Read yields the entries from one position to another, inclusive. Each borrows its bytes until the next.
// An entry that the journal lacks ends it with an error, which wraps ErrPruned if the entry is too old.
func (j *Journal) Read(from, to uint64) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		r := reading{next: from, to: to, yield: yield}
		for r.next <= to && !r.stopped {
			if err := r.fromSegment(j); err != nil {
				yield(Entry{}, err)
				return
			}
		}
	}
}

// SizeFrom returns about how many bytes a Read from a position to the end would take in.
func (j *Journal) SizeFrom(position uint64) (size int64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for i := range j.segments {
		if s := &j.segments[i]; max(position, s.first) < s.next {
			size += s.size - s.before(max(position, s.first)).offset
		}
	}
	return size
}

type reading struct {
	scanner  scanner
	next, to uint64
	yield    func(Entry, error) bool
	stopped  bool
}

// fromSegment yields what is wanted of the segment that holds the next entry.
func (r *reading) fromSegment(j *Journal) error {
	s, file, err := j.openAt(r.next)
	if err != nil {
		return err
	}
	defer file.Close()
	r.scanner.start(&s, file, s.before(r.next), s.size)
	for r.next < s.next && r.next <= r.to {
		if _, err := r.scanner.next(); err != nil {
			return err
		}
		for _, e := range r.scanner.entries {
			if e.Position < r.next || e.Position > r.to {
				continue
			}
			r.next++
			if r.stopped = !r.yield(e, nil); r.stopped {
				return nil
			}
		}
	}
	return nil
}

// openAt opens the segment that holds a position. It does so under
// the lock, so that the file is the one described, whatever Trim does.
func (j *Journal) openAt(position uint64) (segment, disk.File, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	i := sort.Search(len(j.segments), func(i int) bool { return j.segments[i].next > position })
	switch first := j.segments[0].first; {
	case j.closed:
		return segment{}, nil, ErrClosed
	case position < first:
		return segment{}, nil, fmt.Errorf("%w: %s starts with entry %d, not %d", ErrPruned, j.dir, first, position)
	case i == len(j.segments):
		return segment{}, nil, fmt.Errorf("the journal in %s has no entry %d yet", j.dir, position)
	}
	file, err := j.files.Open(j.segments[i].path, os.O_RDONLY)
	return j.segments[i], file, err
}
