package journal

import (
	"errors"
	"fmt"
	"io"

	"github.com/portent-cep/portent/server/internal/disk"
)

// Append puts a group of entries on disk with one sync: all of them, or after an
// error none. It may be tried again after an error, as when a full disk has room again.
func (j *Journal) Append(group []Entry) error {
	if err := checkSize(group); err != nil || len(group) == 0 {
		return err
	}
	j.writing.Lock()
	defer j.writing.Unlock()
	if j.closed {
		return ErrClosed
	}
	if err := j.prepare(); err != nil {
		return err
	}

	s := j.newest()
	j.out.Reset(io.NewOffsetWriter(j.active, s.size))
	f, err := s.writeFrame(j.out, group)
	if err == nil {
		err = j.active.Sync()
	}
	if err != nil {
		j.stray = true
		if again := j.takeBack(); again != nil {
			return fmt.Errorf("%w; %w: %w", err, ErrInDoubt, again)
		}
		return err
	}

	for i := range group {
		group[i].Position = f.first + uint64(i)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.segments[len(j.segments)-1].add(f)
	return nil
}

// prepare leaves an active segment that has room, and nothing after its last frame.
func (j *Journal) prepare() error {
	if s := j.newest(); j.active == nil || s.size >= j.segmentSize && s.next > s.first {
		return j.roll()
	}
	return j.takeBack()
}

// takeBack durably removes what a failed Append left. A sync that failed may well have written the whole frame.
func (j *Journal) takeBack() error {
	if !j.stray {
		return nil
	}
	size := j.newest().size
	err := j.active.Truncate(size)
	if err != nil {
		// A frame without its header is a torn tail. This only narrows the doubt, so it may fail.
		_, _ = j.active.WriteAt(make([]byte, frameHeaderSize), size)
	}
	err = errors.Join(err, j.active.Sync())
	j.stray = err != nil
	return err
}

// roll begins a new segment. The old one stays sealed even if that fails, since the new one's name may be on disk.
func (j *Journal) roll() error {
	if j.active != nil {
		if err := j.takeBack(); err != nil {
			return err
		}
		if err := j.seal(); err != nil {
			return err
		}
	}
	return j.begin(j.newest().next)
}

func (j *Journal) seal() error {
	file := j.active
	j.active = nil
	return file.Close()
}

func (j *Journal) begin(first uint64) error {
	s := newSegment(j.dir, first)
	file, err := j.files.Open(s.path, disk.Fresh)
	if err != nil {
		return err
	}
	if _, err = file.WriteAt(s.header(), 0); err == nil {
		err = j.syncWithName(file)
	}
	if err != nil {
		return errors.Join(err, file.Close())
	}
	j.active = file
	j.mu.Lock()
	defer j.mu.Unlock()
	j.segments = append(j.segments, s)
	return nil
}

func (j *Journal) syncWithName(file disk.File) error {
	if err := file.Sync(); err != nil {
		return err
	}
	return j.files.SyncDir(j.dir)
}
