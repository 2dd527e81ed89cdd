package live

import (
	"context"
	"iter"
	"log/slog"
	"time"

	"github.com/portent-cep/portent/server/internal/folder"
	"github.com/portent-cep/portent/server/internal/journal"
	"github.com/portent-cep/portent/server/internal/store"
)

// Journal is a network's, in a folder or in a topic. Its methods are those of journal.Journal.
type Journal interface {
	Append(group []journal.Entry) error
	Read(from, to uint64) iter.Seq2[journal.Entry, error]
	Bounds() (first, last uint64)
	Size() int64
	SizeFrom(position uint64) int64
	Close() error
}

// Archive keeps a network's journal, snapshots and index. Most of its methods are those of folder.Network.
type Archive interface {
	// OpenJournal fails if the journal ends before a position that is known to have been acknowledged.
	OpenJournal(atLeast uint64) (Journal, error)
	// Prune deletes what is past the retention, from the open journal too.
	Prune(keep folder.Retention, stored uint64, now time.Time) error

	Snapshots() ([]folder.Snapshot, error)
	WriteSnapshot(position uint64, head, body []byte) error
	ReadSnapshot(position uint64) (head, body []byte, err error)
	PeekSnapshot(position uint64) ([]byte, error)

	Indexes() ([]uint64, error)
	WriteIndex(last uint64, body []byte) error
	ReadIndex(last uint64) ([]byte, error)
	KeepIndexes(first, last uint64) error
}

// Seat is all that a network runs on.
type Seat struct {
	ID, Name string
	Archive  Archive
	Store    *store.Network
	// Partitions is nil if the network's windows are in this process.
	Partitions Partitions
	// When Life ends, the network gives up all work at once. It calls End when it cannot go on, or has closed.
	Life context.Context //nolint:containedctx // It is the life of the network's goroutines.
	End  context.CancelCauseFunc
}

// onDisk is the Archive of a server that is in no cluster.
type onDisk struct {
	*folder.Network
	segmentSize int64
	log         *slog.Logger
	journal     *journal.Journal
}

func (r *Registry) seatOnDisk(ctx context.Context, files *folder.Network) (Seat, error) {
	stored, err := r.config.Store.Network(ctx, files.ID)
	if err != nil {
		return Seat{}, err
	}
	archive := &onDisk{Network: files, segmentSize: r.config.SegmentSize, log: r.config.Log.With("network", files.Name)}
	life, end := context.WithCancelCause(context.Background())
	return Seat{ID: files.ID, Name: files.Name, Archive: archive, Store: stored, Life: life, End: end}, nil
}

func (d *onDisk) OpenJournal(atLeast uint64) (Journal, error) {
	options := journal.Options{AtLeast: atLeast, SegmentSize: d.segmentSize, KeepCut: d.CutPath(time.Now())}
	opened, cut, err := journal.Open(d.JournalPath(), options)
	if cut > 0 {
		d.log.Warn("cut an unreadable last write off the journal; most likely a crash tore it before it was acknowledged",
			"bytes", cut, "copy", options.KeepCut)
	}
	d.journal = opened
	return opened, err
}

func (d *onDisk) Prune(keep folder.Retention, stored uint64, now time.Time) error {
	return d.Network.Prune(d.journal, keep, stored, now)
}

// files is for a network that is in no cluster.
func (n *Network) files() *folder.Network { return n.archive.(*onDisk).Network }
