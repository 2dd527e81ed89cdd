package journal

import (
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"sort"

	"github.com/portent-cep/portent/server/internal/disk"
)

const (
	format            = 1
	magic             = "PORTJRNL"
	extension         = disk.Numbered(".journal")
	prefixSize        = 16
	segmentHeaderSize = prefixSize + 20
	// indexStep is about the most that a Read passes over to reach its first entry.
	indexStep = 256 << 10
)

var (
	order      = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// segment describes a file's good frames. A copy stays true while the file grows.
type segment struct {
	path         string
	marker, salt uint32
	first, next  uint64 // it holds the positions from first to next-1
	size         int64
	index        []place // of some frames, rising
}

// place is where a frame starts.
type place struct {
	position uint64
	offset   int64
}

func newSegment(dir string, first uint64) segment {
	var random [8]byte
	rand.Read(random[:])
	return segment{
		path:   filepath.Join(dir, extension.Name(first)),
		marker: order.Uint32(random[:]), salt: order.Uint32(random[4:]),
		first: first, next: first, size: segmentHeaderSize,
	}
}

func (s *segment) header() []byte {
	b := order.AppendUint32([]byte(magic), format)
	b = order.AppendUint32(b, crc32.Checksum(b, castagnoli))
	b = order.AppendUint64(b, s.first)
	b = order.AppendUint32(b, s.marker)
	b = order.AppendUint32(b, s.salt)
	return order.AppendUint32(b, crc32.Checksum(b[prefixSize:], castagnoli))
}

// parseSegment reads the start of a file, and returns the segment as if it had no frames.
func parseSegment(path string, b []byte) (segment, error) {
	s := segment{path: path, size: segmentHeaderSize}
	if len(b) < prefixSize || string(b[:len(magic)]) != magic || !endsInChecksum(b[:prefixSize], 0) {
		return s, s.damage(0, "this is not the start of a segment")
	}
	if found := order.Uint32(b[len(magic):]); found > format {
		return s, fmt.Errorf("%w: %s has format %d, and this version reads up to %d", ErrNewer, path, found, format)
	}
	if len(b) < segmentHeaderSize || !endsInChecksum(b[prefixSize:segmentHeaderSize], 0) {
		return s, s.damage(prefixSize, "the segment's header fails its checksum")
	}
	b = b[prefixSize:]
	s.first, s.marker, s.salt = order.Uint64(b), order.Uint32(b[8:]), order.Uint32(b[12:])
	s.next = s.first
	return s, nil
}

func endsInChecksum(b []byte, salt uint32) bool {
	end := len(b) - 4
	return crc32.Update(salt, castagnoli, b[:end]) == order.Uint32(b[end:])
}

// add takes in the frame at the segment's end.
func (s *segment) add(f frame) {
	if len(s.index) == 0 || s.size-s.index[len(s.index)-1].offset >= indexStep {
		s.index = append(s.index, place{s.next, s.size})
	}
	s.next += uint64(f.count)
	s.size += f.size()
}

// before returns the start of a frame at or shortly before the one with a position that the segment holds.
func (s *segment) before(position uint64) place {
	return s.index[sort.Search(len(s.index), func(i int) bool { return s.index[i].position > position })-1]
}

func (s *segment) damage(offset int64, reason string, args ...any) error {
	return fmt.Errorf("%w: %s, offset %d: %s", ErrDamaged, s.path, offset, fmt.Sprintf(reason, args...))
}
