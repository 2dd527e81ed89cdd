package folder

import (
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"strings"

	"github.com/portent-cep/portent/server/internal/disk"
)

const format = 1

// ErrNewer marks a folder or a snapshot that a later version wrote.
var ErrNewer = errors.New("the data needs a newer version of Portent")

var isID = regexp.MustCompile(`^[0-9a-f]{32}$`).MatchString

func newID() string {
	var id [16]byte
	rand.Read(id[:])
	return hex.EncodeToString(id[:])
}

func formatText(id string) io.Reader {
	return strings.NewReader(fmt.Sprintf("{\"format\": %d, \"id\": %q}\n", format, id))
}

// readFormat sets the ID. The error wraps fs.ErrNotExist if this is no data folder yet.
func (f *Folder) readFormat() error {
	if f.path == "" {
		return errors.New("the data folder's path is empty")
	}
	if info, err := f.files.Stat(f.path); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is a file, not a data folder", f.path)
	}
	if f.has(unfinishedFile) {
		return fmt.Errorf("%s is a backup that was not finished; use another", f.path)
	}
	path := f.join(formatFile)
	text, err := disk.ReadFile(f.files, path)
	if err != nil {
		return err
	}
	var found struct {
		Format int
		ID     string
	}
	err = json.Unmarshal(text, &found)
	switch {
	case found.Format > format:
		return newer(path, uint64(found.Format), format)
	case err != nil || found.Format < 1 || !isID(found.ID):
		return fmt.Errorf("%s is damaged or is another program's: it lacks a data folder's format and id", path)
	}
	f.ID = found.ID
	return nil
}

func newer(path string, found, known uint64) error {
	return fmt.Errorf("%w: %s has format %d, and this version reads up to %d", ErrNewer, path, found, known)
}

// establish makes a data folder at the path. Other files may lie there, as long as none has one of our names.
func (f *Folder) establish() error {
	for _, name := range []string{networksDir, storeFile, storeFile + "-wal", storeFile + "-shm", storeFile + "-journal"} {
		// These are made after the format file, which another process may have just written.
		if f.has(name) && !f.has(formatFile) {
			return fmt.Errorf("%s holds %s but no %s; if it is a data folder, restore that file, and else choose another folder",
				f.path, name, formatFile)
		}
	}
	if err := disk.MakeDir(f.files, f.path); err != nil {
		return err
	}
	// No backup can be running yet, so its lock is free to settle a race between two that come first.
	lock, err := f.files.Lock(f.join(backupLock), disk.AwaitExclusive)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := f.readFormat(); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	f.ID = newID()
	return disk.Replace(f.files, f.join(formatFile), formatText(f.ID))
}

func (f *Folder) has(name string) bool {
	_, err := f.files.Stat(f.join(name))
	return err == nil
}
