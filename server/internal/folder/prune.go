package folder

import (
	"errors"
	"time"

	"github.com/portent-cep/portent/server/internal/disk"
	"github.com/portent-cep/portent/server/internal/journal"
)

// Retention bounds a network's journal and snapshots. A zero field is no bound.
type Retention struct {
	Age   time.Duration
	Bytes int64
}

// Prune deletes the oldest segments and snapshots that are past the retention. It
// always leaves the two newest snapshots that are not past the stored position, with the whole journal
// after the older, and leaves the oldest kept snapshot with the whole journal after it.
// An entry counts as no older than the first snapshot that covers it. During a backup Prune does nothing.
func (n *Network) Prune(j *journal.Journal, keep Retention, stored uint64, now time.Time) error {
	lock, err := n.folder.files.Lock(n.folder.join(backupLock), disk.TryShared)
	if errors.Is(err, disk.ErrLocked) {
		return nil
	}
	if err != nil {
		return err
	}
	defer lock.Close()

	snapshots, err := n.Snapshots()
	if err != nil {
		return err
	}
	base, exact := keep.Base(j, snapshots, stored, now)
	if base < 0 {
		return nil
	}
	// The snapshots go first, so that none is ever left without its journal.
	if err := n.removeSnapshots(snapshots[:base]); err != nil {
		return err
	}
	if exact {
		return j.Trim(snapshots[base].Position)
	}
	return j.Prune(snapshots[base].Position)
}

// Sized is a journal, of which SizeAfter is what deleting up to a position would leave.
type Sized interface {
	Size() int64
	SizeAfter(through uint64) int64
}

// Base picks the snapshot that history is to start from, or -1 to keep all. It
// reports whether the retention needs more than whole segments to be deleted.
func (r Retention) Base(j Sized, snapshots []Snapshot, stored uint64, now time.Time) (base int, exact bool) {
	var snapshotBytes int64
	for _, s := range snapshots {
		snapshotBytes += s.Size
	}
	over := r.Bytes > 0 && snapshotBytes+j.Size() > r.Bytes
	base = -1
	for i := 0; i+1 < len(snapshots) && snapshots[i+1].Position <= stored; i++ {
		s := snapshots[i]
		expired := r.Age > 0 && now.Sub(s.Written) > r.Age
		if !expired && !over {
			break
		}
		over = r.Bytes > 0 && snapshotBytes+j.SizeAfter(s.Position) > r.Bytes
		base, exact = i, expired || over
		snapshotBytes -= s.Size
	}
	return base, exact
}

func (n *Network) removeSnapshots(snapshots []Snapshot) error {
	// Those that stay may have been written by a process that died before it synced their names.
	if err := n.folder.files.SyncDir(n.join(snapshotsDir)); err != nil || len(snapshots) == 0 {
		return err
	}
	for _, s := range snapshots {
		if err := n.folder.files.Remove(n.snapshotPath(s.Position)); err != nil {
			return err
		}
	}
	return n.folder.files.SyncDir(n.join(snapshotsDir))
}
