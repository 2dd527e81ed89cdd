package journal

import (
	"bytes"
	"errors"
	"io"

	"github.com/portent-cep/portent/server/internal/disk"
)

// SizeAfter returns the bytes that Prune would leave.
func (j *Journal) SizeAfter(through uint64) (size int64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for i, s := range j.segments {
		if s.next-1 > through || i == len(j.segments)-1 {
			size += s.size
		}
	}
	return size
}

// Prune deletes the segments that hold nothing past a position, other than the last. It needs no free room.
func (j *Journal) Prune(through uint64) error {
	j.pruning.Lock()
	defer j.pruning.Unlock()
	return j.prune(through)
}

func (j *Journal) prune(through uint64) error {
	if j.closed {
		return ErrClosed
	}
	for {
		s, alone := j.oldest()
		if alone || s.next-1 > through {
			return nil
		}
		// The removal before must be durable first, or a crash could leave a gap.
		if err := j.files.SyncDir(j.dir); err != nil {
			return err
		}
		if err := j.removeOldest(); err != nil {
			return err
		}
	}
}

// removeOldest holds the lock only to forget the segment, since deleting a large file is slow.
func (j *Journal) removeOldest() error {
	j.mu.Lock()
	s := j.segments[0]
	j.segments = j.segments[1:]
	j.mu.Unlock()
	err := j.files.Remove(s.path)
	if err != nil {
		j.mu.Lock()
		j.segments = append([]segment{s}, j.segments...)
		j.mu.Unlock()
	}
	return err
}

// Trim is Prune to the very frame, for a journal so quiet that its segments
// outlast the retention. It may cost the copy of one segment.
func (j *Journal) Trim(through uint64) error {
	j.pruning.Lock()
	defer j.pruning.Unlock()
	if err := j.prune(through); err != nil {
		return err
	}
	keep, err := j.frameAfter(through)
	if s, _ := j.oldest(); err != nil || keep.position == s.first {
		return err
	}
	if err := j.sealOldest(); err != nil {
		return err
	}
	if s, _ := j.oldest(); keep.position < s.next {
		return j.rewrite(s, keep)
	}
	return j.prune(through)
}

func (j *Journal) oldest() (s segment, alone bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.segments[0], len(j.segments) == 1
}

// frameAfter finds the first frame of the oldest segment with an entry past a position, or else that segment's end.
func (j *Journal) frameAfter(position uint64) (place, error) {
	s, _ := j.oldest()
	if position < s.first {
		return place{s.first, segmentHeaderSize}, nil
	}
	if position >= s.next-1 {
		return place{s.next, s.size}, nil
	}
	s, file, err := j.openAt(position + 1)
	if err != nil {
		return place{}, err
	}
	defer file.Close()
	var c scanner
	for c.start(&s, file, s.before(position+1), s.size); ; {
		at := c.at
		if _, err := c.next(); err != nil || c.at.position > position+1 {
			return at, err
		}
	}
}

// sealOldest makes sure that nothing more is appended to the oldest segment.
func (j *Journal) sealOldest() error {
	j.writing.Lock()
	defer j.writing.Unlock()
	if _, alone := j.oldest(); !alone {
		return nil
	}
	return j.roll()
}

// rewrite replaces the oldest segment by its frames from a place on. The name stays, so that one rename does it.
func (j *Journal) rewrite(old segment, keep place) error {
	temporary := old.path + disk.Temporary
	defer func() { _ = j.files.Remove(temporary) }() // The next Open gets it otherwise.
	if err := j.copyFrom(old, keep, temporary); err != nil {
		return err
	}
	s, _, err := new(scanner).check(j.files, temporary, false)
	if err != nil {
		return err
	}
	if s.next != old.next {
		return old.damage(keep.offset+s.size-segmentHeaderSize, "the frame of entry %d is cut short", s.next)
	}
	// Segments that were pruned must not come back in front of a shortened one.
	if err := j.files.SyncDir(j.dir); err != nil {
		return err
	}
	s.path = old.path
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := j.files.Rename(temporary, s.path); err != nil {
		return err
	}
	j.segments[0] = s
	return nil
}

func (j *Journal) copyFrom(s segment, keep place, to string) error {
	file, _, err := disk.OpenToRead(j.files, s.path)
	if err != nil {
		return err
	}
	s.first = keep.position
	err = disk.Write(j.files, to, bytes.NewReader(s.header()), io.NewSectionReader(file, keep.offset, s.size-keep.offset))
	return errors.Join(err, file.Close())
}
