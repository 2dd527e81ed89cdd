package journal

import (
	"bytes"
	"errors"
	"io"

	"github.com/portent-cep/portent/server/internal/disk"
)

// check reads a whole segment, and returns its good part and the file's size.
// If mayBeTorn, a bad frame that nothing was written after is no error.
func (c *scanner) check(files disk.FS, path string, mayBeTorn bool) (s segment, size int64, err error) {
	file, info, err := disk.OpenToRead(files, path)
	if err != nil {
		return s, 0, err
	}
	defer file.Close()
	size = info.Size()
	header, err := readUpTo(file, make([]byte, segmentHeaderSize), 0)
	if err != nil {
		return s, size, err
	}
	if s, err = parseSegment(path, header); err != nil {
		return s, size, err
	}

	for c.start(&s, file, place{s.first, s.size}, size); s.size < size; {
		f, fault := c.next()
		if fault == nil {
			s.add(f)
			continue
		}
		if !mayBeTorn || !errors.Is(fault, ErrDamaged) {
			return s, size, fault
		}
		followed, err := s.hasLaterFrame(file, size)
		if followed {
			err = fault
		}
		return s, size, err
	}
	return s, size, nil
}

// hasLaterFrame searches past the good frames for the header of one that is later than the next.
// That alone proves that the next was once whole, because no write begins before the last is synced.
func (s *segment) hasLaterFrame(file io.ReaderAt, size int64) (bool, error) {
	marker := order.AppendUint32(nil, s.marker)
	buffer := make([]byte, bufferSize+frameHeaderSize) // so that each header lies whole in some window
	for offset := s.size; offset < size; offset += bufferSize {
		window, err := readUpTo(file, buffer, offset)
		if err != nil {
			return false, err
		}
		for i := bytes.Index(window, marker); i >= 0; i = bytes.Index(window, marker) {
			if f, ok := s.parseFrame(window[i:]); ok && f.first > s.next {
				return true, nil
			}
			window = window[i+1:]
		}
	}
	return false, nil
}

func readUpTo(file io.ReaderAt, buffer []byte, offset int64) ([]byte, error) {
	n, err := file.ReadAt(buffer, offset)
	if err == io.EOF {
		err = nil
	}
	return buffer[:n], err
}
