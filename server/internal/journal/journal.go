// Package journal is an append-only, checksummed log in segment files.
//
// Each Append writes one frame and syncs it before the next begins, and a segment's header
// is synced before its first frame. So a crash can tear only the last frame of the last
// segment, or the header of an empty one. Open cuts those. Any other fault is damage to
// something that was acknowledged, and Open refuses it without changing a byte. This
// assumes that a torn write spares the bytes before it, even those in the same sector.
// A last frame that has rotted looks like a torn one, unless Options.AtLeast covers it.
//
// # Format 1
//
// Numbers have their lowest byte first, and checksums are CRC-32C. A segment is named by
// the first position that it ever held, in 20 digits, and ".journal". It starts with:
//
//	8  "PORTJRNL"
//	4  format number
//	4  checksum of the above; these 16 bytes are the same in every format
//	8  position of the first entry; after Trim it is past that in the name
//	4  marker, random
//	4  salt, random
//	4  checksum of the 16 bytes before it
//
// Frames follow, with no gaps:
//
//	4  the segment's marker
//	4  length of the payload
//	8  position of the first entry
//	4  number of entries
//	4  checksum of the payload, continued from the salt
//	4  checksum of the above, continued from the salt
//	   payload; for each entry the lengths of head and body, 4 bytes each, then head and body
//
// Marker and salt keep the bytes of an event from passing for a frame, when Open
// searches behind a bad frame for a later one.
package journal

import (
	"bufio"
	"errors"
	"sync"

	"github.com/portent-cep/portent/server/internal/disk"
)

// Entry is one item of the log. Its two parts are kept apart so that a large body is never copied to join them.
type Entry struct {
	// Position counts entries from 1. Append sets it.
	Position   uint64
	Head, Body []byte
}

// Options are for Open.
type Options struct {
	// AtLeast is a position that is known to have been acknowledged. A journal that
	// ends before it is damaged, not torn, and Open changes nothing.
	AtLeast uint64
	// SegmentSize is the size past which a new segment begins. Zero means 64 MiB.
	SegmentSize int64
	// KeepCut, if set, is a new file for the bytes of a tail that is cut. If it cannot be written, they are cut all the same.
	KeepCut string
	// Files is nil for the real file system.
	Files disk.FS
}

// MaxGroup bounds the bytes of one Append, where each entry counts 8 more than it holds.
const MaxGroup = 1 << 30

var (
	// ErrDamaged marks the loss of something that was acknowledged.
	ErrDamaged = errors.New("the journal is damaged")
	// ErrNewer marks a journal that a later version wrote.
	ErrNewer = errors.New("the journal needs a newer version of Portent")
	// ErrPruned marks a Read of an entry that was deleted.
	ErrPruned = errors.New("the journal no longer holds the entry")
	// ErrInDoubt marks a failed Append that the disk would not take back either. The
	// next Append or Close tries again; after a crash before that, the group may be there.
	ErrInDoubt = errors.New("the failed write could not be taken back")
	// ErrClosed is the error of calls after Close.
	ErrClosed = errors.New("the journal is closed")
)

// Journal takes appends from one goroutine, and its other calls from any.
type Journal struct {
	files       disk.FS
	dir         string
	segmentSize int64

	// The locks are taken in this order. Readers need only the last, which no sync holds.
	pruning sync.Mutex

	writing sync.Mutex
	active  disk.File // the last segment, or nil if that is sealed
	stray   bool      // a failed Append may have left bytes in active
	out     *bufio.Writer

	mu       sync.Mutex
	segments []segment // never empty; they describe only what is synced
	closed   bool      // set under all three locks
}

// Bounds returns the positions of the first and last entries; first is last+1 if there are none.
func (j *Journal) Bounds() (first, last uint64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.segments[0].first, j.segments[len(j.segments)-1].next - 1
}

// Size returns the bytes on disk.
func (j *Journal) Size() int64 { return j.SizeAfter(0) }

// Close closes the files.
func (j *Journal) Close() error {
	j.pruning.Lock()
	defer j.pruning.Unlock()
	j.writing.Lock()
	defer j.writing.Unlock()
	j.mu.Lock()
	j.closed = true
	j.mu.Unlock()
	if j.active == nil {
		return nil
	}
	return errors.Join(j.takeBack(), j.seal())
}

// newest returns the last segment.
func (j *Journal) newest() segment {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.segments[len(j.segments)-1]
}
