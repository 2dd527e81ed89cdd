package folder

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/portent-cep/portent/server/internal/disk"
	"github.com/portent-cep/portent/server/internal/journal"
)

// Backup copies the folder to a new or empty one, which a server can then use as its own. A server may be
// running meanwhile. copyStore writes a consistent copy of the SQLite store to a new file; nil leaves the store out.
//
// The order makes the parts fit. Pruning is held off first, so the oldest snapshots stay, and they are not
// past the store. The store is copied next, then the snapshots, and last the journal, which is ahead of both.
func (f *Folder) Backup(to string, copyStore func(path string) error) error {
	return f.backUp(to, storeFile, copyStore)
}

// BackupWithDump is Backup for a store in PostgreSQL, which dump writes to a new file.
func (f *Folder) BackupWithDump(to string, dump func(path string) error) error {
	return f.backUp(to, dumpFile, dump)
}

func (f *Folder) backUp(to, storeName string, copyStore func(path string) error) error {
	lock, err := f.files.Lock(f.join(backupLock), disk.AwaitExclusive)
	if err != nil {
		return err
	}
	defer lock.Close()

	backup := &Folder{ID: f.ID, files: f.files, path: to}
	if err := backup.beginBackup(); err != nil {
		return err
	}
	if err = f.copyTo(backup, backup.join(storeName), copyStore); err == nil {
		err = f.move(backup.join(unfinishedFile), backup.join(formatFile))
	}
	if err != nil {
		return fmt.Errorf("the backup in %s is unfinished, and should be deleted: %w", to, err)
	}
	return nil
}

func (f *Folder) beginBackup() error {
	if f.path == "" {
		return errors.New("the backup's path is empty")
	}
	if err := disk.MakeDir(f.files, f.path); err != nil {
		return err
	}
	names, err := f.files.List(f.path)
	if err != nil {
		return err
	}
	// The root of a freshly made volume has that one.
	if slices.ContainsFunc(names, func(name string) bool { return name != "lost+found" }) {
		return fmt.Errorf("%s is not empty; a backup needs a new or empty folder", f.path)
	}
	if err := disk.Write(f.files, f.join(unfinishedFile), formatText(f.ID)); err != nil {
		return err
	}
	return f.files.SyncDir(f.path)
}

func (f *Folder) copyTo(backup *Folder, storePath string, copyStore func(path string) error) error {
	// The store's copy may know a network that is made, or one that is removed, while it is taken.
	liveBefore, retiredBefore, err := f.Networks()
	if err != nil {
		return err
	}
	if copyStore != nil {
		if err := copyStore(storePath); err != nil {
			return err
		}
		if err := backup.syncFile(storePath); err != nil {
			return err
		}
	}
	live, retired, err := f.Networks()
	if err != nil {
		return err
	}
	copied := map[string]bool{}
	for _, n := range slices.Concat(live, retired, liveBefore, retiredBefore) {
		if copied[n.ID] {
			continue
		}
		copied[n.ID] = true
		if err := n.backUp(&Network{ID: n.ID, Name: n.Name, folder: backup}); err != nil {
			return fmt.Errorf("network %q: %w", n.Name, err)
		}
	}
	if err := backup.NoteStore(f.StoreKind()); err != nil {
		return err
	}
	return f.files.SyncDir(backup.path)
}

func (f *Folder) syncFile(path string) error {
	file, err := f.files.Open(path, os.O_RDWR)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// backUp copies a network. Of a deleted one it leaves only the mark, so that a restored server clears it from the store.
func (n *Network) backUp(to *Network) error {
	live, err := n.isLive()
	if live {
		failure := n.copyTo(to)
		// If it was deleted meanwhile, files were vanishing under the copy.
		if live, err = n.isLive(); live {
			return failure
		}
	}
	if err != nil {
		return err
	}
	if err := n.folder.files.Remove(to.Path()); err != nil {
		return err
	}
	return to.lay(retiredFile)
}

func (n *Network) copyTo(to *Network) error {
	files := n.folder.files
	if err := to.lay(nameFile); err != nil {
		return err
	}
	snapshots, err := n.Snapshots()
	if err != nil {
		return err
	}
	reached := uint64(1) // Create wrote that entry.
	for _, s := range snapshots {
		if err := disk.Copy(files, n.snapshotPath(s.Position), to.snapshotPath(s.Position)); err != nil {
			return err
		}
		reached = max(reached, s.Position)
	}
	if err := files.SyncDir(to.join(snapshotsDir)); err != nil {
		return err
	}
	first, _, err := journal.Copy(files, n.JournalPath(), to.JournalPath(), reached)
	if err != nil || first == 1 {
		return err
	}
	return to.checkStart(snapshots, first)
}

// checkStart makes sure that a journal that was pruned has a state to start from.
// Only the two oldest snapshots are sure not to be past the store.
func (n *Network) checkStart(snapshots []Snapshot, first uint64) error {
	for _, s := range snapshots[:min(2, len(snapshots))] {
		if s.Position+1 < first {
			continue
		}
		if _, _, err := n.ReadSnapshot(s.Position); !errors.Is(err, ErrDamaged) {
			return err
		}
	}
	return fmt.Errorf("its journal starts with entry %d, and the snapshots that lead there are missing or damaged", first)
}
