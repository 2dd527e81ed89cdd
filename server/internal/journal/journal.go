// Package journal is an append-only, checksummed log in segment files.
package journal

import "iter"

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
}

// Journal takes appends from one goroutine, and its other calls from any.
type Journal struct{}

// Open opens or creates the journal in a folder. It cuts a torn tail, and says how many bytes that was.
func Open(dir string, options Options) (j *Journal, cut int64, err error) { panic("todo") }

// Append puts a group of entries on disk with one sync: all of them, or after an
// error none. It may be tried again after an error, as when a full disk has room again.
func (j *Journal) Append(group []Entry) error { panic("todo") }

// Bounds returns the positions of the first and last entries; first is last+1 if there are none.
func (j *Journal) Bounds() (first, last uint64) { panic("todo") }

// Size returns the bytes on disk.
func (j *Journal) Size() int64 { panic("todo") }

// Read yields the entries from one position to another, inclusive. Each borrows its bytes until the next.
func (j *Journal) Read(from, to uint64) iter.Seq2[Entry, error] { panic("todo") }

// Close closes the files.
func (j *Journal) Close() error { panic("todo") }
